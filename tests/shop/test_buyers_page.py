"""The page behind `checkout_url`, at moments that pass too quickly on real workers."""

import logging

import pytest
from django.db import OperationalError

from payments.checkout import links


def test_page_says_each_stage_of_a_hosted_payment(client, shop, workers):
    payment = shop.create(token=None)

    def text():
        return client.get(f"{payment['checkout_url']}/status").text

    assert "Opening the payment page" in text()
    workers.drain()
    assert "No payment confirmed yet" in text()
    assert "I have not paid yet" in text()
    shop.cancel(payment)
    assert "being canceled" in text()
    assert client.get(payment["checkout_url"]).status_code == 200
    workers.drain()
    assert "did not go through" in text()


def test_hold_that_is_being_canceled_is_not_called_approved(client, shop):
    payment = shop.authorized_payment()
    shop.cancel(payment)

    assert "being canceled" in client.get(links.checkout_url(payment["id"])).text


@pytest.mark.parametrize(("looks", "refresh"), [("", "1; url=?looks=1"), ("15", "5; url=?looks=15"), ("²", "1; url")])
def test_tab_left_open_asks_less_often(client, shop, looks, refresh):
    assert f'content="{refresh}' in client.get(shop.create()["checkout_url"], {"looks": looks}).text


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (RuntimeError, 500)])
def test_failure_is_logged_without_the_token_or_the_query(client, shop, monkeypatch, caplog, error, status):
    def fail(token):
        raise error

    link = shop.create()["checkout_url"]
    monkeypatch.setattr(links, "_id_in", fail)
    client.raise_request_exception = False

    with caplog.at_level(logging.ERROR):
        response = client.get(f"{link}/return?payment_intent_client_secret=hidden")

    assert response.status_code == status
    assert "/checkout/TOKEN/return" in caplog.text
    assert link.rpartition(".")[2] not in caplog.text
    assert "hidden" not in caplog.text

from unittest import mock

import pytest
import requests
from django.contrib.sessions.middleware import SessionMiddleware
from django.middleware.csrf import CsrfViewMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware

from tests.api.answers import ORDER, refusal


@pytest.fixture
def logged(log_lines):
    """The lines of the request that got this response."""
    return lambda response=None: [
        line for line in log_lines() if response is None or line.get("request_id") == response.headers["Request-Id"]
    ]


def test_each_request_is_one_line_that_names_its_payment(shop, logged):
    created, repeated = (shop.post("/payments", ORDER, key="k") for _ in range(2))
    payment = created.json()
    answers = [created, repeated, shop.get(f"/operations/{payment['operations'][0]['id']}")]
    answers += [shop.post(f"/payments/{payment['id']}/refunds"), shop.get("/payments", order_id="private")]
    answers += [shop.get("/private")]

    lines = [[(x["method"], x["route"], x["status"], x.get("payment_id")) for x in logged(one)] for one in answers]

    assert lines == [
        [("POST", "/api/v1/payments", 201, payment["id"])],
        [("POST", "/api/v1/payments", 201, payment["id"])],
        [("GET", "/api/v1/operations/<id:id>", 200, payment["id"])],
        [("POST", "/api/v1/payments/<id:id>/refunds", 409, payment["id"])],
        [("GET", "/api/v1/payments", 200, None)],
        [("GET", "/api/v1/", 404, None)],
    ]
    assert {"duration_ms", "merchant_id", "key_id"} <= set(logged(created)[0])
    assert [text for text in ("private", shop.key, "pm_card_visa", "/checkout/") if text in str(logged())] == []


def test_crash_is_logged_under_the_id_that_the_caller_gets(shop, logged):
    with mock.patch("payments.api.views.merchant_balances", side_effect=RuntimeError):
        response = shop.get("/balances")

    assert refusal(response) == (500, "internal_error")
    assert [line["event"] for line in logged(response)] == ["request failed", "request"]
    assert logged() == logged(response)


def test_crash_on_the_buyers_page_does_not_log_the_link(shop, logged):
    url = shop.create()["checkout_url"]

    with mock.patch("payments.checkout.links._id_in", side_effect=RuntimeError):
        response = requests.get(f"{url}/return?secret=1", timeout=30)

    assert [line["event"] for line in logged(response)] == ["Internal Server Error: /checkout/<token>/return"]


def test_every_answer_has_an_id_of_our_own(db, site_url):
    paths = ["/api/v1/payments", "/healthz", "/checkout/x", "/admin/login/", "/static/admin/css/base.css", "/nothing"]

    answers = [requests.get(site_url + path, headers={"Request-Id": "mine"}, timeout=30) for path in paths]

    assert len({answer.headers["Request-Id"] for answer in answers} - {"mine"}) == len(paths)


@pytest.mark.parametrize(
    ("path", "calls"),
    [("/api/v1/events", 0), ("/checkout/x", 0), ("/healthz", 0), ("/readyz", 0), ("/admin/login/", 1)],
)
def test_only_the_staffs_pages_pass_through_their_middleware(db, site_url, path, calls):
    def spy(owner, name):
        return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))

    with (
        spy(SessionMiddleware, "process_request") as session,
        spy(CsrfViewMiddleware, "process_request") as csrf,
        spy(WhiteNoiseMiddleware, "__call__") as static,
    ):
        response = requests.get(site_url + path, timeout=30)

    assert [int(one.called) for one in (session, csrf, static)] == [calls] * 3
    assert response.headers["X-Content-Type-Options"] == "nosniff"

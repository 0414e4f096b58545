"""Events to the storefront."""

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from access.audit import SYSTEM
from tests.scenarios.outcomes import open_alerts
from webhooks.deliveries import replay
from webhooks.endpoints import rotate_secret, save_endpoint
from webhooks.models import Endpoint


@pytest.fixture
def listener(listen):
    return listen()


@pytest.fixture
def endpoint(shop, listener):
    return save_endpoint(Endpoint(merchant=shop.merchant, url=listener.url), actor=SYSTEM)


def switch(endpoint, *, active):
    endpoint.active = active
    save_endpoint(endpoint, actor=SYSTEM)


def test_endpoint_gets_its_own_merchants_later_events_of_the_types_it_chose(shop, open_shop, listener):
    shop.captured_payment()
    endpoint = Endpoint(merchant=shop.merchant, url=listener.url, event_types=["payment.captured"])
    save_endpoint(endpoint, actor=SYSTEM)

    open_shop().captured_payment()
    payment = shop.captured_payment()

    [(headers, body)] = listener.received
    event = Webhook(endpoint.secret.reveal()).verify(body, headers)
    assert event == shop.get("/events", payment_id=payment["id"]).json()["results"][-1]
    assert (event["id"], event["type"]) == (headers["webhook-id"], "payment.captured")


def test_both_secrets_sign_for_a_day_after_a_rotation(shop, workers, endpoint, listener):
    old = Webhook(endpoint.secret.reveal())
    new = Webhook(rotate_secret(endpoint.pk, actor=SYSTEM, reason="Routine.").reveal())

    shop.authorized_payment()
    headers, body = listener.received[-1]
    assert old.verify(body, headers) == new.verify(body, headers)

    workers.wait(hours=25)
    shop.authorized_payment()
    headers, body = listener.received[-1]
    assert new.verify(body, headers)["type"] == "payment.authorized"
    with pytest.raises(WebhookVerificationError):
        old.verify(body, headers)


def test_failing_endpoint_is_retried_logged_and_delays_no_other(shop, workers, endpoint, listener):
    listener.answer = 500
    payment = shop.authorized_payment()
    assert shop.heard(payment) == ["payment.authorized"]

    workers.wait(minutes=20)
    assert open_alerts() == ["endpoint_failing"]
    listener.answer = 204
    workers.wait(minutes=1)

    delivery = endpoint.deliveries.get()
    assert [line["outcome"] for line in delivery.log] == ["Answered 500.", "Answered 500.", "Answered 204."]
    assert {headers["webhook-id"] for headers, _ in listener.received} == {delivery.event_id}
    assert (delivery.status, open_alerts()) == ("delivered", [])


def test_delivery_is_given_up_after_three_days_and_can_be_replayed(shop, workers, endpoint, listener):
    listener.answer = 500
    shop.authorized_payment()

    workers.wait(hours=71)
    assert endpoint.deliveries.get().status == "pending"
    workers.wait(hours=2)
    assert (endpoint.deliveries.get().status, open_alerts()) == ("failed", ["deliveries_given_up"])
    listener.answer = 200
    replay([endpoint.deliveries.get()], actor=SYSTEM, reason="Mended.")
    workers.drain()

    assert len({body for _, body in listener.received}) == 1
    assert (endpoint.deliveries.get().status, open_alerts()) == ("delivered", [])


def test_pause_loses_no_event_and_uses_up_no_retries(shop, workers, endpoint, listener):
    listener.answer = 500
    shop.authorized_payment()
    switch(endpoint, active=False)
    shop.authorized_payment()
    workers.wait(days=4)
    assert len(listener.received) == 1

    switch(endpoint, active=True)
    workers.wait(minutes=6)
    listener.answer = 200
    workers.wait(minutes=1)

    assert [delivery.status for delivery in endpoint.deliveries.all()] == ["delivered"] * 2


def test_redirect_is_not_followed(shop, endpoint, listener, listen):
    elsewhere = listen()
    listener.answer = (307, {"Location": elsewhere.url})

    shop.authorized_payment()

    assert elsewhere.received == []
    assert endpoint.deliveries.get().log[0]["outcome"] == "Answered 307. Redirects are not followed."

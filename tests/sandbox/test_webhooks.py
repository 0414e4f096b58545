import json

import pytest
import stripe

from sandbox.endpoints import is_loopback_url
from sandbox.server import Sandbox
from tests.sandbox.clients import API_KEY, DAY, OTHER_API_KEY, Merchant, http, sdk_for, wait_until
from tests.sandbox.inbox import SECRET

CREATED, CHARGED, HELD = "payment_intent.created", "charge.succeeded", "payment_intent.amount_capturable_updated"


def test_events_arrive_signed_in_order_and_once(sdk, merchant, control, inbox):
    intent = merchant.created(payment_method="pm_card_visa")
    reply = sdk.payment_intents.confirm(intent.id, options={"idempotency_key": "op_1"}).last_response
    assert inbox.received == []

    assert [control.tick(), control.tick(after=DAY)] == [3, 0]

    event = inbox.events()[-1]
    assert inbox.types() == [CREATED, CHARGED, HELD]
    assert (event.request.id, event.request.idempotency_key) == (reply.request_id, "op_1")
    assert json.loads(inbox.received[-1][0])["data"]["object"] == json.loads(reply.body)
    with pytest.raises(stripe.SignatureVerificationError):
        inbox.events("whsec_wrong")


def test_each_secret_signs_during_a_rotation(sdk, merchant, control, inbox):
    merchant.created()

    control.post("webhooks", api_key=API_KEY, url=inbox.url, secrets=["whsec_second", SECRET])
    control.tick()

    assert [event.type for event in inbox.events("whsec_second")] == inbox.types() == [CREATED]
    assert [endpoint.url for endpoint in sdk.webhook_endpoints.list()] == [inbox.url]


def test_refused_call_and_another_account_send_nothing(sandbox_server, merchant, control, inbox):
    Merchant(sdk_for(sandbox_server.url, OTHER_API_KEY)).confirmed()
    with pytest.raises(stripe.InvalidRequestError):
        merchant.confirmed(allowed_payment_method_types=["ideal"])

    assert (control.tick(), inbox.received) == (0, [])


@pytest.mark.parametrize("status", [500, 400, 307, None], ids=["error", "refusal", "redirect", "hang-up"])
def test_failed_delivery_is_retried_with_growing_waits(merchant, control, inbox, status):
    inbox.status = status
    merchant.created()
    assert [control.tick(after=seconds) for seconds in (0, 0, 1, 1, 1)] == [1, 0, 1, 0, 1]

    inbox.status = 204

    assert [control.tick(after=DAY), control.tick(after=DAY)] == [1, 0]
    assert len({event.id for event in inbox.events()}) == 1


def test_delivery_is_given_up_after_nineteen_attempts(merchant, control, inbox):
    inbox.status = 500
    merchant.created()

    assert [control.tick(after=DAY) for _ in range(20)] == [1] * 19 + [0]


def test_dropped_event_is_never_sent_but_can_be_listed(merchant, control, inbox):
    control.fault("webhook", "drop", times=2)
    merchant.confirmed()

    control.tick(after=DAY)

    assert (inbox.types(), merchant.event_types()) == ([HELD], [CREATED, CHARGED, HELD])


def test_duplicate_has_the_same_id(merchant, control, inbox):
    control.fault("webhook", "duplicate", event=HELD)
    merchant.confirmed()

    control.tick()

    assert inbox.types() == [CREATED, CHARGED, HELD, HELD]
    assert inbox.events()[2].id == inbox.events()[3].id


def test_reordered_event_follows_those_of_the_next_action(sdk, merchant, control, inbox):
    control.fault("webhook", "reorder", event=HELD)
    intent = merchant.confirmed()
    control.tick()

    sdk.payment_intents.capture(intent.id)
    control.tick()

    assert inbox.types() == [CREATED, CHARGED, "charge.captured", "payment_intent.succeeded", HELD]


def test_reordered_event_that_nothing_overtakes_still_arrives(merchant, control, inbox):
    control.fault("webhook", "reorder")
    merchant.created()

    assert [control.tick(after=2), control.tick(after=1)] == [0, 1]
    assert inbox.types() == [CREATED]


def test_delayed_event_waits_and_holds_up_no_other(merchant, control, inbox):
    control.fault("webhook", "delay", seconds=60)
    merchant.confirmed()

    assert [control.tick(after=59), control.tick(after=1)] == [2, 1]
    assert inbox.types() == [CHARGED, HELD, CREATED]


def test_early_events_arrive_before_the_reply_and_after_the_effect(sandbox_server, sdk, merchant, control, inbox):
    control.fault("webhook", "early")
    intent = merchant.created(payment_method="pm_card_visa")
    seen = []
    inbox.on_receipt = lambda: seen.append(Merchant(sdk_for(sandbox_server.url)).status(intent))

    sdk.payment_intents.confirm(intent.id)

    assert (inbox.types(), seen) == ([CHARGED, HELD], ["requires_capture"] * 2)
    control.tick(after=DAY)
    assert inbox.types() == [CHARGED, HELD, CREATED]


def test_early_events_beat_the_buyers_return(merchant, control, inbox):
    session = merchant.session()
    control.fault("webhook", "early", event="checkout.session.completed")

    http("POST", session.url, data={"payment_method": "pm_card_visa"})

    assert inbox.types() == [CREATED, CHARGED, HELD, "checkout.session.completed"]


def test_refused_early_event_is_retried(merchant, control, inbox):
    control.fault("webhook", "early")
    inbox.status = 404
    merchant.confirmed()
    inbox.status = 200

    control.tick(after=1)

    assert inbox.types() == [CREATED, CHARGED, HELD] * 2


def test_in_the_background_timers_and_a_backlog_need_no_tick(sandbox_server, merchant, control, inbox):
    merchant.refund(merchant.captured("pm_card_refundFail"))
    for _ in range(25):
        merchant.confirmed()
    control.post("clock", advance_seconds=3)
    sandbox_server.stop()

    running = Sandbox(sandbox_server.data_dir, sandbox_server.port)
    running.start()
    try:
        wait_until(lambda: len(inbox.received) >= 84)
        assert control.moved("refund_reversal") == [1000]
    finally:
        running.stop()
        sandbox_server.start()

    assert sorted(inbox.types()) == sorted(merchant.event_types())


@pytest.mark.parametrize(
    ("url", "accepted"),
    [
        ("http://localhost:8000/hook", True),
        ("http://[::1]:8000/hook", True),
        ("http://shop.invalid/hook", False),
        ("http://localhost.shop.invalid/hook", False),
        ("http://192.0.2.1/hook", False),
        ("http://localhost:port/hook", False),
        ("http://localhost/a hook", False),
    ],
)
def test_endpoint_must_read_as_loopback(url, accepted):
    assert is_loopback_url(url) is accepted


def test_endpoint_gets_only_the_types_that_it_asked_for(sdk, merchant, control, inbox):
    events = ["payment_intent.succeeded", "payout.paid"]
    control.post("webhooks", api_key=API_KEY, url=inbox.url, secrets=[SECRET], events=events)

    merchant.captured()
    control.tick()

    assert inbox.types() == ["payment_intent.succeeded"]
    assert sdk.webhook_endpoints.list().data[0].enabled_events == events
    assert "charge.captured" in merchant.event_types()

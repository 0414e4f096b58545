from contextlib import closing
from http.client import HTTPConnection

import pytest
import stripe

from tests.sandbox.clients import API_KEY, HOUR, wait_until

BEFORE_THE_KEY = [
    ("lose_request", stripe.APIConnectionError, None),
    ("unavailable", stripe.APIError, 503),
    ("rate_limit", stripe.RateLimitError, 429),
    ("unauthorized", stripe.AuthenticationError, 401),
    ("bad_request", stripe.InvalidRequestError, 400),
]


@pytest.mark.parametrize(("fault", "error", "status"), BEFORE_THE_KEY)
def test_fault_at_the_edge_does_nothing_and_leaves_the_key_unused(merchant, control, fault, error, status):
    intent = merchant.captured()
    control.fault("refund", fault)

    with pytest.raises(error) as failure:
        merchant.refund(intent, key="op_1")
    assert (failure.value.http_status, control.moved("refund")) == (status, [])

    merchant.refund(intent, key="op_1")
    assert control.moved("refund") == [1000]


@pytest.mark.parametrize(
    ("fault", "error", "status"), [*BEFORE_THE_KEY, ("lose_response", stripe.APIConnectionError, None)]
)
def test_fault_can_hide_a_success_from_its_retry(merchant, control, fault, error, status):
    intent = merchant.captured()
    refund = merchant.refund(intent, amount=100, key="op_1")
    control.fault("refund", fault)

    with pytest.raises(error) as failure:
        merchant.refund(intent, amount=100, key="op_1")

    assert failure.value.http_status == status
    assert (merchant.refund(intent, amount=100, key="op_1").id, control.moved("refund")) == (refund.id, [100])


def test_lost_response_took_effect_and_is_replayed(merchant, control):
    intent = merchant.captured()
    control.fault("refund", "lose_response")

    with pytest.raises(stripe.APIConnectionError):
        merchant.refund(intent, amount=100, key="op_1")
    assert control.moved("refund") == [100]

    assert merchant.refund(intent, amount=100, key="op_1").last_response.headers["Idempotent-Replayed"] == "true"
    assert control.moved("refund") == [100]


@pytest.mark.parametrize(
    ("fault", "moved", "events"), [("error_before_effect", [], []), ("error_after_effect", [100], ["refund.created"])]
)
def test_500_is_replayed_whatever_really_happened(merchant, control, fault, moved, events):
    intent = merchant.captured()
    control.fault("refund", fault)

    for replayed in (None, "true"):
        with pytest.raises(stripe.APIError) as failure:
            merchant.refund(intent, amount=100, key="op_1")
        assert (failure.value.http_status, failure.value.headers.get("Idempotent-Replayed")) == (500, replayed)
        assert failure.value.headers["Stripe-Should-Retry"] == "false"

    assert (control.moved("refund"), merchant.event_types("refund.*")) == (moved, events)


def test_fault_in_the_work_spares_a_replay_and_waits_for_new_work(merchant, control):
    intent = merchant.captured()
    refund = merchant.refund(intent, amount=100, key="op_1")
    control.fault("refund", "error_before_effect")

    assert merchant.refund(intent, amount=100, key="op_1").id == refund.id
    with pytest.raises(stripe.APIError):
        merchant.refund(intent, amount=100, key="op_2")


def test_delayed_call_takes_effect_after_its_client_has_gone(sandbox_server, merchant, control):
    intent = merchant.confirmed()
    control.fault("capture", "delay", seconds=0.05)

    with closing(HTTPConnection("127.0.0.1", sandbox_server.port)) as client:
        client.request(
            "POST", f"/v1/payment_intents/{intent.id}/capture", headers={"Authorization": f"Bearer {API_KEY}"}
        )

    wait_until(lambda: control.moved("capture"))
    assert (merchant.status(intent), control.pending_faults()) == ("succeeded", [])


def test_latency_holds_every_call_but_no_control_route(sandbox_server, control):
    control.post("latency", seconds=HOUR)

    with closing(HTTPConnection("127.0.0.1", sandbox_server.port, timeout=0.05)) as client:
        client.request("GET", "/v1/balance", headers={"Authorization": f"Bearer {API_KEY}"})
        with pytest.raises(TimeoutError):
            client.getresponse()

    assert control.post("latency", seconds=0) == {"seconds": 0}


@pytest.mark.parametrize(
    ("call", "struck"),
    [
        ("create", ["create", "create session"]),
        ("authorize", ["confirm", "create and confirm"]),
        ("capture", ["capture"]),
        ("cancel", ["cancel", "expire session"]),
        ("refund", ["refund"]),
        ("lookup", ["retrieve", "list"]),
        ("any", None),
    ],
)
def test_fault_strikes_only_its_own_calls(sdk, merchant, control, call, struck):
    intent, spare, session = merchant.created(payment_method="pm_card_visa"), merchant.created(), merchant.session()
    held, captured = merchant.confirmed(), merchant.captured()
    calls = {
        "create": merchant.created,
        "create session": merchant.session,
        "confirm": lambda: sdk.payment_intents.confirm(intent.id),
        "create and confirm": merchant.confirmed,
        "capture": lambda: sdk.payment_intents.capture(held.id),
        "cancel": lambda: sdk.payment_intents.cancel(spare.id),
        "expire session": lambda: sdk.checkout.sessions.expire(session.id),
        "refund": lambda: merchant.refund(captured),
        "retrieve": lambda: merchant.status(intent),
        "list": sdk.refunds.list,
    }
    control.fault(call, "rate_limit", times=100)

    limited = []
    for name, make_call in calls.items():
        try:
            make_call()
        except stripe.RateLimitError:
            limited.append(name)

    assert limited == (struck or list(calls))


def test_faults_strike_in_the_order_given_as_often_as_asked(sdk, control):
    control.fault("lookup", "rate_limit", times=2)
    control.fault("any", "unavailable")

    for error in (stripe.RateLimitError, stripe.RateLimitError, stripe.APIError):
        with pytest.raises(error):
            sdk.balance.retrieve()

    assert sdk.balance.retrieve().object == "balance"


def test_cleared_fault_never_strikes(sdk, control):
    control.fault("any", "unavailable", times=5)

    control.call("DELETE", "faults")

    assert (control.pending_faults(), sdk.balance.retrieve().object) == ([], "balance")

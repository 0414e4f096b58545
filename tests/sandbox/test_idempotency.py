import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import stripe

from tests.sandbox.clients import DAY, HOUR, OTHER_API_KEY, Merchant, sdk_for, wait_until

KEY = {"idempotency_key": "op_1"}
PAYMENT = {"amount": 1000, "currency": "usd"}


def at_once(url, calls):
    """Give each call its own thread and SDK. Returns each one's result, or its error."""
    barrier = threading.Barrier(len(calls))

    def run(call):
        sdk = sdk_for(url)
        barrier.wait()
        try:
            return call(sdk)
        except stripe.StripeError as error:
            return error

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_replay_gives_the_first_reply_though_the_object_has_moved_on(sdk, merchant, control):
    intent = merchant.created(payment_method="pm_card_visa")
    first = sdk.payment_intents.confirm(intent.id, options=KEY).last_response
    sdk.payment_intents.capture(intent.id)

    replay = sdk.payment_intents.confirm(intent.id, options=KEY).last_response

    assert (replay.body, replay.headers["Idempotent-Replayed"]) == (first.body, "true")
    assert replay.headers["Original-Request"] == first.request_id
    assert "Idempotent-Replayed" not in first.headers
    assert control.moved("authorize") == [1000]


def test_order_of_parameters_does_not_matter(sdk):
    first = sdk.payment_intents.create(PAYMENT, KEY)

    assert sdk.payment_intents.create(dict(reversed(PAYMENT.items())), KEY).id == first.id


def test_key_is_refused_for_other_parameters_or_another_object(sdk, merchant, control):
    first, second = merchant.confirmed(), merchant.confirmed()
    sdk.payment_intents.capture(first.id, options=KEY)

    with pytest.raises(stripe.IdempotencyError):
        sdk.payment_intents.capture(first.id, {"amount_to_capture": 500}, KEY)
    with pytest.raises(stripe.IdempotencyError):
        sdk.payment_intents.capture(second.id, options=KEY)

    assert control.moved("capture") == [1000]


def test_decline_is_replayed_without_asking_the_issuer_again(sdk, merchant):
    for _ in range(2):
        with pytest.raises(stripe.CardError):
            sdk.payment_intents.create(
                PAYMENT | {"payment_method": "pm_card_visa_chargeDeclined", "confirm": True}, KEY
            )

    assert merchant.event_types("charge.*") == ["charge.failed"]


def test_state_error_is_replayed_after_its_cause_is_gone(sdk, merchant, control):
    intent = merchant.confirmed()
    with pytest.raises(stripe.InvalidRequestError, match="uncaptured"):
        merchant.refund(intent, key="op_1")
    sdk.payment_intents.capture(intent.id)

    with pytest.raises(stripe.InvalidRequestError, match="uncaptured"):
        merchant.refund(intent, key="op_1")

    assert control.moved("refund") == []


@pytest.mark.parametrize("mistake", [{"colour": "red"}, {"amount": 1}])
def test_parameter_error_leaves_the_key_unused(sdk, mistake):
    with pytest.raises(stripe.InvalidRequestError):
        sdk.payment_intents.create(PAYMENT | mistake, KEY)

    assert sdk.payment_intents.create(PAYMENT, KEY).amount == 1000


def test_key_executes_again_after_a_day(merchant, control):
    intent = merchant.captured()
    first = merchant.refund(intent, amount=100, key="op_1")

    control.tick(after=DAY - 1)
    assert merchant.refund(intent, amount=100, key="op_1").id == first.id

    control.tick(after=1)
    assert merchant.refund(intent, amount=100, key="op_1").id != first.id
    assert control.moved("refund") == [100, 100]


def test_each_account_has_its_own_keys(sandbox_server, sdk):
    ours = sdk.payment_intents.create(PAYMENT, KEY)

    assert sdk_for(sandbox_server.url, OTHER_API_KEY).payment_intents.create(PAYMENT, KEY).id != ours.id


def test_key_has_at_most_255_characters(sdk):
    sdk.payment_intents.create(PAYMENT, {"idempotency_key": "k" * 255})

    with pytest.raises(stripe.InvalidRequestError, match="up to 255 characters"):
        sdk.payment_intents.create(PAYMENT, {"idempotency_key": "k" * 256})


def test_key_in_use_is_a_conflict_until_its_request_dies(sandbox_server, merchant, control):
    intent = merchant.captured()
    control.fault("refund", "delay", seconds=HOUR)

    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(Merchant(sdk_for(sandbox_server.url)).refund, intent, key="op_1")
        wait_until(lambda: not control.pending_faults())
        with pytest.raises(stripe.APIError) as clash:
            merchant.refund(intent, key="op_1")
        sandbox_server.stop()
    sandbox_server.start()

    assert (clash.value.http_status, clash.value.error.code) == (409, "idempotency_key_in_use")
    assert clash.value.headers["Stripe-Should-Retry"] == "true"
    assert isinstance(stuck.exception(), stripe.APIConnectionError)
    assert control.moved("refund") == []
    assert merchant.refund(intent, key="op_1").status == "succeeded"


def test_twenty_at_once_under_one_key_refund_once(sandbox_server, merchant, control):
    intent = merchant.captured()

    outcomes = at_once(sandbox_server.url, [lambda sdk: Merchant(sdk).refund(intent, amount=10, key="op_1")] * 20)

    assert len({refund.id for refund in outcomes if isinstance(refund, stripe.Refund)}) == 1
    assert {error.http_status for error in outcomes if isinstance(error, stripe.StripeError)} <= {409}
    assert control.moved("refund") == [10]


def test_rival_refunds_under_their_own_keys_never_exceed_the_charge(sandbox_server, merchant, control):
    intent = merchant.captured()

    outcomes = at_once(sandbox_server.url, [lambda sdk: Merchant(sdk).refund(intent, amount=300)] * 8)

    assert [error.code for error in outcomes if isinstance(error, stripe.StripeError)] == ["amount_too_large"] * 5
    assert control.moved("refund") == [300] * 3


def test_of_a_capture_and_a_cancel_racing_one_wins(sandbox_server, merchant, control):
    intent = merchant.confirmed()

    capture, cancel = at_once(
        sandbox_server.url,
        [lambda sdk: sdk.payment_intents.capture(intent.id), lambda sdk: sdk.payment_intents.cancel(intent.id)],
    )

    winner, loser = ("capture", cancel) if isinstance(capture, stripe.PaymentIntent) else ("cancel", capture)
    assert loser.code == "payment_intent_unexpected_state"
    assert control.movements() == [("authorize", 1000), (winner, 1000)]

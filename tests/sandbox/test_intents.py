from urllib.parse import parse_qs, urlsplit

import pytest
import stripe

from tests.sandbox.clients import DAY, SHOP, http

CHALLENGED = "pm_card_threeDSecure2Required"


def test_intent_is_created_confirmed_and_captured(sdk, merchant, control):
    intent = merchant.created(payment_method="pm_card_mastercard")
    assert (intent.status, control.movements()) == ("requires_confirmation", [])

    held = sdk.payment_intents.confirm(intent.id, {"expand": ["latest_charge"]})
    card = held.latest_charge.payment_method_details.card
    assert (held.status, held.amount_capturable, held.amount_received) == ("requires_capture", 1000, 0)
    assert (card.brand, card.last4, card.capture_before) == ("mastercard", "4444", held.created + 7 * DAY)

    taken = sdk.payment_intents.capture(intent.id)
    assert (taken.status, taken.amount_capturable, taken.amount_received) == ("succeeded", 0, 1000)
    assert control.movements() == [("authorize", 1000), ("capture", 1000)]
    assert merchant.event_types() == [
        "payment_intent.created",
        "charge.succeeded",
        "payment_intent.amount_capturable_updated",
        "charge.captured",
        "payment_intent.succeeded",
    ]


def test_automatic_capture_takes_the_money_at_once(merchant, control):
    intent = merchant.confirmed(capture_method="automatic")

    assert (intent.status, intent.amount_received) == ("succeeded", 1000)
    assert control.movements() == [("authorize", 1000), ("capture", 1000)]


def test_automatic_capture_after_a_challenge_tells_of_no_hold_and_cannot_be_canceled(sdk, merchant, control):
    intent = merchant.confirmed(CHALLENGED, capture_method="automatic")
    assert (intent.status, control.movements()) == ("requires_action", [])

    http("POST", intent.next_action.redirect_to_url.url, data={"result": "pass"})

    assert merchant.event_types()[1:] == [
        "payment_intent.requires_action",
        "charge.succeeded",
        "payment_intent.succeeded",
    ]
    with pytest.raises(stripe.InvalidRequestError, match="status of succeeded"):
        sdk.payment_intents.cancel(intent.id)
    assert control.movements() == [("authorize", 1000), ("capture", 1000)]


def test_partial_capture_releases_the_rest_without_a_refund(sdk, merchant, control):
    intent = sdk.payment_intents.capture(merchant.confirmed().id, {"amount_to_capture": 600})

    assert (intent.status, intent.amount_received, intent.amount_capturable) == ("succeeded", 600, 0)
    assert sdk.refunds.list().data == []
    assert control.movements() == [("authorize", 1000), ("capture", 600)]


@pytest.mark.parametrize(
    ("change", "result"),
    [({"c": "3", "a": ""}, {"b": "2", "c": "3"}), ("", {})],
    ids=["merged, an empty value removing its key", "emptied"],
)
def test_capture_changes_metadata(sdk, merchant, change, result):
    intent = merchant.confirmed(metadata={"a": "1", "b": "2"})

    assert sdk.payment_intents.capture(intent.id, {"metadata": change}).metadata.to_dict() == result
    assert sdk.payment_intents.search({"query": "metadata['a']:'1'"}).data == []


def test_cancel_releases_the_hold_for_good(sdk, merchant, control):
    intent = sdk.payment_intents.cancel(merchant.confirmed().id, {"cancellation_reason": "abandoned"})
    control.tick(after=8 * DAY)

    assert (intent.status, intent.cancellation_reason, intent.amount_capturable) == ("canceled", "abandoned", 0)
    assert control.movements() == [("authorize", 1000), ("cancel", 1000)]


def test_cancel_before_authorization_moves_nothing(sdk, merchant, control):
    assert sdk.payment_intents.cancel(merchant.created().id).status == "canceled"
    assert control.movements() == []


def test_hold_lapses_after_seven_days_unless_captured(sdk, merchant, control):
    held, captured = merchant.confirmed(), merchant.captured()

    control.tick(after=7 * DAY - 1)
    assert merchant.status(held) == "requires_capture"

    control.tick(after=1)
    assert sdk.payment_intents.retrieve(held.id).cancellation_reason == "expired"
    assert merchant.event_types()[-2:] == ["charge.expired", "payment_intent.canceled"]
    assert (merchant.status(captured), control.moved("cancel")) == ("succeeded", [1000])


@pytest.mark.parametrize(
    ("card", "code", "decline_code"),
    [
        ("pm_card_visa_chargeDeclined", "card_declined", "generic_decline"),
        ("pm_card_visa_chargeDeclinedInsufficientFunds", "card_declined", "insufficient_funds"),
        ("pm_card_chargeDeclinedExpiredCard", "expired_card", "expired_card"),
    ],
)
def test_decline_leaves_the_intent_open_for_another_card(sdk, merchant, control, card, code, decline_code):
    with pytest.raises(stripe.CardError) as declined:
        merchant.confirmed(card)

    error = declined.value.error
    intent = sdk.payment_intents.retrieve(error.payment_intent.id)
    assert (declined.value.http_status, error.code, error.decline_code) == (402, code, decline_code)
    assert (intent.status, intent.last_payment_error.code) == ("requires_payment_method", code)
    assert (sdk.charges.retrieve(error.charge).status, control.movements()) == ("failed", [])

    intent = sdk.payment_intents.confirm(intent.id, {"payment_method": "pm_card_visa"})
    assert (intent.status, intent.last_payment_error) == ("requires_capture", None)


@pytest.mark.parametrize(
    ("result", "status", "redirect_status", "held"),
    [("pass", "requires_capture", "succeeded", [1000]), ("fail", "requires_payment_method", "failed", [])],
)
def test_challenge_decides_once_and_returns_the_buyer(merchant, control, result, status, redirect_status, held):
    intent = merchant.confirmed(CHALLENGED, return_url=f"{SHOP}/back?order=7")
    page = intent.next_action.redirect_to_url.url
    assert "10.00 USD" in http("GET", page).text
    assert http("POST", page, data={"result": "perhaps"}).status_code == 400
    assert merchant.status(intent) == "requires_action"

    answer = http("POST", page, data={"result": result})
    http("POST", page, data={"result": "pass"})

    assert parse_qs(urlsplit(answer.headers["Location"]).query) == {
        "order": ["7"],
        "payment_intent": [intent.id],
        "payment_intent_client_secret": [intent.client_secret],
        "redirect_status": [redirect_status],
    }
    assert (merchant.status(intent), control.moved("authorize")) == (status, held)


def test_challenge_cannot_revive_a_canceled_intent(sdk, merchant, control):
    intent = merchant.confirmed(CHALLENGED)
    sdk.payment_intents.cancel(intent.id)

    answer = http("POST", intent.next_action.redirect_to_url.url, data={"result": "pass"})

    assert "Payment not approved" in answer.text
    assert (merchant.status(intent), control.movements()) == ("canceled", [])


@pytest.mark.parametrize("param", ["error_on_requires_action", "off_session"])
def test_challenge_is_a_decline_when_no_buyer_can_answer(merchant, param):
    with pytest.raises(stripe.CardError) as declined:
        merchant.confirmed(CHALLENGED, **{param: True})

    assert declined.value.code == "authentication_required"

import pytest
import stripe

from tests.sandbox.clients import HOUR


def test_dispute_follows_a_capture_and_blocks_refunds(sdk, merchant, control):
    merchant.confirmed("pm_card_createDispute")
    intent = merchant.captured("pm_card_createDispute")

    control.tick(after=3)

    [event] = sdk.events.list({"type": "charge.dispute.created"}).data
    dispute = sdk.disputes.retrieve(event.data.object.id)
    assert (dispute.payment_intent, dispute.amount, dispute.status) == (intent.id, 1000, "needs_response")
    assert merchant.charge(intent).disputed
    with pytest.raises(stripe.InvalidRequestError) as refused:
        merchant.refund(intent)
    assert refused.value.code == "charge_disputed"


def test_won_dispute_returns_the_funds_and_allows_refunds_again(merchant, control):
    intent = merchant.captured()
    assert control.dashboard("dispute", intent, amount=400)["amount"] == 400

    control.dashboard("close_dispute", intent, status="won")

    assert merchant.event_types("charge.dispute.*") == [
        "charge.dispute.created",
        "charge.dispute.funds_withdrawn",
        "charge.dispute.closed",
        "charge.dispute.funds_reinstated",
    ]
    assert merchant.refund(intent).status == "succeeded"


def test_lost_dispute_is_final(merchant, control):
    intent = merchant.captured()
    control.dashboard("dispute", intent)

    control.dashboard("close_dispute", intent, status="lost")

    retrial = {"action": "close_dispute", "payment_intent": intent.id, "status": "won"}
    assert control.send("POST", "dashboard", json=retrial).status_code == 400
    assert merchant.event_types()[-1] == "charge.dispute.closed"
    with pytest.raises(stripe.InvalidRequestError, match="charged back"):
        merchant.refund(intent)


def test_card_that_gets_disputed_is_not_disputed_again(merchant, control):
    control.dashboard("dispute", merchant.captured("pm_card_createDispute"))

    control.tick(after=HOUR)

    assert merchant.event_types("charge.dispute.created") == ["charge.dispute.created"]


def test_inquiry_takes_no_money_and_a_full_refund_ends_it(sdk, merchant, control):
    intent = merchant.captured()
    inquiry = control.dashboard("dispute", intent, inquiry=True)

    merchant.refund(intent)

    ended = sdk.disputes.retrieve(inquiry["id"])
    assert (inquiry["status"], ended.status, ended.balance_transactions) == (
        "warning_needs_response",
        "warning_closed",
        [],
    )


def test_closing_falls_on_the_newest_undecided_dispute(sdk, merchant, control):
    intent = merchant.captured()
    for amount in (300, 200):
        control.dashboard("dispute", intent, amount=amount)

    closed = [control.dashboard("close_dispute", intent, status=status)["amount"] for status in ("lost", "won")]

    assert closed == [200, 300]
    assert control.dashboard("escalate_dispute", intent)["status"] == "appeal_needs_response"

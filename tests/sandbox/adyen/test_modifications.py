import pytest

from tests.sandbox.adyen.clients import Merchant
from tests.sandbox.clients import DAY


def test_capture_is_only_received_and_the_webhook_has_the_result(merchant, control, inbox):
    payment = merchant.pay()
    reply = merchant.capture(payment, value=600)
    control.tick(after=30 * DAY)

    _, item = inbox.items()
    assert (reply["status"], item["success"], item["merchantReference"]) == ("received", "true", "op_capture")
    assert (item["pspReference"], item["originalReference"]) == (reply["pspReference"], payment["pspReference"])
    assert control.movements() == [("authorize", 1000), ("capture", 600)]


def test_impossible_modifications_fail_only_in_the_webhook(sandbox_server, merchant, control, inbox):
    held, captured = merchant.pay(), merchant.captured()
    of_another_account = Merchant(sandbox_server.url, "adyen_test_second").pay()
    before = control.movements()

    replies = [
        merchant.capture(of_another_account),
        merchant.capture(held, value=1001),
        merchant.capture(held, currency="EUR"),
        merchant.capture(captured),
        merchant.refund(held),
        merchant.refund(captured, value=1001),
        merchant.cancel(captured),
        merchant.cancel({"pspReference": "UNKNOWN"}),
    ]
    control.tick()

    assert {reply["status"] for reply in replies} == {"received"}
    assert [(i["pspReference"], i["success"]) for i in inbox.items()[3:]] == [
        (r["pspReference"], "false") for r in replies
    ]
    assert control.movements() == before


@pytest.mark.parametrize(("age", "code"), [(DAY, "TECHNICAL_CANCEL"), (DAY + 1, "TECHNICAL_CANCEL refused")])
def test_cancel_by_reference_needs_a_hold_of_at_most_a_day(merchant, control, inbox, age, code):
    merchant.cancel_by_reference()
    merchant.pay()
    control.tick(after=age)
    merchant.cancel_by_reference()
    control.tick()

    assert inbox.codes() == ["TECHNICAL_CANCEL refused", "AUTHORISATION", code]


def test_hold_is_cancelled_or_lapses(merchant, control, inbox):
    merchant.cancel(merchant.pay())
    merchant.pay()
    control.tick(after=28 * DAY)

    assert inbox.codes() == ["AUTHORISATION", "CANCELLATION", "AUTHORISATION", "EXPIRE"]
    assert control.moved("cancel") == [1000, 1000]


def test_capture_fails_and_is_repeated_under_one_reference(merchant, control, inbox):
    merchant.captured()
    control.act("fail_capture")
    control.act("recapture")
    control.tick()

    items = inbox.items()[1:]
    assert inbox.codes()[1:] == ["CAPTURE", "CAPTURE_FAILED", "CAPTURE"]
    assert (len({item["pspReference"] for item in items}), items[2]["reason"]) == (1, "Transaction Recaptured")
    assert items[0]["eventDate"] < items[1]["eventDate"] < items[2]["eventDate"]
    assert [kind for kind, _ in control.movements()] == ["authorize", "capture", "capture_reversal", "capture"]


def test_failed_refund_is_retried_even_after_it_was_reissued(merchant, control, inbox):
    merchant.refund(merchant.captured("pm_card_refundFail"))
    control.tick(after=3)
    control.act("refund")
    control.act("retry_refund")
    control.tick()

    assert inbox.codes()[2:] == ["REFUND", "REFUND_FAILED", "REFUND", "REFUND"]
    assert (control.moved("refund"), control.moved("refund_reversal")) == ([1000] * 3, [1000])


def test_slow_refund_reserves_its_amount(merchant, control, inbox):
    payment = merchant.captured("pm_card_pendingRefund")
    merchant.refund(payment, value=600)
    merchant.refund(payment, value=600)
    control.tick(after=3)

    assert inbox.codes()[2:] == ["REFUND refused", "REFUND"]


@pytest.mark.parametrize(
    ("steps", "codes"),
    [
        ("won", "CHARGEBACK_REVERSED ISSUER_RESPONSE_TIMEFRAME_EXPIRED"),
        ("answer lost", "INFORMATION_SUPPLIED DISPUTE_DEFENSE_PERIOD_ENDED"),
        ("reversed", "CHARGEBACK_REVERSED"),
        ("reversed lost", "CHARGEBACK_REVERSED SECOND_CHARGEBACK"),
        ("reversed escalate won", "CHARGEBACK_REVERSED PREARBITRATION_OPEN PREARBITRATION_WON"),
        ("reversed escalate lost", "CHARGEBACK_REVERSED PREARBITRATION_OPEN PREARBITRATION_LOST SECOND_CHARGEBACK"),
    ],
)
def test_dispute_keeps_one_reference_to_its_end(merchant, control, inbox, steps, codes):
    merchant.captured("pm_card_createDispute")
    control.tick(after=3)
    for step in steps.split():
        control.act(f"{step}_dispute") if step in ("answer", "escalate") else control.act("close_dispute", status=step)
    control.tick()

    assert inbox.codes()[2:] == ["NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK", *codes.split()]
    assert len({item["pspReference"] for item in inbox.items()[2:]}) == 1


def test_bare_events_name_only_the_payment(merchant, control, inbox):
    payment = merchant.captured()
    control.act("dispute", amount=400, bare=True)
    control.act("close_dispute", status="reversed")
    control.tick()

    reversal = inbox.items()[-1]
    assert (reversal["pspReference"], reversal["amount"]["value"]) == (payment["pspReference"], 400)
    assert "originalReference" not in reversal


def test_refund_needs_a_balance_that_chargebacks_have_left(merchant, control, inbox):
    payment = merchant.captured()
    control.act("dispute", inquiry=True)
    control.act("dispute", amount=400)

    merchant.refund(payment, value=700)
    control.act("close_dispute", status="reversed")
    merchant.refund(payment, value=700)
    control.tick()

    assert [code for code in inbox.codes() if "REFUND" in code] == ["REFUND refused", "REFUND"]


@pytest.mark.parametrize("action", ["authorize", "fail_capture", "recapture", "refund", "retry_refund", "dispute"])
def test_dashboard_refuses_what_the_payment_does_not_allow(merchant, control, action):
    merchant.pay()

    assert control.send("POST", "dashboard", json={"action": action, "payment_id": "pay_1"}).status_code == 400
    assert control.movements() == [("authorize", 1000)]

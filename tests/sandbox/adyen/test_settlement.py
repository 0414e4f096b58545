import re

import pytest

from tests.sandbox.adyen.clients import API_KEY, money
from tests.sandbox.clients import DAY, http


def rows(control):
    """The type and signed net of each."""
    return [(row["Type"], row["Net Credit (NC)"] or f"-{row['Net Debit (NC)']}") for row in control.report()]


def test_batch_is_announced_downloaded_and_paid_into_the_bank(sandbox_server, merchant, control, inbox):
    merchant.refund(merchant.captured(), value=100)
    assert control.settle(after=DAY) == []
    [payout] = control.settle(after=DAY)
    assert control.statement()["EUR"].entries == []
    control.tick(after=DAY)

    item, name = inbox.items()[-1], "settlement_detail_report_batch_1.csv"
    assert (item["eventCode"], item["pspReference"]) == ("REPORT_AVAILABLE", name)
    assert item["reason"] == f"{sandbox_server.url}/reports/download/MerchantAccount/TeaShop/{name}"
    assert http("GET", item["reason"], headers={"X-API-Key": API_KEY}).content == control.download("report", {})
    assert http("GET", item["reason"], headers={"X-API-Key": "adyen_test_second"}).status_code == 404
    assert http("GET", item["reason"]).status_code == 401
    assert rows(control) == [("Settled", "9.60"), ("Refunded", "-1.00"), ("MerchantPayout", "-8.60")]
    assert re.fullmatch("TX[0-9]+XT batch 1, TeaShop", control.report()[-1]["Modification Reference"])
    [line] = control.statement()["USD"].entries
    assert (line.amount, line.counterparty, line.text) == ("8.60", "ADYEN", f"ADYEN PAYOUT {payout['text']}")


def test_each_held_currency_has_a_payout_and_others_are_converted(merchant, control):
    merchant.captured(amount=money(150_000, "IDR"))
    merchant.captured(amount=money(1000, "JPY"))

    assert [payout["currency"] for payout in control.settle(after=2 * DAY)] == ["EUR", "JPY"]
    row = control.report()[0]
    settled = float(row["Net Credit (NC)"]) + float(row["Commission (NC)"])
    assert row["Gross Credit (GC)"] == "150000"
    assert settled == pytest.approx(150_000 * float(row["Exchange Rate"]), abs=0.006)


def test_capture_that_failed_before_its_batch_is_left_out(merchant, control):
    merchant.captured()
    control.act("fail_capture")

    assert (control.settle(after=2 * DAY), rows(control)) == ([], [])


def test_capture_that_failed_after_its_batch_leaves_a_debt_for_the_next(merchant, control, inbox):
    merchant.captured()
    control.settle(after=2 * DAY)
    control.act("fail_capture")
    assert control.settle(after=2 * DAY) == control.settle(after=DAY) == []
    merchant.captured(amount=money(2000))
    control.settle(after=2 * DAY)
    control.tick()

    assert rows(control)[2:4] == [("SettledReversed", "-10.00"), ("Balancetransfer", "10.00")]
    assert rows(control)[4:] == [("Balancetransfer", "-10.00"), ("Settled", "19.45"), ("MerchantPayout", "-9.45")]
    assert inbox.codes().count("REPORT_AVAILABLE") == 3


def test_failed_refund_and_won_dispute_give_the_money_back(merchant, control):
    merchant.refund(merchant.captured(amount=money(10_000)))
    control.act("fail_refund")
    control.act("dispute")
    control.act("close_dispute", status="won")
    control.settle(after=2 * DAY)

    assert rows(control)[1:3] == [("Refunded", "-10.00"), ("RefundedReversed", "10.00")]
    assert rows(control)[3:5] == [("Chargeback", "-115.00"), ("ChargebackReversed", "100.00")]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("missing", []),
        ("unsettled", []),
        ("wrong_amount", [("Settled", "10.60")]),
        ("wrong_currency", [("Settled", "9.60")]),
        ("duplicate", [("Settled", "9.60"), ("Settled", "9.60")]),
        ("external_charge", [("Settled", "9.60"), ("Settled", "0.73")]),
        ("fee", [("Settled", "9.60"), ("Fee", "-1.00")]),
        ("reserve", [("Settled", "9.60"), ("DepositCorrection", "-1.00")]),
        ("unknown_type", [("Settled", "9.60"), ("ManualCorrected", "-1.00")]),
    ],
)
def test_plant_shows_in_the_report(merchant, control, kind, expected):
    merchant.captured(amount=money(1000, "EUR"))
    control.plant(kind, payment_id="pay_1", amount=100)
    payouts = control.settle(after=2 * DAY)

    assert rows(control)[:-1] == expected
    assert all(payout["currency"] == ("USD" if kind == "wrong_currency" else "EUR") for payout in payouts)


def test_failed_payout_returns_and_is_paid_again(merchant, control):
    merchant.captured()
    control.settle(after=2 * DAY)
    control.tick(after=DAY)
    control.plant("failed_payout")
    control.plant("short_payout", amount=60)
    control.settle()
    control.tick(after=DAY)

    assert rows(control)[2:] == [("BankInstructionReturned", "9.60"), ("MerchantPayout", "-9.60")]
    assert control.statement()["USD"].amounts == ["9.60", "-9.60", "9.00"]

from datetime import UTC, datetime

import pytest

from core.tables.errors import UnreadableFile
from providers.reports import Category

HEADER = (
    "Merchant Account,Psp Reference,Merchant Reference,Creation Date,TimeZone,Type,Modification Reference,"
    "Gross Currency,Gross Debit (GC),Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),"
    "Markup (NC),Modification Merchant Reference,Batch Number,Reserved4\n"
)
SETTLED = "Shop,8815000000000010,pay_1,2026-07-14 10:00:05,CEST,Settled,C1,JPY,,3000,EUR,,18.1,.25,0.05,op_1,7,text\n"
PAYOUT = "Shop,,,2026-07-15 02:00:00,CEST,MerchantPayout,TX41XT batch 7,,,,EUR,18.1,,,,,7,\n"


def test_batch_with_text_in_a_reserved_column(rows_of):
    capture, payout = rows_of(HEADER + SETTLED + PAYOUT)

    assert (capture.category, capture.gross, capture.fee, capture.net) == (Category.CAPTURE, 1840, 30, 1810)
    assert (capture.payment_amount, capture.payment_currency) == (3000, "JPY")
    assert (capture.payment_id, capture.operation_id, capture.order_id) == ("pay_1", "op_1", "")
    assert (capture.payment_reference, capture.reference, capture.account_code) == ("8815000000000010", "C1", "Shop")
    assert capture.occurred_at == datetime(2026, 7, 14, 8, 0, 5, tzinfo=UTC)
    assert (payout.category, payout.net, payout.bank_reference) == (Category.PAYOUT, -1810, "TX41XT")
    assert capture.payout_reference == payout.payout_reference == "Shop batch 7"


def test_keys_are_the_same_in_a_workbook_and_after_respelling(rows_of, workbook):
    def typed(cell):
        if cell.startswith("2026-"):
            return datetime.fromisoformat(cell)
        return float(cell) if cell.replace(".", "").isdigit() else cell

    text = HEADER + SETTLED + SETTLED + PAYOUT
    sheet = [[typed(cell) for cell in line.split(",")] for line in text.splitlines()]
    respelled = text.replace(",", ";").replace(".", ",").replace("2026-07-14 10:00:05", "14.07.2026 10:00").upper()
    rows = rows_of(text)

    assert len({row.key for row in rows}) == 3
    assert rows_of(workbook(sheet, corner=(3, 1))) == rows
    assert [row.key for row in rows_of(respelled)] == [row.key for row in rows]


def test_payment_accounting_report_is_refused_by_name(rows_of):
    report = "Company Account,Merchant Account,Psp Reference,Booking Date,Record Type,Main Currency,Main Amount\n"

    with pytest.raises(UnreadableFile, match=r"Payment accounting report\. Download the Settlement details"):
        rows_of(report + "Co,Shop,8815,2026-07-14 10:00:05,Settled,EUR,5.00\n")


def test_abbreviation_of_several_zones_needs_an_answer(rows_of):
    report = HEADER + SETTLED.replace("CEST", "CST")

    with pytest.raises(UnreadableFile, match=r"Row 2: .*'CST'.*--time-zone"):
        rows_of(report)
    assert rows_of(report, time_zone="Asia/Shanghai")[0].occurred_at.hour == 2


def test_reference_rounded_by_a_spreadsheet_is_refused(rows_of):
    with pytest.raises(UnreadableFile, match="Row 2: a spreadsheet has rounded"):
        rows_of(HEADER + SETTLED.replace("8815000000000010", "8.815E+15"))


EXTERNAL_HEADER = HEADER.replace("Batch Number", "Acquirer")


@pytest.mark.parametrize(
    ("name", "category"),
    [
        ("SettledExternally", Category.CAPTURE),
        ("RefundedInstallmentExternallyWithInfo", Category.REFUND),
        ("ChargebackReversedExternallyWithInfo", Category.CHARGEBACK),
        ("AdvancementCommissionExternallyWithInfo", Category.FEE),
        ("AdjustmentExternallyWithInfo", Category.OTHER),
        ("AcquirerPayout", Category.OTHER),
    ],
)
def test_row_of_an_external_acquirer_is_in_no_payout(rows_of, name, category):
    [row] = rows_of(EXTERNAL_HEADER + SETTLED.replace("Settled", name))

    assert (row.type, row.category, row.is_external, row.payout_reference) == (name, category, True, "")


def test_settlement_details_without_batches_are_not_taken_for_external(rows_of):
    with pytest.raises(UnreadableFile, match=r"Row 2: .*has no column Batch Number"):
        rows_of(EXTERNAL_HEADER + SETTLED)

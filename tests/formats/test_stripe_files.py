from datetime import UTC, date, datetime

import pytest

from core.tables.errors import UnreadableFile
from providers.reports import Category, PayoutState
from providers.stripe.categories import category_of

HEADER = "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,description\n"
CLEAN = (
    HEADER
    + "txn_1,2026-03-02 09:30:00,eur,1200.00,18.25,1181.75,charge,Café\n"
    + "txn_2,2026-03-14 17:05:00,eur,-40,0,-40,refund,\n"
)
RESPELLED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "upper case": CLEAN.replace(HEADER, HEADER.upper()).replace("eur", "EUR").replace("charge", "Charge"),
    "title and empty rows": "Balance report\nMarch,2026\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "total": CLEAN + "Total,,,1160.00,18.25,1141.75,,\n",
    "repeated header": CLEAN.replace("txn_2", HEADER + "txn_2"),
    "day first": CLEAN.replace("2026-03-02", "02/03/2026").replace("2026-03-14", "14/03/2026"),
    "month first": CLEAN.replace("2026-03-02 09:30:00", "3/2/26 9:30 AM").replace("2026-03-14 17", "3/14/26 17"),
    "month names": CLEAN.replace("2026-03-02", "2. März 2026").replace("2026-03-14", "14-Mar-26"),
    "offsets": CLEAN.replace(" 09:30:00", "T10:30:00+01:00").replace(" 17:05:00", "T17:05:00.000Z"),
    "brackets": CLEAN.replace("-40", "(40.00)"),
}


@pytest.mark.parametrize("content", RESPELLED.values(), ids=RESPELLED)
def test_respelled_report_reads_like_the_clean_one(rows_of, content):
    clean = rows_of(CLEAN)

    assert [(row.key, row.gross, row.fee, row.net) for row in clean] == [
        ("txn_1", 120_000, 1825, 118_175),
        ("txn_2", -4000, 0, -4000),
    ]
    assert rows_of(content) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1181.75", "1181.76"), "Row 2: gross 120000 less fee 1825 is not net"),
        (CLEAN.replace("2026-03-14 17:05:00", ""), "Row 3: the date is missing"),
        (CLEAN.replace("2026-03-02", "02/03/2026"), "Row 2: .*ambiguous.*--date-order"),
        (CLEAN.replace("Café", '"Café'), "Row 2: a quote"),
        (CLEAN.replace("Café", "Tea, milk"), "Row 2: it has 9 cells"),
        (CLEAN.replace("eur,-40", "eu,-40"), "Row 3: 'eu' is not a currency"),
        (CLEAN.replace("-40", "-40.0015"), "Row 3: .*more decimals than EUR"),
        (CLEAN + "txn_3,2026-0", "Row 4"),
        (CLEAN.replace("fee,", "other,"), "no column fee"),
        ("reporting_category,currency,count,gross,fee,net\ncharge,eur,1,5,1,4\n", "Stripe's Summary export"),
        ("id,Email,Created (UTC)\ncus_1,a@example.com,2026-03-02 09:30\n", "Stripe's Customers export"),
    ],
)
def test_doubtful_report_is_refused(rows_of, content, message):
    with pytest.raises(UnreadableFile, match=message):
        rows_of(content)


def test_dashboard_export_is_read_by_header_name_when_it_gains_a_column(rows_of):
    export = (
        "id,Type,Source,Amount,Fee,{}Net,Currency,Created (UTC),Description,Transfer,tillbook_capture (metadata)\n"
        'txn_1,charge,ch_1,"1,234.50",4.50,{}"1,230.00",usd,2026-03-02 09:30,Boots,po_1,op_1\n'
    )

    [row] = rows_of(export.format("Fee Tax,", "0.90,"))

    assert [row] == rows_of(export.format("", ""))
    assert (row.net, row.description, row.operation_id, row.payout_reference) == (123_000, "Boots", "op_1", "po_1")
    assert row.occurred_at == datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def test_unknown_balance_type_is_kept(rows_of):
    row = rows_of(CLEAN.replace("refund", "financing_paydown"))[1]

    assert (row.category, row.type, row.net) == (Category.OTHER, "financing_paydown", -4000)


def test_refund_never_takes_the_operation_of_its_payment(rows_of):
    rows = rows_of(
        "balance_transaction_id,created,currency,gross,fee,net,reporting_category,payment_metadata[tillbook_capture],"
        "payment_metadata[tillbook_operation],refund_metadata[tillbook_operation],payment_metadata[tillbook_payment]\n"
        "txn_1,2026-07-02 09:30:00,jpy,500,0,500,charge,op_capture,op_authorize,,pay_1\n"
        "txn_2,2026-07-02 09:31:00,jpy,-100,0,-100,refund,op_capture,op_authorize,op_refund,pay_1\n"
        "txn_3,2026-07-02 09:32:00,jpy,-100,0,-100,refund,op_capture,op_authorize,,pay_1\n",
        time_zone="Europe/Berlin",
    )

    assert [row.operation_id for row in rows] == ["op_capture", "op_refund", ""]
    assert (rows[0].payment_id, rows[0].occurred_at) == ("pay_1", datetime(2026, 7, 2, 7, 30, tzinfo=UTC))


@pytest.mark.parametrize(("out", "back"), [("-", ""), ("", "-")])
def test_itemized_payouts_are_what_the_bank_gets_whichever_sign_they_have(rows_of, out, back):
    rows = rows_of(
        "payout_id,effective_at,currency,gross,fee,net,reporting_category,balance_transaction_id,payout_status\n"
        f"po_1,2026-03-02 00:00:00,eur,{out}70.00,0.00,{out}70.00,payout,txn_1,paid\n"
        f"po_2,2026-03-03 00:00:00,eur,{back}5.00,0.00,{back}5.00,payout_reversal,txn_2,failed\n"
    )

    assert [(row.amount, row.state) for row in rows] == [(7000, PayoutState.PAID), (500, PayoutState.FAILED)]


def test_dashboard_payouts(rows_of):
    [row] = rows_of(
        "id,Amount,Created (UTC),Currency,Arrival Date (UTC),Status,Balance Transaction,Trace ID\n"
        'po_1,"999,00",2026-03-02 01:10,eur,2026-03-04 00:00,in_transit,txn_1,7UF6\n'
    )

    assert (row.amount, row.state, row.arrives_on) == (99_900, PayoutState.IN_TRANSIT, date(2026, 3, 4))
    assert row.bank_reference == "7UF6"


def test_payments_export(rows_of):
    paid, failed = rows_of(
        "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Converted Amount,Converted Currency,Fee,"
        "Status,PaymentIntent ID,order_id (metadata)\n"
        "ch_1,2026-03-02 09:30:00,3000,500,jpy,true,18.40,eur,0.85,Paid,pi_1,A7\n"
        "ch_2,2026-03-02 09:31:00,9.00,0.00,eur,false,9.00,eur,0.00,Failed,,\n"
    )

    assert (paid.payment_reference, paid.reference, paid.order_id) == ("pi_1", "ch_1", "A7")
    assert (paid.captured, paid.refunded, paid.settlement_amount, paid.fee) == (3000, 500, 1840, 85)
    assert (failed.payment_reference, failed.reference, failed.amount, failed.captured) == ("", "ch_2", 900, 0)


@pytest.mark.parametrize(
    ("name", "gross", "source", "category"),
    [
        ("payment", 5, "py_1", Category.CAPTURE),
        ("adjustment", -5, "du_1", Category.CHARGEBACK),
        ("adjustment", -5, "", Category.OTHER),
        ("payout_failure", 5, "po_1", Category.PAYOUT_REVERSAL),
        ("refund", 5, "re_1", Category.REFUND_REVERSAL),
    ],
)
def test_category(name, gross, source, category):
    assert category_of(name, gross, source) is category

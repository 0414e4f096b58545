"""A provider without an API, and money that comes straight to the bank."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from access.audit import SYSTEM
from core.errors import Refusal
from ops import following
from payments.models import Payment
from providers.accounts import save_account
from providers.models import ProviderAccount
from reconciliation.models import BankLine, BankRule, Classification, Import, LineClass
from reconciliation.payouts import other_lines
from tests.backoffice.staff_client import StaffClient
from tests.support.books import bank_csv

MOLLIE = """Date,Payment method,Currency,Amount,Status,ID,Description,Settlement currency,Settlement amount,\
Settlement reference,Amount refunded
{day} 10:00:00,ideal,EUR,100.00,refunded,tr_aaa,1001,EUR,100.00,1234567.2601.01,25.00
{day} 11:00:00,creditcard,CHF,50.00,paidout,tr_bbb,1002,EUR,52.10,1234567.2601.01,
{day} 12:00:00,refund,EUR,-25.00,refunded,re_ccc,1001,EUR,-25.00,1234567.2601.01,
{day} 23:00:00,,EUR,-1.21,,,Withheld fees,EUR,-1.21,1234567.2601.01,
{day} 23:30:00,ideal,EUR,9.00,paid,tr_ddd,1003,,,,
"""
ACME = """Ref;When;What;Total;Cost;Paid;Ccy;Basket;Batch
a1;{day};Verkauf;100,00;2,00;98,00;EUR;1001;B-77001
a2;{day};Verkauf;40,00;1,00;39,00;EUR;1002;B-77001
a3;{day};Gutschrift;-10,00;0,00;-10,00;EUR;1002;B-77001
"""
NEXT = ACME.splitlines()[0] + "\na4;{day};Verkauf;5,00;0,10;4,90;EUR;1003;B-77002\n"
ROLES = ["id", "date", "type", "gross", "fee", "net", "currency", "order", "payout"]


@pytest.fixture
def day(today):
    return today - timedelta(days=3)


@pytest.fixture
def account(merchant, day):
    account = ProviderAccount(merchant=merchant, name="Acme", provider="report", follows=True, active=False)
    save_account(account, actor=SYSTEM)
    following.load_history(account, day, actor=SYSTEM)
    return account


def booked():
    return sorted(Payment.objects.values_list("order_id", "currency", "captured_amount", "refunded_amount"))


def test_mollies_export_is_booked_once_and_traced_to_the_bank(account, books, day, reconcile):
    for ending in ("", "\n"):
        assert books.upload(MOLLIE.format(day=day) + ending, account).status == "imported"
    books.upload(bank_csv((day + timedelta(days=1), "125.89", "Stichting Mollie 1234567.2601.01")), books.bank)

    assert reconcile() == []
    assert booked() == [("1001", "EUR", 10_000, 2_500), ("1002", "CHF", 5_000, 0)]
    books.assert_explained()


def test_a_report_is_mapped_once_in_the_preview(account, books, day, workers, reconcile):
    finance = StaffClient("finance")

    def upload(text):
        file = SimpleUploadedFile("acme.csv", text.encode())
        finance.do("reconciliation/import/add/", account=account.pk, file=file)
        workers.drain()
        return f"reconciliation/import/{Import.objects.latest('pk').pk}/"

    def answer(path, **answers):
        token = {"form_token": finance.get(f"{path}look/").context_data["form"]["form_token"].value()}
        finance.post(f"{path}answers/", token, account=account.pk, **answers)
        workers.drain()
        return finance.read(f"{path}look/")

    def accept(path):
        form = finance.get(f"{path}look/").context_data["form"]
        finance.post(f"{path}look/", {field.name: field.value() for field in form.hidden_fields()})
        workers.drain()

    path, columns = upload(ACME.format(day=day)), {f"column_{at}": role for at, role in enumerate(ROLES)}
    assert "Say which columns have the id" in finance.read(f"{path}look/")
    assert "“Verkauf” means Not said" in answer(path, **columns)
    assert "Gutschrift 1002 New" in answer(path, **columns, word_0="payment", word_1="refund")
    accept(path)
    accept(upload(NEXT.format(day=day)))
    deposits = [(day + timedelta(days=1), "127.00", "ACME B-77001"), (day + timedelta(days=2), "4.90", "ACME B-77002")]
    books.upload(bank_csv(*deposits), books.bank)

    assert reconcile() == []
    assert booked() == [("1001", "EUR", 10_000, 0), ("1002", "EUR", 4_000, 1_000), ("1003", "EUR", 500, 0)]
    books.assert_explained()


@pytest.fixture
def upload(account, books, day):
    def send(*rows, titles="ID,Type,Amount,Order"):
        return books.upload("\n".join([f"{titles},Date,Currency", *(f"{row},{day},EUR" for row in rows)]), account)

    return send


SALE, REFUND = "s1,payment,100.00,1001", "r1,refund,-30.00,1001"


def booked_sales():
    return [row for row in booked() if row[2]]


@pytest.mark.parametrize("step", [1, -1])
def test_files_give_the_same_books_in_either_order(upload, reconcile, books, step):
    for rows in [[SALE], [REFUND, "c1,chargeback,-20.00,1001"]][::step]:
        upload(*rows)
        reconcile()

    assert (booked(), Payment.objects.get().disputed_amount) == ([("1001", "EUR", 10_000, 3_000)], 2_000)
    assert (("other_system", "EUR") in books.ledger(), books.open_discrepancies()) == (False, [])


def test_a_refund_finds_a_sale_that_has_an_id_for_its_row_and_one_for_its_payment(upload, reconcile):
    upload("row1,payment,100.00,p1", "row2,refund,-30.00,p1", titles="ID,Type,Amount,Payment ID")

    assert (reconcile(), booked()) == ([], [("p1", "EUR", 10_000, 3_000)])


def test_a_refund_that_comes_back_is_the_one_that_was_made(upload, reconcile):
    upload(SALE, REFUND, "r2,refund,30.00,1001")

    assert [kind for kind, _ in reconcile()] == ["refund_reversed"]
    assert booked() == [("1001", "EUR", 10_000, 0)]


def test_a_report_without_minus_signs_is_refused(upload):
    assert "No amount is negative, not even for 'refund'" in upload(SALE, "r1,refund,30.00,1001").message


@pytest.mark.parametrize("wrong", [["x1,payment,100.00,1001", "x2,refund,-30.00,1001"], ["s1,payment,1.00,1001"]])
def test_the_payments_of_a_wrong_report_go_when_it_is_withdrawn(upload, reconcile, books, wrong):
    source = upload(*wrong)
    reconcile()

    books.withdraw(source)
    assert (books.ledger(), booked_sales()) == ({}, [])
    upload(SALE, REFUND)

    assert (reconcile(), booked_sales()) == ([], [("1001", "EUR", 10_000, 3_000)])
    assert books.ledger() == {("processor_receivable", "EUR"): 7_000, ("merchant_payable", "EUR"): -7_000}


@pytest.mark.parametrize("place", [0, 1])
def test_one_of_two_reports_is_withdrawn_and_imported_again(upload, reconcile, books, place):
    rows = [SALE, REFUND]
    sources = [upload(row) for row in rows]
    reconcile()

    books.withdraw(sources[place])
    assert (reconcile(), booked_sales()) == ([], [("1001", "EUR", 10_000, 0)] * place)
    upload(rows[place])

    assert (reconcile(), booked_sales()) == ([], [("1001", "EUR", 10_000, 3_000)])
    assert books.ledger() == {("processor_receivable", "EUR"): 7_000, ("merchant_payable", "EUR"): -7_000}


@pytest.fixture
def lines(books, day):
    texts = [("59.00", "Invoice A-17. Thank you"), ("-850.00", "RENT January"), ("12.00", "Something else")]
    assert books.upload(bank_csv(*((day, *one) for one in texts)), books.bank).status == "imported"
    books.reconcile()
    return list(BankLine.objects.order_by("pk"))


def classes():
    return sorted(Classification.objects.exclude(kind="").values_list("line__amount", "kind", "order_id"))


def test_rules_and_a_person_explain_a_statement_in_full(books, shop, lines, day):
    finance = StaffClient("finance")
    rule = {"merchant": shop.merchant.pk, "kind": "transfer", "text": "invoice {order}"}
    warning, told = finance.go_ahead("reconciliation/bankrule/add/", **rule)
    assert ("Lines that it fits now: 1." in warning, "Lines classified: 1." in told) == (True, True)
    other_lines.add_rule(BankRule(merchant=shop.merchant, kind=LineClass.NOT_OURS, text="rent"), actor=SYSTEM)
    assert "has an order number" in finance.do(f"reconciliation/bankline/{lines[2].pk}/classify/", kind="transfer")
    finance.do(f"reconciliation/bankline/{lines[2].pk}/classify/", kind="not_ours")

    later = [("7.00", "INVOICE 18"), ("-40.00", "Invoice 4711"), ("5.00", "Current account")]
    books.upload(bank_csv(*((day + timedelta(days=1), *one) for one in later)), books.bank)
    books.reconcile()

    assert classes() == [
        (-85_000, "not_ours", ""),
        (700, "transfer", "18"),
        (1_200, "not_ours", ""),
        (5_900, "transfer", "A-17"),
    ]
    assert books.ledger() == {}


def test_a_classification_that_is_taken_back_is_left_alone_by_rules(books, shop, lines):
    other_lines.add_rule(BankRule(merchant=shop.merchant, kind=LineClass.NOT_OURS, text="rent"), actor=SYSTEM)
    other_lines.classify([lines[1]], kind="", actor=SYSTEM)
    books.reconcile()

    assert classes() == []


def test_a_providers_deposit_is_not_classified_away(books, shop):
    shop.captured_payment()
    books.close_cycle()
    other_lines.add_rule(BankRule(merchant=shop.merchant, kind=LineClass.NOT_OURS, text="payout"), actor=SYSTEM)

    with pytest.raises(Refusal, match="is matched to a payout"):
        other_lines.classify(list(BankLine.objects.all()), kind=LineClass.NOT_OURS, actor=SYSTEM)
    assert classes() == []

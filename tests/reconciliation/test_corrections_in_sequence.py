"""Corrections that meet a start date, a repair, another file or a run that is under way."""

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from ledger import posting
from ledger.models import AccountKind
from reconciliation import runs
from reconciliation.accounts import save_bank_account
from reconciliation.corrections import withdrawals
from reconciliation.corrections.decisions import ReverseRepair, UndoMatch
from reconciliation.corrections.rules import ChangeRule
from reconciliation.corrections.start import ChangeStart
from reconciliation.models import BankAccount, BankLine, Discrepancy, Import, PayoutMention, Setup
from reconciliation.opening import opening_balances
from tests.reconciliation.test_statements import mt940
from tests.support.books import bank_csv

HEADER = "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,source_id,automatic_payout_id\n"


def row(key, amount, category, day="2026-01-05", source="", payout=""):
    return f"txn_{key},{day} 10:00:00,eur,{amount},0,{amount},{category},{source},{payout}\n"


EARNED, PAID_OUT = row("a", 100, "fee", payout="po_123456"), row("p", -100, "payout", "2026-01-06", "po_123456")
DEPOSITED = bank_csv(("2026-01-07", 100, "STRIPE po_123456"))


@pytest.fixture
def upload(books, monkeypatch):
    """Into the account that it belongs to, and reconciled."""
    books.by_files_alone(monkeypatch)

    def upload(content, **details):
        is_report = content.startswith("txn_")
        source = books.upload(HEADER + content, **details) if is_report else books.upload(content, books.bank)
        assert source.status == "imported", source.message
        books.reconcile()
        return source

    return upload


def start(books, day, **balances):
    books.correct(ChangeStart(books.provider.account.pk, day=day, balances=balances))


def withdraw_for_good(books, source):
    withdrawals.WithdrawImport(source.pk).carry_out(actor=SYSTEM, reason="A slip.")
    books.reconcile()


def test_a_deposit_that_is_undone_after_a_later_start_leaves_nothing_in_transit(books, upload):
    upload(EARNED + PAID_OUT)
    upload(DEPOSITED)
    start(books, "2026-02-01")

    books.correct(UndoMatch(str(BankLine.objects.get().pk)))

    assert books.ledger() == {("processor_fees", "EUR"): -10_000, ("opening_balance", "EUR"): 10_000}


def test_a_write_off_outlasts_the_rebooking_of_its_payout(books, upload):
    upload(EARNED)
    own_row = upload(PAID_OUT)
    upload(bank_csv(("2026-01-01", -1, "Rent"), ("2026-02-01", -2, "Rent")))
    books.repair("write_off")

    books.withdraw(own_row)

    assert books.ledger() == {("processor_fees", "EUR"): -10_000, ("write_offs", "EUR"): 10_000}


@pytest.mark.parametrize("by_rule", [True, False])
def test_the_opening_balance_stays_when_an_earlier_booking_is_taken_back(books, upload, by_rule):
    account = books.provider.account.pk
    upload(row("c", 20, "charge", source="ch_1"))
    books.correct(ChangeRule(account, new="")) if by_rule else books.repair("other_system")
    start(books, "2026-02-01", EUR=5_000)

    books.correct(ChangeRule(account, old="") if by_rule else ReverseRepair(Discrepancy.objects.get().pk))

    assert opening_balances(Setup.objects.get()) == {"EUR": 5_000}
    assert books.ledger() == {("processor_receivable", "EUR"): 5_000, ("opening_balance", "EUR"): -5_000}


@pytest.mark.parametrize(
    ("sent", "returned"),
    [
        (row("t", 200, "topup", source="tu_123456"), row("r", -200, "topup_reversal", "2026-01-08", "tu_123456")),
        (PAID_OUT, row("r", 100, "payout_reversal", "2026-01-08", "po_123456")),
    ],
    ids=["top-up", "payout"],
)
def test_a_return_waits_in_suspense_while_what_it_returns_is_withdrawn(books, upload, sent, returned):
    first = upload(sent)
    upload(returned)

    books.withdraw(first)
    assert books.states() == {"withdrawn": 1, "unexplained": 1}

    upload(sent)
    assert (books.ledger(), books.open_discrepancies()) == ({}, [])


def test_the_right_reading_of_a_line_outlasts_two_wrong_ones(books, upload):
    wrong = [upload(row("a", -1, "fee", "05/01/2026"), options={"date_order": "mdy"}) for _ in range(2)]
    wrong += [upload(bank_csv(("2026-01-07", 100, ""))) for _ in range(2)]
    upload(row("a", -1, "fee"))
    upload(DEPOSITED)

    for source in wrong:
        withdraw_for_good(books, source)

    assert books.ledger()["processor_fees", "EUR"] == 100
    assert [line.text for line in BankLine.objects.filter(withdrawal=None)] == ["STRIPE po_123456"]


def test_a_day_stays_whole_while_any_file_that_has_it_stands(books, upload):
    days = bank_csv(("2026-01-05", -1, "A"), ("2026-01-06", 100, "Old words"), ("2026-01-07", -3, "C"))
    first, _ = upload(days), upload(days)

    books.withdraw(first)

    assert upload(bank_csv(("2026-01-06", 100, "New text"), ("2026-01-08", -4, "D"))).new_lines == 1


def test_each_way_to_move_much_money_is_sized_for_the_threshold(books, upload, monkeypatch):
    payout = upload(PAID_OUT)
    Import.objects.update(has_sightings=False)
    PayoutMention.objects.all().delete()
    assert withdrawals.WithdrawImport(payout.pk).preview().sizes == {"EUR": 10_000}

    first, second = (upload(row("c", -900, "refund", source="re_1") + row("d", -1, "fee")) for _ in range(2))
    assert ChangeRule(books.provider.account.pk, new="").preview().sizes == {"EUR": 90_000}

    withdraw_for_good(books, first)
    monkeypatch.setattr(withdrawals, "MOST_LINES_AT_ONCE", 1)
    assert withdrawals.WithdrawImport(second.pk).preview().sizes == {"EUR": 90_100}


def test_a_start_that_moves_during_a_run_counts_in_that_run(books, upload, monkeypatch):
    start(books, "2026-02-01")
    upload(row("a", -1, "fee", "2026-01-20"))
    earlier = ChangeStart(books.provider.account.pk, day="2026-01-01", balances={})
    monkeypatch.setattr(runs, "_look_up_open_operations", lambda _: earlier.carry_out(actor=SYSTEM, reason="A slip."))

    books.reconcile()

    assert books.states() == {"booked": 1}


def test_reversing_the_repair_of_an_imbalance_reverses_those_after_it(shop, provider, books, upload):
    accounts = {"debit": AccountKind.RECEIVABLE, "credit": AccountKind.FEES, "scope": provider.account.pk}
    about = {"merchant_id": shop.merchant.pk, "description": "A slip", "effective": timezone.now()}
    for amount in (100, 200):
        posting.post(f"manual:{amount}", posting.transfer(amount, "EUR", **accounts), **about)
        books.reconcile()
        books.repair("write_off")

    books.correct(ReverseRepair(Discrepancy.objects.get(amount=-100).pk))

    assert books.open_discrepancies() == [("ledger_imbalance", -300, "EUR")]
    books.repair("write_off")


def test_an_account_number_that_was_corrected_outlasts_the_file_that_gave_the_wrong_one(books, upload):
    source, bank = upload(mt940(0, 10, 2)), BankAccount.objects.get()
    bank.number = "NL91ABNA0417164300"
    save_bank_account(bank, actor=SYSTEM)

    books.withdraw(source)

    assert BankAccount.objects.get().number == "NL91ABNA0417164300"

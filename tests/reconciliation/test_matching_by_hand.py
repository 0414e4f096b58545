"""Payouts and deposits that are not one to one."""

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from reconciliation.corrections.decisions import ReverseRepair, UndoMatch
from reconciliation.discrepancies.repair_options import repair_options_for
from reconciliation.models import BankLine, Deposit, Discrepancy, Payout, Risk
from reconciliation.payouts import deposits
from tests.backoffice.staff_client import StaffClient
from tests.support.books import Books, bank_csv


def pay_out(shop, books, *amounts):
    for amount in amounts:
        shop.captured_payment(amount)
        books.pay_out()
    books.workers.drain()
    books.reconcile()
    return list(Payout.objects.order_by("created_at"))


def arrive(books, *lines):
    source = books.upload(bank_csv(*[(timezone.now().date(), *line) for line in lines]), books.bank)
    books.reconcile()
    return list(BankLine.objects.filter(source=source).order_by("pk"))


def match(books, payouts, lines):
    deposits.match_by_hand(payouts, lines, actor=SYSTEM, reason="The bank confirmed it.")
    books.reconcile()


def test_two_payouts_in_one_deposit_are_suggested_matched_and_undone_together(shop, books):
    payouts = pay_out(shop, books, 10_000, 5_000)
    lines = arrive(books, ("147.25", "STRIPE"))
    assert ["as one of 2 in a single deposit" in found.summary for found in Discrepancy.objects.all()] == [True, True]

    match(books, payouts, lines)
    books.assert_explained()
    assert sorted(Deposit.objects.values_list("amount", flat=True)) == [4_900, 9_825]

    books.correct(UndoMatch(str(lines[0].pk)))
    assert (Deposit.objects.count(), books.ledger()["payouts_in_transit", "EUR"]) == (0, 14_725)
    assert "payouts" not in StaffClient("finance").open(f"reconciliation/bankline/{lines[0].pk}/match/")


def test_a_deposit_that_names_two_payouts_and_adds_up_matches_by_itself(shop, books):
    payouts = pay_out(shop, books, 10_000, 5_000)

    arrive(books, ("147.25", " ".join(payout.reference for payout in payouts)))

    books.assert_explained()


def test_several_lines_fill_several_payouts_and_the_largest_keeps_the_difference(shop, books):
    payouts = pay_out(shop, books, 10_000, 5_000)

    match(books, payouts, arrive(books, ("30.00", "A"), ("120.00", "B"), ("-3.00", "Fee")))

    assert books.open_discrepancies() == [("payout_differs", -25, "EUR")]
    assert Discrepancy.objects.get(status="open").payout == payouts[0]


@pytest.mark.parametrize("repair", [None, "bank_fee", "write_off"])
def test_a_second_part_can_be_added_whatever_was_done_about_the_shortfall(shop, workers, books, repair):
    payouts = pay_out(shop, books, 10_000)
    match(books, payouts, arrive(books, ("60.00", "First")))
    if repair:
        books.repair(repair)
    short = books.ledger()
    workers.wait(days=12)

    match(books, payouts, second := arrive(books, ("38.25", "Second")))
    assert set(books.ledger()) == {("merchant_payable", "EUR"), ("processor_fees", "EUR"), ("bank", "EUR")}
    books.assert_explained(alerts=["statement_gap"])

    books.correct(UndoMatch(str(second[0].pk)))
    assert books.ledger() == short


def test_undoing_a_match_reverses_the_fee_that_followed_and_it_is_not_made_again(shop, books):
    [payout] = pay_out(shop, books, 10_000)
    unmatched = books.ledger()
    [line] = arrive(books, ("97.00", payout.reference))
    books.repair("bank_fee")

    effects = books.correct(UndoMatch(str(line.pk)))

    assert (books.ledger(), books.open_discrepancies(), len(effects.notes)) == (unmatched, [], 3)
    match(books, [payout], [line])
    books.repair("bank_fee")
    books.correct(ReverseRepair(Discrepancy.objects.get(status="repaired").pk))
    assert books.open_discrepancies() == [("payout_differs", -125, "EUR")]


@pytest.mark.parametrize("name", ["stripe", "adyen"])
def test_a_payout_that_the_bank_sent_back_is_a_failed_payout_and_no_fee(open_shop, workers, name):
    books = Books(shop := open_shop(provider=name), workers)
    [payout] = pay_out(shop, books, 10_000)
    amount = f"{payout.amount / 100:.2f}"

    arrive(books, (amount, payout.bank_reference), (f"-{amount}", f"Returned {payout.bank_reference}"))

    found = Discrepancy.objects.get()
    assert "failed: it reached the bank and went back" in found.summary
    assert "Failed at the bank" in StaffClient("finance").read("reconciliation/payout/")
    assert "bank_fee" not in [option.type for option in repair_options_for(found)]
    books.plant("failed_payout")
    books.pay_out()
    workers.drain()
    books.reconcile()
    assert (Payout.objects.get(pk=payout.pk).has_failed, books.open_discrepancies()) == (True, [])


def test_a_deposit_that_comes_after_its_payout_was_due_is_pointed_out_on_both_sides(shop, books, clock):
    [payout] = pay_out(shop, books, 10_000)
    began = timezone.now().date()
    clock.advance(days=12)
    books.upload(bank_csv((began, "-5.00", "Rent"), (timezone.now().date(), "98.25", "STRIPE")), books.bank)
    books.reconcile()

    missing, stray = Discrepancy.objects.filter(status="open").order_by("kind")
    assert (missing.kind, missing.risk) == ("missing_settlement", Risk.HIGH)
    assert f"unless it is the deposit of {timezone.now().date()}" in missing.summary
    assert "it may be the payout that was due by" in stray.summary
    form = StaffClient("finance").open(f"reconciliation/bankline/{stray.bank_line_id}/match/")
    assert form["payouts"] == payout.pk

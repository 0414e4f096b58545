from importlib import import_module

import pytest
from django.utils import timezone

from access.audit import SYSTEM
from core import sql
from core.errors import Refusal
from core.models import Alert
from reconciliation.accounts import save_bank_account
from reconciliation.models import BankAccount, BankLine, Deposit, Discrepancy, Payout
from reconciliation.payouts import deposits
from tests.support.books import bank_csv


def test_a_negative_payout_matches_a_debit(books):
    books.plant("fee", amount=2_500)

    books.close_cycle()

    assert books.ledger() == {("processor_fees", "EUR"): 2_500, ("bank", "EUR"): -2_500}
    books.assert_explained()


@pytest.mark.parametrize(("days_before_failing", "bank_lines"), [(0, 1), (2, 3)])
def test_a_failed_payout_returns_to_the_balance(shop, workers, books, days_before_failing, bank_lines):
    shop.captured_payment()
    books.plant("unrelated")
    books.pay_out()
    workers.wait(days=days_before_failing)
    books.upload_statement()
    books.reconcile()
    books.plant("failed_payout")

    books.close_cycle()

    assert Deposit.objects.count() == bank_lines
    assert books.ledger()["bank", "EUR"] == 9_825
    books.assert_explained(alerts=["payout_failed"])


def test_the_upgrade_ties_a_failed_payout_to_its_return(shop, books):
    shop.captured_payment()
    books.pay_out()
    books.plant("failed_payout")
    books.reconcile()
    Payout.objects.update(return_line=None)

    sql.rows(import_module("reconciliation.migrations.0007_earlier_returns_and_refusals").LINK_RETURNS)

    assert Payout.objects.get().return_line.type == "payout_reversal"


def test_a_manual_payout_is_checked_against_the_balance(shop, workers, books):
    shop.captured_payment()
    workers.wait(days=2)
    books.settle(manual={"amount": 4_000, "currency": "EUR"})
    books.close_cycle()
    assert sorted(Payout.objects.values_list("is_manual", "booked")) == [(False, 5_825), (True, 4_000)]
    books.assert_explained()

    created = f"{timezone.now():%Y-%m-%d %H:%M}"
    books.upload(f"id,Amount,Created (UTC),Currency,Status,Automatic\npo_extra,7.00,{created},eur,paid,false\n")
    books.reconcile()

    assert books.open_discrepancies() == [("wrong_amount", 700, "EUR")]


def test_a_bare_payout_matches_where_only_one_deposit_fits(shop, books):
    shop.captured_payment()
    books.plant("bare_payout")

    books.close_cycle()

    assert Deposit.objects.get().matched_by == "its amount and date"
    books.assert_explained()


def test_ambiguous_payouts_are_proposed_and_matched_by_hand(shop, workers, books):
    for _ in range(2):
        shop.captured_payment()
        books.plant("bare_payout")
        books.pay_out()
    books.close_cycle()
    assert books.open_discrepancies() == [("ambiguous_deposit", -9_825, "EUR")] * 2
    assert books.held() == {}
    (first, second), line = Payout.objects.order_by("created_at"), BankLine.objects.earliest("booked_on")

    deposits.match_by_hand([first], [line], actor=SYSTEM, reason="The bank confirmed it.")
    for lines, cause in [([line], "already matched"), ([], "Choose")]:
        with pytest.raises(Refusal, match=cause):
            deposits.match_by_hand([second], lines, actor=SYSTEM, reason="A slip.")
    workers.drain()

    books.assert_explained()


def test_a_payout_without_a_statement_is_an_alert_and_no_discrepancy(shop, workers, books):
    shop.captured_payment()
    books.pay_out()
    workers.wait(days=6)
    books.reconcile()
    assert books.open_alerts() == []

    workers.wait(days=1)
    books.reconcile()
    assert (books.open_discrepancies(), books.open_alerts()) == ([], ["statement_missing"])

    books.upload_statement()
    books.reconcile()
    books.assert_explained()


def test_a_bank_account_without_statements_may_have_the_payout_until_one_is_found_elsewhere(shop, workers, books):
    save_bank_account(BankAccount(merchant=shop.merchant, name="Second"), actor=SYSTEM)
    shop.captured_payment()
    books.plant("unrelated")
    books.plant("lost_payout")
    books.close_cycle()
    assert (books.open_discrepancies(), books.open_alerts()) == ([], ["statement_missing"])
    assert Alert.objects.get().advice.endswith("There are none at all of: Second.")

    shop.captured_payment(5_000)
    books.close_cycle()

    assert books.open_discrepancies() == [("missing_settlement", -9_825, "EUR")]


def test_a_payout_that_arrives_after_its_write_off_undoes_that(shop, books):
    shop.captured_payment()
    books.plant("unrelated")
    books.plant("lost_payout")
    books.close_cycle()
    books.repair("write_off")

    books.upload(
        bank_csv((timezone.now().date(), "98.25", f"STRIPE {Payout.objects.get().bank_reference}")), books.bank
    )
    books.reconcile()

    assert ("write_offs", "EUR") not in books.ledger()
    books.assert_explained()


def test_a_payout_can_differ_and_be_repaired_a_second_time(shop, workers, books):
    shop.captured_payment()
    books.plant("short_payout", amount=25)
    books.close_cycle()
    books.repair("write_off")
    books.plant("failed_payout")
    workers.wait(days=1)
    books.upload_statement()
    books.reconcile()

    books.repair("write_off")

    assert Discrepancy.objects.filter(status="repaired").count() == 2
    assert Payout.objects.get().outstanding == 0


def test_a_statement_descriptor_is_no_reference(books):
    today = timezone.now().date()
    books.upload(
        f"id,Amount,Created (UTC),Currency,Status,Statement Descriptor\npo_1,7.00,{today} 00:00,eur,paid,CORNERSHOP\n"
    )
    books.upload(bank_csv((today, "-900.00", "Rent CORNERSHOP"), (today, "5.00", "Pinstripe Tailors")), books.bank)

    books.reconcile()

    assert (Payout.objects.count(), BankLine.objects.count(), Deposit.objects.count()) == (1, 2, 0)
    assert books.open_discrepancies() == []


def test_a_deposit_is_not_stray_while_its_payout_may_be_in_the_next_report(shop, workers, books, monkeypatch):
    books.by_files_alone(monkeypatch)
    workers.wait(hours=24 + 8 - timezone.now().hour)
    shop.captured_payment()
    workers.wait(days=2)
    shop.captured_payment()
    books.upload_report()
    books.settle()
    workers.wait(days=1)
    books.upload_statement()

    books.reconcile()

    assert (books.open_discrepancies(), books.open_alerts()) == ([], ["report_missing"])

from datetime import UTC, date, datetime
from functools import partial

import pytest
from django.db import IntegrityError, transaction

from access.models import Merchant
from core import sql
from core.errors import Refusal
from ledger import holds
from ledger.balances import MerchantBalance, Turnover, merchant_balances, turnovers
from ledger.models import Account, Entry, Journal
from ledger.models import AccountKind as Kind
from ledger.posting import Line, post
from ledger.sealing import seal_journals
from tests.support.races import at_once, uncommitted


def post_lines(merchant, *lines):
    return post("fact", lines, merchant_id=merchant.pk, description="A fact", effective=date(2026, 1, 1))


def test_fact_is_booked_once_and_without_its_zero_lines(merchant):
    lines = [Line(Kind.BANK, 5, "EUR"), Line(Kind.BANK_FEES, 0, "EUR"), Line(Kind.IN_TRANSIT, -5, "EUR")]
    post_lines(merchant, *lines)

    with pytest.raises(IntegrityError, match="one_journal_per_fact"):
        post_lines(merchant, *lines)
    entries = Entry.objects.order_by("line").values_list("account__kind", "amount")
    assert list(entries) == [("bank", 5), ("payouts_in_transit", -5)]


@pytest.mark.parametrize(
    "sides", [[], [(0, "EUR")], [(5, "EUR")], [(5, "EUR"), (-4, "EUR")], [(5, "EUR"), (-5, "USD")]]
)
def test_unbalanced_lines_are_refused(merchant, sides):
    with pytest.raises(Refusal, match="debit"):
        post_lines(merchant, *(Line(Kind.BANK, *side) for side in sides))
    assert not Journal.objects.exists()


@pytest.mark.parametrize(("zone", "day"), [("UTC", 1), ("Europe/Berlin", 2), ("CET", 2), ("Pacific/Honolulu", 1)])
def test_moment_is_dated_in_the_merchants_zone(book, zone, day):
    Merchant.objects.update(time_zone=zone)

    with transaction.atomic():
        book(100, datetime(2026, 7, 1, 22, 30, tzinfo=UTC))
        assert sql.rows("SHOW timezone") == [("UTC",)]

    assert Journal.objects.get().effective_date == date(2026, 7, day)


def test_first_postings_at_once_share_their_accounts(merchant, book):
    at_once(*[partial(book, 10, scope=scope) for scope in "aabb"], behind="LOCK ledger_account IN SHARE MODE")

    assert (Account.objects.count(), merchant_balances(merchant.pk)[0].payable) == (3, 40)


def test_posting_waits_for_no_other_posting(merchant, book):
    book(1)

    with uncommitted(lambda: book(10)), transaction.atomic():
        sql.rows("SET LOCAL lock_timeout = 1")
        book(100)

    assert merchant_balances(merchant.pk)[0].payable == 111


@pytest.mark.parametrize("sealed", [0, 2, 4])
def test_balances_as_of_a_date_do_not_depend_on_sealing(merchant, book, sealed):
    for number, (amount, day) in enumerate([(100, 2), (-30, 4), (7, 2), (1000, 3)], 1):
        book(amount, day)
        if number == sealed:
            seal_journals()

    by_day = [merchant_balances(merchant.pk, as_of=date(2026, 1, day))[0].payable for day in range(1, 5)]
    assert (by_day, merchant_balances(merchant.pk)[0].payable) == ([0, 107, 1107, 1077], 1077)
    receivable = Account.objects.filter(kind=Kind.RECEIVABLE)
    assert list(turnovers(receivable, first=date(2026, 1, 3)).values()) == [Turnover(1000, 30)]


def test_releasable_is_payable_less_costs_and_holds(merchant, book):
    book(1000)
    for amount, kind in [(30, Kind.FEES), (200, Kind.CHARGEBACKS), (700, Kind.CONVERSION), (5, Kind.RESERVE)]:
        book(amount, debit=kind, credit=Kind.RECEIVABLE)
    book(770, currency="USD", credit=Kind.CONVERSION)
    for key, amount in [("doubt", 50), ("doubt", 90), ("settled", 400)]:
        holds.place_hold(key, merchant_id=merchant.pk, amount=amount, currency="EUR", reason="In doubt")
    holds.lift_hold("settled")

    assert merchant_balances(merchant.pk) == [MerchantBalance("EUR", 1000, 90, -20), MerchantBalance("USD", 0, 0, 770)]

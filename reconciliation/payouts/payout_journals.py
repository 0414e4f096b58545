"""Book payouts. Whichever report tells of one first, its journals always add up to what is now known of it."""

from datetime import date, datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Max, Min, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from core import alerts, sql
from core.money import format_money
from ledger import posting, reversals
from ledger.models import AccountKind, Journal
from providers.reports import Category
from reconciliation.accounts import lock_books_of
from reconciliation.matching.booking import add_to_day, note_change
from reconciliation.models import Match, Payout, ReportLine, Setup, State

FAILED = "payout_failed"


class LineSum(NamedTuple):
    """A payout's lines that were booked alike. `paid` is the buyers' amounts, in the currency `paid_in`."""

    purpose: str
    paid_in: str
    lines: int
    gross: int
    fee: int
    paid: int


@transaction.atomic
def book_payouts(setup: Setup) -> None:
    lock_books_of(setup)
    sql.plan_for_bulk()
    lines_wait = Match.objects.filter(account=setup.pk, state=State.NEW).exists()
    for payout in Payout.objects.filter(account=setup.pk, needs_booking=True, is_withdrawn=False).order_by(
        "created_at"
    ):
        sums, times = _add_up_lines(payout)
        if times and sums != [LineSum(*group) for group in payout.line_sums or ()]:
            note_change(setup.account, min(times), max(times))
        payout.line_sums = sums
        payout.lines_total = sum(group.gross - group.fee for group in sums) if sums else None
        if not payout.revisions and not payout.deposits.exists():
            payout.is_before_start = payout.created_at < setup.starts_at
            payout.booked, payout.outstanding = 0, -payout.written_off - payout.bank_fee
        if payout.is_before_start:
            _revise_earlier(setup, payout)
        else:
            if not payout.revisions:
                _revise(setup, payout, payout.amount)
            _revise(setup, payout, 0 if payout.has_failed else payout.amount)
        payout.needs_booking = lines_wait  # Any of those may be one of its own.
        payout.save()


def unbook(payout: Payout) -> None:
    """Reverse its own journals, so that the next run books it afresh. Its deposits stay. It is not saved."""
    for journal in reversals.unreversed(f"payout:{payout.pk}:").exclude(source_key__endswith=":recovered"):
        for entry in journal.entries.filter(account__kind=AccountKind.RECEIVABLE):
            add_to_day(payout.account_id, payout.currency, _day_of(journal, payout), -entry.amount)
        reversals.reverse(journal)
    payout.booked, payout.outstanding = 0, payout.outstanding - payout.booked
    payout.revisions, payout.needs_booking = 0, True
    alerts.resolve(FAILED, payout.pk)


def _day_of(journal: Journal, payout: Payout) -> date:
    """The day that it was meant for. Its own is later if that month was closed."""
    at = _returned_at(payout) if ":returned" in journal.source_key else payout.created_at
    return min(journal.effective_date, at.astimezone(journal.merchant.zone).date()) if at else journal.effective_date


def lines_of(payout: Payout, among: QuerySet[ReportLine]) -> QuerySet[ReportLine]:
    named = among.filter(account=payout.account_id, match__payout_reference=payout.reference, currency=payout.currency)
    return named.exclude(match__state__in=[State.NEW, State.WITHDRAWN]).exclude(category=Category.PAYOUT)


def line_sums(payout: Payout) -> list[LineSum]:
    """A payout may have millions of lines, so they are read only while they can differ from what was booked."""
    if payout.needs_booking or payout.line_sums is None:
        return _add_up_lines(payout)[0]
    return [LineSum(*group) for group in payout.line_sums]


def _add_up_lines(payout: Payout) -> tuple[list[LineSum], list[datetime]]:
    """With the first and the last time in each group."""
    booked_as = Coalesce(NullIf("match__purpose", Value("")), "category")
    lines = lines_of(payout, _lines_around(payout)).annotate(booked_as=booked_as)
    groups = lines.values_list("booked_as", "match__payment_currency")
    sums = groups.annotate(Count("pk"), Sum("gross"), Sum("fee"), Sum("match__payment_amount"))
    found = list(sums.annotate(Min("occurred_at"), Max("occurred_at")))
    times = [moment for group in found for moment in group[-2:]]
    return [
        LineSum(purpose, paid_in, *(int(n or 0) for n in numbers)) for purpose, paid_in, *numbers, _, _ in found
    ], times


def _lines_around(payout: Payout) -> QuerySet[ReportLine]:
    """From its first to its last. Without these bounds PostgreSQL reads every line there is for each large payout."""
    ids = Match.objects.filter(payout_reference=payout.reference).exclude(state=State.NEW).values("pk")
    return ReportLine.objects.filter(pk__gte=ids.order_by("pk")[:1], pk__lte=ids.order_by("-pk")[:1])


def _revise(setup: Setup, payout: Payout, amount: int) -> None:
    if change := amount - payout.booked:
        payout.booked, payout.outstanding = amount, payout.outstanding + change
        payout.revisions += 1
        failed_at = (_returned_at(payout) or timezone.now()) if payout.has_failed and not amount else None
        _post(
            setup, payout, "returned" if failed_at else str(payout.revisions), change, AccountKind.IN_TRANSIT, failed_at
        )


def _revise_earlier(setup: Setup, payout: Payout) -> None:
    """It had left the balance before the opening one was read, so only a return after the start is booked."""
    amount = 0 if payout.has_failed else payout.amount
    payout.booked, payout.outstanding = amount, payout.outstanding + amount - payout.booked
    returned_at = _returned_at(payout) if payout.has_failed and payout.amount else None
    is_booked = reversals.unreversed(f"payout:{payout.pk}:returned").exists()
    if returned_at and returned_at >= setup.starts_at and not is_booked:
        _post(setup, payout, "returned", -payout.amount, AccountKind.OPENING, returned_at)


def _returned_at(payout: Payout) -> datetime | None:
    return payout.return_line.occurred_at if payout.return_line else None


def _post(setup: Setup, payout: Payout, fact: str, change: int, debit: AccountKind, failed_at: datetime | None) -> None:
    merchant = setup.account.merchant
    day = (failed_at or payout.created_at).astimezone(merchant.zone).date()
    posting.post(
        reversals.next_key(f"payout:{payout.pk}:{fact}"),
        posting.transfer(change, payout.currency, debit=debit, credit=AccountKind.RECEIVABLE, scope=setup.pk),
        merchant_id=merchant.pk,
        description=f"{payout} of {setup.account}" + (" failed" if failed_at else ""),
        effective=day,
    )
    add_to_day(setup.pk, payout.currency, day, -change)
    if failed_at:
        money = format_money(-change, payout.currency)
        title, where = f"A payout of {money} from {setup.account} failed", "is back in"
        if payout.is_top_up:
            title, where = f"A top-up of {format_money(change, payout.currency)} to {setup.account} failed", "has left"
        alerts.raise_alert(
            FAILED,
            payout.pk,
            merchant_id=merchant.pk,
            title=title,
            advice=f"The money {where} the provider's balance. Check the bank details there, then resolve this.",
            link=payout.admin_link,
        )

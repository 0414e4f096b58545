"""Layer 3: payouts against bank lines."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from access import audit
from access.audit import Actor
from core.errors import Refusal
from core.money import format_money
from ledger import posting
from ledger.models import AccountKind
from ledger.posting import Line
from reconciliation import topics
from reconciliation.accounts import lock_books, normalize_reference
from reconciliation.models import BankLine, Deposit, Payout

# The provider's day and the bank's need not be the same one.
EARLY = timedelta(days=1)
# A failed payout may show on the statement, and then its return, after we have heard that it failed.
RETURNS_WITHIN = timedelta(days=60)
# Anything shorter would turn up in other texts by chance.
SHORTEST_REFERENCE = 6


@transaction.atomic
def match_deposits(merchant_id: str) -> None:
    lock_books(merchant_id)
    returning = Q(has_failed=True, created_at__gt=timezone.now() - RETURNS_WITHIN)
    written_off = Q(deposits=None, is_before_start=False) & ~Q(booked=0)
    payouts = list(payouts_of(merchant_id).filter(~Q(outstanding=0) | returning | written_off).distinct())
    if not payouts:
        return
    since = min(map(earliest_on, payouts))
    references, lines = {payout: _references(payout) for payout in payouts}, []
    for line in free_lines(merchant_id).filter(booked_on__gte=since):
        text = normalize_reference(line.text + line.reference)
        named = [p for p in payouts if any(reference in text for reference in references[p]) and _may_be(line, p)]
        if len(named) == 1:
            _undo_write_off(named[0], line)
            _deposit(named[0], line, "its reference")
        else:
            lines.append(line)
    fitting = {payout: candidates(payout, lines) for payout in payouts}
    claims = Counter(line for found in fitting.values() for line in found)
    for payout, found in fitting.items():
        if len(found) == 1 and claims[found[0]] == 1:
            _deposit(payout, found[0], "its amount and date")


@transaction.atomic
def match_by_hand(payout: Payout, lines: Sequence[BankLine], *, actor: Actor, reason: str) -> None:
    merchant_id = payout.account.merchant_id
    lock_books(merchant_id)
    payout = payouts_of(merchant_id).get(pk=payout.pk)
    free = list(free_lines(merchant_id).filter(pk__in=[line.pk for line in lines], currency=payout.currency))
    if not payout.outstanding:
        raise Refusal("Nothing of this payout is outstanding.")
    if not lines:
        raise Refusal("Choose the bank lines that belong to this payout.")
    if len(free) != len(lines):
        raise Refusal("One of these bank lines is already matched, or is in another currency.")
    for line in free:
        _deposit(payout, line, actor.name)
    topics.run_soon(merchant_id)
    summary = f"Matched {payout} to bank lines of {format_money(sum(line.amount for line in free), payout.currency)}"
    audit.record(actor, "payout.matched", payout.pk, merchant_id=merchant_id, summary=summary, reason=reason)


def payouts_of(merchant_id: str) -> QuerySet[Payout]:
    return Payout.objects.filter(account__merchant=merchant_id).select_related("account__setup").order_by("created_at")


def free_lines(merchant_id: str) -> QuerySet[BankLine]:
    lines = BankLine.objects.filter(bank_account__merchant=merchant_id, deposit=None).exclude(amount=0)
    return lines.order_by("booked_on", "pk")


def candidates(payout: Payout, lines: Sequence[BankLine]) -> list[BankLine]:
    return [
        line
        for line in lines
        if (line.amount, line.currency) == (payout.outstanding, payout.currency)
        and earliest_on(payout) <= line.booked_on
        and (payout.has_failed or line.booked_on <= due_on(payout))
    ]


def earliest_on(payout: Payout) -> date:
    """A top-up may be as long on its way as a payout, and the provider dates it at its arrival."""
    under_way = timedelta(days=payout.account.setup.payout_days if payout.is_top_up else 0)
    return payout.created_at.date() - under_way - EARLY


def due_on(payout: Payout) -> date:
    return (payout.arrives_on or payout.created_at.date()) + timedelta(days=payout.account.setup.payout_days)


def _may_be(line: BankLine, payout: Payout) -> bool:
    return line.currency == payout.currency and line.booked_on >= earliest_on(payout)


def _references(payout: Payout) -> list[str]:
    """A text that several payouts carry, such as a statement descriptor, names none of them."""
    alike = Payout.objects.filter(account=payout.account_id, bank_reference=payout.bank_reference)
    is_shared = alike.exclude(reference=payout.reference).exists()
    names = [payout.reference] if is_shared else [payout.reference, payout.bank_reference]
    # A reference with a space is a label that we made up, such as a batch's, and `batch 1` is within `batch 12`.
    return [
        normalize_reference(name)
        for name in names
        if " " not in name and len(normalize_reference(name)) >= SHORTEST_REFERENCE
    ]


def _undo_write_off(payout: Payout, line: BankLine) -> None:
    """A payout that was given up for lost may still arrive."""
    written_off = payout.booked - payout.outstanding
    if not written_off or payout.is_before_start or payout.deposits.exists():
        return
    posting.post(
        f"payout:{payout.pk}:recovered",
        posting.transfer(
            written_off,
            payout.currency,
            debit=AccountKind.IN_TRANSIT,
            credit=AccountKind.WRITE_OFFS,
            scope=payout.account_id,
        ),
        merchant_id=payout.account.merchant_id,
        description=f"{payout} of {payout.account} was written off, and arrived after all",
        effective=line.booked_on,
    )
    payout.outstanding = payout.booked


def _deposit(payout: Payout, line: BankLine, matched_by: str) -> None:
    journal_id = None
    if not payout.is_before_start:
        journal_id = posting.post(
            f"deposit:{line.pk}",
            [
                Line(AccountKind.BANK, line.amount, line.currency, line.bank_account_id),
                Line(AccountKind.IN_TRANSIT, -line.amount, line.currency, payout.account_id),
            ],
            merchant_id=payout.account.merchant_id,
            description=f"{payout} of {payout.account} reached the bank",
            effective=line.booked_on,
        )
    Deposit.objects.create(line=line, payout=payout, matched_by=matched_by, journal_id=journal_id)
    payout.outstanding -= line.amount
    payout.save(update_fields=["outstanding"])

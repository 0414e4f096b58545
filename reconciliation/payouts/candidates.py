"""Which bank lines may be which payouts'."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain, combinations, product
from typing import TypeVar

from django.db.models import Q, QuerySet

from core.money import format_money
from providers.registry import adapter_for
from reconciliation.accounts import normalize_reference
from reconciliation.models import BankLine, Payout, Setup, UndoneMatch

# The provider's day and the bank's need not be the same one.
EARLY = timedelta(days=1)
# Anything shorter would turn up in other texts by chance.
SHORTEST_REFERENCE = 6
# Sums are tried of up to three of this many payouts or lines, and of any that follow each other.
MOST_COMBINED = 25
# A bank's fee or a rate's rounding stays within this.
USUAL_DIFFERENCE = 0.05
AWAITING = ~Q(outstanding=0, written_off=0, bank_fee=0)
UNCLASSIFIED = Q(classification=None) | Q(classification__kind="")

Row = TypeVar("Row")
Grouping = tuple[list[Payout], list[BankLine]]


def payouts_of(merchant_id: str) -> QuerySet[Payout]:
    own = Payout.objects.filter(account__merchant=merchant_id, is_withdrawn=False)
    return own.select_related("account__setup").order_by("created_at")


def free_lines(merchant_id: str) -> QuerySet[BankLine]:
    """Those that nothing explains yet."""
    lines = BankLine.objects.filter(bank_account__merchant=merchant_id, deposits=None, withdrawal=None)
    return lines.filter(UNCLASSIFIED).exclude(amount=0).order_by("booked_on", "pk")


def rejected_pairs(payouts: Sequence[Payout]) -> set[tuple[str, int]]:
    """The ids of each payout and bank line whose match a person has undone."""
    return set(UndoneMatch.objects.filter(payout__in=payouts, has_rejected=True).values_list("payout", "line"))


def of_same_amount(payout: Payout, lines: Sequence[BankLine]) -> list[BankLine]:
    return [line for line in lines if line.amount == payout.outstanding and _is_in_time(line, payout)]


def late_pairs(payouts: Sequence[Payout], lines: Sequence[BankLine]) -> Iterator[tuple[Payout, BankLine]]:
    """Lines from a payout's provider and of its amount, which came after it was due."""
    rejected = rejected_pairs(payouts)
    for payout, line in product(payouts, lines):
        is_late = line.amount == payout.outstanding and may_be(line, payout) and not _is_in_time(line, payout)
        if is_late and names_provider(line, payout.account.setup) and (payout.pk, line.pk) not in rejected:
            yield payout, line


def suggestions(payouts: Sequence[Payout], lines: Sequence[BankLine], *, to_combine: Grouping) -> Iterator[Grouping]:
    """Pairs of one amount, and then sums among `to_combine`. None has a pair that a person has rejected."""
    rejected = rejected_pairs(payouts)
    alone = (([payout], [line]) for payout in payouts for line in of_same_amount(payout, lines))
    for together, parts in chain(alone, _that_add_up(*to_combine)):
        if not any((payout.pk, line.pk) in rejected for payout in together for line in parts):
            yield together, parts


def _that_add_up(payouts: Sequence[Payout], lines: Sequence[BankLine]) -> Iterator[Grouping]:
    """Several payouts that came as one line, and a payout that came in several."""
    by_amount = defaultdict(list)
    for line in lines:
        by_amount[line.currency, line.amount].append(line)
    for currency in sorted({payout.currency for payout in payouts}):
        for group in _groups([payout for payout in payouts if payout.currency == currency][-MOST_COMBINED:]):
            for line in by_amount[currency, sum(payout.awaited for payout in group)]:
                if all(may_be(line, payout) for payout in group) and _is_in_time(line, group[-1]):
                    yield list(group), [line]
    for payout in payouts[-MOST_COMBINED:]:
        low, high = sorted((0, payout.awaited))
        smaller = [line for line in lines if may_be(line, payout) and low < line.amount < high]
        for parts in _groups(smaller[:MOST_COMBINED]):
            if sum(line.amount for line in parts) == payout.awaited and any(_is_in_time(p, payout) for p in parts):
                yield [payout], list(parts)


def distance(payout: Payout, line: BankLine, its_references: Sequence[str]) -> tuple[bool, bool, bool, bool, int]:
    """For ranking: the same way, named by it, its very amount, from its provider, and then the nearest amount."""
    gap = abs(line.amount - payout.awaited)
    is_named = any(reference in searched_text(line) for reference in its_references)
    return line.amount * payout.awaited < 0, not is_named, gap > 0, not names_provider(line, payout.account.setup), gap


def warnings(payouts: Sequence[Payout], lines: Sequence[BankLine]) -> Iterator[str]:
    awaited, arrived = sum(payout.awaited for payout in payouts), sum(line.amount for line in lines)
    if awaited == arrived:
        return
    currency = payouts[0].currency
    for line in lines:
        if line.amount * awaited < 0:
            yield f"The line of {format_money(line.amount, currency)} goes the other way than the payout."
    if abs(awaited - arrived) > abs(awaited) * USUAL_DIFFERENCE:
        yield f"The bank shows {format_money(arrived, currency)}, and {format_money(awaited, currency)} is awaited."


def earliest_on(payout: Payout) -> date:
    """A top-up may be as long on its way as a payout, and the provider dates it at its arrival."""
    under_way = timedelta(days=payout.account.setup.payout_days if payout.is_top_up else 0)
    return payout.created_at.date() - under_way - EARLY


def expected_on(payout: Payout) -> date:
    return payout.arrives_on or payout.created_at.date()


def due_on(payout: Payout) -> date:
    return expected_on(payout) + timedelta(days=payout.account.setup.payout_days)


def may_be(line: BankLine, payout: Payout) -> bool:
    return line.currency == payout.currency and line.booked_on >= earliest_on(payout)


def references(payout: Payout) -> list[str]:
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


def searched_text(line: BankLine) -> str:
    return normalize_reference(line.text + line.reference)


def name_at_bank(setup: Setup) -> str:
    return setup.bank_name or adapter_for(setup.account).name_at_bank


def names_provider(line: BankLine, setup: Setup) -> bool:
    """As a whole word, so that Squarefield Tailors is not taken for a provider called Square."""
    pattern = rf"(?<![^\W\d_]){re.escape(name_at_bank(setup))}(?![^\W\d_])"
    return bool(re.search(pattern, f"{line.text} {line.counterparty}", re.IGNORECASE))


def _is_in_time(line: BankLine, payout: Payout) -> bool:
    return may_be(line, payout) and (payout.has_failed or line.booked_on <= due_on(payout))


def _groups(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    for size in (2, 3):
        yield from combinations(rows, size)
    yield from (rows[first:end] for first in range(len(rows)) for end in range(first + 4, len(rows) + 1))

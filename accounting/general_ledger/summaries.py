"""One journal for each day, provider account and currency, and one for each payout and each deposit."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from accounting import figures
from ledger import reversals
from ledger.models import AccountKind, Entry, Journal
from reconciliation.models import Payout

BANK, IN_TRANSIT, RECEIVABLE = AccountKind.BANK.value, AccountKind.IN_TRANSIT.value, AccountKind.RECEIVABLE.value


class SummaryKind(StrEnum):
    """Its value is part of a journal's number."""

    DAY = "D"
    PAYOUT = "P"
    DEPOSIT = "B"
    CONVERSIONS = "C"
    REVALUATION = "R"
    BANK_REVALUATION = "V"


class Place(NamedTuple):
    """A kind of account, or a name in `codes.LABELS`, with the provider or bank account that it is kept for."""

    account: str
    scope: str
    # The provider account whose money it is. That differs from `scope` only at the bank.
    provider: str


@dataclass(frozen=True)
class Posting:
    place: Place
    amount: int
    # As it was booked, if it is translated.
    original: str = ""


@dataclass(frozen=True)
class Summary:
    number: str
    day: date
    kind: SummaryKind
    text: str
    currency: str
    postings: list[Posting]


class Key(NamedTuple):
    day: date
    kind: SummaryKind
    subject: str
    currency: str

    @property
    def number(self) -> str:
        """The same in every export, whatever is booked later, and within QuickBooks' 21 characters."""
        return f"{self.day:%y%m%d}-{self.kind}{self.currency}-{hashlib.sha256(self.subject.encode()).hexdigest()[:8]}"


def summarise(merchant_id: str, first: date, last: date, names: dict[str, str]) -> list[Summary]:
    sums: dict[Key, Counter[Place]] = defaultdict(Counter)
    for day, scope, currency, name, amount in figures.by_day(merchant_id, first, last):
        if name in figures.KINDS:
            own, inward = sums[Key(day, SummaryKind.DAY, scope, currency)], amount if name == figures.SALES else -amount
            own[Place(RECEIVABLE, scope, scope)] += inward
            own[Place(name, scope, scope)] -= inward
    for key, place, amount in _other_entries(merchant_id, first, last):
        sums[key][place] += amount
    payouts = Payout.objects.filter(pk__in=[key.subject for key in sums if key.kind is SummaryKind.PAYOUT])
    names = names | {payout.pk: f"{payout} of {names[payout.account_id]}" for payout in payouts}
    found = (
        Summary(key.number, key.day, key.kind, _text(key, names), key.currency, postings(sums[key]))
        for key in sorted(sums)
    )
    return [summary for summary in found if summary.postings]


def postings(sums: Counter[Place]) -> list[Posting]:
    """Debits first."""
    return [
        Posting(place, sums[place]) for place in sorted(sums, key=lambda place: (sums[place] < 0, place)) if sums[place]
    ]


def for_bank_feed(summaries: Iterable[Summary]) -> Iterator[Summary]:
    """The feed books the bank against payouts in transit, so a deposit cancels out here, and only its rest stays."""
    for summary in summaries:
        if any(posting.place.account == BANK for posting in summary.postings):
            sums = Counter[Place]()
            for place, amount in ((posting.place, posting.amount) for posting in summary.postings):
                sums[Place(IN_TRANSIT, place.provider, place.provider) if place.account == BANK else place] += amount
            summary = replace(summary, postings=postings(sums))
        if summary.postings and summary.kind is not SummaryKind.BANK_REVALUATION:
            yield summary


def _other_entries(merchant_id: str, first: date, last: date) -> Iterator[tuple[Key, Place, int]]:
    journals = Journal.objects.filter(merchant=merchant_id, effective_date__range=(first, last))
    entries = Entry.objects.filter(journal__in=journals.exclude(source_key__startswith="operation:"))
    rows = entries.order_by("journal", "line").values_list(
        "journal__source_key", "effective_date", "account__kind", "account__scope", "currency", "amount"
    )
    for source_key, group in groupby(rows, lambda row: row[0]):
        lines = list(group)
        fact, _, rest = source_key.removeprefix(reversals.PREFIX).partition(":")
        providers = [scope if account != BANK else "" for _, _, account, scope, _, _ in lines]
        for index, (_, day, account, scope, currency, amount) in enumerate(lines):
            # A deposit has each payout's bank entry before that payout's others.
            provider = next(filter(None, [*providers[index:], *providers]), "")
            kind = {"payout": SummaryKind.PAYOUT, "deposit": SummaryKind.DEPOSIT}.get(fact, SummaryKind.DAY)
            subject = provider if kind is SummaryKind.DAY else rest.partition(":")[0].partition("#")[0]
            yield Key(day, kind, subject, currency), Place(account, scope or provider, provider), amount


def _text(key: Key, names: dict[str, str]) -> str:
    if key.kind is SummaryKind.DAY:
        return f"{names.get(key.subject, 'Other journals')}, {key.currency}"
    return names[key.subject] if key.kind is SummaryKind.PAYOUT else f"Bank line {key.subject}"

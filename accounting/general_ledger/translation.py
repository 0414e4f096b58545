"""A month's summary journals in the reporting currency, with its exchange differences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import F, Q, Sum

from accounting import figures
from accounting.general_ledger.codes import GAINS, LOSSES, ROUNDING
from accounting.general_ledger.exchange_rates import Rates
from accounting.general_ledger.summaries import BANK, RECEIVABLE, Key, Place, Posting, Summary, SummaryKind, postings
from accounting.models import LineTotal
from core.money import format_money
from ledger.balances import balances
from ledger.models import Account, AccountKind

CONVERSION = AccountKind.CONVERSION.value
# What is owed or held in a currency, and so is worth something else at each month's end.
MONETARY = [
    *(AccountKind.RECEIVABLE, AccountKind.RESERVE, AccountKind.IN_TRANSIT, AccountKind.BANK, AccountKind.SUSPENSE),
    *(AccountKind.EXTERNAL, AccountKind.UNCLEARED_REFUNDS, AccountKind.LOANS, AccountKind.CUSTOMER_FUNDS),
]


class ProviderConversion(NamedTuple):
    """The provider has said that this part of a posting is so much in another currency."""

    part: int
    worth: int
    currency: str


ProviderConversions = dict[tuple[date, str, Place], list[ProviderConversion]]


def translate(merchant_id: str, summaries: Sequence[Summary], first: date, last: date, rates: Rates) -> list[Summary]:
    stated = _provider_conversions(merchant_id, first, last, rates.currency)
    return [_translated(summary, stated, rates) for summary in summaries]


def exchange_differences(
    merchant_id: str,
    booked: Sequence[Summary],
    translated: Sequence[Summary],
    last: date,
    rates: Rates,
    names: dict[str, str],
) -> Iterator[Summary]:
    """For a whole month. Conversions are left at nothing, and each foreign balance at the closing rate."""
    eve = last.replace(day=1) - timedelta(days=1)
    changes: dict[tuple[SummaryKind, str, str], Counter[str]] = defaultdict(Counter)

    def change(account: str, scope: str, currency: str, amount: int) -> None:
        kind = SummaryKind.BANK_REVALUATION if account == BANK else SummaryKind.REVALUATION
        changes[kind, scope, currency][account] += amount

    for summary, twin in zip(booked, translated, strict=True):
        for (account, scope, _), amount in ((posting.place, posting.amount) for posting in twin.postings):
            if account == CONVERSION:
                changes[SummaryKind.CONVERSIONS, scope, rates.currency][account] -= amount
            elif account in MONETARY and summary.currency != rates.currency:
                change(account, scope, summary.currency, -amount)
    foreign = list(Account.objects.filter(merchant=merchant_id, kind__in=MONETARY).exclude(currency=rates.currency))
    for day, sign in [(eve, -1), (last, 1)]:
        for held, balance in balances(foreign, as_of=day).items():
            change(held.kind, held.scope, held.currency, sign * rates.value(balance, held.currency, day))
    for (kind, scope, currency), amounts in sorted(changes.items()):
        sums = Counter({Place(account, scope, scope): amount for account, amount in amounts.items()})
        sums[Place(GAINS if sums.total() > 0 else LOSSES, scope, scope)] = -sums.total()
        what = "realised on conversions" if kind is SummaryKind.CONVERSIONS else f"on {currency} at the closing rate"
        if lines := postings(sums):
            number = Key(last, kind, scope, currency).number
            yield Summary(number, last, kind, f"{names[scope]}, exchange differences {what}", rates.currency, lines)


def _translated(summary: Summary, stated: ProviderConversions, rates: Rates) -> Summary:
    """Each line is rounded by itself, and what that leaves has a line of its own."""
    if summary.currency == rates.currency:
        return summary
    provider, lines = summary.postings[0].place.provider, []
    amounts = {one.place: one.amount for one in summary.postings}
    for account in (RECEIVABLE, CONVERSION, *figures.KINDS):  # What cancels out as booked may still differ in worth.
        amounts.setdefault(Place(account, provider, provider), 0)
    for place, amount in amounts.items():
        known = stated[summary.day, summary.currency, place] if summary.kind is SummaryKind.DAY else []
        worth = sum(rates.value(one.worth, one.currency, summary.day) for one in known)
        worth += rates.value(amount - sum(one.part for one in known), summary.currency, summary.day)
        lines.append(Posting(place, worth, format_money(abs(amount), summary.currency)))
    lines.append(Posting(Place(ROUNDING, provider, provider), -sum(line.amount for line in lines)))
    return replace(summary, currency=rates.currency, postings=[line for line in lines if line.amount])


def _provider_conversions(merchant_id: str, first: date, last: date, reporting_currency: str) -> ProviderConversions:
    stated: ProviderConversions = defaultdict(list)

    def note(day: date, currency: str, account: str, scope: str, part: int, worth: int, other: str) -> None:
        stated[day, currency, Place(account, scope, scope)].append(ProviderConversion(part, worth, other))
        stated[day, currency, Place(RECEIVABLE, scope, scope)].append(ProviderConversion(-part, -worth, other))

    in_month = Q(booked_on__range=(first, last)) | Q(sold_on__range=(first, last))
    lines = LineTotal.objects.filter(in_month, account__merchant=merchant_id, is_matched=True)
    groups = lines.exclude(paid_in=F("currency")).values_list(
        "account", "category", "sold_on", "booked_on", "paid_in", "currency"
    )
    for scope, category, sold_on, booked_on, paid_in, currency, *sums in groups.annotate(Sum("paid"), Sum("gross")):
        paid, gross = map(int, sums)
        figure = figures.SALES if category in figures.KINDS[figures.SALES] else figures.REFUNDS
        note(sold_on, paid_in, figure, scope, -paid, -gross, currency)
        note(booked_on, paid_in, CONVERSION, scope, paid, gross, currency)
        if paid_in == reporting_currency:
            note(booked_on, currency, CONVERSION, scope, -gross, -paid, paid_in)
    return stated

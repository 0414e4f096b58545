"""Money that is on its way from the card to the bank now, by stage and by age."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from django.db.models import F, Max, Q, Sum
from django.db.models.functions import Coalesce, TruncDate

from accounting.models import LineTotal
from accounting.reports.selection import Selection
from providers.models import ProviderAccount
from providers.reports import Category
from reconciliation.accounts import setup_of
from reconciliation.findings.operations import SIGNED_AMOUNT, unreported
from reconciliation.models import Payout

UNREPORTED, UNPAID, IN_TRANSIT = "unreported", "unpaid", "in-transit"
STAGES = {UNREPORTED: "Not reported yet", UNPAID: "Reported, in no payout yet", IN_TRANSIT: "Paid out, not at the bank"}
DEFINITION = (
    "As of now, whatever the period: captures less refunds that are in no report, the net of report lines that are in "
    "no payout, and what is outstanding of payouts. Lines from before a payout that lists none count as paid out."
)
# Each with its least and greatest age in days.
AGES = {"Up to 2 days": (-1, 2), "3 to 7 days": (3, 7), "8 to 30 days": (8, 30), "Older": (31, 3_650)}
NO_MOVEMENT = [Category.PAYOUT, Category.CARRY]


def by_age(selection: Selection, today: date) -> dict[str, Counter[tuple[str, str]]]:
    """By currency, and then by stage and age."""
    found: dict[str, Counter[tuple[str, str]]] = {}
    for account in selection.accounts:
        for stage, currency, day, amount in _by_day(account):
            if amount and selection.has(account.pk, currency):
                age = next((age for age, (_, most) in AGES.items() if (today - day).days <= most), "Older")
                found.setdefault(currency, Counter())[stage, age] += int(amount)
    return found


def of_age(selection: Selection, age: str, today: date) -> Selection:
    least, most = AGES[age]
    return replace(selection, first=today - timedelta(days=most), last=today - timedelta(days=least))


def operations(account: ProviderAccount) -> Any:
    day = TruncDate(Coalesce("occurred_at", "finished_at"), tzinfo=account.merchant.zone)
    return unreported(setup_of(account)).annotate(day=day)


def payouts(account: ProviderAccount) -> Any:
    own = Payout.objects.filter(account=account, is_before_start=False, is_withdrawn=False).exclude(outstanding=0)
    return own.annotate(day=TruncDate("created_at", tzinfo=account.merchant.zone))


def paid_out_until(account: ProviderAccount) -> dict[str, date]:
    """By currency, the last day on which a payout was made that may have taken any line."""
    opaque = Payout.objects.filter(Q(lines_total=None) | Q(is_manual=True), account=account, is_withdrawn=False)
    latest = opaque.filter(is_top_up=False).values_list("currency").annotate(Max("created_at"))
    return {currency: moment.astimezone(account.merchant.zone).date() for currency, moment in latest}


def _by_day(account: ProviderAccount) -> Iterator[tuple[str, str, date, int]]:
    for currency, day, total in (
        operations(account).values_list("payment__currency", "day").annotate(total=Sum(SIGNED_AMOUNT))
    ):
        yield UNREPORTED, currency, day, total
    until = paid_out_until(account)
    lines = LineTotal.objects.filter(account=account, payout_reference="", is_external=False)
    nets = (
        lines.exclude(category__in=NO_MOVEMENT).values_list("currency", "day").annotate(net=Sum(F("gross") - F("fee")))
    )
    yield from ((UNPAID, currency, day, net) for currency, day, net in nets if day > until.get(currency, date.min))
    for currency, day, outstanding in payouts(account).values_list("currency", "day", "outstanding"):
        yield IN_TRANSIT, currency, day, outstanding

"""The home page's bars."""

from collections import Counter, defaultdict
from datetime import date

from accounting import figures
from accounting.reports import measures
from accounting.reports.selection import Selection
from core import sql
from payments.models import Kind
from reconciliation.models import Payout

AUTHORIZED, PAID_OUT = "Authorized", "Paid out"
FIGURES = {figures.SALES: "Sales", figures.REFUNDS: "Refunds"}
SERIES = [AUTHORIZED, *FIGURES.values(), PAID_OUT]


def series(selection: Selection) -> dict[str, Counter[tuple[str, date]]]:
    """By currency, then by series and day."""
    found: dict[str, Counter[tuple[str, date]]] = defaultdict(Counter)
    with sql.snapshot():
        for day, currency, kind, decline, _, amount in measures.operations(selection, "day"):
            if kind == Kind.AUTHORIZE and not decline:
                found[currency][AUTHORIZED, date.fromisoformat(day)] += amount
    for one in figures.by_day(selection.merchant.pk, selection.first, selection.last):
        if one.name in FIGURES:
            found[one.currency][FIGURES[one.name], one.day] += one.amount
    payouts = Payout.objects.filter(account__in=selection.accounts, created_at__range=(selection.start, selection.end))
    for created_at, currency, amount in payouts.values_list("created_at", "currency", "booked"):
        found[currency][PAID_OUT, created_at.astimezone(selection.merchant.zone).date()] += amount
    return found

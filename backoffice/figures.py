"""Daily sums for the charts. They are added up in the background, and the last minutes are read live."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta

from django.db import transaction

from access.models import Merchant
from backoffice.models import DayFigure, FiguresMark
from core import sql
from providers.models import ProviderAccount
from reconciliation.models import Payout

SERIES = ["Authorized", "Captured", "Refunded", "Paid out"]
KINDS = {
    "authorize": ("Authorized", 1),
    "capture": ("Captured", 1),
    "capture_reversal": ("Captured", -1),
    "refund": ("Refunded", 1),
    "refund_reversal": ("Refunded", -1),
}
# Longer than a transaction that finishes an operation stays open.
IN_FLIGHT = timedelta(seconds=30)

SUMS = """
    SELECT finished_at::date AS day, currency, kind, sum(op.amount)::bigint AS amount
    FROM payments_operation op JOIN payments_payment payment ON payment.id = op.payment_id
    WHERE op.account_id = %(account)s AND op.status = 'succeeded'
      AND finished_at > %(after)s AND finished_at <= %(until)s AND payment.created_at >= %(opened)s
    GROUP BY 1, 2, 3
"""
ADD = f"""
    INSERT INTO backoffice_dayfigure AS figure (account_id, day, currency, kind, amount)
    SELECT %(account)s, * FROM ({SUMS}) sums
    ON CONFLICT (account_id, day, currency, kind) DO UPDATE SET amount = figure.amount + excluded.amount
"""


def add_up(*, now: datetime) -> None:
    for account in ProviderAccount.objects.select_related("merchant"):
        with transaction.atomic():
            mark = FiguresMark.objects.select_for_update().get_or_create(
                account=account, defaults={"at": account.created_at}
            )[0]
            until = max(mark.at, now - IN_FLIGHT)
            with sql.in_time_zone(account.merchant.time_zone):
                sql.rows(ADD, {"account": account.pk, "after": mark.at, "until": until, "opened": account.created_at})
            FiguresMark.objects.filter(pk=account.pk).update(at=until)


def daily(merchant: Merchant, first: date, *, now: datetime) -> dict[str, Counter[tuple[str, date]]]:
    """By currency, then by series and day. Adopted payments are left out: they were not made on the day they came."""
    with transaction.atomic():
        sql.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        stored = DayFigure.objects.filter(account__merchant=merchant, day__gte=first)
        rows = list(stored.values_list("day", "currency", "kind", "amount"))
        marks = list(merchant.provider_accounts.values_list("pk", "created_at", "figures_mark__at"))
        with sql.in_time_zone(merchant.time_zone):
            for account, opened, mark in marks:
                rows += sql.rows(SUMS, {"account": account, "after": mark or opened, "until": now, "opened": opened})
    figures: dict[str, Counter[tuple[str, date]]] = defaultdict(Counter)
    for day, currency, kind, amount in rows:
        if kind in KINDS and day >= first:
            series, sign = KINDS[kind]
            figures[currency][series, day] += sign * amount
    payouts = Payout.objects.filter(
        account__merchant=merchant, created_at__gte=now - (now.date() - first) - timedelta(days=2)
    )
    for created_at, currency, amount in payouts.values_list("created_at", "currency", "booked"):
        if (day := created_at.astimezone(merchant.zone).date()) >= first:
            figures[currency]["Paid out", day] += amount
    return figures

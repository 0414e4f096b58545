"""A period's sums and counts, by one grouping and by currency. `ratios` divides them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.utils import timezone

from accounting import figures, totals
from accounting.models import TotalsMark
from accounting.reports.selection import METHOD, NO_PAYMENT, Selection
from core import sql
from payments.commands.routing import REROUTED
from payments.models import Kind
from providers.evidence import EXPIRED

# Each as SQL over the columns `day`, `account_id` and `method`.
GROUPINGS = {
    "currency": "''",
    "day": "day::text",
    "month": "to_char(day, 'YYYY-MM')",
    "account": "account_id",
    "method": "method",
}
APPROVED, DECLINED, CAPTURES, DISPUTES, AT_BANK = "approved", "declined", "captures", "disputes", "at-bank"
REPORTED_SALES = "reported-sales"
# With these codes, no bank has refused the payment.
NOT_DECLINES = [EXPIRED, REROUTED, "canceled", "resolved_by_staff"]

WITHIN = "account_id = %(account)s AND day BETWEEN %(first)s AND %(last)s AND %(currency)s IN ('', currency)"
# The last seconds are not in the totals yet.
OPERATIONS = f"""
    SELECT {{group}}, currency, kind, decline, sum(count)::bigint, sum(amount)::bigint FROM (
        SELECT account_id, day, currency, method, kind, decline, count, amount FROM accounting_operationtotal
        UNION ALL {totals.FINISHED}
    ) every WHERE {WITHIN} GROUP BY 1, 2, 3, 4
"""
LINES = f"""
    SELECT {{group}}, currency, sum(fee)::bigint,
           -coalesce(sum(gross) FILTER (WHERE category = 'chargeback'), 0)::bigint,
           coalesce(sum(gross) FILTER (WHERE category IN ('capture', 'capture_reversal')), 0)::bigint
    FROM (SELECT account_id, booked_on AS day, currency, method, category, gross, fee FROM accounting_linetotal) line
    WHERE {WITHIN} AND method IS NOT NULL GROUP BY 1, 2
"""
ARRIVALS = f"""
    WITH arrived AS MATERIALIZED (
        SELECT payout.reference, payout.currency AS paid_out_in, max(line.booked_on) AS arrived_on
        FROM reconciliation_payout payout JOIN reconciliation_deposit deposit ON deposit.payout_id = payout.id
        JOIN reconciliation_bankline line ON line.id = deposit.line_id
        WHERE payout.account_id = %(account)s AND outstanding = 0 AND NOT has_failed GROUP BY 1, 2
    )
    SELECT {{group}}, currency, arrived_on - day, sum(count)::bigint FROM (
        SELECT account_id, sold_on AS day, paid_in AS currency, method, count, arrived_on
        FROM accounting_linetotal JOIN arrived ON (reference, paid_out_in) = (payout_reference, currency)
        WHERE category = 'capture'
    ) sale WHERE {WITHIN} GROUP BY 1, 2, 3
"""
DISPUTED = f"""
    SELECT {{group}}, currency, count(*) FROM (
        SELECT account_id, opened_at::date AS day, currency, {METHOD} AS method
        FROM payments_dispute dispute JOIN payments_payment payment ON payment.id = payment_id
        WHERE stage <> 'inquiry' AND opened_at >= %(start)s AND opened_at < %(end)s
    ) dispute WHERE {WITHIN} GROUP BY 1, 2
"""


@dataclass
class Measures:
    """`sums` has the figures, and the names above."""

    sums: Counter[str] = field(default_factory=Counter)
    declines: Counter[str] = field(default_factory=Counter)
    # How many captures took so many days to reach the bank.
    days_to_bank: Counter[int] = field(default_factory=Counter)


Table = dict[tuple[str, str], Measures]


def measure(selection: Selection, grouping: str) -> Table:
    """By group and currency. Call it within `sql.snapshot`."""
    table: Table = defaultdict(Measures)
    by_method = grouping == "method"
    for group, currency, kind, decline, count, amount in operations(selection, grouping):
        cell = table[group, currency]
        if decline and decline not in NOT_DECLINES:
            cell.sums[DECLINED] += count
            cell.declines[decline] += count
        elif kind == Kind.AUTHORIZE and not decline:
            cell.sums[APPROVED] += count
        for name in (name for name, kinds in figures.KINDS.items() if kind in kinds):
            sign = 1 if kind == figures.KINDS[name][0] else -1
            cell.sums[CAPTURES] += sign * count * (name == figures.SALES)
            figures.add(cell.sums, name, sign * amount * by_method)
    for group, currency, fees, chargebacks, sales in _ask(LINES, selection, grouping):
        sums = table[group, currency].sums
        sums[REPORTED_SALES] += sales
        figures.add(sums, figures.FEES, fees * by_method)
        figures.add(sums, figures.CHARGEBACKS, chargebacks * by_method)
    for group, currency, days, count in _ask(ARRIVALS, selection, grouping):
        table[group, currency].sums[AT_BANK] += count
        table[group, currency].days_to_bank[days] += count
    for group, currency, count in _ask(DISPUTED, selection, grouping):
        table[group, currency].sums[DISPUTES] += count
    _add_figures(table, selection, grouping)
    return {key: cell for key, cell in sorted(table.items()) if any(cell.sums.values())}


def by_currency(table: Table) -> dict[str, Measures]:
    whole: dict[str, Measures] = defaultdict(Measures)
    for (_, currency), cell in table.items():
        for name, counts in vars(cell).items():
            getattr(whole[currency], name).update(counts)
    return whole


def operations(selection: Selection, grouping: str) -> Iterator[tuple[Any, ...]]:
    marks = dict(TotalsMark.objects.filter(account__in=selection.accounts).values_list("pk", "at"))
    after = {account.pk: marks.get(account.pk) or totals.before_all(account) for account in selection.accounts}
    return _ask(OPERATIONS, selection, grouping, after)


def _add_figures(table: Table, selection: Selection, grouping: str) -> None:
    """The ledger knows no payment method. What the methods leave of its figures belongs to no payment."""
    for (_, currency), cell in list(table.items()) if grouping == "method" else ():
        for name in (*figures.KINDS, *figures.ACCOUNTS):
            figures.add(table[NO_PAYMENT, currency].sums, name, -cell.sums[name])
    for day, account_id, currency, name, amount in figures.by_day(
        selection.merchant.pk, selection.first, selection.last
    ):
        if selection.has(account_id, currency):
            figures.add(table[_group(grouping, day, account_id), currency].sums, name, amount)


def _group(grouping: str, day: date, account_id: str) -> str:
    groups = {"day": day.isoformat(), "month": day.isoformat()[:7], "account": account_id, "method": NO_PAYMENT}
    return groups.get(grouping, "")


def _ask(
    statement: str, selection: Selection, grouping: str, after: dict[str, Any] | None = None
) -> Iterator[tuple[Any, ...]]:
    names = {name: getattr(selection, name) for name in ("first", "last", "start", "end", "currency")}
    found = []
    with sql.in_time_zone(selection.merchant.time_zone):
        for account in selection.accounts:
            own = {"account": account.pk, "after": after and after[account.pk], "until": timezone.now()}
            found += sql.rows(statement.replace("{group}", GROUPINGS[grouping]), names | own)
    return iter(found)

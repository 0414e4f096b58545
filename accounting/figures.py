"""Sales, refunds, chargebacks, fees and net. Every screen, export and route takes them from here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from typing import NamedTuple, TypeVar

from core import sql
from ledger.balances import PARTS
from ledger.models import Account, AccountKind
from payments.models import Kind

Key = TypeVar("Key", bound=Hashable)

SALES, REFUNDS, CHARGEBACKS, FEES, NET = "sales", "refunds", "chargebacks", "fees", "net"
DEFINITIONS = {
    SALES: "Captures, less captures that the provider took back.",
    REFUNDS: "Refunds that succeeded, less those that came back.",
    CHARGEBACKS: "What the provider's reports took for chargebacks, less what they gave back. Their fees are fees.",
    FEES: "All that the provider charged, in the currency that it charged in, and what a repair or a journal booked as "
    "its fee.",
    NET: "Sales less refunds, chargebacks and fees.",
}
KINDS = {SALES: [Kind.CAPTURE, Kind.CAPTURE_REVERSAL], REFUNDS: [Kind.REFUND, Kind.REFUND_REVERSAL]}
ACCOUNTS = {CHARGEBACKS: AccountKind.CHARGEBACKS, FEES: AccountKind.FEES}

# Operations make nearly all journals, so theirs are not read: they are what the others leave of the receivable's
# turnover. Its debits are then captures and refunds that came back, and its credits refunds and captures taken back.
# Taking each reversal off both sides leaves sales and refunds.
BY_DAY = f"""
    WITH {PARTS}, moves AS (
        SELECT * FROM parts
        UNION ALL
        SELECT account_id, entry.effective_date, -greatest(amount, 0), -greatest(-amount, 0)
        FROM ledger_journal journal, LATERAL (SELECT * FROM ledger_entry WHERE journal_id = journal.id OFFSET 0) entry
        WHERE merchant_id = %(merchant)s AND journal.effective_date BETWEEN %(first)s AND %(last)s
          AND NOT source_key LIKE 'operation:%%' AND account_id = ANY(%(receivables)s::uuid[])
        UNION ALL
        SELECT entry.account_id, effective_date, -op.amount, -op.amount
        FROM payments_operation op, LATERAL (
            SELECT account_id, effective_date FROM ledger_entry
            WHERE journal_id = (SELECT id FROM ledger_journal WHERE source_key = 'operation:' || op.id) OFFSET 0
        ) entry
        WHERE kind IN ('capture_reversal', 'refund_reversal') AND op.account_id = ANY(%(scopes)s)
          AND entry.account_id = ANY(%(receivables)s::uuid[])
    )
    SELECT account_id, day, sum(debits)::bigint, sum(credits)::bigint FROM moves
    WHERE day BETWEEN %(first)s AND %(last)s GROUP BY 1, 2 ORDER BY day
"""


class DayFigure(NamedTuple):
    """A day is that of the journal, in the merchant's time zone."""

    day: date
    account_id: str
    currency: str
    name: str
    amount: int


def by_day(merchant_id: str, first: date, last: date) -> list[DayFigure]:
    """Without `NET`, and without those that are zero."""
    names = {kind.value: name for name, kind in ACCOUNTS.items()}
    own = Account.objects.filter(merchant=merchant_id, kind__in=[AccountKind.RECEIVABLE, *names])
    accounts = {account.pk: account for account in own}
    receivables = {pk: account.scope for pk, account in accounts.items() if account.kind not in names}
    asked = {"accounts": list(accounts), "receivables": list(receivables), "scopes": list(receivables.values())}
    found = []
    for pk, day, debits, credits in sql.rows(BY_DAY, asked | {"merchant": merchant_id, "first": first, "last": last}):
        account = accounts[pk]
        amounts = {SALES: debits, REFUNDS: credits} if pk in receivables else {names[account.kind]: debits - credits}
        found += [DayFigure(day, account.scope, account.currency, *figure) for figure in amounts.items() if figure[1]]
    return found


def summed(figures: Iterable[DayFigure], key: Callable[[DayFigure], Key]) -> dict[Key, Counter[str]]:
    sums: dict[Key, Counter[str]] = defaultdict(Counter)
    for figure in figures:
        add(sums[key(figure)], figure.name, figure.amount)
    return sums


def add(sums: Counter[str], name: str, amount: int) -> None:
    sums[name] += amount
    sums[NET] += amount if name == SALES else -amount

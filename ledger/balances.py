"""Balances: the daily checkpoints, plus the few journals that are not sealed yet."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from django.db.models import Sum

from core import sql
from ledger.models import Account, AccountKind, Hold

# One statement, so that a journal which is sealed meanwhile counts once. An account without any checkpoint, as after
# they were dropped, is summed from its entries.
PARTS = """
    wanted AS MATERIALIZED (
        SELECT id, EXISTS (SELECT FROM ledger_checkpoint WHERE account_id = wanted.id) AS has_checkpoints
        FROM unnest(%(accounts)s::uuid[]) wanted (id)
    ), fresh AS MATERIALIZED (
        SELECT account_id, effective_date, amount FROM ledger_entry
        WHERE journal_id = ANY(ARRAY(SELECT journal_id FROM ledger_unsealed))
    ), parts AS (
        SELECT account_id, day, debits, credits FROM ledger_checkpoint WHERE account_id = ANY(%(accounts)s::uuid[])
        UNION ALL
        SELECT account_id, effective_date, greatest(amount, 0), greatest(-amount, 0)
        FROM fresh JOIN wanted ON wanted.id = account_id AND has_checkpoints
        UNION ALL
        SELECT id, effective_date, greatest(amount, 0), greatest(-amount, 0)
        FROM wanted, ledger_entries_of(id) WHERE NOT has_checkpoints
    )
"""
TURNOVER = f"""
    WITH {PARTS}
    SELECT account_id, sum(debits), sum(credits) FROM parts WHERE day BETWEEN %(first)s AND %(last)s GROUP BY account_id
"""

COSTS = (AccountKind.FEES, AccountKind.CHARGEBACKS, AccountKind.CONVERSION, AccountKind.WRITE_OFFS)


@dataclass(frozen=True)
class Turnover:
    debits: int = 0
    credits: int = 0

    @property
    def balance(self) -> int:
        return self.debits - self.credits


@dataclass(frozen=True)
class MerchantBalance:
    currency: str
    payable: int
    held: int
    releasable: int


def turnovers(accounts: Iterable[Account], *, first: date = date.min, last: date = date.max) -> dict[Account, Turnover]:
    by_id: dict[UUID, Account] = {account.pk: account for account in accounts}
    found = sql.rows(TURNOVER, {"accounts": list(by_id), "first": first, "last": last})
    sums = {account_id: Turnover(int(debits), int(credits)) for account_id, debits, credits in found}
    return {account: sums.get(account_id, Turnover()) for account_id, account in by_id.items()}


def balances(accounts: Iterable[Account], *, as_of: date = date.max) -> dict[Account, int]:
    """Debits less credits, at the end of the day `as_of`."""
    return {account: turnover.balance for account, turnover in turnovers(accounts, last=as_of).items()}


def merchant_balances(merchant_id: str, *, as_of: date = date.max) -> list[MerchantBalance]:
    """Releasable is payable less fees, chargebacks, conversion, write-offs and today's holds. It may be negative."""
    payable: Counter[str] = Counter()
    costs: Counter[str] = Counter()
    accounts = Account.objects.filter(merchant=merchant_id, kind__in=[AccountKind.PAYABLE, *COSTS])
    for account, balance in balances(accounts, as_of=as_of).items():
        if account.kind == AccountKind.PAYABLE:
            payable[account.currency] -= balance
        else:
            costs[account.currency] += balance
    holds = Hold.objects.filter(merchant=merchant_id, released_at=None)
    held = Counter({currency: int(total) for currency, total in holds.values_list("currency").annotate(Sum("amount"))})
    return [
        MerchantBalance(
            currency, payable[currency], held[currency], payable[currency] - costs[currency] - held[currency]
        )
        for currency in sorted({*payable, *costs, *held})
    ]

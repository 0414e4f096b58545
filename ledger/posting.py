"""The only way into the books."""

import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache, partial

from django.utils import timezone

from core import rows
from core.errors import Refusal
from core.money import format_money
from core.sql import Statement
from core.writes import Write, Writes
from ledger import metrics
from ledger.models import AccountKind

ACCOUNT_NAMESPACE = uuid.UUID("6f1b7c1e-52d4-4c0b-9a37-0d5e8f3a41c9")
# The merchant has one of each of these per currency. Every other kind is kept per provider or bank account.
UNSCOPED = {AccountKind.PAYABLE}

POSTING = """
    SELECT ledger_post(merchant_id, source_key, payment_id, description, now, occurred_at, day, lines)
    FROM json_to_recordset(%(rows)s::json) AS journal (
        merchant_id text, source_key text, payment_id text, description text,
        now timestamptz, occurred_at timestamptz, day date, lines jsonb
    )
"""
POST_NOW, POST_WITH_OTHERS = Statement(POSTING), Write(POSTING)


@dataclass(frozen=True)
class Line:
    """A debit if positive, a credit if negative."""

    kind: AccountKind
    amount: int
    currency: str
    scope: str = ""


def transfer(amount: int, currency: str, *, debit: AccountKind, credit: AccountKind, scope: str) -> list[Line]:
    """A negative amount gives the mirror."""
    return [Line(debit, amount, currency, scope), Line(credit, -amount, currency, scope)]


@metrics.counting_rejections()
def post(
    source_key: str,
    lines: Sequence[Line],
    *,
    merchant_id: str,
    description: str,
    effective: datetime | date,
    payment_id: str = "",
) -> int:
    """Book a fact, and return its journal's id. A moment is dated in the merchant's time zone.

    The database refuses a second journal for the same `source_key`.
    """
    journal = _journal(source_key, lines, merchant_id, description, effective, payment_id)
    [(journal_id,)] = POST_NOW.rows(rows=rows.to_json([journal]))
    return int(journal_id)


@metrics.counting_rejections()
def post_with(
    writes: Writes,
    source_key: str,
    lines: Sequence[Line],
    *,
    merchant_id: str,
    description: str,
    effective: datetime | date,
    payment_id: str,
) -> None:
    """Like `post`, in the statement that writes the fact itself."""
    writes.add(POST_WITH_OTHERS, _journal(source_key, lines, merchant_id, description, effective, payment_id))
    writes.on_violation("ledger_journal", partial(metrics.REJECTED.add, "constraint"))


def check_balanced(lines: Sequence[Line]) -> None:
    """PostgreSQL checks again at commit. This check is for the message."""
    totals: Counter[str] = Counter()
    for line in lines:
        totals[line.currency] += line.amount
    for currency, total in totals.items():
        if total:
            raise Refusal(f"The debits and credits differ by {format_money(abs(total), currency)}.")
    if not lines:
        raise Refusal("A journal needs a debit and a credit.")


@lru_cache(maxsize=10_000)
def account_id(merchant_id: str, kind: AccountKind, currency: str, scope: str) -> uuid.UUID:
    """Derived, so that posting needs no lookup."""
    return uuid.uuid5(ACCOUNT_NAMESPACE, f"{merchant_id} {kind.value} {currency} {'' if kind in UNSCOPED else scope}")


def _journal(
    source_key: str, lines: Sequence[Line], merchant_id: str, description: str, effective: datetime | date, payment: str
) -> dict[str, object]:
    lines = [line for line in lines if line.amount]
    check_balanced(lines)
    return {
        "merchant_id": merchant_id,
        "source_key": source_key,
        "payment_id": payment,
        "description": description,
        "now": timezone.now(),
        "occurred_at" if isinstance(effective, datetime) else "day": effective,
        "lines": [_row(merchant_id, number, line) for number, line in enumerate(lines, 1)],
    }


def _row(merchant_id: str, number: int, line: Line) -> dict[str, object]:
    return {
        "line": number,
        "account": str(account_id(merchant_id, line.kind, line.currency, line.scope)),
        "kind": line.kind.value,
        "scope": "" if line.kind in UNSCOPED else line.scope,
        "currency": line.currency,
        "amount": line.amount,
    }

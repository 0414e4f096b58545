"""The merchant's bank: one account for each provider account, holding every currency that is paid out."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from sandbox.clock import Clock
from sandbox.days import day_of
from sandbox.pricing import Money
from sandbox.store import Store

SCHEMA = """
CREATE TABLE IF NOT EXISTS bank_lines (
    seq INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    payout TEXT,
    reference TEXT NOT NULL,
    day TEXT NOT NULL,
    amount INTEGER NOT NULL,
    currency TEXT NOT NULL,
    counterparty TEXT NOT NULL,
    text TEXT NOT NULL,
    is_return INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS bank_lines_by_day ON bank_lines (account, day);
CREATE TABLE IF NOT EXISTS bank_mishaps (
    seq INTEGER PRIMARY KEY, account TEXT NOT NULL, kind TEXT NOT NULL, amount INTEGER NOT NULL, currency TEXT
)
"""

TAKE_MISHAP = """
DELETE FROM bank_mishaps
WHERE seq = (SELECT min(seq) FROM bank_mishaps WHERE account = ? AND (currency IS NULL OR currency = ?))
RETURNING kind, amount
"""

# No German bank code starts with a zero, so no IBAN made here is anyone's.
BANK_CODE = "00000000"
DE_AS_DIGITS = "1314"


class BankFault(StrEnum):
    LOST = "lost_payout"
    SHORT = "short_payout"
    BARE = "bare_payout"


@dataclass(frozen=True)
class Line:
    reference: str  # The bank's own.
    day: date
    amount: int  # Money in is positive.
    currency: str
    counterparty: str
    text: str
    is_return: bool = False


def new_line(day: date, money: Money, counterparty: str, text: str) -> Line:
    return Line(secrets.token_hex(10).upper(), day, money.amount, money.currency, counterparty, text)


def iban_of(account: str) -> str:
    number = int.from_bytes(hashlib.sha256(account.encode()).digest()) % 10**10
    domestic = f"{BANK_CODE}{number:010}"
    return f"DE{98 - int(f'{domestic}{DE_AS_DIGITS}00') % 97:02}{domestic}"


class Bank:
    def __init__(self, store: Store, clock: Clock) -> None:
        store.define(SCHEMA)
        self._store = store
        self._clock = clock

    def today(self) -> date:
        return day_of(self._clock.now())

    def book(self, account: str, line: Line, *, payout: str | None = None) -> None:
        self._store.run(
            "INSERT INTO bank_lines VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(account, payout, line.reference, line.day.isoformat(), line.amount, line.currency),
            *(line.counterparty, line.text, line.is_return),
        )

    def lines(self, account: str, *, until: date) -> list[Line]:
        return self._select("account = ? AND day <= ?", account, until.isoformat())

    def expect_fault(self, account: str, fault: BankFault, *, amount: int, currency: str | None) -> None:
        """Each strikes one payout, oldest first. With a currency, it waits for a payout in that one."""
        self._store.run("INSERT INTO bank_mishaps VALUES (NULL, ?, ?, ?, ?)", account, fault, amount, currency)

    def receive_payout(self, account: str, payout: str, money: Money, *, day: date, sender: str, trace: str) -> None:
        """The line is written at once, and stays out of statements until its day."""
        line = new_line(day, money, sender, f"{sender} PAYOUT {trace}")
        match self._store.run(TAKE_MISHAP, account, money.currency):
            case [(BankFault.LOST, _)]:
                return
            case [(BankFault.SHORT, shortfall)]:
                line = replace(line, amount=line.amount - shortfall)
            case [(BankFault.BARE, _)]:
                line = replace(line, text=f"{sender} PAYOUT")
        self.book(account, line, payout=payout)

    def fund(self, account: str, money: Money, *, provider: str) -> None:
        """The merchant's side of a top-up. A negative amount is one that comes back."""
        self.book(account, new_line(self.today(), Money(-money.amount, money.currency), provider, f"{provider} TOP-UP"))

    def return_payout(self, account: str, payout: str) -> None:
        """A line that a statement may have shown is never removed, only answered."""
        today = self.today()
        self._store.run(
            "DELETE FROM bank_lines WHERE account = ? AND payout = ? AND day > ?", account, payout, today.isoformat()
        )
        for arrived in self._select("account = ? AND payout = ?", account, payout):
            money = Money(-arrived.amount, arrived.currency)
            line = new_line(today, money, arrived.counterparty, f"RETURN {arrived.text}")
            self.book(account, replace(line, is_return=True), payout=payout)

    def _select(self, condition: str, *values: object) -> list[Line]:
        rows = self._store.run(
            "SELECT reference, day, amount, currency, counterparty, text, is_return FROM bank_lines"
            f" WHERE {condition} ORDER BY day, seq",
            *values,
        )
        return [
            Line(reference, date.fromisoformat(day), amount, currency, counterparty, text, bool(is_return))
            for reference, day, amount, currency, counterparty, text, is_return in rows
        ]

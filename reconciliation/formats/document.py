"""What a reader of bank statements returns. Nothing in this package needs settings or a database."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core.tables.errors import UnreadableFile


class NeedsMapping(UnreadableFile):
    """A table whose columns cannot be told by their names. `preview` is its first rows, as text."""

    def __init__(self, message: str, preview: Sequence[Sequence[str]]) -> None:
        super().__init__(message)
        self.preview = preview


# What a column of a bank's table can be. It needs `date`, and `amount` or else `debit` and `credit`.
COLUMN_ROLES = ("date", "amount", "debit", "credit", "direction", "currency", "text", "counterparty", "reference")


@dataclass(frozen=True, slots=True, kw_only=True)
class BankRow:
    """A booked entry in ISO minor units, positive for a credit."""

    booked_on: date
    amount: int
    currency: str
    # Everything written about it: remittance text, end-to-end ids, and each detail of a batch.
    text: str = ""
    counterparty: str = ""
    # The bank's own id, which some banks repeat.
    reference: str = ""


@dataclass(frozen=True, kw_only=True)
class Statement:
    """One account in one currency. The dates are those of the balances or else of the stated period, if any."""

    account: str
    currency: str
    rows: Sequence[BankRow]
    opening: int | None = None
    closing: int | None = None
    first_day: date | None = None
    last_day: date | None = None

    @property
    def balanced(self) -> bool | None:
        if self.opening is None or self.closing is None:
            return None
        return self.opening + sum(row.amount for row in self.rows) == self.closing


@dataclass(frozen=True, kw_only=True)
class BankFile:
    format: str
    statements: Sequence[Statement]

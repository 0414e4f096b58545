"""What a reader of bank statements returns. Nothing in this package needs settings or a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from core.tables.errors import UnreadableFile
from core.tables.omissions import LeftOut, Omissions
from core.tables.options import ReadOptions

# What a column of a bank's table can be. It needs `date`, and `amount` or else `debit` and `credit`.
COLUMN_ROLES = (
    *("date", "amount", "debit", "credit", "direction", "currency", "text", "counterparty", "reference"),
    *("fee", "balance", "status", "unused"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class BankRow:
    """A booked entry in ISO minor units, positive for a credit."""

    booked_on: date
    amount: int
    currency: str
    # Everything written about it: remittance text, end-to-end ids, and each detail of a batch.
    text: str = ""
    counterparty: str = ""
    reference: str = ""
    # The format promises that the bank gives no other entry this reference.
    reference_is_unique: bool = False


@dataclass(frozen=True)
class Doubt:
    """Something that looks wrong, and does not stop the reading. One that `holds` stops an unattended import."""

    text: str
    holds: bool = True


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
    # A notification or an intraday report has only some of a day's entries.
    is_interim: bool = False
    # Whether each of a table's running balances follows from the one before, if it has such.
    running_balance: bool | None = None
    left_out: Sequence[LeftOut] = ()

    @property
    def balanced(self) -> bool | None:
        if self.running_balance is False:
            return False
        if self.opening is None or self.closing is None:
            return None
        return self.opening + sum(row.amount for row in self.rows) == self.closing

    def inverted(self) -> "Statement":
        opening, closing = (balance and -balance for balance in (self.opening, self.closing))
        rows = [replace(row, amount=-row.amount) for row in self.rows]
        return replace(self, rows=rows, opening=opening, closing=closing)


@dataclass(frozen=True)
class SavedLayout:
    """`titles` are empty strings for a table without a header, which is known by its width and its dates."""

    name: str
    titles: Sequence[str]
    options: ReadOptions


@dataclass(frozen=True, kw_only=True)
class TableView:
    """How a bank's table was taken, for a person to correct. `titles` are empty strings if it has no header."""

    titles: Sequence[str]
    roles: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Its titles alone give a date and an amount.
    is_recognised: bool
    # Words whose meaning has to be given.
    unknown_words: Sequence[str] = ()
    # The answers by which it was read, and the saved layout that some are from.
    options: ReadOptions = field(default_factory=ReadOptions)
    layout: str = ""

    @property
    def unused(self) -> list[str]:
        columns = enumerate(zip(self.titles, self.roles, strict=True), 1)
        return [title or f"Column {number}" for number, (title, role) in columns if role == "unused"]


@dataclass(frozen=True, kw_only=True)
class BankFile:
    format: str
    statements: Sequence[Statement]
    # What belongs to no one statement.
    notes: Sequence[LeftOut] = ()
    doubts: Sequence[Doubt] = ()
    table: TableView | None = None

    @property
    def left_out(self) -> list[LeftOut]:
        return [*self.notes, *(row for statement in self.statements for row in statement.left_out)]

    @property
    def omissions(self) -> Omissions:
        return Omissions(self.left_out, self.table.unused if self.table else [])


class UnclearTable(UnreadableFile):
    """A bank's table that a person's answers may make readable."""

    def __init__(self, message: str, table: TableView) -> None:
        super().__init__(message)
        self.table = table

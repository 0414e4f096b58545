"""What a writer is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple

from accounting.general_ledger.codes import LABELS
from accounting.models import ExportSettings


class File(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class Line:
    """A debit if positive. `holder` is the name of its provider or bank account."""

    account: str
    holder: str
    code: str
    amount: int
    original: str

    @property
    def description(self) -> str:
        return f"{LABELS[self.account]} {self.original}".strip()


@dataclass(frozen=True)
class Transaction:
    number: str
    day: date
    text: str
    currency: str
    lines: list[Line]


@dataclass(frozen=True)
class Batch:
    name: str
    first: date
    last: date
    made_at: datetime
    currency: str
    settings: ExportSettings
    transactions: list[Transaction]

    def split(self, most_rows: int) -> Iterator["Batch"]:
        """Between journals."""
        part: list[Transaction] = []
        rows = 0
        for transaction in self.transactions:
            if part and rows + len(transaction.lines) > most_rows:
                yield replace(self, transactions=part)
                part, rows = [], 0
            part.append(transaction)
            rows += len(transaction.lines)
        yield replace(self, transactions=part)


@dataclass(frozen=True)
class Format:
    """One that `is_translated` takes the reporting currency and account codes. The others keep each currency."""

    title: str
    file_name: str
    write: Callable[[Batch], bytes]
    is_translated: bool = True
    most_rows: int | None = None

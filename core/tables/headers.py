"""A table under its header: columns by name, and the rows that are not data."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import TypeVar

from core.tables.amounts import Amounts
from core.tables.cells import BadCell, normalize_name, normalize_names
from core.tables.dates import Dates, is_date
from core.tables.errors import UnreadableFile
from core.tables.omissions import LeftOut, Omissions
from core.tables.options import ReadOptions
from core.tables.rows import Progress, Row, Table

T = TypeVar("T")
# By its names or, where a person has mapped the table, by its number.
Column = str | int | None

_TOTAL = re.compile(
    r"\W*((grand|sub|sous)[- ]?)?(totals?|totale|totaal|totaux|totalt|sum|summe|summa|somme|suma|gesamt\w*|razem|toplam"
    r"|zwischensumme|合计|合計|总计)\b",
    re.IGNORECASE,
)
_PROVIDER_ID = re.compile("[a-z]{2,4}_")


def is_total(cells: Sequence[str]) -> bool:
    """Ask only of a row that has no date: Total also sells petrol."""
    return any(_TOTAL.match(cell) for cell in cells)


def refusal(number: int, cause: BadCell) -> UnreadableFile:
    return UnreadableFile(f"Row {number}: {cause}")


class Header:
    """`number` is the header's row, or 0 in a table that has none."""

    def __init__(self, table: Table, number: int, titles: Sequence[str]) -> None:
        self.table = table
        self.number = number
        self.titles = titles
        self.names = [normalize_name(title) for title in titles]
        # What `records` has passed over so far.
        self.omissions = Omissions()

    def find(self, spellings: Column) -> int | None:
        """The column with the first of these comma-separated names that the header has."""
        if not isinstance(spellings, str):
            return spellings
        return next((self.names.index(name) for name in normalize_names(spellings) if name in self.names), None)

    def has(self, *columns: str) -> bool:
        return all(self.find(spellings) is not None for spellings in columns)

    def require(self, report: str, *columns: str) -> None:
        if missing := [spellings.split(",")[0] for spellings in columns if not self.has(spellings)]:
            raise UnreadableFile(
                f"Row {self.number}: this {report} has no column {', '.join(missing)}. Export it again with that added."
            )

    def rows(self, progress: Progress = None) -> Iterator[Row]:
        return islice(self.table.rows(progress), self.number, None)

    def cells(self, columns: Sequence[int | None]) -> Iterator[str]:
        present = [column for column in columns if column is not None]
        for _, cells in self.rows():
            for column in present:
                if column < len(cells) and cells[column]:
                    yield cells[column]

    def amounts(self, options: ReadOptions, *columns: Column) -> Amounts:
        return Amounts(options.decimal_mark, lambda: self.cells([self.find(column) for column in columns]))

    def dates(self, options: ReadOptions, *columns: Column) -> Dates:
        return Dates(options.date_order, lambda: self.cells([self.find(column) for column in columns]))

    def is_repeated_in(self, cells: Sequence[str]) -> bool:
        return [name for name in map(normalize_name, cells) if name] == [name for name in self.names if name]

    def fit_to_width(self, cells: list[str]) -> list[str]:
        """As wide as the header. A value beyond it means that the row's cells are not under their names."""
        width = len(self.names)
        if any(cell.strip() for cell in cells[width:]):
            raise BadCell(
                f"it has {len(cells)} cells under a header of {width}. Put quotes around cells that hold the separator."
            )
        return cells[:width] + [""] * (width - len(cells))

    def records(
        self, convert: Callable[..., T], columns: Sequence[Column], *, dated_by: Column, progress: Progress
    ) -> Iterator[T]:
        """`convert` of each row's cells in `columns`, with "" for a column that the table lacks.

        Only a row that fails to convert is examined for being a total or a note, which keeps the rest fast.
        """
        width, is_csv = len(self.names), self.table.sheet is None
        used = [width if (column := self.find(name)) is None else column for name in columns]
        pick, left_out = itemgetter(*used), self.omissions.rows
        self.omissions.columns += [title for column, title in enumerate(self.titles) if title and column not in used]
        left_out += [_left_out(*row, "Above the header") for row in self.table.head if row[0] < self.number]
        for number, written in self.rows(progress):
            try:
                cells = written if len(written) == width else self.fit_to_width(written)
                cells.append("")
                record = convert(*map(str.strip, pick(cells))) if is_csv else convert(*pick(cells))
            except BadCell as cause:
                if not any(map(str.strip, written)):
                    continue
                if not (why := self._why_not_data(written, self.find(dated_by) or 0)):
                    raise refusal(number, cause) from None
                left_out.append(_left_out(number, written, why))
                continue
            yield record

    def _why_not_data(self, cells: Sequence[str], date_column: int) -> str:
        filled = [cell.strip() for cell in cells if cell.strip()]
        if self.is_repeated_in(filled):
            return "The header again"
        if any(_PROVIDER_ID.match(cell) for cell in filled):
            return ""
        if len(filled) <= 2:
            is_row_in_one_piece = max(sum(cell.count(separator) for cell in filled) for separator in ",;\t|") >= 5
            return "" if is_row_in_one_piece else "A note"
        is_dated = any(map(is_date, cells[date_column : date_column + 1]))
        return "A total" if is_total(filled[:1]) and not is_dated else ""


def _left_out(number: int, cells: Sequence[str], cause: str) -> LeftOut:
    return LeftOut(f"Row {number}", cause, " ".join(filter(None, cells))[:200])

"""The ECB's reference rates: `eurofxref-hist.csv` or the day's `eurofxref.csv`, with a column for each currency."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path

from core.money import EXPONENTS
from core.tables.cells import BadCell, quote_cell
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.options import ReadOptions
from core.tables.rows import csv_tables

# The whole history is 2 MB.
MAX_BYTES = 10_000_000
# The ECB groups no digits, so a spreadsheet's comma is the decimal mark.
RATE = re.compile(r"[0-9]{1,9}([.,][0-9]{1,10})?")
UNQUOTED = ("", "N/A", "#N/A")
WHICH = "Use eurofxref-hist.csv, from the zip file of the ECB's euro reference rates."


def read_rates(path: Path, *, since: date) -> Iterator[tuple[date, str, Decimal]]:
    """Each day, currency and units to the euro."""
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableFile(f"The file is over the limit of {MAX_BYTES // 10**6} MB. {WHICH}")
    header = _header(path)
    currencies = [title.upper() for title in header.titles if title.upper() in EXPONENTS]
    dates = header.dates(ReadOptions(), "Date")

    def convert(written: str, *cells: str) -> list[tuple[date, str, Decimal]]:
        day = dates.written(written).date()
        quoted = zip(currencies, cells, strict=True) if day >= since else ()
        return [(day, currency, _rate(cell)) for currency, cell in quoted if cell.upper() not in UNQUOTED]

    for rates in header.records(convert, ["Date", *currencies], dated_by="Date", progress=None):
        yield from rates


def _header(path: Path) -> Header:
    try:
        headers = [Header(table, *row) for table in csv_tables(path) for row in table.head]
    except UnreadableFile:
        raise UnreadableFile(f"The file is not text. {WHICH}") from None
    if header := next((header for header in headers if header.has("Date", "USD", "JPY")), None):
        return header
    raise UnreadableFile(f"No row has the titles Date, USD and JPY. {WHICH}")


def _rate(cell: str) -> Decimal:
    if not (RATE.fullmatch(cell) and (rate := Decimal(cell.replace(",", ".")))):
        raise BadCell(f"{quote_cell(cell)} is not a rate such as 1.0835. Download the file again, unedited.")
    return rate

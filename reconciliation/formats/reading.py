"""The way in: tells a file's format by its content and hands it to that format's reader."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from core.money import EXPONENTS
from core.tables.cells import quote_cell
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.options import ReadOptions
from core.tables.rows import Progress, Table, csv_tables
from core.tables.workbooks import workbook_tables
from providers.plugins import report_reader_for
from providers.reports import ProviderFile, ReportReader
from reconciliation.formats.bank_columns import Columns, mapped_columns, named_columns
from reconciliation.formats.bank_table import read_bank_table
from reconciliation.formats.document import BankFile, NeedsMapping
from reconciliation.formats.structured import read_structured

# A provider's CSV is streamed. Everything else is held in memory.
MAX_PROVIDER_CSV_BYTES = 1_000_000_000
MAX_OTHER_BYTES = 100_000_000
_PREVIEW_ROWS = 10
_MAX_COLUMNS = 1_000
_NOT_READ = {
    b"%PDF": "a PDF",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook or one with a password",
    b"\x1f\x8b": "packed with gzip",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
_WHAT_IS_READ = "Use CSV, XLSX, camt, MT940, BAI2 or OFX."


class ProviderTable(NamedTuple):
    header: Header
    reader: ReportReader


def read_file(
    path: Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    *,
    progress: Callable[[float], None] | None = None,
) -> BankFile | ProviderFile:
    """`progress` gets the fraction read now and then. A provider's file must stay in place until its rows are read."""
    if options.currency and options.currency.upper() not in EXPONENTS:
        raise UnreadableFile(f"{quote_cell(options.currency)} is not a currency. Give an ISO 4217 code such as EUR.")
    try:
        return _read(path, replace(options, currency=options.currency.upper()), progress)
    except OSError as error:
        raise UnreadableFile(f"The file cannot be read: {error.strerror}. Check its path and permissions.") from None


def _read(path: Path, options: ReadOptions, progress: Progress) -> BankFile | ProviderFile:
    size = path.stat().st_size
    if not path.is_file():
        raise UnreadableFile("The path is not that of a regular file. Give one report or statement, saved to disk.")
    _check_size(size, MAX_PROVIDER_CSV_BYTES)
    with path.open("rb") as file:
        start = file.read(8)
    if kind := next((kind for magic, kind in _NOT_READ.items() if start.startswith(magic)), None):
        raise UnreadableFile(f"The file is {kind}. {_WHAT_IS_READ}")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _check_size(size, MAX_OTHER_BYTES)
        tables = workbook_tables(path)
    elif statements := read_structured(path, options):
        if progress:
            progress(1.0)
        return statements
    else:
        tables = csv_tables(path)
    found = _find_table(tables, options)
    if isinstance(found, ProviderTable):
        return found.reader.read(found.header, options, progress)
    _check_size(size, MAX_OTHER_BYTES)
    if found is None:
        raise _unrecognised(tables, options)
    return read_bank_table(found, options, progress)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableFile(
            f"The file has {size:,} bytes, and the limit is 1 GB for a provider's CSV and 100 MB otherwise. "
            "Export shorter periods."
        )


def _find_table(tables: list[Table], options: ReadOptions) -> ProviderTable | Columns | None:
    """`tables` are a workbook's sheets, or the ways to split one CSV."""
    found = ((table, candidate) for table in tables if (candidate := _layout(table, options)))
    table, layout = next(found, (None, None))
    if table and table.sheet and (other := next(found, None)):
        raise UnreadableFile(
            f"The sheets {quote_cell(table.sheet)} and {quote_cell(other[0].sheet or '')} both have entries. "
            "Save each as a file of its own."
        )
    return layout


def _layout(table: Table, options: ReadOptions) -> ProviderTable | Columns | None:
    headers = [Header(table, number, cells) for number, cells in table.head if 1 < len(cells) <= _MAX_COLUMNS]
    for header in headers:
        if reader := report_reader_for(header):
            return ProviderTable(header, reader)
    if options.columns:
        return mapped_columns(table, options)
    return next(filter(None, map(named_columns, headers)), None)


def _unrecognised(tables: list[Table], options: ReadOptions) -> UnreadableFile:
    head = tables[0].head if tables else []
    if not head:
        return UnreadableFile("The file is empty. Export it again.")
    if head[0][1][0].startswith(("<", "{", "[")) or all(len(cells) < 2 for _, cells in head):
        return UnreadableFile(f"The file is not a table or a statement in a known format. {_WHAT_IS_READ}")
    preview = [[str(cell) for cell in cells[:_MAX_COLUMNS]] for _, cells in head[:_PREVIEW_ROWS]]
    cause = (
        "No row has the mapped columns, with a date and an amount in them."
        if options.columns
        else "No header names one date column and one amount column (or debit and credit)."
    )
    return NeedsMapping(f"{cause} Give a column mapping (--columns date=0,amount=3,text=1, counting from 0).", preview)

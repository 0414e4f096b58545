"""Tells a file's format by its content and hands it to that format's reader. `isolation` does so under a cap."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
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
from reconciliation.formats.archives import is_archive, read_archive
from reconciliation.formats.bank_table.columns import Columns, find_columns, headers_in, likeliest_columns
from reconciliation.formats.bank_table.reader import read_bank_table
from reconciliation.formats.document import BankFile, SavedLayout, UnclearTable
from reconciliation.formats.layouts import BLANK, overlay, recognise
from reconciliation.formats.mapped_reports import read_mapped
from reconciliation.formats.structured import read_structured

# A provider's CSV is streamed. Everything else is held in memory.
MAX_PROVIDER_CSV_BYTES = 1_000_000_000
MAX_OTHER_BYTES = 100_000_000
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
    options: ReadOptions = BLANK,
    *,
    progress: Callable[[float], None] | None = None,
    layouts: Sequence[SavedLayout] = (),
    defaults: ReadOptions = BLANK,
) -> BankFile | ProviderFile:
    """`options` come before a layout that fits, and that before the account's `defaults`.

    `progress` gets the fraction read now and then. A provider's file must stay in place until its rows are read.
    """
    try:
        if path.is_file() and is_archive(path):
            return read_archive(path, partial(read_file, options=options, layouts=layouts, defaults=defaults))
        return _read(path, _checked(options), layouts, defaults, progress)
    except OSError as error:
        raise UnreadableFile(f"The file cannot be read: {error.strerror}. Check its path and permissions.") from None


def _checked(options: ReadOptions) -> ReadOptions:
    if options.currency and options.currency.upper() not in EXPONENTS:
        raise UnreadableFile(f"{quote_cell(options.currency)} is not a currency. Give a code such as EUR (--currency).")
    try:
        b" ".decode(options.encoding or "ascii", "replace")
    except (LookupError, ValueError):
        cause = f"{quote_cell(options.encoding)} is not an encoding. Give a name such as cp1250 (--encoding)."
        raise UnreadableFile(cause) from None
    return replace(options, currency=options.currency.upper())


def _read(
    path: Path, given: ReadOptions, layouts: Sequence[SavedLayout], defaults: ReadOptions, progress: Progress
) -> BankFile | ProviderFile:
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
        sheets = workbook_tables(path)
        return _read_table(lambda encoding: sheets, size, given, layouts, defaults, progress)
    if statements := read_structured(path, overlay(given, defaults)):
        return _with_signs(statements, given)
    tables_in = cache(lambda encoding: csv_tables(path, given.encoding or encoding))
    return _read_table(tables_in, size, given, layouts, defaults, progress)


def _read_table(
    tables_in: Callable[[str], list[Table]],
    size: int,
    given: ReadOptions,
    layouts: Sequence[SavedLayout],
    defaults: ReadOptions,
    progress: Progress,
) -> BankFile | ProviderFile:
    layout = recognise(layouts, tables_in) or SavedLayout("", [], BLANK)
    answers = overlay(given, layout.options)
    options, tables = overlay(answers, defaults), tables_in(answers.encoding)
    try:
        if options.destination == "mapped" and not any(map(_report_in, tables)):
            report = read_mapped(tables, options, progress)
            return replace(report, table=replace(report.table, options=answers, layout=layout.name))
        found = _find_table(tables, options)
        if isinstance(found, ProviderTable):
            return replace(found.reader.read(found.header, options, progress), omissions=found.header.omissions)
        _check_size(size, MAX_OTHER_BYTES)
        file = read_bank_table(found, options, progress)
    except UnclearTable as error:
        error.table = replace(error.table, options=answers, layout=layout.name)
        raise
    table = file.table and replace(file.table, options=answers, layout=layout.name)
    return _with_signs(replace(file, table=table), options)


def _with_signs(file: BankFile, options: ReadOptions) -> BankFile:
    if options.signs != "inverted":
        return file
    return replace(file, statements=[statement.inverted() for statement in file.statements])


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableFile(
            f"The file has {size:,} bytes, and the limit is 1 GB for a provider's CSV and 100 MB otherwise. "
            "Export shorter periods."
        )


def _find_table(tables: list[Table], options: ReadOptions) -> ProviderTable | Columns:
    """`tables` are a workbook's sheets, or the ways to split one CSV."""
    head = tables[0].head if tables else []
    if not head:
        raise UnreadableFile("The file is empty. Export it again.")
    try:
        found = ((table, candidate) for table in tables if (candidate := _recognised(table, options)))
        table, recognised = next(found, (None, None))
        cause = _no_columns(options)
    except UnreadableFile as error:
        table, recognised, cause = None, None, str(error)
    if table and table.sheet and (other := next(found, None)):
        raise UnreadableFile(
            f"The sheets {quote_cell(table.sheet)} and {quote_cell(other[0].sheet or '')} both have entries. "
            "Save each as a file of its own."
        )
    if recognised:
        return recognised
    if head[0][1][0].startswith(("<", "{", "[")) or all(len(cells) < 2 for _, cells in head):
        raise UnreadableFile(f"The file is not a table or a statement in a known format. {_WHAT_IS_READ}")
    raise UnclearTable(cause, likeliest_columns(tables[0], options).view(options))


def _recognised(table: Table, options: ReadOptions) -> ProviderTable | Columns | None:
    is_for_a_bank = options.destination == "bank" or (bool(options.columns) and not options.destination)
    return _report_in(table, is_for_a_bank=is_for_a_bank) or find_columns(table, options)


def _report_in(table: Table, *, is_for_a_bank: bool = False) -> ProviderTable | None:
    for header in headers_in(table):
        if reader := report_reader_for(header, is_for_a_bank=is_for_a_bank):
            return ProviderTable(header, reader)
    return None


def _no_columns(options: ReadOptions) -> str:
    cause = (
        "No row has the mapped columns, with a date and an amount in them."
        if options.columns
        else "No header names one date column and one amount column (or debit and credit)."
    )
    return f"{cause} Name the columns (--columns date=0,amount=3,text=1, counting from 0)."

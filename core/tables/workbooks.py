"""The sheets of an XLSX file. It is measured before it is opened, since a sheet is held whole, empty cells and all."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from core.tables.cells import NumericCell
from core.tables.errors import UnreadableFile
from core.tables.rows import HEAD_ROWS, PROGRESS_ROWS, Progress, Row, Table

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 10_000_000
# Real sheets pack about 10 to 1. Below a megabyte the ratio does not matter.
_MAX_PACKING_RATIO = 200
_MAX_PARTS = 2_000
# A shared string is stored once, and copied into every cell that uses it.
_MAX_COPIED_BYTES = 2_000_000_000
_CHUNK_BYTES = 1 << 20
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]+)""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["']([0-9]+)""")
_TOO_LARGE = "Export it as CSV, or in shorter periods."


def workbook_tables(path: Path) -> list[Table]:
    """The sheets that have anything in them."""
    try:
        _measure(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = [
                workbook.get_sheet_by_name(sheet.name)
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
            ]
        tables = [
            Table(
                list(islice((row for row in _rows(sheet, None) if any(row[1])), HEAD_ROWS)),
                partial(_rows, sheet),
                sheet.name,
            )
            for sheet in sheets
            if sheet.height
        ]
    except (UnreadableFile, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine is not an Exception.
        raise UnreadableFile("The workbook is damaged or has a password. Save it again as XLSX or CSV.") from error
    return [table for table in tables if table.head]


def _measure(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        allowed = min(MAX_UNPACKED_BYTES, max(_CHUNK_BYTES, path.stat().st_size * _MAX_PACKING_RATIO))
        if unpacked > allowed or len(parts) > _MAX_PARTS:
            raise UnreadableFile(f"The archive unpacks to too much ({unpacked:,} bytes). {_TOO_LARGE}")
        if "xl/workbook.xml" not in archive.namelist():
            raise UnreadableFile("The file is an archive and not an XLSX workbook. Unpack it, or save it as XLSX.")
        cells = shared_cells = longest_string = 0
        for part in parts:
            width = height = 0
            for chunk in _chunks(archive, part):
                width = max([width, *map(_column_number, set(_COLUMN.findall(chunk)))])
                height = max([height, *map(int, set(_ROW.findall(chunk)))])
                shared_cells += chunk.count(b't="s"')
                if part.filename.lower().endswith("sharedstrings.xml"):
                    longest_string = max(longest_string, *map(len, chunk.split(b"si>")))
                strings = max(map(int, _STRING_COUNT.findall(chunk)), default=0)
                if max(cells + width * height, strings) > MAX_CELLS:
                    raise UnreadableFile(f"The workbook spans more than {MAX_CELLS:,} cells. {_TOO_LARGE}")
            if not part.filename.endswith("calcChain.xml"):
                cells += width * height
        if shared_cells * longest_string > _MAX_COPIED_BYTES:
            raise UnreadableFile(f"The workbook's cells may hold too much text. {_TOO_LARGE}")


def _chunks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap, so that no cell's address is missed. A part that lies about its size fails its checksum here."""
    with archive.open(part) as file:
        tail = b""
        while chunk := file.read(_CHUNK_BYTES):
            yield tail + chunk
            tail = chunk[-100:]


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("@")
    return number


def _rows(sheet: CalamineSheet, progress: Progress) -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(), 1):
        if progress and not number % PROGRESS_ROWS:
            progress(min(number / (sheet.total_height + 1), 1.0))
        yield number, [_text(value) for value in values]
    if progress:
        progress(1.0)


def _text(value: object) -> str:
    match value:
        case str():
            return value.strip()
        case bool():
            return str(value).lower()
        case float() if not value.is_integer():
            # A spreadsheet shows 15 digits. What lies beyond them, or beyond nine places, is the noise of its sums.
            return NumericCell(f"{Decimal(f'{round(value, 9):.15g}'):f}")
        case int() | float():
            return NumericCell(int(value))
        case datetime() if value.year < datetime.max.year:  # noqa: DTZ901
            return (value + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    return str(value)

"""A CSV file or a sheet as numbered rows of text, which can be read any number of times."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from charset_normalizer import from_bytes

from core.tables.errors import UnreadableFile

Row = tuple[int, list[str]]
Progress = Callable[[float], None] | None

# The header must be among this many rows that are not empty.
HEAD_ROWS = 100
PROGRESS_ROWS = 10_000
_SAMPLE_BYTES = 1_000_000
_MAX_LINE_CHARACTERS = 1_000_000
_BLOCK_CHARACTERS = 65_536
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Table:
    head: list[Row]
    rows: Callable[[Progress], Iterator[Row]]
    # A sheet's name. Its cells come without spaces around them, and a CSV's as they are.
    sheet: str | None = None


def csv_tables(path: Path) -> list[Table]:
    """The file as each separator would split it, the most regular first."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # The sample must not end inside a character.
        sample = sample[: next((end for end in range(len(sample), 0, -4) if sample[end - 2 : end].isascii()), None)]
    # The whole sample must decode, but only one character is judged as prose. Judged on more, a table's `;€1`
    # counts as noise, and valid UTF-8 loses to Windows-1252.
    decoded = from_bytes(sample, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise UnreadableFile("The file has NUL bytes or is in no known encoding. Export it as CSV in UTF-8.")
    tables = [
        Table(_head(text, separator), partial(_rows, path, decoded.encoding, separator)) for separator in _SEPARATORS
    ]
    return sorted(tables, key=_regularity, reverse=True)


def _head(text: str, separator: str) -> list[Row]:
    head: list[Row] = []
    reader = csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=separator, skipinitialspace=True)
    rows = ((number, [cell.strip() for cell in cells]) for number, cells in enumerate(reader, 1))
    with suppress(csv.Error):
        head.extend(islice((row for row in rows if any(row[1])), HEAD_ROWS))
    return head


def _regularity(table: Table) -> int:
    widths = Counter(len(cells) for _, cells in table.head)
    return max((count * count * (width - 1) for width, count in widths.items()), default=0)


def _rows(path: Path, encoding: str, separator: str, progress: Progress) -> Iterator[Row]:
    number = 0
    try:
        with path.open("rb") as raw, io.TextIOWrapper(raw, encoding=encoding, newline="") as file:
            size = max(path.stat().st_size, 1)
            # Strict, because a quote that is never closed would swallow the rows after it.
            reader = csv.reader(
                chain.from_iterable(_blocks(file)), delimiter=separator, skipinitialspace=True, strict=True
            )
            for number, cells in enumerate(reader, 1):
                if progress and not number % PROGRESS_ROWS:
                    progress(min(raw.tell() / size, 1.0))
                yield number, cells
    except csv.Error as error:
        raise UnreadableFile(
            f"Row {number + 1}: a quote is out of place or a cell is too long ({error}). Export the file again."
        ) from None
    except UnicodeError:
        raise UnreadableFile(f"After row {number} the text is no longer {encoding}. Save the file as UTF-8.") from None
    except OSError as error:
        raise UnreadableFile(f"The file cannot be read after row {number}: {error.strerror}. Try again.") from None
    if progress:
        progress(1.0)


def _blocks(file: io.TextIOWrapper) -> Iterator[io.StringIO]:
    """Whole lines, many at a time."""
    while block := file.read(_BLOCK_CHARACTERS):
        rest = file.readline(_MAX_LINE_CHARACTERS)
        if len(rest) == _MAX_LINE_CHARACTERS:
            raise csv.Error(f"a line has over {_MAX_LINE_CHARACTERS:,} characters")
        # Files that were joined have a byte-order mark each, and DOS ends a file with Ctrl-Z.
        yield io.StringIO((block + rest).replace("\ufeff", "").rstrip("\x1a"), newline="")

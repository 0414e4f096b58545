"""CSV for people, in which no text is ever a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = r"""[\s"]*+[=+\-@\uff1d\uff0b\uff0d\uff20]"""
AT_THE_START = re.compile(rf"[\t\r\n]|{FORMULA}")


def as_text(text: str, *, other_separator: str = ";") -> str:
    """A spreadsheet that splits on the other separator ignores the quotes, and finds cells within this one."""
    within = re.sub(rf"(?<=[{other_separator}\t\n\r])(?![\t\n\r])(?={FORMULA})", "'", text)
    return f"'{within}" if AT_THE_START.match(within) else within


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Give amounts as numbers: a string that starts with a minus is taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode()

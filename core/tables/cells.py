"""What the readers of tables share about a single cell."""

import unicodedata
from functools import cache

_SHOWN_CHARACTERS = 40


class BadCell(Exception):
    """The cause and the way out. Whoever knows the row adds its number."""


class NumericCell(str):
    """A workbook's numeric cell. Its point is a decimal point, however the text cells around it are written."""

    __slots__ = ()


def normalize_name(text: str) -> str:
    """Letters and digits without case or accents, so that `Created (UTC)` and `created_utc` are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:200].casefold())))


@cache
def normalize_names(spellings: str) -> tuple[str, ...]:
    return tuple(normalize_name(name) for name in spellings.split(","))


def quote_cell(text: str) -> str:
    """Short and on one line, for a message."""
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "...")

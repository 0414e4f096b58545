"""Amounts, days and text as the structured bank formats write them."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise

from babel.numbers import get_currency_precision, is_currency

from core.money import EXPONENTS, MAX_STORED
from core.tables.errors import UnreadableFile
from core.tables.options import ReadOptions

EXPORT_AGAIN = "Export the statement from the bank again."
# Banks wrap at 65 or 80 characters, less a tag, so a shorter line may have been ended on purpose.
FULL_LINE_CHARACTERS = 60

NUMBER = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]{0,40})(?:\.([0-9]{0,40}))?")
LABEL = re.compile(r"[A-Za-z][A-Za-z ]{1,20}[:=]|[A-Z]{3,4}\+")
BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
LINE_BREAK = re.compile(r"\r*\n|\r")


def refusal(line: int, cause: str, way_out: str = EXPORT_AGAIN) -> UnreadableFile:
    return UnreadableFile(f"Line {line}: {cause}. {way_out}")


def quoted(value: str) -> str:
    return repr(value[:40])


@lru_cache(maxsize=512)
def exponent(currency: str) -> int | None:
    """Also knows withdrawn currencies such as DEM, which old statements are in."""
    if currency in EXPONENTS:
        return EXPONENTS[currency]
    return get_currency_precision(currency) if is_currency(currency) and not currency.startswith("X") else None


def currency_of(stated: str, options: ReadOptions, line: int) -> str:
    currency = (stated.strip() or options.currency).upper()
    if not currency:
        raise refusal(line, "the statement names no currency", "Give the account's currency with the file.")
    if exponent(currency) is None:
        raise refusal(line, f"{quoted(currency)} is not an ISO 4217 currency")
    return currency


def minor_units(number: str, currency: str, line: int) -> int:
    """`number` has a decimal point. Extra zeros are dropped, and nothing is rounded."""
    match = NUMBER.fullmatch(number)
    if not match:
        raise refusal(line, f"{quoted(number)} is not an amount")
    places = exponent(currency) or 0
    fraction = (match[3] or "").rstrip("0")
    if len(fraction) > places:
        raise refusal(line, f"{number} has more decimals than {currency}, which has {places}")
    return check_storable(int(f"{match[1]}0{match[2]}{fraction.ljust(places, '0')}"), line)


def check_storable(amount: int, line: int) -> int:
    if abs(amount) > MAX_STORED:
        raise refusal(line, "the amount is too large to be stored")
    return amount


def day_of(written: str, line: int) -> date:
    """The day that an ISO date or time begins with. It is the bank's own day, so a time zone does not move it."""
    if match := re.match(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})", written):
        try:
            return date(int(match[1]), int(match[2]), int(match[3]))
        except ValueError:
            pass
    raise refusal(line, f"{quoted(written)} is not a date")


def with_century(yymmdd: str) -> str:
    return ("19" if yymmdd >= "80" else "20") + yymmdd


def lines_of(text: str) -> list[str]:
    """A space where a line was wrapped is part of the text, unless all the lines are padded."""
    lines = LINE_BREAK.split(text)
    is_padded = all(line.endswith(" ") for line in lines[:-1] if line)
    return [line.rstrip(" ") for line in lines] if is_padded else lines


def join_wrapped_lines(lines: Sequence[str]) -> str:
    """Banks break lines in the middle of a reference, so only a label after a short line is set apart by a space."""
    parts = list(lines[:1])
    for previous, line in pairwise(lines):
        parts.append(f" {line}" if len(previous) < FULL_LINE_CHARACTERS and LABEL.match(line) else line)
    return "".join(parts)


def collapse_spaces(text: str) -> str:
    return BLANKS.sub(" ", text).strip()


def join_text(parts: Iterable[str]) -> str:
    """One line of text, without repeats or the words that stand for no reference."""
    distinct = dict.fromkeys(map(collapse_spaces, parts))
    return " ".join(part for part in distinct if part not in ("", "NONREF", "NOTPROVIDED"))

"""Amounts as people and spreadsheets write them, in one decimal mark for the whole file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from unicodedata import normalize

from core.money import EXPONENTS
from core.tables.cells import BadCell, NumericCell, quote_cell

# Keeps an amount within 64 bits, even in a currency with four decimals.
_MAX_DIGITS = 14
# Prices and fees repeat, and looking one up is quicker than reading it.
_REMEMBERED_AMOUNTS = 50_000
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR", "₺": "TRY", "₩": "KRW", "ZŁ": "PLN", "KČ": "CZK", "円": "JPY"}
_SYMBOLS |= {"US$": "USD", "R$": "BRL", "A$": "AUD", "CA$": "CAD", "HK$": "HKD", "NZ$": "NZD", "S$": "SGD"}
_SHARED_SYMBOLS = {"", "$", "¥", "￥", "KR", "FR", "元"}
_DEBIT_MARKS = {"DR", "D", "S", "DB"}
_CREDIT_MARKS = {"CR", "C", "H"}
_RESPELLED = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ")
_PARTS = re.compile(r"([^0-9.,]{0,12})([0-9.,](?:[0-9.,' ]{0,40}[0-9.,])?)([^0-9]{0,12})")
_SCIENTIFIC = re.compile(r"[0-9][.,]?[0-9]*[eE][+-]?[0-9]")
_NOTATIONS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2,3}})*[{group}' ][0-9]{{3}})(?:[{mark}]([0-9]*))?"
    )
    for mark, group in (".,", ",.")
}
_OPEN_CASE = re.compile(r"-?(?:[0-9]+|[1-9][0-9]{0,2}[.,][0-9]{3})").fullmatch
_CODES = {spelling: code for code in EXPONENTS for spelling in (code, code.lower())}


def currency_code(text: str) -> str:
    if code := _CODES.get(text) or _CODES.get(_narrow(text).upper()) or _SYMBOLS.get(text.upper()):
        return code
    if not text:
        raise BadCell("the currency is missing. Fill it in, or export the file again.")
    raise BadCell(f"{quote_cell(text)} is not a currency. Use an ISO 4217 code such as EUR.")


def currency_in(text: str) -> str:
    """The currency written beside an amount. `$` names none, since a dozen currencies share it."""
    parts = _split(text)
    return parts[2] if parts else ""


def is_amount(text: str) -> bool:
    return _split(text) is not None


def is_negative(text: str) -> bool:
    parts = _split(text)
    return parts is not None and parts[0]


def is_blank(text: str) -> bool:
    """Accounting formats show a dash for nothing."""
    return not text.translate(_RESPELLED).strip(" -\u2014$€£")


class Amounts:
    """The first amount that can be read only one way settles the decimal mark.

    `cells` gives every amount in the file. It is called only if an open case such as `1,234` comes before that.
    """

    def __init__(self, mark: str, cells: Callable[[], Iterable[str]]) -> None:
        self._mark = mark
        self._cells = cells
        self._searched = False
        self._known: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._room = _REMEMBERED_AMOUNTS
        self._regular: dict[str, Callable[[str], re.Match[str] | None]] = {}

    def minor(self, text: str, currency: str) -> int:
        """An empty cell is 0."""
        if not text:
            return 0
        if type(text) is NumericCell:
            return self._read(text, currency)
        known = self._known[currency]
        if (amount := known.get(text)) is not None:
            return amount
        regular = self._regular.get(currency)
        if regular and (match := regular(text)):
            whole, grouped, decimals = match.groups("")
            if grouped:
                whole = grouped.replace(",", "").replace(".", "")
            amount = int(whole + decimals.ljust(EXPONENTS[currency], "0"))
            if self._room:
                known[text] = amount
                self._room -= 1
            return amount
        amount = self._read(text, currency)
        if self._mark or text.lstrip("-").isdigit():
            self._regular[currency] = _regular_notation(self._mark, EXPONENTS[currency]).fullmatch
        return amount

    def required(self, text: str, currency: str) -> int:
        if not text:
            raise BadCell("an amount is missing. Fill it in, or export the file again.")
        return self.minor(text, currency)

    def _read(self, text: str, currency: str) -> int:
        parts = _split(text)
        if parts is None:
            if is_blank(text):
                return 0
            if _SCIENTIFIC.search(text[:60]):
                raise BadCell(
                    f"the amount {quote_cell(text)} has an exponent and may be rounded. Use the original export."
                )
            raise BadCell(f"{quote_cell(text)} is not an amount. Correct it, or export the file again.")
        negative, digits, written_currency = parts
        if written_currency not in ("", currency):
            raise BadCell(f"the amount {quote_cell(text)} is in a row of {currency}. Correct the one or the other.")
        mark = "." if type(text) is NumericCell else self._mark_for(digits, currency)
        match = _NOTATIONS[mark].fullmatch(digits)
        if match is None:
            raise BadCell(
                f"{quote_cell(text)} is not an amount with the decimal mark {mark!r}. Write all amounts the same way."
            )
        whole, decimals, exponent = re.sub("[^0-9]", "", match[1]), (match[2] or "").rstrip("0"), EXPONENTS[currency]
        if len(decimals) > exponent:
            raise BadCell(f"{quote_cell(text)} has more decimals than {currency}, which has {exponent}. Correct it.")
        if len(whole.lstrip("0")) > _MAX_DIGITS:
            raise BadCell(f"{quote_cell(text)} is too large for an amount. Correct it.")
        amount = int("0" + whole + decimals.ljust(exponent, "0"))
        return -amount if negative else amount

    def _mark_for(self, digits: str, currency: str) -> str:
        self._mark = self._mark or _only_mark(digits)
        if self._mark or not ("." in digits or "," in digits):
            return self._mark or "."
        if not self._searched:
            self._searched = True
            written = (_split(cell) for cell in self._cells() if type(cell) is not NumericCell and not _OPEN_CASE(cell))
            self._mark = next(filter(None, (_only_mark(parts[1]) for parts in written if parts)), "")
            if self._mark:
                return self._mark
        exponent = EXPONENTS[currency]
        could_be_decimals = exponent > 0 and len(digits[-3:].rstrip("0")) <= exponent
        if could_be_decimals and _NOTATIONS["."].fullmatch(digits):
            raise BadCell(
                f"{quote_cell(digits)} in {currency} may have decimals or thousands, and no other amount tells which. "
                "Give the decimal mark (--decimal-mark)."
            )
        return "." if "," in digits else ","


@cache
def _regular_notation(mark: str, exponent: int) -> re.Pattern[str]:
    """What nearly every amount looks like, for reading it quickly: digits, or grouped digits, and the decimals."""
    group = {".": ",", ",": "[.]"}.get(mark, "(?!)")
    decimals = f"[{mark}]([0-9]{{1,{exponent}}})" if mark and exponent else "(?!)()"
    return re.compile(
        f"(?:(-?[0-9]{{1,{_MAX_DIGITS}}})|(-?[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}}){{1,3}}))(?:{decimals})?"
    )


def _narrow(text: str) -> str:
    """Full-width characters as their ASCII twins."""
    return text if text.isascii() else re.sub("[\uff01-\uff5e]", lambda wide: normalize("NFKC", wide[0]), text)


def _only_mark(digits: str) -> str:
    marks = [mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(digits)]
    return marks[0] if len(marks) == 1 else ""


def _split(text: str) -> tuple[bool, str, str] | None:
    """Whether it is negative, its digits with their marks, and its currency."""
    match = _PARTS.fullmatch(_narrow(text).translate(_RESPELLED).strip().removeprefix("'"))
    if match is None or not match[2].strip(".,' "):
        return None
    around = f"{match[1]} {match[3]}".upper()
    if around.count("-") + around.count("+") > 1 or around.count("(") != around.count(")"):
        return None
    negative, currency = "-" in around or "(" in around, ""
    for word in re.split(r"[-+(). ]+", around):
        if word in _DEBIT_MARKS:
            negative = True
        elif word in EXPONENTS or word in _SYMBOLS:
            currency = _SYMBOLS.get(word, word)
        elif word not in _SHARED_SYMBOLS and (negative or word not in _CREDIT_MARKS):
            return None
    return negative, match[2], currency

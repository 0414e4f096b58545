"""SWIFT MT940 statements and MT942 interim reports, bare or in their envelopes."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from reconciliation.formats import bank_fields
from reconciliation.formats.bank_fields import (
    collapse_spaces,
    currency_of,
    day_of,
    join_text,
    join_wrapped_lines,
    minor_units,
    quoted,
    refusal,
)
from reconciliation.formats.document import BankRow, Statement

TAG = re.compile(r"(?:\{.*\{4:|\{4:| *):(13D?|2[01]|25P?|28C?|34F|6[02][FM]?|6[145]|86|90[CD]|NS):")
END_OF_MESSAGE = re.compile(r"-\s*$|-\}|-XXX\s*$")
# The rest of a time such as 14:20:05, wrapped in an entry's text so that it looks like a tag.
WRAPPED_TIME = re.compile(r":(?:13|2[0158]):[0-5][0-9](?![\w/-])")
BALANCE = re.compile(r"([CD]) ?([0-9]{6}) ?([A-Z]{3})? ?([0-9]+,[0-9]*|[0-9]+\.[0-9]{2})")
ENTRY = re.compile(
    r"(?P<value_date>[0-9]{6})(?P<entry_date>[0-9]{4}| {4})?(?P<mark>[RE]?[CD])[A-Z]? ?"
    r"(?P<amount>[0-9]+(?:,[0-9]*|\.[0-9]{2})?)[A-Z].{0,3}(?P<references>.*)"
)
# A reversed credit (RC) takes money out. Expected entries (EC, ED) are not booked.
SIGNS = {"C": 1, "RD": 1, "D": -1, "RC": -1}
# ?20 to ?29 and ?60 to ?65 are one text cut every 27 characters; ?32 and ?33 are one name.
PURPOSE = re.compile(r"2[0-9]|6[0-5]")
NAME = re.compile(r"/(?:NAME|CNTP/[^/]*/[^/]*)/([^/]*)")


@dataclass(frozen=True)
class Field:
    tag: str
    line: int
    lines: list[str]

    @property
    def value(self) -> str:
        return self.lines[0].strip()


def recognises(head: str) -> bool:
    account = re.search(r"(?:^|\r|@@) ?:25P?:", head, re.MULTILINE)
    return bool(account and (":20:" in head[: account.start()] or re.search(r"[\r\n]:60[FM]:", head)))


def read(text: str, options: ReadOptions) -> list[Statement]:
    """A page that takes up the balance of its account's last page joins it, so that a statement is checked whole."""
    statements: list[Statement] = []
    unfinished: dict[tuple[str, str], tuple[int, list[BankRow]]] = {}
    for fields in _messages(text):
        page = _page(fields, options)
        key = page.account, page.currency
        index, rows = unfinished.pop(key, (None, []))
        if index is not None and statements[index].closing == page.opening:
            begun = statements[index]
            left_out = [*begun.left_out, *page.left_out]
            statements[index] = replace(begun, closing=page.closing, last_day=page.last_day, left_out=left_out)
            rows += page.rows
        else:
            index, rows = len(statements), list(page.rows)
            statements.append(replace(page, rows=rows))
        if any(field.tag == "62M" for field in fields):
            unfinished[key] = index, rows
    return statements


def _messages(text: str) -> Iterator[list[Field]]:
    """The fields of each message, with "-" for its end mark. Envelopes and banks' headers lie between messages."""
    if "@@:25:" in text:
        text = text.replace("@@", "\n")
    fields: list[Field] = []
    for number, raw in enumerate(bank_fields.lines_of(text), 1):
        line = raw.strip("\x00\x01\x03\x1a\ufeff")
        in_entry_text = len(fields) > 1 and (fields[-2].tag, fields[-1].tag) == ("61", "86")
        if (match := TAG.match(line)) and not (in_entry_text and WRAPPED_TIME.match(line)):
            # Some banks leave out the message's own reference, so a second account begins a message too.
            if fields and (match[1] == "20" or (match[1] == "25" and any(field.tag == "25" for field in fields))):
                yield [*fields, Field("-", number, [""])]
                fields = []
            fields.append(Field(match[1], number, [line[match.end() :]]))
        elif fields and END_OF_MESSAGE.match(line):
            fields.append(Field("-", number, [""]))
        elif fields:
            fields[-1].lines.append(line)
    if fields:
        yield fields


def _page(fields: list[Field], options: ReadOptions) -> Statement:
    account, opening, closing = (_only(fields, tag) for tag in ("25", "60", "62"))
    if account is None:
        raise refusal(fields[0].line, "the statement names no account (:25:)")
    if opening and closing:
        start, currency, first_day = _balance(opening, "", options)
        end, closing_currency, last_day = _balance(closing, currency, options)
        if closing_currency != currency:
            raise refusal(closing.line, f"the statement opens in {currency} and closes in {closing_currency}")
        return Statement(
            account=collapse_spaces(account.value),
            currency=currency,
            rows=list(_rows(fields, currency)),
            left_out=_expected(fields),
            opening=start,
            closing=end,
            first_day=first_day,
            last_day=last_day,
        )
    if opening or closing or not any(field.tag in ("34F", "13", "13D") for field in fields):
        missing = "closing balance (:62F:), so it may be cut short" if opening else "opening balance (:60F:)"
        raise refusal(fields[-1].line, f"the statement has no {missing}")
    return _interim_report(fields, collapse_spaces(account.value), options)


def _interim_report(fields: list[Field], account: str, options: ReadOptions) -> Statement:
    """An MT942 has no balances, so only its counts or its end mark show that it is whole."""
    floor = next((field for field in fields if field.tag == "34F"), None)
    currency = currency_of(floor.value[:3] if floor else "", options, (floor or fields[0]).line)
    counts = [re.match(r"[0-9]{0,9}", field.value) for field in fields if field.tag in ("90C", "90D")]
    if not counts and fields[-1].tag != "-":
        raise refusal(fields[-1].line, "the report has neither totals nor an end mark, so it may be cut short")
    stated = sum(int(count[0] or 0) for count in counts if count)
    if stated > (found := sum(field.tag == "61" for field in fields)):
        raise refusal(fields[-1].line, f"the report counts {stated} entries but holds {found}")
    rows = list(_rows(fields, currency))
    return Statement(account=account, currency=currency, rows=rows, left_out=_expected(fields), is_interim=True)


def _expected(fields: list[Field]) -> list[LeftOut]:
    lines = [field for field in fields if field.tag == "61" and _entry(field)[0]["mark"] not in SIGNS]
    return [LeftOut(f"Line {field.line}", "Not booked: expected", field.value) for field in lines]


def _entry(field: Field) -> tuple[re.Match[str], list[str]]:
    """With its further lines. Some banks break the first before its amount."""
    for count in (1, 2):
        if entry := ENTRY.fullmatch("".join(line.strip() for line in field.lines[:count])):
            return entry, field.lines[count:]
    raise refusal(field.line, f"{quoted(field.value)} is not a statement line")


def _only(fields: list[Field], tag: str) -> Field | None:
    found = [field for field in fields if field.tag.startswith(tag)]
    if len(found) > 1:
        raise refusal(found[1].line, f"the statement has a second :{tag}: field")
    return found[0] if found else None


def _balance(field: Field, known_currency: str, options: ReadOptions) -> tuple[int, str, date | None]:
    match = BALANCE.fullmatch(field.value.removesuffix("-}").removesuffix("-"))
    if not match:
        raise refusal(field.line, f"{quoted(field.value)} is not a balance")
    currency = currency_of(match[3] or known_currency, options, field.line)
    amount = SIGNS[match[1]] * minor_units(match[4].replace(",", "."), currency, field.line)
    # An account's first statement opens on no day.
    return amount, currency, None if match[2] == "000000" else _day(bank_fields.with_century(match[2]), field.line)


def _rows(fields: list[Field], currency: str) -> Iterator[BankRow]:
    for index, field in enumerate(fields):
        if field.tag != "61":
            continue
        entry, details = _entry(field)
        if entry["mark"] not in SIGNS:
            continue
        end = index + 1
        while end < len(fields) and fields[end].tag in ("86", "NS", "-"):
            end += 1
        text, counterparty = _information([line for note in fields[index + 1 : end] for line in note.lines])
        ours, _, banks = entry["references"].partition("//")
        yield BankRow(
            booked_on=_booking_day(entry["value_date"], entry["entry_date"] or "", field.line),
            amount=SIGNS[entry["mark"]] * minor_units(entry["amount"].replace(",", "."), currency, field.line),
            currency=currency,
            text=join_text([text, ours, banks, join_wrapped_lines(details)]),
            counterparty=collapse_spaces(counterparty),
            reference=join_text([banks]) or join_text([ours]),
            reference_is_unique=bool(join_text([banks])),
        )


def _information(lines: list[str]) -> tuple[str, str]:
    """The text and the counterparty of :86:, which is free, in /CODE/ words, or in numbered subfields."""
    joined = "".join(lines).strip()
    structured = re.match(r"(?:[0-9]{3})?([?~<>^])[0-9]{2}", joined)
    if not structured:
        name = NAME.search(joined)
        return join_wrapped_lines(lines), name[1] if name else ""
    code, *pieces = re.split(rf"{re.escape(structured[1])} ?([0-9]{{2}})", joined)
    subfields = list(zip(pieces[::2], pieces[1::2], strict=True))
    purpose = join_wrapped_lines([value for key, value in subfields if PURPOSE.fullmatch(key)])
    party = "".join(value for key, value in subfields if key in ("32", "33"))
    others = [value for key, value in subfields if not PURPOSE.fullmatch(key) and key not in ("32", "33")]
    return join_text([purpose, party, *others, code]), party


def _booking_day(value_date: str, entry_date: str, line: int) -> date:
    """The entry date has no year, and takes the one that puts it nearest to the value date."""
    valued = _day(bank_fields.with_century(value_date), line)
    if not entry_date.strip("0 "):
        return valued
    months_ahead = int(entry_date[:2]) - valued.month
    year = valued.year + (months_ahead < -6) - (months_ahead > 6)
    return _day(f"{year}{entry_date}", line)


def _day(yyyymmdd: str, line: int) -> date:
    """Banks that count interest in months of 30 days write 30 February for the end of that month."""
    if yyyymmdd[4:] in ("0229", "0230"):
        year = int(yyyymmdd[:4])
        return date(year, 2, 29 if calendar.isleap(year) else 28)
    return day_of(yyyymmdd, line)

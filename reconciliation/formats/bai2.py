"""BAI2 balance reports: a file (01 to 99) of groups (02 to 98) of accounts (03 to 49) with their entries (16)."""

import re
from collections import deque
from dataclasses import dataclass
from datetime import date

from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from reconciliation.formats import bank_fields
from reconciliation.formats.bank_fields import (
    check_storable,
    collapse_spaces,
    currency_of,
    day_of,
    join_text,
    join_wrapped_lines,
    quoted,
    refusal,
)
from reconciliation.formats.document import BankRow, Statement

HEADER = re.compile(r"01,[^,\n]*,[^,\n]*, *[0-9]{6},")
RECORD = re.compile(r" *(01|02|03|16|49|88|98|99),")
# A slash ends a record, with or without a line break. The first fields tell one from a date such as 03/16, in a text.
NEXT_RECORD = re.compile(
    r"(?<=/) *(?=88,|16,[0-9]{3},[0-9]*[,/]|(?:49|98|99),[-+]?[0-9]+,[0-9]"
    r"|03,[^,]+,(?:[A-Z]{3})?[,/]|0[12],[^,]*,[^,]*,[0-9])"
)
OPENING_LEDGER, CLOSING_LEDGER, NOT_MONEY = "010", "015", 890
# The second range of each is the one kept for a bank's own codes.
CREDITS = {*range(100, 400), *range(920, 960)}
DEBITS = {*range(400, 700), *range(960, 1000)}
INTERIM = ("1", "3")
NOT_AN_UPDATE = {"2": "deletion", "3": "correction", "4": "test"}


class Record:
    """A record with its continuations (88), which may begin at any field, read from left to right."""

    def __init__(self, code: str, line: int, content: str) -> None:
        self.code = code
        self.line = line
        self.parts = deque([content])
        self.position = 0

    def field(self) -> str:
        """The next field, or an empty one past the end, where fields may be left out."""
        if not self.parts:
            return ""
        part, start = self.parts[0], self.position
        if (comma := part.find(",", start)) >= 0:
            self.position = comma + 1
            return part[start:comma].strip()
        self.parts.popleft()
        self.position = 0
        return part[start:].strip().removesuffix("/").strip()

    def number(self) -> int | None:
        written = self.field()
        if written and not re.fullmatch(r"[+-]?[0-9]{1,40}", written):
            raise refusal(self.line, f"{quoted(written)} is not a whole number")
        return check_storable(int(written), self.line) if written else None

    def skip_funds_type(self) -> None:
        """When the money becomes available, in as many further fields as the type calls for."""
        kind = self.field().upper()
        if kind not in ("", "Z", "0", "1", "2", "V", "S", "D"):
            raise refusal(self.line, f"{quoted(kind)} is not a funds type")
        count = 2 * (self.number() or 0) if kind == "D" else {"V": 2, "S": 3}.get(kind, 0)
        while count > 0 and self.parts:
            self.field()
            count -= 1

    def text(self) -> str:
        """All that is left, commas and slashes too. Only some banks close each line of it with a slash."""
        lines = [part[self.position :] if index == 0 else part for index, part in enumerate(self.parts)]
        if lines and lines[0].strip() == "/":
            del lines[0]
        if lines and lines[-1].rstrip().endswith("/"):
            lines = [line.rstrip().removesuffix("/") for line in lines]
        return join_wrapped_lines(lines)


@dataclass(frozen=True)
class Group:
    status: str
    day: date
    currency: str
    is_interim: bool


def recognises(head: str) -> bool:
    return bool(HEADER.match(head.lstrip()) and re.search(r"[\r\n/] *(?:02|99),", head))


def read(text: str, options: ReadOptions) -> list[Statement]:
    """Control totals are checked at each level. Record counts are not, as banks differ on whether 88 counts."""
    records = _records(text)
    statements: list[Statement] = []
    while records[0].code != "end":
        _take(records, "01")
        file_total = 0
        while records[0].code == "02":
            group = _group(records.popleft())
            group_total = 0
            while records[0].code == "03":
                statement, total = _account(records, group, options)
                statements.append(statement)
                group_total += total
            _check_total(_take(records, "98"), group_total)
            file_total += group_total
        _check_total(_take(records, "99"), file_total)
    return statements


def _records(text: str) -> deque[Record]:
    lines = bank_fields.lines_of(text.rstrip("\x00\x1a \r\n"))
    records: deque[Record] = deque()
    for number, line in ((n, part) for n, whole in enumerate(lines, 1) for part in NEXT_RECORD.split(whole)):
        match = RECORD.match(line)
        if match and match[1] != "88":
            records.append(Record(match[1], number, line[match.end() :]))
        elif match and records:
            records[-1].parts.append(line[match.end() :])
        elif not line.strip():
            continue
        elif records and records[-1].code == "16":
            # A line break in the payer's text. Were it a damaged entry, the control total would tell.
            records[-1].parts.append(line)
        else:
            raise refusal(number, f"{quoted(line)} is not a BAI2 record")
    records.append(Record("end", len(lines), ""))
    return records


def _take(records: deque[Record], code: str) -> Record:
    record = records.popleft()
    if record.code == "end":
        raise refusal(record.line, f"the file is cut short before its {code} record")
    if record.code != code:
        raise refusal(record.line, f"record {record.code} stands where {code} belongs")
    return record


def _check_total(trailer: Record, total: int) -> None:
    if (stated := trailer.number()) != total:
        raise refusal(trailer.line, f"the control total is {stated or 0}, but the amounts before it add up to {total}")


def _group(record: Record) -> Group:
    _receiver, _originator, status, day, _time, currency, as_of = (record.field() for _ in range(7))
    if len(day) != 6:
        raise refusal(record.line, f"{quoted(day)} is not a date written as YYMMDD")
    return Group(status, day_of(bank_fields.with_century(day), record.line), currency, as_of in INTERIM)


def _account(records: deque[Record], group: Group, options: ReadOptions) -> tuple[Statement, int]:
    """Amounts are in minor units already, and the standard's currency where none is named is USD."""
    header = records.popleft()
    account = collapse_spaces(header.field())
    currency = currency_of(header.field() or group.currency or options.currency or "USD", options, header.line)
    summary: dict[str, int | None] = {}
    total = 0
    while header.parts:
        if code := header.field():
            summary[code] = amount = header.number()
            total += amount or 0
            header.number()
            header.skip_funds_type()
    rows, left_out = [], []
    while records[0].code == "16":
        record = records.popleft()
        kind, amount = record.number(), record.number()
        total += amount or 0
        if kind != NOT_MONEY:
            rows.append(_row(record, kind, amount, group, currency))
        else:
            left_out.append(LeftOut(f"Line {record.line}", "Information that moves no money"))
    _check_total(_take(records, "49"), total)
    statement = Statement(
        account=account,
        currency=currency,
        rows=rows,
        left_out=left_out,
        is_interim=group.is_interim,
        opening=summary.get(OPENING_LEDGER),
        closing=summary.get(CLOSING_LEDGER),
        first_day=group.day,
        last_day=group.day,
    )
    return statement, total


def _row(record: Record, kind: int | None, amount: int | None, group: Group, currency: str) -> BankRow:
    if group.status in NOT_AN_UPDATE:
        cause = f"the entry is in a group marked as a {NOT_AN_UPDATE[group.status]}"
        raise refusal(record.line, cause, "Ask the bank for the final statement of that day.")
    if kind not in CREDITS and kind not in DEBITS:
        raise refusal(record.line, f"type code {kind} is neither a credit nor a debit", "Export camt.053 or MT940.")
    if amount is None or amount < 0:
        raise refusal(record.line, "the entry's amount is missing or negative")
    record.skip_funds_type()
    banks, ours = record.field(), record.field()
    return BankRow(
        booked_on=group.day,
        amount=amount if kind in CREDITS else -amount,
        currency=currency,
        text=join_text([record.text(), ours, banks]),
        reference=collapse_spaces(banks),
        reference_is_unique=bool(banks),
    )

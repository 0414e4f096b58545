"""OFX bank and card statements. One tokenizer reads SGML, XML, and the mixtures of both that banks send."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from reconciliation.formats.bank_fields import (
    collapse_spaces,
    currency_of,
    day_of,
    join_text,
    minor_units,
    quoted,
    refusal,
)
from reconciliation.formats.bank_table.words import label_of, mentions_balance
from reconciliation.formats.document import BankRow, Statement

MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(/?[A-Za-z][\w.]*)(?:\s[^<>]*|/)?>", re.DOTALL)
ENTITY = re.compile(r"&#?\w{1,8};")
GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:(?:,[0-9]{3})+\.|(?:\.[0-9]{3})+,)[0-9]+")
AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
STATEMENTS = ("STMTRS", "CCSTMTRS")
# Aggregates whose elements have the same names as others'.
SCOPES = ("LEDGERBAL", "AVAILBAL", "CURRENCY", "ORIGCURRENCY", "BANKACCTTO", "CCACCTTO", "STMTTRNP")
NOT_TEXT = ("TRNTYPE", "TRNAMT", "FITID", "DTPOSTED", "DTUSER", "DTAVAIL")
# Types that always take money out. In a file without signs, the second kind do so as well, and the third may.
DEBITS, USUALLY_DEBITS = {"DEBIT", "FEE", "SRVCHG", "DIRECTDEBIT"}, {"CHECK", "CASH", "ATM", "POS", "REPEATPMT"}
EITHER_WAY = {"PAYMENT", "XFER", "OTHER"}


@dataclass
class Aggregate:
    line: int
    values: dict[str, str] = field(default_factory=dict)
    entries: list["Aggregate"] = field(default_factory=list)

    def __getitem__(self, tag: str) -> str:
        return self.values.get(tag, "")


def recognises(head: str) -> bool:
    begins = re.match(r".{0,3}(?:<|OFXHEADER)", head.lstrip(), re.IGNORECASE)
    return bool(begins and re.search(r"OFXHEADER|<OFX[\s>]|<!DOCTYPE OFX", head, re.IGNORECASE))


def read(text: str, options: ReadOptions) -> list[Statement]:
    return [statement for report in _reports(text) for statement in _statements(report, options)]


def _elements(text: str) -> Iterator[tuple[str, str, int]]:
    """Each tag, with the text up to the next one and its line."""
    tag, line, counted, position = "", 1, 0, 0
    pieces: list[str] = []
    for match in MARKUP.finditer(text):
        pieces += ENTITY.sub(lambda entity: html.unescape(entity[0]), text[position : match.start()]), match[1] or ""
        position = match.end()
        if match[2]:
            yield tag, collapse_spaces("".join(pieces)), line
            line += text.count("\n", counted, match.start())
            tag, pieces, counted = match[2].upper(), [], match.start()
    yield tag, "", line


def _reports(text: str) -> Iterator[Aggregate]:
    report: Aggregate | None = None
    entry: Aggregate | None = None
    scope, finished, line = "", False, 1
    for tag, value, line in _elements(text):
        if tag in ("OFX", "/OFX"):
            finished = tag == "/OFX"
        elif tag in ("INVSTMTRS", "LOANSTMTRS"):
            raise refusal(line, "this is an investment or loan statement", "Export the bank or card account alone.")
        elif tag in STATEMENTS:
            if report:
                raise refusal(line, "a statement begins before the last one has ended")
            report, entry, scope = Aggregate(line), None, ""
        elif report is None:
            if tag in ("STMTTRN", "TRNAMT"):
                raise refusal(line, "a transaction stands outside any statement")
        elif tag.removeprefix("/") in STATEMENTS:
            yield report
            report = None
        elif tag == "STMTTRN":
            entry, scope = Aggregate(line), ""
            report.entries.append(entry)
        elif tag in ("/STMTTRN", "/BANKTRANLIST"):
            entry, scope = None, ""
        elif tag in SCOPES and not value and scope != "STMTTRNP":
            scope = tag
        elif tag == f"/{scope}":
            scope = ""
        elif value:
            key = f"{scope}.{tag}" if scope and (tag != "TRNAMT" or scope == "STMTTRNP") else tag
            if key == "TRNAMT" and (entry is None or entry[key]):
                raise refusal(line, "an amount stands outside a transaction of its own")
            values = (entry or report).values
            values[key] = f"{values[key]} {value}" if key == "MEMO" and key in values else values.get(key, value)
    if report or not finished:
        raise refusal(line, "the file is cut short before the end of its statement")


def _statements(report: Aggregate, options: ReadOptions) -> Iterator[Statement]:
    """An amount with CURRENCY has not been converted, unlike one with ORIGCURRENCY, and is listed under its own."""
    currency = currency_of(report["CURDEF"], options, report.line)
    rows: dict[str, list[BankRow]] = {currency: []}
    has_ids = any(entry["FITID"] for entry in report.entries)
    entries = _corrected([entry for entry in report.entries if not _is_balance(entry, has_ids)])
    kept = {id(entry) for entry in entries}
    left_out = [
        LeftOut(f"Line {entry.line}", "A balance" if _is_balance(entry, has_ids) else "Corrected later", entry["NAME"])
        for entry in report.entries
        if id(entry) not in kept
    ]
    types = {entry["TRNTYPE"].upper() for entry in entries}
    is_unsigned = not any("-" in entry["TRNAMT"] for entry in entries) and bool(types & DEBITS)
    for entry in entries:
        row = _row(entry, currency_of(entry["CURRENCY.CURSYM"] or currency, options, entry.line), options)
        if is_unsigned and not options.signs:
            row = _signed_by_type(entry, row)
        rows.setdefault(row.currency, []).append(row)
    first_day, last_day = _stated_day(report, "DTSTART"), _stated_day(report, "DTEND")
    # Many banks give the balance at the time of the download, which closes no earlier period.
    closing = None
    if report["LEDGERBAL.BALAMT"] and last_day and report["LEDGERBAL.DTASOF"][:8] == report["DTEND"][:8]:
        closing = _amount(report["LEDGERBAL.BALAMT"], currency, options, report.line)
    for code, listed in rows.items():
        yield Statement(
            account=report["ACCTID"],
            currency=code,
            rows=listed,
            closing=closing if code == currency else None,
            first_day=first_day,
            last_day=last_day,
            left_out=left_out if code == currency else [],
        )


def _is_balance(entry: Aggregate, has_ids: bool) -> bool:
    """Some banks list balances as transactions. A customer's Final balance has an id, as every transaction must."""
    said = [entry[tag] for tag in ("NAME", "MEMO") if entry[tag]]
    if not entry["FITID"] and has_ids:
        return mentions_balance(said) or any(map(label_of, said))
    return bool(said) and set(map(label_of, said)) <= {"opening", "daily"}


def _signed_by_type(entry: Aggregate, row: BankRow) -> BankRow:
    if (kind := entry["TRNTYPE"].upper()) in EITHER_WAY:
        cause = f"no amount has a sign, and the type {kind} does not say which way this one went"
        raise refusal(entry.line, cause, "Export another format.")
    return replace(row, amount=-row.amount) if kind in DEBITS | USUALLY_DEBITS else row


def _corrected(entries: list[Aggregate]) -> list[Aggregate]:
    """Banks reuse a FITID for different entries, so one is dropped only by a correction that names it alone."""
    kept: dict[int, Aggregate] = {}
    places: dict[str, list[int]] = {}
    for index, entry in enumerate(entries):
        if target := entry["CORRECTFITID"]:
            found = places.pop(target, [])
            if len(found) != 1:
                cause = f"the entry corrects {quoted(target)}, which is not one earlier entry of this file"
                raise refusal(entry.line, cause, "Export a period that includes both, or another format.")
            del kept[found[0]]
            if entry["CORRECTACTION"].upper() == "DELETE":
                continue
        kept[index] = entry
        places.setdefault(entry["FITID"], []).append(index)
    return list(kept.values())


def _row(entry: Aggregate, currency: str, options: ReadOptions) -> BankRow:
    """Where any amount has a sign, each carries its own, whatever TRNTYPE says. Banks renumber their FITIDs."""
    return BankRow(
        booked_on=day_of(entry["DTPOSTED"], entry.line),
        amount=_amount(entry["TRNAMT"], currency, options, entry.line),
        currency=currency,
        text=join_text(value for tag, value in entry.values.items() if tag not in NOT_TEXT),
        counterparty=entry["NAME"],
        reference=entry["FITID"],
    )


def _amount(written: str, currency: str, options: ReadOptions, line: int) -> int:
    """The standard allows either decimal mark and no grouping, but some banks group all the same."""
    number = written.replace(" ", "")
    if GROUPED.fullmatch(number):
        number = number.replace("," if number.rfind(".") > number.rfind(",") else ".", "")
    elif AMBIGUOUS.fullmatch(number):
        if not options.decimal_mark:
            cause = f"the comma in {number} may mark decimals or thousands"
            raise refusal(line, cause, "Give the decimal mark with the file.")
        number = number.replace(",", "") if options.decimal_mark == "." else number
    elif options.decimal_mark == "," and AMBIGUOUS.fullmatch(number.replace(".", ",")):
        number = number.replace(".", "")
    return minor_units(number.replace(",", "."), currency, line)


def _stated_day(report: Aggregate, tag: str) -> date | None:
    return day_of(report[tag], report.line) if report[tag][:8].strip("0") else None

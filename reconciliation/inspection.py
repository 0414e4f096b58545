"""`tillbook inspect`: what a report or statement holds. It needs no settings and no database."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO, get_args

from tqdm import tqdm

from core.money import EXPONENTS, format_money
from core.tables.errors import UnreadableFile
from core.tables.omissions import LeftOut
from core.tables.options import Meaning, ReadOptions
from providers.reports import PaymentRow, PayoutRow, ProviderFile, ReportRow
from reconciliation.formats.document import COLUMN_ROLES, BankFile, BankRow
from reconciliation.formats.isolation import reading
from reconciliation.formats.mapped_reports import TITLES as REPORT_ROLES

AnyRow = BankRow | ReportRow | PayoutRow | PaymentRow


@dataclass
class Summary:
    format: str
    content: str
    balanced: bool | None = None
    lines: int = 0
    net: Counter[str] = field(default_factory=Counter)
    running_balance: bool | None = None
    left_out: list[LeftOut] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def inspect(arguments: list[str], description: str) -> int:
    given = _parser(description).parse_args(arguments)
    options = ReadOptions(**reading_options(vars(given)))
    # Rows wait on disk, so that a large report takes no memory and a refusal at its end prints none of them.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as rows:
        try:
            with progress_bar() as advance, reading(given.file, options, progress=advance) as document:
                summary = summarise(document, rows if given.json else None)
        except UnreadableFile as refusal:
            print(f"tillbook: {refusal}", file=sys.stderr)
            return 1
        try:
            if given.json:
                _print_json(summary, rows)
            else:
                _print_text(summary)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    with tqdm(total=1.0, delay=1, disable=None, leave=False, bar_format="{l_bar}{bar}| {remaining}") as bar:

        def advance(fraction: float) -> None:
            bar.update(fraction - bar.n)

        yield advance


def summarise(document: BankFile | ProviderFile, json_rows: TextIO | None = None) -> Summary:
    if isinstance(document, BankFile):
        summary = Summary(
            document.format,
            "statement",
            verdict(statement.balanced for statement in document.statements),
            running_balance=verdict(statement.running_balance for statement in document.statements),
            warnings=[doubt.text for doubt in document.doubts],
        )
    else:
        summary = Summary(document.format, document.content)
    for row in _rows(document):
        if json_rows:
            values = {each.name: getattr(row, each.name) for each in fields(row) if each.name != "sale"}
            json_rows.write(("," if summary.lines else "") + "\n" + json.dumps(values, default=_iso))
        currency, net = _net(row)
        summary.lines += 1
        summary.net[currency] += net
    summary.left_out, summary.unused_columns = document.omissions.rows, document.omissions.columns
    return summary


def verdict(checks: Iterable[bool | None]) -> bool | None:
    found = set(checks)
    return False if False in found else True if found == {True} else None


def _rows(document: BankFile | ProviderFile) -> Iterator[AnyRow]:
    if isinstance(document, BankFile):
        for statement in document.statements:
            yield from statement.rows
    else:
        yield from document.rows


def _net(row: AnyRow) -> tuple[str, int]:
    if isinstance(row, ReportRow):
        return row.currency, row.net
    if isinstance(row, PaymentRow):
        return row.settlement_currency, row.settlement_amount - row.fee
    return row.currency, row.amount


def _iso(day: date) -> str:
    return day.isoformat()


def _print_json(summary: Summary, rows: TextIO) -> None:
    totals = {
        "format": summary.format,
        "lines": summary.lines,
        "net": dict(sorted(summary.net.items())),
        "balanced": summary.balanced,
        "running_balance": summary.running_balance,
        "left_out": [asdict(row) for row in summary.left_out],
        "unused_columns": summary.unused_columns,
        "warnings": summary.warnings,
    }
    print(json.dumps(totals).removesuffix("}") + ', "rows": [', end="")
    rows.seek(0)
    shutil.copyfileobj(rows, sys.stdout)
    print("\n]}")


def _print_text(summary: Summary) -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # A file's words may not be in the terminal's alphabet.
        sys.stdout.reconfigure(errors="replace")
    verdicts = {True: "add up", False: "do not add up", None: "not stated"}
    print(f"Format    {summary.format} ({summary.content})")
    print(f"Lines     {summary.lines:,}")
    for currency, net in sorted(summary.net.items()):
        print(f"Net       {format_money(net, currency) if currency in EXPONENTS else f'{net} minor units {currency}'}")
    print(f"Balances  {verdicts[summary.running_balance if summary.balanced is None else summary.balanced]}")
    for cause, count in Counter(row.cause for row in summary.left_out).items():
        print(f"Left out  {count:,}: {cause!r}")
    if summary.unused_columns:
        print(f"Not used  {', '.join(map(repr, summary.unused_columns))}")
    for warning in summary.warnings:
        print(f"Warning   {warning}")


def _mapping(text: str) -> dict[str, int | list[int]]:
    roles: dict[str, list[int]] = {}
    try:
        for role, column in (pair.split("=") for pair in text.split(",")):
            roles.setdefault(role.strip(), []).append(int(column))
    except ValueError:
        raise argparse.ArgumentTypeError("write it like date=0,amount=3,text=1") from None
    return {role: columns if len(columns) > 1 else columns[0] for role, columns in roles.items()}


def _meaning(text: str) -> tuple[str, str]:
    word, _, meaning = text.rpartition("=")
    if not word or meaning not in get_args(Meaning):
        raise argparse.ArgumentTypeError(f"write it like Returned=booked, with one of {', '.join(get_args(Meaning))}")
    return word, meaning


def _parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tillbook inspect", description=description)
    parser.add_argument("file", type=Path, metavar="FILE", help="a provider's report or a bank's statement")
    parser.add_argument("--json", action="store_true", help="print the totals and every row as JSON")
    add_reading_options(parser)
    return parser


def reading_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Only those that were given, so that an account's own settings can fill in the rest."""
    given = {**given, "meanings": dict(given["meanings"] or ())}
    return {option.name: given[option.name] for option in fields(ReadOptions) if given.get(option.name)}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--currency", default="", metavar="CODE", help="for a file that names none")
    parser.add_argument("--date-order", default="", choices=["dmy", "mdy"], help="for dates such as 01/02/2026")
    parser.add_argument(
        "--decimal-mark", default="", choices=[".", ","], metavar="MARK", help="'.' or ',', for amounts such as 1,234"
    )
    parser.add_argument(
        "--time-zone",
        default="",
        metavar="ZONE",
        help="for a provider's times that name none (default: the account's, or UTC)",
    )
    parser.add_argument(
        "--columns",
        type=_mapping,
        default={},
        metavar="ROLE=N,...",
        help=f"a bank's columns, counted from 0, where their names are not known. Roles: {', '.join(COLUMN_ROLES)}. "
        f"Those of another provider's report: {', '.join(REPORT_ROLES)}",
    )
    parser.add_argument("--encoding", default="", metavar="NAME", help="by Python's name for it, such as cp1250")
    parser.add_argument(
        "--signs", default="", choices=["as-written", "inverted"], help="inverted if a positive amount is money out"
    )
    parser.add_argument("--minor-units", action="store_true", help="a bank's amounts are in cents or the like")
    parser.add_argument(
        "--meaning",
        dest="meanings",
        type=_meaning,
        action="append",
        metavar="WORD=MEANING",
        help=f"of a status or another word in a bank's table, or of a report's type: "
        f"{', '.join(get_args(Meaning))}. May be repeated",
    )

"""Store bank statements. Banks give lines no id that can be relied on, so overlaps are told by content."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from datetime import date

from core import alerts
from core.errors import Refusal
from core.money import EXPONENTS, format_money
from reconciliation.accounts import normalize_reference
from reconciliation.formats import bank_table
from reconciliation.formats.document import BankFile, BankRow, Statement
from reconciliation.intake.lines import Stored
from reconciliation.models import BankAccount, BankLine, BankStatement, Import

UNBALANCED = "statement_unbalanced"
# Anything shorter would turn up within another number by chance.
SHORTEST_NUMBER = 5

Group = tuple[date, str, int]


def store_statements(source: Import, bank: BankAccount, file: BankFile) -> Stored:
    statements = _own(bank, file.statements)
    if withdrawn := {statement.currency for statement in statements} - EXPONENTS.keys():
        raise Refusal(f"This statement is in {min(withdrawn)}, which is no longer a currency and cannot be booked.")
    if left_out := len(file.statements) - len(statements):
        source.message = f"Statements of other accounts were left out: {left_out}."
    # A file may hold one statement twice. Lines alike on two pages of a statement are different lines.
    distinct = [statement for n, statement in enumerate(statements) if statement not in statements[:n]]
    new = 0
    for rows in _without_overlap(distinct):
        new += len(BankLine.objects.bulk_create(_unseen(source, bank, file.format, rows), batch_size=2000))
    for statement in distinct:
        _record(source, bank, statement)
    return Stored(sum(len(statement.rows) for statement in distinct), new, None, None)


def _without_overlap(statements: Sequence[Statement]) -> list[list[BankRow]]:
    """Statements of one file that overlap are taken in turn, as if they had come in separate files."""
    turns: list[list[Statement]] = []
    for statement in statements:
        if not turns or any(_overlap(earlier, statement) for earlier in turns[-1]):
            turns.append([])
        turns[-1].append(statement)
    return [[row for statement in turn for row in statement.rows] for turn in turns]


def _overlap(a: Statement, b: Statement) -> bool:
    """Pages of a statement may all carry its whole period, so only days with lines count."""
    if a.currency != b.currency or None in (a.closing, b.opening) or a.closing == b.opening or a.opening == b.closing:
        return False
    shared = {row.booked_on for row in a.rows} & {row.booked_on for row in b.rows}
    return bool(shared) and (len(shared) > 1 or a.opening == b.opening or a.closing == b.closing)


def _own(bank: BankAccount, statements: Sequence[Statement]) -> list[Statement]:
    numbers = sorted({normalize_reference(statement.account) for statement in statements} - {""})
    if not bank.number and len(numbers) > 1:
        raise Refusal(f"This file has statements of {', '.join(numbers)}. Give {bank} its account number first.")
    if not bank.number and numbers:
        for other in BankAccount.objects.filter(merchant=bank.merchant_id, number=numbers[0])[:1]:
            raise Refusal(f"This is a statement of {other}. Import it into that bank account.")
        bank.number = numbers[0][:100]
        bank.save(update_fields=["number"])
    own = [
        s
        for s in statements
        if not normalize_reference(s.account) or _same_number(normalize_reference(s.account), bank.number)
    ]
    if statements and not own:
        raise Refusal(f"This is a statement of {', '.join(numbers)}, and {bank} is {bank.number}.")
    return own


def _same_number(a: str, b: str) -> bool:
    """One format gives the IBAN, or adds a bank code or a currency, and another gives the bare number within it."""
    short, long = sorted((a.lstrip("0"), b.lstrip("0")), key=len)
    return short == long or (len(short) >= SHORTEST_NUMBER and len(long) >= len(short) + 3 and short in long)


def _unseen(source: Import, bank: BankAccount, format: str, rows: Sequence[BankRow]) -> list[BankLine]:
    """Among lines of one day and amount, each known line accounts for at most one row of this file."""
    days = [row.booked_on for row in rows]
    known: dict[Group, list[BankLine]] = defaultdict(list)
    for line in bank.lines.filter(booked_on__range=(min(days), max(days))) if rows else ():
        known[line.booked_on, line.currency, line.amount].append(line)
    arriving: dict[Group, list[BankRow]] = defaultdict(list)
    for row in rows:
        arriving[row.booked_on, row.currency, row.amount].append(row)
    new = []
    for (day, currency, amount), group in arriving.items():
        free = known[day, currency, amount]
        taken = len(free)
        free, group = _pair_off(
            free, group, lambda entry: normalize_reference(entry.text + entry.counterparty + entry.reference)
        )
        # Two formats word one entry differently, as do a notification and the statement that follows it.
        free, group = _pair_off(free, group, lambda entry: entry.reference or object())
        if format == bank_table.FORMAT:
            free, group = _pair_off_reworded(free, group)
        group = group[sum(line.format != format for line in free) :]
        new += [
            BankLine(
                bank_account=bank,
                source=source,
                format=format,
                booked_on=day,
                currency=currency,
                amount=amount,
                occurrence=occurrence,
                text=row.text,
                counterparty=row.counterparty,
                reference=row.reference,
            )
            for occurrence, row in enumerate(group, taken + 1)
        ]
    return new


def _pair_off(
    lines: list[BankLine], rows: list[BankRow], key: Callable[[BankLine | BankRow], Hashable]
) -> tuple[list[BankLine], list[BankRow]]:
    """What is left of each once those with equal keys have been paired."""
    by_key: dict[Hashable, list[BankLine]] = defaultdict(list)
    for line in lines:
        by_key[key(line)].append(line)
    unpaired = []
    for row in rows:
        if alike := by_key.get(key(row)):
            alike.pop()
        else:
            unpaired.append(row)
    return [line for alike in by_key.values() for line in alike], unpaired


def _pair_off_reworded(lines: list[BankLine], rows: list[BankRow]) -> tuple[list[BankLine], list[BankRow]]:
    """A table may come again with a column more or less, such as someone's notes. One text then has all the other's."""
    free, unpaired = {line: _words(line) for line in lines}, []
    for row in rows:
        words = _words(row)
        alike = (line for line, its in free.items() if its <= words or words <= its)
        if same := next((line for line in alike if not (line.reference and row.reference)), None):
            del free[same]
        else:
            unpaired.append(row)
    return list(free), unpaired


def _words(entry: BankLine | BankRow) -> set[str]:
    return set(re.findall(r"\w+", f"{entry.text} {entry.counterparty}".upper()))


def _record(source: Import, bank: BankAccount, statement: Statement) -> None:
    days = [*(row.booked_on for row in statement.rows), *filter(None, [statement.first_day, statement.last_day])]
    if not days:
        return
    stored, _ = BankStatement.objects.update_or_create(
        bank_account=bank,
        currency=statement.currency,
        first_day=min(days),
        last_day=max(days),
        opening=statement.opening,
        closing=statement.closing,
        defaults={"source": source, "balanced": statement.balanced},
    )
    if statement.balanced is not False:
        alerts.resolve(UNBALANCED, str(stored.pk))
        return
    off = (statement.closing or 0) - (statement.opening or 0) - sum(row.amount for row in statement.rows)
    problem = f"The statement {stored} is out by {format_money(off, statement.currency)}."
    source.message = f"{source.message} {problem}".strip()
    alerts.raise_alert(
        UNBALANCED,
        str(stored.pk),
        merchant_id=bank.merchant_id,
        title=f"A statement of {bank} does not add up",
        advice=f"{problem} Its lines were imported, but some may be missing. Download it from the bank again.",
        link=f"/admin/reconciliation/import/{source.pk}/change/",
    )

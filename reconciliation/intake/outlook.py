"""What importing a file would do, found by importing it and rolling that back."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Sum

from core.tables.omissions import LeftOut
from core.tables.rows import Progress
from providers.reports import PaymentRow, PayoutRow, ProviderFile, ReportRow
from reconciliation.accounts import lock_books
from reconciliation.formats.document import BankFile, Statement, TableView, UnclearTable
from reconciliation.formats.mapped_reports import MappedReport
from reconciliation.intake import files, originals
from reconciliation.intake.preview_lines import ShownLine, Spool
from reconciliation.models import BankLine, Import, ReportLine

# Beyond these, rows that are left out are only counted.
MOST_LEFT_OUT = 500


@dataclass
class Outlook:
    """Money is that of all the file's lines, and `new_net` that of the new ones."""

    refusal: str = ""
    format: str = ""
    content: str = "statement"
    table: TableView | None = None
    lines: int = 0
    new_lines: int = 0
    first_day: date | None = None
    last_day: date | None = None
    money_in: dict[str, int] = field(default_factory=Counter)
    money_out: dict[str, int] = field(default_factory=Counter)
    new_net: dict[str, int] = field(default_factory=dict)
    # Each statement, without its rows, and whether it adds up. Those that do not come first.
    checks: list[tuple[Statement, bool | None]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    left_out_count: int = 0
    unused_columns: list[str] = field(default_factory=list)

    @property
    def known_lines(self) -> int:
        return self.lines - self.new_lines

    def count(self, line: ShownLine) -> None:
        self.lines += 1
        self.first_day = min(self.first_day or line.day, line.day)
        self.last_day = max(self.last_day or line.day, line.day)
        if line.amount:
            (self.money_in if line.amount > 0 else self.money_out)[line.currency] += abs(line.amount)


def look_at(source: Import, spool: Spool, progress: Progress = None) -> Outlook:
    outlook = Outlook()
    try:
        with originals.opened(source, progress) as file, transaction.atomic():
            outlook.format = file.format
            lock_books(source.merchant_id)
            if isinstance(file, BankFile):
                _try_statements(copy(source), file, outlook, spool)
            else:
                _try_report(copy(source), file, outlook, spool)
            rows, outlook.unused_columns = file.omissions.rows, file.omissions.columns
            outlook.left_out, outlook.left_out_count = rows[:MOST_LEFT_OUT], len(rows)
            transaction.set_rollback(True)
    except files.REFUSALS as error:
        return Outlook(files.cause_of(error), table=error.table if isinstance(error, UnclearTable) else outlook.table)
    return outlook


def new_net(source: Import) -> dict[str, int]:
    lines: Any = BankLine.objects if source.bank_account_id else ReportLine.objects
    totals = lines.filter(source=source).values_list("currency").order_by("currency")
    return {code: int(net) for code, net in totals.annotate(Sum("amount" if source.bank_account_id else "net"))}


def _try_statements(source: Import, file: BankFile, outlook: Outlook, spool: Spool) -> None:
    outlook.table, source.message = file.table, ""
    stored = files.store(source, file)
    for row, is_new in stored.rows:
        text = row.text if row.counterparty in row.text else f"{row.counterparty}: {row.text}"
        outlook.count(line := ShownLine(row.booked_on, row.amount, row.currency, text, is_new=is_new))
        spool.add(line)
    outlook.new_lines, outlook.new_net = stored.new_lines, new_net(source)
    outlook.warnings = [doubt.text for doubt in stored.doubts]
    for statement in sorted(file.statements, key=lambda statement: statement.balanced is not False):
        adds_up = statement.running_balance if statement.balanced is None else statement.balanced
        outlook.checks.append((replace(statement, rows=[], left_out=[]), adds_up))
    if len(stored.rows) < sum(len(statement.rows) for statement in file.statements):
        outlook.warnings.append("Statements of other accounts, and any that the file has twice, are left out.")


def _try_report(source: Import, file: ProviderFile, outlook: Outlook, spool: Spool) -> None:
    outlook.table = file.table if isinstance(file, MappedReport) else None
    outlook.content, rows = file.content, _counted(file.rows, outlook, spool)
    if file.content == "payments":  # Adopting asks the provider, and commits as it goes.
        files.account_for(source, file)
        for _ in rows:
            pass
        return
    outlook.new_lines, outlook.new_net = files.store(source, replace(file, rows=rows)).new_lines, new_net(source)
    if file.content == "balance":
        spool.mark_new(ReportLine.objects.filter(source=source).order_by("pk").values_list("key", flat=True).iterator())


def _counted(rows: Iterable[ReportRow | PayoutRow | PaymentRow], outlook: Outlook, spool: Spool) -> Iterator[Any]:
    for row in rows:
        outlook.count(line := _shown(row))
        spool.add(line)
        yield row


def _shown(row: ReportRow | PayoutRow | PaymentRow) -> ShownLine:
    if isinstance(row, ReportRow):
        text = f"{row.type} {row.order_id or row.description or row.reference}"
        return ShownLine(row.occurred_at.date(), row.net, row.currency, text, row.key)
    if isinstance(row, PayoutRow):
        return ShownLine(row.created_at.date(), -row.amount, row.currency, f"Payout {row.reference}")
    return ShownLine(row.created_at.date(), row.captured, row.currency, row.order_id or row.description)

"""Import a file whole or not at all."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import IO, Any, cast

from django.db import DataError, transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from core import outbox
from core.errors import Refusal
from core.tables.errors import UnreadableFile
from core.tables.rows import Progress
from core.writes import Writes
from providers.models import ProviderAccount
from providers.registry import provider_choices
from providers.reports import PaymentRow, PayoutRow, ProviderFile, ReportRow
from reconciliation import topics
from reconciliation.accounts import lock_books
from reconciliation.formats.document import BankFile, Doubt
from reconciliation.formats.mapped_reports import MappedReport
from reconciliation.intake import adoption, coverage, layouts, originals, refused_files
from reconciliation.intake.lines import store_rows
from reconciliation.intake.mentions import store_payouts
from reconciliation.intake.statements import store_statements
from reconciliation.intake.stored import Stored
from reconciliation.models import BankAccount, Import

REFUSALS = (UnreadableFile, Refusal, DataError)
UNSTORABLE = "It holds a NUL character, or a value too large to be stored. Download it again."
STOPPED = "The import was stopped before it finished."
# If the command that imports a file is killed, a worker takes the file up after this long.
TAKEN_OVER_AFTER = timedelta(minutes=1)


@transaction.atomic
def receive(
    file: IO[bytes],
    name: str,
    into: ProviderAccount | BankAccount,
    *,
    actor: Actor,
    options: dict[str, Any] | None = None,
    adopts: bool = False,
    in_background: bool = True,
) -> Import:
    answers = {option: value for option, value in (options or {}).items() if value}
    source = originals.keep(file, name, into, options=answers, adopts=adopts, imported_by=actor.name)
    request_import(source, actor=actor, in_background=in_background)
    return source


def request_import(source: Import, *, actor: Actor, in_background: bool = True) -> None:
    summary = f"Imported {source} into {source.account or source.bank_account}"
    audit.record(actor, "file.imported", source.pk, merchant_id=source.merchant_id, summary=summary)
    due_at = None if in_background else timezone.now() + TAKEN_OVER_AFTER
    outbox.enqueue(topics.IMPORT, source.pk, lane=topics.lane(source.merchant_id), due_at=due_at)


def run_import(source: Import, progress: Progress = None, *, holds_doubtful: bool = False) -> Sequence[Doubt]:
    """`source` ends as imported, refused or held. Returns what looks wrong."""
    doubts: Sequence[Doubt] = ()
    try:
        with originals.opened(source, progress) as file:
            if isinstance(file, ProviderFile) and file.content == "payments":
                _adopt_or_check(source, file)
            else:
                doubts = _store_or_hold(source, file, holds_doubtful)
    except REFUSALS as error:
        _end(source, Import.Status.REFUSED, cause_of(error))
    except KeyboardInterrupt:
        _end(source, Import.Status.REFUSED, STOPPED)
        raise
    _end(source)
    return doubts


def cause_of(error: Exception) -> str:
    return UNSTORABLE if isinstance(error, DataError) else str(error)


def store(source: Import, file: BankFile | ProviderFile) -> Stored:
    """Call it in a transaction that has locked the books."""
    source.format = file.format
    if isinstance(file, BankFile):
        if source.bank_account_id is None:
            raise Refusal("This is a bank statement. Import it into a bank account.")
        stored = store_statements(source, BankAccount.objects.get(pk=source.bank_account_id), file)
        return replace(stored, doubts=[*file.doubts, *stored.doubts])
    account = account_for(source, file)
    if file.content == "payouts":
        return store_payouts(source, cast(Iterable[PayoutRow], file.rows))
    rows = cast(Iterable[ReportRow], file.rows)
    stored = store_rows(source, rows, account_code=account.options.get("merchant_account", ""))
    source.first_at, source.last_at = stored.first, stored.last
    if stored.first and stored.last:
        coverage.add(account.pk, stored.first, stored.last)
    return stored


def account_for(source: Import, file: ProviderFile) -> ProviderAccount:
    if source.account is None or source.account.provider != file.format:
        name = dict(provider_choices()).get(file.format, file.format)
        raise Refusal(f"This is a report from {name}. Import it into an account at that provider.")
    return source.account


def _store_or_hold(source: Import, file: BankFile | ProviderFile, holds_doubtful: bool) -> Sequence[Doubt]:
    with transaction.atomic():
        lock_books(source.merchant_id)
        if not _still_waiting(source).exists():  # The command and a worker have both read it.
            return ()
        stored = store(source, file)
        causes = [doubt.text for doubt in stored.doubts if doubt.holds and holds_doubtful]
        if causes:
            transaction.set_rollback(True)
        else:
            _keep_answers(source, file)
            _finish(source, stored)
    if causes:
        _end(source, Import.Status.HELD, " ".join(causes))
    return stored.doubts


def _keep_answers(source: Import, file: BankFile | ProviderFile) -> None:
    """So that it reads the same when its layout has changed. A mapping that it needed becomes a layout."""
    if isinstance(file, MappedReport):
        layouts.save_for_reports(source, file.table, actor=Actor(source.imported_by))
        source.options, source.uses_layouts = layouts.answers_in(file.table.options), False
    if isinstance(file, BankFile) and file.table and source.uses_layouts:
        if "columns" in source.options and not file.table.is_recognised:
            name = file.table.layout or f"As in {source}"
            layouts.save(source, file.table, name, actor=Actor(source.imported_by))
        source.options, source.uses_layouts = layouts.answers_in(file.table.options), False


def _adopt_or_check(source: Import, file: ProviderFile) -> None:
    """The whole file is read first, so one that is unreadable halfway does nothing."""
    account = account_for(source, file)
    rows = list(cast(Iterable[PaymentRow], file.rows))
    tally = adoption.take_payments(account, rows, adopt=source.adopts)
    source.format, source.message, source.lists_payments = file.format, tally.summary, True
    _finish(source, Stored(len(rows), tally.adopted))


def _finish(source: Import, stored: Stored) -> None:
    source.status, source.lines, source.new_lines = Import.Status.IMPORTED, stored.lines, stored.new_lines
    source.save()
    refused_files.end_alerts(source)


def _end(source: Import, status: Import.Status | None = None, message: str = "") -> None:
    """What a rolled-back attempt has left on `source` is forgotten."""
    if status:
        _still_waiting(source).update(status=status, message=message)
    source.refresh_from_db()
    writes = Writes()
    outbox.withdraw(topics.IMPORT, source.pk, writes=writes)
    writes.send()


def _still_waiting(source: Import) -> Any:
    return Import.objects.filter(pk=source.pk, status=Import.Status.WAITING)

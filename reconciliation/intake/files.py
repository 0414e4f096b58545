"""Keep a file as it came, then import it whole or not at all."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

from django.db import DataError, connection, transaction

from access import audit
from access.audit import Actor
from core import outbox
from core.errors import Refusal
from core.tables.errors import UnreadableFile
from core.tables.options import ReadOptions
from providers.models import ProviderAccount
from providers.reports import PaymentRow, PayoutRow, ProviderFile, ReportRow
from reconciliation import topics
from reconciliation.accounts import lock_books, setup_of
from reconciliation.formats.document import BankFile, NeedsMapping
from reconciliation.formats.reading import read_file
from reconciliation.intake import adoption, coverage, refused_files
from reconciliation.intake.lines import Stored, store_payouts, store_rows
from reconciliation.intake.statements import store_statements
from reconciliation.models import BankAccount, Import, ImportChunk

CHUNK_BYTES = 1024 * 1024
MAX_FILE_BYTES = 1024**3
COPY_CHUNKS = "COPY reconciliation_importchunk (source_id, data) FROM STDIN (FORMAT binary)"
UNSTORABLE = "It holds a NUL character, or a value too large to be stored. Download it again."

Progress = Callable[[float], None]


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
    if file.seek(0, 2) > MAX_FILE_BYTES:
        raise Refusal("The file is over the limit of 1 GB. Export a shorter period.")
    file.seek(0)
    source = Import.objects.create(
        merchant_id=into.merchant_id,
        account=into if isinstance(into, ProviderAccount) else None,
        bank_account=into if isinstance(into, BankAccount) else None,
        name=name.encode(errors="replace").decode()[-255:],
        options={option: value for option, value in (options or {}).items() if value},
        adopts=adopts,
        imported_by=actor.name,
    )
    digest = hashlib.sha256()
    with connection.cursor() as cursor, cursor.copy(COPY_CHUNKS) as copy:
        copy.set_types(["text", "bytea"])
        while data := file.read(CHUNK_BYTES):
            digest.update(data)
            source.size += len(data)
            copy.write_row([source.pk, data])
    source.sha256 = digest.hexdigest()
    source.save()
    summary = f"Imported {source} into {into}"
    audit.record(actor, "file.imported", source.pk, merchant_id=source.merchant_id, summary=summary)
    if in_background:
        outbox.enqueue(topics.IMPORT, source.pk, lane=topics.lane(source.merchant_id))
    return source


@transaction.atomic
def try_again(source: Import, options: dict[str, Any], *, actor: Actor) -> None:
    """With answers to what the file left open. A bank account keeps a mapping, for its next file that needs it."""
    options = {option: value for option, value in options.items() if value}
    refused = Import.objects.filter(pk=source.pk, status=Import.Status.REFUSED)
    if not refused.update(status=Import.Status.WAITING, options=options, message=""):
        raise Refusal("Only a file that was refused can be read again.")
    outbox.enqueue(topics.IMPORT, source.pk, lane=topics.lane(source.merchant_id))
    audit.record(actor, "file.retried", source.pk, merchant_id=source.merchant_id, summary=f"Read {source} again")


def original(source: Import) -> Iterator[bytes]:
    for chunk_id in source.chunks.order_by("pk").values_list("pk", flat=True):
        yield bytes(ImportChunk.objects.get(pk=chunk_id).data)


def run_import(source: Import, progress: Progress | None = None) -> None:
    try:
        with _on_disk(source) as path:
            file = _read(source, path, progress)
            source.format = file.format
            if isinstance(file, ProviderFile) and file.content == "payments":
                _adopt_or_check(source, file)
            else:
                _store(source, file)
    except (UnreadableFile, Refusal, DataError) as error:
        source.preview = [list(row) for row in error.preview] if isinstance(error, NeedsMapping) else source.preview
        message = UNSTORABLE if isinstance(error, DataError) else str(error)
        source.status, source.message = Import.Status.REFUSED, message
        source.save()


def _read(source: Import, path: Path, progress: Progress | None) -> BankFile | ProviderFile:
    bank = source.bank_account
    if bank is None:
        zone = setup_of(cast(ProviderAccount, source.account)).report_time_zone
        return read_file(path, ReadOptions(**{"time_zone": zone, **source.options}), progress=progress)
    options = ReadOptions(**{"currency": bank.currency, "date_order": bank.date_order, **source.options})
    if options.columns and not source.preview:
        source.preview = _preview(path, options)
    try:
        return read_file(path, options, progress=progress)
    except NeedsMapping as error:
        if options.columns or bank.mapping.get("width") != _width(error.preview):
            raise
        return read_file(path, replace(options, **bank.mapping["options"] | source.options), progress=progress)


def _preview(path: Path, options: ReadOptions) -> list[list[str]]:
    """Empty if the file needs no mapping, and then none is saved."""
    try:
        read_file(path, replace(options, columns={}))
    except UnreadableFile as error:
        return [list(row) for row in error.preview] if isinstance(error, NeedsMapping) else []
    return []


@transaction.atomic
def _store(source: Import, file: BankFile | ProviderFile) -> None:
    lock_books(source.merchant_id)
    if isinstance(file, BankFile):
        if source.bank_account is None:
            raise Refusal("This is a bank statement. Import it into a bank account.")
        bank = BankAccount.objects.get(pk=source.bank_account.pk)
        stored = store_statements(source, bank, file)
        if "columns" in source.options and source.preview:
            bank.mapping = {"width": _width(source.preview), "options": source.options}
            bank.save(update_fields=["mapping"])
    elif file.content == "payouts":
        _account_for(source, file)
        stored = store_payouts(source, cast(Iterable[PayoutRow], file.rows))
    else:
        account = _account_for(source, file)
        rows = cast(Iterable[ReportRow], file.rows)
        stored = store_rows(source, rows, account_code=account.options.get("merchant_account", ""))
        if stored.first and stored.last:
            coverage.add(account.pk, stored.first, stored.last)
    _finish(source, stored)


def _adopt_or_check(source: Import, file: ProviderFile) -> None:
    """The whole file is read first, so one that is unreadable halfway does nothing."""
    account = _account_for(source, file)
    rows = list(cast(Iterable[PaymentRow], file.rows))
    tally = adoption.take_payments(account, rows, adopt=source.adopts)
    source.message = tally.summary
    _finish(source, Stored(len(rows), tally.adopted, None, None))


def _account_for(source: Import, file: ProviderFile) -> ProviderAccount:
    if source.account is None or source.account.provider != file.format:
        raise Refusal(f"This is a report from {file.format.title()}. Import it into an account at that provider.")
    return source.account


def _finish(source: Import, stored: Stored) -> None:
    source.status, source.lines, source.new_lines = Import.Status.IMPORTED, stored.lines, stored.new_lines
    source.save()
    refused_files.end_alerts(source)


def _width(preview: Iterable[Any]) -> int:
    """A saved mapping is by position, so it is not applied once the bank has added a column."""
    return max(map(len, preview), default=0)


@contextmanager
def _on_disk(source: Import) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="tillbook-import-") as file:
        file.writelines(original(source))
        file.flush()
        yield Path(file.name)

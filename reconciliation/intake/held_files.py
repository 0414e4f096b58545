"""A file that waits for a person, who sees what it would do, answers what is open, and imports or discards it."""

from contextlib import closing
from typing import IO

import msgspec
from django.db import transaction

from access import audit
from access.audit import Actor
from core import outbox
from core.errors import Refusal
from core.models import Job
from core.tables.options import ReadOptions
from providers.models import ProviderAccount
from reconciliation import topics
from reconciliation.intake import files, layouts, originals, preview_lines, progress, refused_files
from reconciliation.intake.outlook import Outlook, look_at
from reconciliation.models import BankAccount, Import, Preview

HELD = Import.Status.HELD


@transaction.atomic
def hold(file: IO[bytes], name: str, into: ProviderAccount | BankAccount, *, actor: Actor, adopts: bool) -> Import:
    source = originals.keep(file, name, into, status=HELD, adopts=adopts, imported_by=actor.name)
    look_soon(source)
    return source


def can_read_again(source: Import) -> bool:
    ended = (Import.Status.REFUSED, Import.Status.DISCARDED, Import.Status.WITHDRAWN)
    return source.has_original and (source.status in ended or progress.has_stopped(source))


@transaction.atomic
def read_again(source: Import, *, actor: Actor) -> Import:
    """A withdrawn import stays as it is, and a copy of its file is held."""
    source = Import.objects.select_for_update(no_key=True).get(pk=source.pk)
    if not can_read_again(source):
        raise Refusal("Only a file that was refused, stopped, discarded or withdrawn can be read again.")
    if source.status == Import.Status.WITHDRAWN:
        source = originals.duplicate(source, imported_by=actor.name)
    source.status, source.message = HELD, ""
    source.save()
    look_soon(source)
    audit.record(actor, "file.retried", source.pk, merchant_id=source.merchant_id, summary=f"Read {source} again")
    return source


@transaction.atomic
def answer(source: Import, into: ProviderAccount | BankAccount, options: ReadOptions) -> None:
    source = _lock(source)
    if layouts.answers_in(options) != layouts.answers_in(answers_of(source)):
        source.options, source.uses_layouts = layouts.answers_in(options), False
    originals.direct(source, into)
    source.save()
    look_soon(source)


@transaction.atomic
def accept(source: Import, *, layout_name: str, actor: Actor) -> None:
    source = _lock(source)
    outlook, is_current = outlook_of(source)
    if not is_current or outlook.refusal:
        raise Refusal("The file cannot be imported as it stands. Look at it again.")
    if outlook.table:
        source.options, source.uses_layouts = layouts.answers_in(outlook.table.options), False
        if layout_name:
            layouts.save(source, outlook.table, layout_name, actor=actor)
    source.imported_by = actor.name
    _decide(source, Import.Status.WAITING)
    files.request_import(source, actor=actor)


@transaction.atomic
def discard(source: Import, *, actor: Actor) -> None:
    _decide(_lock(source), Import.Status.DISCARDED)
    audit.record(actor, "file.discarded", source.pk, merchant_id=source.merchant_id, summary=f"Discarded {source}")


def outlook_of(source: Import) -> tuple[Outlook, bool]:
    """The last one, and whether it is for the answers as they now are."""
    preview = Preview.objects.filter(source=source).first()
    return (msgspec.convert(preview.content, Outlook), preview.is_current) if preview else (Outlook(), False)


def answers_of(source: Import) -> ReadOptions:
    """With those of the layout that was recognised."""
    table = outlook_of(source)[0].table if source.uses_layouts else None
    return table.options if table else ReadOptions(**source.options)


def look_soon(source: Import) -> None:
    Preview.objects.filter(source=source).update(is_current=False)
    outbox.enqueue(topics.PREVIEW, source.pk, lane=topics.previews_lane(source.merchant_id))


def preview_job(job: Job) -> None:
    """An answer that comes meanwhile has the job run again."""
    source = Import.objects.get(pk=job.subject)
    if source.status != HELD:
        return
    asked = {name: getattr(source, name) for name in ("options", "account", "bank_account", "status")}
    with closing(preview_lines.Spool()) as spool, progress.reporting(source) as on_progress:
        content = msgspec.to_builtins(look_at(source, spool, on_progress))
        with transaction.atomic():
            if Import.objects.select_for_update(no_key=True).filter(pk=source.pk, **asked).first():
                Preview.objects.update_or_create(source=source, defaults={"content": content, "is_current": True})
                spool.save(source)


def _lock(source: Import) -> Import:
    source = Import.objects.select_for_update(no_key=True).get(pk=source.pk)
    if source.status != HELD:
        raise Refusal(f"This file no longer waits for a decision. Its status is now: {source.get_status_display()}.")
    return source


def _decide(source: Import, status: Import.Status) -> None:
    source.status, source.message = status, ""
    source.save()
    Preview.objects.filter(source=source).delete()
    preview_lines.forget(source)
    refused_files.end_alert(source)

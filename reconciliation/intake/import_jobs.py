"""Imports in the background."""

from datetime import date

from django.db import transaction

from access import audit
from access.audit import SYSTEM, Actor
from core import outbox
from core.errors import Refusal
from core.models import Job
from providers.models import ProviderAccount
from reconciliation import runs, topics
from reconciliation.accounts import lock_books
from reconciliation.intake import adoption, files, held_files, inbox, progress, refused_files
from reconciliation.models import Import

# Whoever uploads a file is shown its page. Nobody is shown the page of these.
UNATTENDED = (inbox.FOLDER.name, SYSTEM.name)


def run_job(job: Job) -> None:
    source = Import.objects.get(pk=job.subject)
    is_unattended = source.imported_by in UNATTENDED
    if source.status == Import.Status.WAITING:
        with transaction.atomic():
            lock_books(source.merchant_id)  # A command may still be at this file.
        with progress.reporting(source) as on_progress:
            files.run_import(source, on_progress, holds_doubtful=is_unattended)
    if source.status == Import.Status.IMPORTED:
        runs.request_run(source.merchant_id)
    elif is_unattended and source.status in (Import.Status.REFUSED, Import.Status.HELD):
        refused_files.alert(source)
    if source.status == Import.Status.HELD:
        held_files.look_soon(source)


@transaction.atomic
def request_adoption(account: ProviderAccount, since: date, *, actor: Actor, reason: str) -> Import:
    source = Import.objects.create(
        merchant_id=account.merchant_id,
        account=account,
        name=f"Adoption of payments since {since}",
        options={"since": since.isoformat()},
        adopts=True,
        imported_by=actor.name,
    )
    outbox.enqueue(topics.ADOPT, source.pk, lane=topics.lane(account.merchant_id))
    audit.record(
        actor, "payments.adopted", account.pk, merchant_id=account.merchant_id, summary=source.name, reason=reason
    )
    return source


def adopt_job(job: Job) -> None:
    source = Import.objects.get(pk=job.subject)
    try:
        since = date.fromisoformat(source.options["since"])
        tally = adoption.adopt_since(ProviderAccount.objects.get(pk=source.account_id or ""), since)
        source.status, source.message, source.new_lines = Import.Status.IMPORTED, tally.summary, tally.adopted
    except Refusal as refusal:
        source.status, source.message = Import.Status.REFUSED, str(refusal)
    source.save()
    runs.request_run(source.merchant_id)

"""Imports in the background. An import is one transaction, so its progress is told through Redis."""

from contextlib import suppress
from datetime import date

import redis
from django.conf import settings
from django.db import transaction

from access import audit
from access.audit import SYSTEM, Actor
from core import outbox
from core.errors import Refusal
from core.models import Job
from providers.models import ProviderAccount
from reconciliation import runs, topics
from reconciliation.intake import adoption, files, inbox, refused_files
from reconciliation.models import Import

# Whoever uploads a file is shown its page. Nobody is shown the page of these.
UNATTENDED = (inbox.FOLDER.name, SYSTEM.name)
PROGRESS_SECONDS = 600


def run_job(job: Job) -> None:
    source = Import.objects.get(pk=job.subject)
    if source.status == Import.Status.WAITING:
        with _redis() as store:
            files.run_import(source, lambda fraction: _tell(store, source.pk, fraction))
    if source.status == Import.Status.IMPORTED:
        runs.request_run(source.merchant_id)
    elif source.imported_by in UNATTENDED:
        refused_files.alert(source)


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


def progress_of(source: Import) -> float:
    with suppress(redis.RedisError), _redis() as store:
        return float(str(store.get(f"import:{source.pk}") or 0))
    return 0


def _tell(store: redis.Redis, import_id: str, fraction: float) -> None:
    with suppress(redis.RedisError):
        store.set(f"import:{import_id}", fraction, ex=PROGRESS_SECONDS)


def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1, decode_responses=True)

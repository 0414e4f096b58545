from functools import cache
from typing import Any

from celery import signals
from django.utils import timezone

from backoffice import figures
from config.celery import app
from config.topics import HANDLERS
from core.outbox import relay
from core.outbox.threads import JobThreads
from ledger import sealing
from ops import retention
from payments.follow_up import expiring_authorizations
from reconciliation import runs
from reconciliation.intake import inbox
from webhooks import intake


@app.task(name="relay")
def publish_due_jobs() -> None:
    relay.publish_due()


@app.task(name=relay.RUN_TASK)
def run_jobs(*, job_ids: list[int]) -> None:
    _job_threads().run(job_ids)


@signals.worker_shutting_down.connect
def begin_no_more_jobs(**_: Any) -> None:
    _job_threads().begin_no_more()


@signals.worker_init.connect
def make_job_threads(**_: Any) -> None:
    """Before the first tasks, two of which could each make their own."""
    _job_threads()


@cache
def _job_threads() -> JobThreads:
    return JobThreads(app.conf.worker_concurrency, HANDLERS)


@app.task(name="seal_journals")
def seal_journals() -> None:
    sealing.seal_journals()


@app.task(name="watch_authorizations")
def watch_authorizations() -> None:
    expiring_authorizations.watch_expiring(now=timezone.now())


@app.task(name="review_refused_webhooks")
def review_refused_webhooks() -> None:
    intake.resolve_refusals()


@app.task(name="schedule_reconciliation")
def schedule_reconciliation() -> None:
    runs.schedule_daily()


@app.task(name="collect_inbox")
def collect_inbox() -> None:
    inbox.collect()


@app.task(name="add_up_figures")
def add_up_figures() -> None:
    figures.add_up(now=timezone.now())


@app.task(name="purge_expired_payloads")
def purge_expired_payloads() -> None:
    retention.purge_expired(now=timezone.now())

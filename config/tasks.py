from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from celery import signals
from django.utils import timezone

from accounting import totals
from backoffice import daily_email
from config.celery import app
from config.topics import HANDLERS, LANES
from core.outbox import wakeups
from core.outbox.relay import Relay, relays_for
from ledger import sealing
from ops import retention
from ops.buyers import retention as buyer_retention
from ops.restoring import open_payments
from payments.events import feed
from payments.follow_up import expiring_authorizations, refused_keys
from reconciliation import runs
from reconciliation.intake import inbox
from webhooks import intake


@app.task(name=wakeups.RELAY_TASK)
def run_due_jobs(*, kind: str = "") -> None:
    """A wake-up names the `kind` of lane that has work. Beat names none, and has every relay look once."""
    if kind:
        next(relay for relay in _relays() if kind in relay.lanes).run(watch_seconds=wakeups.WATCH_SECONDS)
        return
    with ThreadPoolExecutor(thread_name_prefix="relay") as loops:
        for relay in _relays():
            loops.submit(relay.run)


@app.task(name="run_jobs")
def run_jobs(*, job_ids: list[int]) -> None:
    """0.1.0 may have left these in Redis. The jobs themselves are in PostgreSQL."""
    run_due_jobs()


@signals.worker_shutting_down.connect
def begin_no_more_jobs(**_: Any) -> None:
    for relay in _relays():
        relay.stop()


@signals.worker_init.connect
def make_relays(**_: Any) -> None:
    """Before the first tasks, two of which could each make their own."""
    _relays()


@cache
def _relays() -> list[Relay]:
    lanes = {kind: lane for kind, lane in LANES.items() if lane.queue in app.amqp.queues.consume_from}
    return relays_for(lanes, HANDLERS, threads=app.conf.job_threads)


@app.task(name="place_events")
def place_events() -> None:
    feed.assign_all_positions()


@app.task(name="seal_journals")
def seal_journals() -> None:
    sealing.seal_journals(wait=False)


@app.task(name="watch_authorizations")
def watch_authorizations() -> None:
    expiring_authorizations.watch_expiring(now=timezone.now())


@app.task(name="review_refused_webhooks")
def review_refused_webhooks() -> None:
    intake.resolve_refusals()


@app.task(name="review_refused_keys")
def review_refused_keys() -> None:
    refused_keys.resolve_if_working()


@app.task(name="review_restored_payments")
def review_restored_payments() -> None:
    open_payments.clear_those_heard_of()


@app.task(name="schedule_erasures")
def schedule_erasures() -> None:
    buyer_retention.schedule()


@app.task(name="schedule_reconciliation")
def schedule_reconciliation() -> None:
    runs.schedule_daily()


@app.task(name="collect_inbox")
def collect_inbox() -> None:
    inbox.collect()


@app.task(name="add_up_figures")
def add_up_figures() -> None:
    totals.add_up(now=timezone.now())


@app.task(name="send_daily_emails")
def send_daily_emails() -> None:
    daily_email.send_due(now=timezone.now())


@app.task(name="purge_expired_payloads")
def purge_expired_payloads() -> None:
    retention.purge_expired(now=timezone.now())

"""Lease a job, run its handler, and record what is owed next."""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from core import alerts, http
from core.backoff import retry_at
from core.models import Job, Severity
from core.outbox import metrics
from core.outbox.wakeups import wake_relay
from core.postgres import rows
from core.postgres.statements import Statement

MAX_FAILURES = 6
# A job's HTTP calls end this long before its lease does, which leaves time to write down what they brought.
LEASE_MARGIN = timedelta(seconds=15)
PARKED = "job_parked"

# `IS TRUE` hides the conditions from the planner. On an empty outbox it would settle on reading the whole backlog.
LEASE = Statement(f"""
    UPDATE core_job
    SET lease = %(lease)s, runs = runs + 1, failures = failures + 1,
        held_until = %(now)s::timestamptz + make_interval(secs => coalesce((%(seconds)s::jsonb ->> topic)::int, 60))
    WHERE id = %(id)s
      AND (parked_at IS NULL AND due_at <= %(now)s AND (lease IS NULL OR held_until <= %(now)s)) IS TRUE
    RETURNING {rows.columns(Job)}
""")
FINISH = Statement("DELETE FROM core_job WHERE id = %(id)s AND lease = %(lease)s AND wakeups = %(wakeups)s RETURNING 1")
# A job that was asked for again while it ran keeps the time of that request.
RELEASE = Statement("""
    UPDATE core_job
    SET due_at = CASE WHEN wakeups = %(wakeups)s THEN %(due_at)s ELSE due_at END,
        lease = NULL, held_until = NULL, failures = %(failures)s, last_error = %(error)s
    WHERE id = %(id)s AND lease = %(lease)s
""")

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Handler:
    """`run` returns when to run again, or None when the work is done.

    A handler that `may_retry` is safe to repeat after a crash at any point. Any other is parked for a person.
    """

    run: Callable[[Job], datetime | None]
    may_retry: bool
    lease: timedelta = timedelta(seconds=40)

    @property
    def most_failures(self) -> int:
        return MAX_FAILURES if self.may_retry else 1


def run(job_id: int, handlers: Mapping[str, Handler]) -> None:
    """Does nothing if the job is done, not due, or running elsewhere, so an id may be published any number of times."""
    seconds = json.dumps({topic: int(handler.lease.total_seconds()) for topic, handler in handlers.items()})
    for leased in LEASE.rows(id=job_id, lease=uuid.uuid4(), now=timezone.now(), seconds=seconds):
        job = rows.load(Job, leased)
        structlog.contextvars.bind_contextvars(topic=job.topic, subject=job.subject)
        try:
            _run_leased(job, handlers.get(job.topic, Handler(_unknown_topic, may_retry=True)))
        finally:
            structlog.contextvars.clear_contextvars()  # With the ids that the handler bound.
        wake_relay()  # Its lane has room again.


def retry(job: Job) -> None:
    with transaction.atomic():
        Job.objects.filter(pk=job.pk).exclude(parked_at=None).update(parked_at=None, failures=0, due_at=timezone.now())
        alerts.resolve(PARKED, str(job))


def _run_leased(job: Job, handler: Handler) -> None:
    if job.failures > handler.most_failures:
        _park(job, "Its worker stopped before it finished.")
        return
    try:
        with http.deadline((handler.lease - LEASE_MARGIN).total_seconds()):
            again_at = handler.run(job)
    except Exception as error:
        log.exception("job failed")
        metrics.RUNS.add(job.topic, "crashed")
        _record_failure(job, handler, error)
    else:
        metrics.RUNS.add(job.topic, "ok")
        if again_at or not FINISH.rows(id=job.pk, lease=job.lease, wakeups=job.wakeups):
            _end_lease(job, again_at or timezone.now(), failures=0, error="")


def _record_failure(job: Job, handler: Handler, error: Exception) -> None:
    message = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:300]}"
    database_was_away = handler.may_retry and isinstance(error, OperationalError | InterfaceError)
    failures = job.failures - 1 if database_was_away else job.failures
    if failures >= handler.most_failures:
        _park(job, message)
    else:
        _end_lease(job, retry_at(job.failures, first_seconds=2, longest_seconds=60), failures=failures, error=message)


def _end_lease(job: Job, due_at: datetime, *, failures: int, error: str) -> None:
    RELEASE.write(id=job.pk, lease=job.lease, wakeups=job.wakeups, due_at=due_at, failures=failures, error=error)


@transaction.atomic
def _park(job: Job, error: str) -> None:
    still_leased = Job.objects.filter(pk=job.pk, lease=job.lease)
    if not still_leased.update(parked_at=timezone.now(), lease=None, held_until=None, last_error=error):
        return
    alerts.raise_alert(
        PARKED,
        str(job),
        severity=Severity.CRITICAL,
        title=f"The job {job} keeps failing and is parked",
        advice=f"{error} It can be run again once the cause is mended. Other work goes on.",
        link=f"/admin/core/job/{job.pk}/change/",
        # An alert about a failed notice would be sent the same way, and fail in turn, without end.
        notify=job.topic not in (alerts.SEND_EMAIL, alerts.SEND_CHAT),
    )


def _unknown_topic(job: Job) -> None:
    raise LookupError(f"This version has no handler for {job.topic}.")

"""Run a leased job's handler, and say what is owed next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from core import alerts, http, rows
from core.backoff import retry_at
from core.models import Job, Severity
from core.outbox import Postponed, leases, metrics
from core.outbox.leases import Outcome
from core.sql import Statement

MAX_FAILURES = 6
PARKED = "job_parked"

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Lane:
    queue: str
    width: int
    # Lanes of this kind have a relay and threads of their own, so however many of them hang, they take no other's.
    is_apart: bool = False


@dataclass(frozen=True)
class Handler:
    """`run` returns when to run again, or None when the work is done.

    A handler that `may_retry` is safe to repeat after a crash at any point. Any other is parked for a person.
    At its `time_limit` its HTTP calls end, and its lease is no longer renewed.

    `loads` reads the subjects of a whole batch. It takes `%(subjects)s`, a JSON array, and gives a row for each with
    the subject and a JSON text, which becomes `job.loaded`.
    """

    run: Callable[[Job], datetime | None]
    may_retry: bool
    time_limit: timedelta = timedelta(seconds=25)
    loads: Statement | None = None

    @property
    def is_long(self) -> bool:
        return self.time_limit > timedelta(minutes=1)

    @property
    def most_failures(self) -> int:
        return MAX_FAILURES if self.may_retry else 1


def handler_of(job: Job, handlers: Mapping[str, Handler]) -> Handler:
    return handlers.get(job.topic) or Handler(_unknown_topic, may_retry=True)


def take(
    lanes: Mapping[str, Lane], handlers: Mapping[str, Handler], *, most: int, shares: Mapping[str, int] | None = None
) -> list[Job]:
    """Lease due jobs, and read their subjects."""
    jobs = leases.take({kind: lane.width for kind, lane in lanes.items()}, most=most, shares=shares)
    for topic in {job.topic for job in jobs} & handlers.keys():
        if statement := handlers[topic].loads:
            by_subject = {job.subject: job for job in jobs if job.topic == topic}
            for subject, stored in statement.rows(subjects=rows.to_json(list(by_subject))):
                by_subject[subject].loaded = stored
    return jobs


def run(job: Job, handler: Handler) -> Outcome:
    if job.failures > handler.most_failures:
        return _park(job, "Its worker stopped before it finished.")
    structlog.contextvars.bind_contextvars(topic=job.topic, subject=job.subject)
    try:
        with http.deadline(handler.time_limit.total_seconds()):
            outcome = Outcome(job, handler.run(job))
    except Postponed as postponed:
        outcome = Outcome(job, postponed.until, counts=False)
    except Exception as error:
        log.exception("job failed")
        outcome = _failure(job, handler, error)
    finally:
        structlog.contextvars.clear_contextvars()  # With the ids that the handler bound.
    metrics.RUNS.add(job.topic, "crashed" if outcome.error else "ok")
    return outcome


def run_next(lanes: Mapping[str, Lane], handlers: Mapping[str, Handler]) -> bool:
    """Run the job that has been due the longest, in this thread, where there is no worker. False if none is due."""
    jobs = take(lanes, handlers, most=1)
    outcomes = [run(job, handler_of(job, handlers)) for job in jobs]
    while outcomes:
        outcomes = leases.end(outcomes)
    return bool(jobs)


def retry(job: Job) -> None:
    with transaction.atomic():
        Job.objects.filter(pk=job.pk).exclude(parked_at=None).update(parked_at=None, failures=0, due_at=timezone.now())
        alerts.resolve(PARKED, str(job))


def _failure(job: Job, handler: Handler, error: Exception) -> Outcome:
    message = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:300]}"
    database_was_away = handler.may_retry and isinstance(error, OperationalError | InterfaceError)
    failures = job.failures - 1 if database_was_away else job.failures
    if failures >= handler.most_failures:
        return _park(job, message)
    return Outcome(job, retry_at(job.failures, first_seconds=2, longest_seconds=60), failures, message)


@transaction.atomic
def _park(job: Job, error: str) -> Outcome:
    """This ends the lease, so the outcome changes nothing more."""
    still_leased = Job.objects.filter(pk=job.pk, lease=job.lease)
    if still_leased.update(parked_at=timezone.now(), lease=None, held_until=None, last_error=error):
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
    return Outcome(job, error=error)


def _unknown_topic(job: Job) -> None:
    raise LookupError(f"This version has no handler for {job.topic}.")

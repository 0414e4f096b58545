import random
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from core.outbox.wakeups import wake_relay
from core.writes import Write, Writes

ENQUEUE = Write("""
    INSERT INTO core_job AS job (topic, subject, lane, created_at, due_at)
    SELECT topic, subject, lane, created_at, due_at FROM json_populate_recordset(NULL::core_job, %(rows)s::json)
    ORDER BY topic, subject
    ON CONFLICT (topic, subject)
    DO UPDATE SET due_at = least(job.due_at, excluded.due_at), wakeups = job.wakeups + 1
    RETURNING 1
""")
WITHDRAW = Write("""
    DELETE FROM core_job WHERE id = ANY(ARRAY(
        SELECT (
            SELECT id FROM core_job WHERE topic = given.topic AND subject = given.subject
              AND lease IS NULL AND parked_at IS NULL FOR UPDATE SKIP LOCKED
        ) FROM json_to_recordset(%(rows)s::json) AS given (topic text, subject text)
    ))
    RETURNING 1
""")


class Postponed(Exception):
    """Raised by a handler that waits for a limit of our own. It runs again shortly, and this run does not count."""

    def __init__(self) -> None:
        self.until = timezone.now() + timedelta(seconds=random.uniform(0.5, 1.5))


def enqueue(
    topic: str, *subjects: str, lane: str, due_at: datetime | None = None, writes: Writes | None = None
) -> None:
    """Have the topic's handler run for each subject after the transaction commits, by `due_at` at the latest.

    A lane is `kind` or `kind:owner`. A job that exists is brought forward, and one that is running runs again.
    The jobs are written at once, or else with the other `writes`.
    """
    now, into = timezone.now(), writes or Writes()
    for subject in subjects:
        job = {"topic": topic, "subject": subject, "lane": lane, "created_at": now, "due_at": due_at or now}
        into.add(ENQUEUE, job, key=(topic, subject))
    if due_at is None:
        into.on_commit(partial(wake_relay, lane))
    if writes is None:
        into.send()


def withdraw(topic: str, subject: str, *, writes: Writes) -> None:
    """Spare a waiting job the run in which it would find nothing left to do."""
    writes.add(WITHDRAW, {"topic": topic, "subject": subject})

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from core.outbox.wakeups import wake_relay
from core.postgres.statements import Statement

ENQUEUE = Statement("""
    INSERT INTO core_job AS job (topic, subject, lane, created_at, due_at)
    SELECT %(topic)s::text, unnest(%(subjects)s::text[]), %(lane)s::text, %(now)s::timestamptz, %(due_at)s::timestamptz
    ON CONFLICT (topic, subject)
    DO UPDATE SET due_at = least(job.due_at, excluded.due_at), wakeups = job.wakeups + 1
""")


def enqueue(topic: str, *subjects: str, lane: str, due_at: datetime | None = None) -> None:
    """Have the topic's handler run for each subject after the transaction commits, by `due_at` at the latest.

    A lane is `kind` or `kind:owner`. A job that exists is brought forward, and one that is running runs again.
    """
    now = timezone.now()
    ENQUEUE.write(topic=topic, subjects=list(subjects), lane=lane, now=now, due_at=due_at or now)
    if due_at is None:
        transaction.on_commit(wake_relay)

"""Choose the jobs to publish. The backlog stays in PostgreSQL; Redis holds only what is about to run."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from core import sql
from core.postgres.statements import Statement

RUN_TASK = "run_jobs"

# A published job that no worker has leased by then is taken for lost, and is published again.
PUBLISHED_FOR = timedelta(seconds=10)

# The recursion hops from lane to lane along the index, so the cost does not grow with the backlog.
CLAIM_DUE = Statement("""
    WITH RECURSIVE lanes AS (
        SELECT min(lane) AS lane FROM core_job WHERE parked_at IS NULL
        UNION ALL
        SELECT (SELECT min(lane) FROM core_job WHERE parked_at IS NULL AND lane > lanes.lane)
        FROM lanes WHERE lanes.lane IS NOT NULL
    )
    UPDATE core_job SET held_until = %(held_until)s, lease = NULL
    WHERE id = ANY(ARRAY(
        SELECT due.id FROM lanes, LATERAL (
            SELECT id FROM core_job
            WHERE lane = lanes.lane AND parked_at IS NULL AND due_at <= %(now)s
              AND (held_until IS NULL OR held_until <= %(now)s)
            ORDER BY due_at
            LIMIT greatest(0, (%(widths)s::jsonb ->> split_part(lanes.lane, ':', 1))::int
                - (SELECT count(*) FROM core_job WHERE lane = lanes.lane AND held_until > %(now)s))
            FOR UPDATE SKIP LOCKED
        ) due
    ))
    RETURNING due_at, id, split_part(lane, ':', 1)
""")


@dataclass(frozen=True)
class Lane:
    queue: str
    width: int


def publish_due() -> None:
    """One Celery task for each queue, since a task costs more than most jobs do."""
    batches = defaultdict(list)
    for job_id, queue in claim_due(import_string(f"{settings.OUTBOX_TOPICS}.LANES"), now=timezone.now()):
        batches[queue].append(job_id)
    sql.return_connection()
    for queue, job_ids in batches.items():
        current_app.send_task(RUN_TASK, kwargs={"job_ids": job_ids}, queue=queue, ignore_result=True)


def claim_due(lanes: Mapping[str, Lane], *, now: datetime) -> list[tuple[int, str]]:
    """Fill each lane up to its width. Returns job ids with their queues, oldest first."""
    widths = json.dumps({kind: lane.width for kind, lane in lanes.items()})
    with transaction.atomic():
        sql.lock_name("relay")  # Two relays that counted at once would each fill the same room.
        claimed = CLAIM_DUE.rows(now=now, held_until=now + PUBLISHED_FOR, widths=widths)
    return [(job_id, lanes[kind].queue) for _, job_id, kind in sorted(claimed)]

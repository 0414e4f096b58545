"""Take, renew and end leases on jobs, many at a time. None of this waits for a lock, so no worker can stall another."""

import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from core import rows
from core.models import Job
from core.sql import Statement

# A job whose worker has died is run again after this long.
LEASE = timedelta(seconds=40)

# The recursion hops from lane to lane along the index, so the cost does not grow with the backlog. Workers that ask
# at the same moment choose the same jobs, and each gets those that it locks first, so together they keep to a width.
TAKE = Statement("""
    WITH RECURSIVE lanes AS (
        SELECT min(lane) AS lane FROM core_job WHERE parked_at IS NULL
        UNION ALL
        SELECT (SELECT min(lane) FROM core_job WHERE parked_at IS NULL AND lane > lanes.lane)
        FROM lanes WHERE lanes.lane IS NOT NULL
    ), chosen AS (
        SELECT due.id FROM lanes, LATERAL (
            SELECT *, row_number() OVER () AS turn FROM (
                SELECT id, due_at FROM core_job
                WHERE lane = lanes.lane AND parked_at IS NULL AND due_at <= %(now)s
                  AND (held_until IS NULL OR held_until <= %(now)s)
                ORDER BY due_at LIMIT 32
            ) oldest
            LIMIT greatest(0, least(
                (%(shares)s::jsonb ->> lanes.lane)::int,
                (%(widths)s::jsonb ->> split_part(lanes.lane, ':', 1))::int
                    - (SELECT count(*) FROM core_job WHERE lane = lanes.lane AND held_until > %(now)s)
            ))
        ) due
        WHERE %(widths)s::jsonb ? split_part(lanes.lane, ':', 1)
        ORDER BY turn, due.due_at, due.id LIMIT %(most)s
    )
    UPDATE core_job SET lease = %(lease)s, held_until = %(until)s, runs = runs + 1, failures = failures + 1
    WHERE id = ANY(ARRAY(
        SELECT id FROM core_job WHERE id = ANY(ARRAY(SELECT id FROM chosen))
          AND (parked_at IS NULL AND due_at <= %(now)s AND (held_until IS NULL OR held_until <= %(now)s)) IS TRUE
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING to_json(core_job)::text
""")
RENEW = Statement("""
    UPDATE core_job SET held_until = %(until)s WHERE id = ANY(ARRAY(
        SELECT id FROM core_job WHERE id = ANY(%(ids)s) AND lease = ANY(%(leases)s) FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
""")
# A job that was asked for again while it ran is kept, with the time of that request.
END = Statement("""
    WITH ours AS (
        SELECT given.*, job.wakeups > given.wakeups AS is_wanted
        FROM json_to_recordset(%(outcomes)s::json)
            AS given (id bigint, lease uuid, wakeups int, due_at timestamptz, runs int, failures int, error text),
        LATERAL (SELECT wakeups FROM core_job WHERE id = given.id AND lease = given.lease FOR UPDATE SKIP LOCKED) job
    ), done AS (
        DELETE FROM core_job WHERE id = ANY(ARRAY(SELECT id FROM ours WHERE due_at IS NULL AND NOT is_wanted))
    ), kept AS (
        UPDATE core_job job SET lease = NULL, held_until = NULL, (due_at, runs, failures, last_error) = (
            SELECT CASE WHEN is_wanted THEN job.due_at ELSE due_at END, runs, failures, error
            FROM ours WHERE id = job.id
        )
        WHERE id = ANY(ARRAY(SELECT id FROM ours WHERE due_at IS NOT NULL OR is_wanted))
    )
    SELECT id FROM json_to_recordset(%(outcomes)s::json) AS given (id bigint, lease uuid)
    WHERE id NOT IN (SELECT id FROM ours) AND lease = (SELECT lease FROM core_job WHERE id = given.id)
""")


@dataclass(frozen=True)
class Outcome:
    """How a run of this job ended. Without `due_at` the work is done."""

    job: Job
    due_at: datetime | None = None
    failures: int = 0
    error: str = ""
    counts: bool = True


def take(widths: Mapping[str, int], *, most: int, shares: Mapping[str, int] | None = None) -> list[Job]:
    """Due jobs, oldest first, from each lane in turn. `shares` holds some lanes to fewer than they have room for."""
    now = timezone.now()
    limits = {"widths": rows.to_json(widths), "shares": rows.to_json(shares or {}), "most": most}
    taken = TAKE.rows(now=now, until=now + LEASE, lease=uuid.uuid4(), **limits)
    return sorted((rows.load(Job, rows.parse(job)) for (job,) in taken), key=lambda job: job.due_at)


def renew(jobs: Collection[Job]) -> None:
    until = timezone.now() + LEASE
    renewed = RENEW.rows(ids=[job.pk for job in jobs], leases=[job.lease for job in jobs], until=until)
    for job in jobs:
        if (job.pk,) in renewed:
            job.held_until = until


def end(outcomes: Collection[Outcome]) -> list[Outcome]:
    """Returns those whose job another transaction has locked. A lease that was taken over is left alone."""
    given = [
        {
            "id": outcome.job.pk,
            "lease": outcome.job.lease,
            "wakeups": outcome.job.wakeups,
            "due_at": outcome.due_at,
            "runs": outcome.job.runs - (not outcome.counts),
            "failures": outcome.failures,
            "error": outcome.error,
        }
        for outcome in outcomes
    ]
    locked = END.rows(outcomes=rows.to_json(given))
    return [outcome for outcome in outcomes if (outcome.job.pk,) in locked]

"""Work that is due and that no worker takes. Whoever asks works it out, since no worker may be there to say so."""

import time
from datetime import datetime, timedelta

from django.utils import timezone

from core import sql

UNATTENDED_AFTER = timedelta(minutes=1)
# A lane that works off a backlog has no lease for a moment between two batches.
SECOND_LOOK_SECONDS = 0.3

# Each lane in which no job runs, and since when its first job has waited. A lane that is full behind a slow provider
# has leases, and is left out. The recursion hops from lane to lane along the index, so a backlog costs nothing.
IDLE_LANES = """
    WITH RECURSIVE lanes AS (
        SELECT min(lane) AS lane FROM core_job WHERE parked_at IS NULL
        UNION ALL
        SELECT (SELECT min(lane) FROM core_job WHERE parked_at IS NULL AND lane > lanes.lane)
        FROM lanes WHERE lanes.lane IS NOT NULL
    )
    SELECT lane, since FROM lanes, LATERAL (
        SELECT min(greatest(due_at, CASE WHEN lease IS NOT NULL THEN held_until END)) AS since FROM (
            SELECT due_at, lease, held_until FROM core_job
            WHERE lane = lanes.lane AND parked_at IS NULL AND due_at <= %(now)s ORDER BY due_at LIMIT 200
        ) oldest
    ) waiting
    WHERE since IS NOT NULL AND (
        SELECT 1 FROM core_job WHERE lane = lanes.lane AND held_until > %(now)s AND lease IS NOT NULL
        ORDER BY held_until DESC LIMIT 1
    ) IS NULL
"""


def unattended_lanes() -> dict[str, datetime]:
    """Each kind of lane whose work is not being done, and since when."""
    if found := _waiting_too_long():
        time.sleep(SECOND_LOOK_SECONDS)
        found &= _waiting_too_long()
    newest_first = sorted(found, key=lambda lane: lane[1], reverse=True)
    return {lane.partition(":")[0]: since for lane, since in newest_first}


def _waiting_too_long() -> set[tuple[str, datetime]]:
    now = timezone.now()
    return {(lane, since) for lane, since in sql.rows(IDLE_LANES, {"now": now}) if now - since > UNATTENDED_AFTER}

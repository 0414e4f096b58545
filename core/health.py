"""Keep the health of each connection to another system, at almost no cost to a payment."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db import Error
from django.utils import timezone

from core import sql
from core.models import Health

# A process writes more of the same no more often than this, so a time may be this much early.
PRECISION = timedelta(seconds=10)

NOTE = """
    INSERT INTO core_health AS health (subject, succeeded_at, failed_at, cause)
    VALUES (%(subject)s, %(succeeded_at)s, %(failed_at)s, %(cause)s)
    ON CONFLICT (subject) DO UPDATE SET
        succeeded_at = greatest(health.succeeded_at, excluded.succeeded_at),
        failed_at = greatest(health.failed_at, excluded.failed_at),
        cause = coalesce(nullif(excluded.cause, ''), health.cause)
"""

# By subject, whether this process last wrote a failure, and when.
_written: dict[str, tuple[bool, datetime]] = {}


def note(subject: str, failure: str = "") -> None:
    now = timezone.now()
    _written[subject] = bool(failure), now
    times = {"succeeded_at": None if failure else now, "failed_at": now if failure else None}
    sql.rows(NOTE, {"subject": subject, "cause": failure.replace("\0", "")[:500], **times})


def note_in_passing(subject: str, failure: str = "") -> None:
    """For each call or webhook, outside a transaction. The work that it tells of goes on even if this fails."""
    was_failure, at = _written.get(subject, (None, None))
    if at is None or was_failure != bool(failure) or abs(timezone.now() - at) > PRECISION:
        with suppress(Error):
            note(subject, failure)


def read(*subjects: str) -> list[Health]:
    found = Health.objects.in_bulk(subjects)
    return [found.get(subject) or Health(subject) for subject in subjects]

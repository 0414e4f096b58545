"""How far the reading of a file has come. An import is one transaction, so that is told through Redis."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import redis
from django.conf import settings

from core.models import Job
from reconciliation import topics
from reconciliation.models import Import

KEPT_SECONDS = 600


@contextmanager
def reporting(source: Import) -> Iterator[Callable[[float], None]]:
    def on_progress(fraction: float) -> None:
        with suppress(redis.RedisError):
            store.set(f"import:{source.pk}", fraction, ex=KEPT_SECONDS)

    with _redis() as store:
        on_progress(0)
        yield on_progress


def fraction_read(source: Import) -> float:
    with suppress(redis.RedisError), _redis() as store:
        return float(str(store.get(f"import:{source.pk}") or 0))
    return 0


def has_stopped(source: Import) -> bool:
    """It waits, and no job is going to take it up."""
    jobs = Job.objects.filter(topic__in=[topics.IMPORT, topics.ADOPT], subject=source.pk, parked_at=None)
    still_waits = Import.objects.filter(pk=source.pk, status=Import.Status.WAITING)
    return source.status == Import.Status.WAITING and not jobs.exists() and still_waits.exists()


def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1, decode_responses=True)

import time
from functools import cache

import redis
import structlog
from django.conf import settings
from limits import RateLimitItemPerSecond
from limits.storage import RedisStorage
from limits.strategies import MovingWindowRateLimiter

REDIS_TIMEOUT_SECONDS = 0.25
# If every request waited out the timeout, a silent Redis would itself limit a process to a few a second.
REST_AFTER_ERROR_SECONDS = 5

log = structlog.get_logger(__name__)


class Limiter:
    def __init__(self, url: str) -> None:
        storage = RedisStorage(url, socket_timeout=REDIS_TIMEOUT_SECONDS, socket_connect_timeout=REDIS_TIMEOUT_SECONDS)
        self._windows = MovingWindowRateLimiter(storage)
        self._rests_until = 0.0

    def admit(self, name: str, per_second: int) -> bool:
        if time.monotonic() < self._rests_until:
            return True
        try:
            return self._windows.hit(RateLimitItemPerSecond(per_second), name)
        except redis.RedisError:
            self._rests_until = time.monotonic() + REST_AFTER_ERROR_SECONDS
            log.warning("rate limit not applied: Redis does not answer", limit=name)
            return True


_limiter = cache(Limiter)


def admit(name: str, *, per_second: int | None) -> bool:
    """Count one request. With Redis down everything is admitted: a limit must not become an outage."""
    return not per_second or _limiter(settings.REDIS_URL).admit(name, per_second)

"""Running totals over every process: each adds up in memory, and one thread adds that to a hash in Redis.

Redis rather than PostgreSQL, so that the errors of a database outage show while it lasts. An emptied Redis is a
counter reset, which Prometheus expects. While Redis is away the sums wait here, in one number per series.
"""

import json
import os
import threading
import uuid
from collections import defaultdict
from contextlib import suppress
from functools import cache

import redis
import structlog
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

# A metric's name, its label values, and which part of a histogram this is.
Series = tuple[str, tuple[str, ...], str]

SEND_EVERY_SECONDS = 2
# Bounds what a silent Redis adds to a scrape, and to the exit of a process.
REDIS_TIMEOUT_SECONDS = 1
HASH = "metrics:totals"
OWNER = "metrics:server"

# A snapshot or a promoted replica brings back totals that are a little behind. Prometheus would take that dip for a
# reset, and all that is left for new traffic. So a server that did not add the totals up itself starts from zero.
DROP_INHERITED = """
    local info = redis.pcall('INFO', 'server')
    local server = type(info) == 'string' and string.match(info, 'run_id:(%x+)') or ''
    if redis.call('GET', KEYS[2]) ~= server then
        redis.call('DEL', KEYS[1])
        redis.call('SET', KEYS[2], server)
    end
"""
# A batch whose reply was lost is sent again, so Redis remembers each sender's last one, for a day.
ADD_ONCE = f"""
    {DROP_INHERITED}
    if redis.call('GET', KEYS[3]) == ARGV[1] then return end
    redis.call('SET', KEYS[3], ARGV[1], 'EX', 86400)
    for i = 2, #ARGV, 2 do redis.call('HINCRBYFLOAT', KEYS[1], ARGV[i], ARGV[i + 1]) end
"""
READ = f"{DROP_INHERITED} return redis.call('HGETALL', KEYS[1])"

log = structlog.get_logger(__name__)


class CounterBuffer:
    """What one process has counted and Redis has not yet confirmed."""

    def __init__(self) -> None:
        self._name = f"metrics:sender:{uuid.uuid4().hex}"
        self._counting, self.sending = threading.Lock(), threading.Lock()
        self._sums: defaultdict[Series, float] = defaultdict(float)
        self._unconfirmed: list[str | float] = []
        self._has_sender = False

    def add(self, *amounts: tuple[Series, float]) -> None:
        with self._counting:
            for series, amount in amounts:
                self._sums[series] += amount
            if not self._has_sender:
                self._has_sender = True
                threading.Thread(target=self._keep_sending, name="metrics", daemon=False).start()

    def send(self) -> None:
        with self.sending:
            self._send_unconfirmed()
            with self._counting:
                sums, self._sums = self._sums, defaultdict(float)
            if sums:
                self._unconfirmed = [uuid.uuid4().hex]
                for series, amount in sums.items():
                    self._unconfirmed += [json.dumps(series), amount]
                self._send_unconfirmed()

    def _send_unconfirmed(self) -> None:
        if self._unconfirmed:
            client().eval(ADD_ONCE, 3, HASH, OWNER, self._name, *map(str, self._unconfirmed))
            self._unconfirmed = []

    def _keep_sending(self) -> None:
        """Sends once more when the main thread ends. `atexit` would not do: a forked web worker never runs it."""
        main, was_failing = threading.main_thread(), False
        while main.is_alive():
            try:
                self.send()
                was_failing = False
            except Exception as error:
                if not was_failing and main.is_alive():
                    log.warning("metrics not sent to Redis; they wait in memory", error=type(error).__name__)
                was_failing = True
            main.join(SEND_EVERY_SECONDS)
        with suppress(Exception):  # Not logged: the process is ending, and its streams may be closed.
            self.send()


@cache
def tally() -> CounterBuffer:
    return CounterBuffer()


def _start_afresh() -> None:
    """A child must not send its parent's sums again. Making the tally now keeps two threads from each making one."""
    tally.cache_clear()
    tally()


# A fork waits for a send to end. The child would inherit the locks that the send holds, and hang on them for ever.
os.register_at_fork(
    before=lambda: tally().sending.acquire(),
    after_in_parent=lambda: tally().sending.release(),
    after_in_child=_start_afresh,
)
tally()


def read() -> dict[Series, float]:
    """Raises `RedisError`."""
    stored: list[bytes] = client().eval(READ, 2, HASH, OWNER)
    found = {}
    for field, amount in zip(stored[::2], stored[1::2], strict=True):
        name, labels, part = json.loads(field)
        found[name, tuple(labels), part] = float(amount)
    return found


def client() -> redis.Redis:
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> redis.Redis:
    timeout = REDIS_TIMEOUT_SECONDS
    return redis.Redis.from_url(
        url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0)
    )

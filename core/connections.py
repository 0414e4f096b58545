"""Pooled connections that notice a server which has gone silent, or has dropped them.

The kernel of a frozen server still acknowledges what is sent, so keepalives find nothing wrong. A deadline for each
statement would cut off reports and imports. Instead, while a statement is slow, a watchdog asks the same server a
trivial question on a new connection, and cuts its connections only if that gets no answer either.
"""

import os
import select
import socket
import threading
import time
import weakref
from contextlib import suppress
from typing import Any, Self

import psycopg
import structlog
from psycopg import pq
from psycopg.conninfo import make_conninfo

# Nobody waits at a screen for a worker or a command, and to cut one off may waste a long import.
PATIENT_SECONDS = 30.0
LOOK_SECONDS = 0.5

log = structlog.get_logger(__name__)


class WatchedConnection(psycopg.Connection[Any]):
    server: str
    waiting_since: float | None = None
    # Our own handle on the socket. libpq may close its one at any time, and the number pass to another file.
    _line: socket.socket

    @classmethod
    def connect(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().connect(*args, **kwargs)
        self.server = make_conninfo(self.info.dsn, password=self.info.password or None)
        self._line = socket.socket(fileno=os.dup(self.fileno()))
        weakref.finalize(self, self._line.close)
        watchdog.watch(self)
        return self

    def wait(self, *args: Any, **kwargs: Any) -> Any:
        """psycopg makes every exchange with the server through this."""
        self.waiting_since = time.monotonic()
        try:
            return super().wait(*args, **kwargs)
        except psycopg.errors.IdleInTransactionSessionTimeout as error:  # To callers, one more lost connection.
            raise psycopg.OperationalError(str(error)) from error
        finally:
            self.waiting_since = None

    def cut(self) -> None:
        """From any thread. A statement that waits fails as it would if the server had crashed."""
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)

    def was_dropped(self) -> bool:
        """Nothing arrives on an idle connection but the server's farewell, or the failure of a keepalive."""
        return _is_ready(self.fileno(), select.POLLIN, seconds=0)


class Watchdog:
    def __init__(self) -> None:
        self.timeout_seconds = PATIENT_SECONDS
        self._connections: weakref.WeakSet[WatchedConnection] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def watch(self, connection: WatchedConnection) -> None:
        with self._lock:
            self._connections.add(connection)
            if not (self._thread and self._thread.is_alive()):  # A fork inherits no thread.
                self._thread = threading.Thread(target=self._run, name="database-watchdog", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        asked_at = 0.0
        while True:
            time.sleep(LOOK_SECONDS)
            slow_since = time.monotonic() - self.timeout_seconds / 3
            if asked_at > slow_since:
                continue
            for server in {one.server for one in self._watched() if (one.waiting_since or slow_since) < slow_since}:
                self._cut_if_silent(server)
                asked_at = time.monotonic()

    def _cut_if_silent(self, server: str) -> None:
        if _answers(server, seconds=self.timeout_seconds):
            return
        log.error("database silent", seconds=self.timeout_seconds)
        # The idle ones first, so that a caller who tries again is not handed one that is about to be cut.
        for connection in sorted(self._watched(), key=lambda one: one.waiting_since is not None):
            if connection.server == server:
                connection.cut()

    def _watched(self) -> list[WatchedConnection]:
        with self._lock:
            return list(self._connections)


watchdog = Watchdog()


def replace_if_dropped(connection: Any, **_: Any) -> None:
    """For Django's `connection_created`, which is sent each time a connection is taken from the pool.

    The pool's `check` option costs a round trip each time, and sleeps 1, 2, 4 and 8 seconds between dead connections:
    after a restart, requests would time out on a healthy database.
    """
    taken = connection.connection
    if isinstance(taken, WatchedConnection) and taken.was_dropped():
        taken.close()
        connection.close()  # The pool opens another in its place.
        connection.pool.check()  # The others have probably been dropped too.
        connection.ensure_connection()


def is_lock_timeout(error: BaseException) -> bool:
    return isinstance(error.__cause__, psycopg.errors.LockNotAvailable)


def _answers(server: str, *, seconds: float) -> bool:
    """A refusal is an answer too: a server with no connection to spare is alive. The query is to get past PgBouncer.

    Each step has the whole time, so that a pause of this process is not taken for one of the server.
    """
    probe = pq.PGconn.connect_start(server.encode())
    try:
        step = pq.PollingStatus.WRITING
        while step in (pq.PollingStatus.READING, pq.PollingStatus.WRITING):
            event = select.POLLIN if step == pq.PollingStatus.READING else select.POLLOUT
            if not _is_ready(probe.socket, event, seconds=seconds):
                return False
            step = pq.PollingStatus(probe.connect_poll())
        probe.send_query(b"SELECT 1")
        return _is_ready(probe.socket, select.POLLIN, seconds=seconds)
    except psycopg.Error:
        return True
    finally:
        probe.finish()


def _is_ready(descriptor: int, event: int, *, seconds: float) -> bool:
    poller = select.poll()
    poller.register(descriptor, event)
    return bool(poller.poll(seconds * 1000))

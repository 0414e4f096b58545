"""Past capacity, refuse early and cheaply, so that what is taken on is still answered in time.

Capacity is shared among callers, so that one who floods the server, or whose requests wait for a lock, stalls no other.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from time import sleep
from typing import Any

import msgspec
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse

from access import callers
from access.api.parsing import MAX_BODY_BYTES, await_body
from access.api.problems import CONTENT_TYPE, RETRY_AFTER_SECONDS, handle_exception, problem, problem_body
from access.request_log import LOGGED_PREFIX, log_refusal
from core import sql
from core.ids import new_id

MOST_WAITING = 128
# A caller may have this many places in line for each that it leaves free: three quarters of it, if it is alone.
PLACES_PER_FREE_PLACE = 3
MOST_WAIT_SECONDS = 1
# Requests that `pause` without a slot.
MOST_PAUSED = 16
# The server's own queue has no limit, so there is always a thread to take a request off it and refuse it.
THREADS = settings.API_REQUESTS_AT_A_TIME + MOST_WAITING + MOST_PAUSED + 16
BUSY = 503, "unavailable", "The server is busy and did nothing. Repeat the request with the same key."

_caller: ContextVar[str] = ContextVar("caller")
_pauses = threading.Semaphore(MOST_PAUSED)


def pause(seconds: float) -> bool:
    """Let a request sleep while another has its slot. False, and at once, if too many do so already."""
    if not _pauses.acquire(blocking=False):
        return False
    try:
        sql.return_connection()
        with process_slots(settings.API_REQUESTS_AT_A_TIME).lent(_caller.get()):
            sleep(seconds)
    finally:
        _pauses.release()
    return True


def refuse_if_full(environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes] | None:
    """The middleware's answer to a full line, given before Django is entered, which would cost four times as much."""
    slots = process_slots(settings.API_REQUESTS_AT_A_TIME)
    if not slots.waiting or not environ["PATH_INFO"].startswith(LOGGED_PREFIX):
        return None
    if slots.has_place(callers.recognize(environ) or callers.UNKNOWN):
        return None
    with suppress(ValueError, OSError):  # With a body left unread, the server may close the connection.
        if 0 < (length := int(environ.get("CONTENT_LENGTH") or 0)) <= MAX_BODY_BYTES:
            environ["wsgi.input"].read(length)
    request_id = new_id("req")
    log_refusal(environ["REQUEST_METHOD"], request_id)
    headers = {"Content-Type": CONTENT_TYPE, "Retry-After": str(RETRY_AFTER_SECONDS[503]), "Request-Id": request_id}
    start_response("503 Service Unavailable", list(headers.items()))
    return [msgspec.json.encode(problem_body(*BUSY) | {"request_id": request_id})]


class SheddingMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.slots = process_slots(settings.API_REQUESTS_AT_A_TIME)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(LOGGED_PREFIX):
            return self.get_response(request)
        await_body(request)  # Or a few stalled clients would hold every slot.
        try:
            caller = callers.recognize(request.META) or self._look_up(request)
        except (OperationalError, InterfaceError) as error:
            return handle_exception(error)
        if caller is None or not self.slots.take(caller):
            return problem(*BUSY)
        _caller.set(caller)
        try:
            return self.get_response(request)
        finally:
            self.slots.pass_on(caller)

    def _look_up(self, request: HttpRequest) -> str | None:
        """In a slot, or a flood of made-up keys would take every database connection."""
        if not self.slots.take(callers.UNKNOWN):
            return None
        try:
            return callers.look_up(request.META)
        finally:
            self.slots.pass_on(callers.UNKNOWN)


class RequestSlots:
    """The last free slot is kept for a caller who has none, and a freed one goes to the caller who has fewest.

    Each caller's own requests go in the order of their arrival. A semaphore lets newcomers overtake, which starves some
    while most are quick.
    """

    def __init__(self, count: int) -> None:
        self.waiting = 0
        self._free = count
        self._held: Counter[str] = Counter()
        self._lines: dict[str, deque[threading.Lock]] = {}
        self._lock = threading.Lock()

    def has_place(self, caller: str) -> bool:
        """In a slot or in line. Without the lock, the answer may be a moment old."""
        in_line = len(self._lines.get(caller, ()))
        return in_line < PLACES_PER_FREE_PLACE * (MOST_WAITING - self.waiting) or self._has_slot(caller)

    def take(self, caller: str) -> bool:
        with self._lock:
            if self._assign(caller):
                return True
            if not self.has_place(caller):
                return False
            self._lines.setdefault(caller, deque()).append(barrier := threading.Lock())
            self.waiting += 1
            barrier.acquire()
        if barrier.acquire(timeout=MOST_WAIT_SECONDS):
            return True
        with self._lock:
            if was_passed_over := barrier.locked():
                self._leave_line(caller, barrier)
            return not was_passed_over

    def pass_on(self, caller: str) -> None:
        with self._lock:
            self._free += 1
            self._held[caller] -= 1
            if not self._held[caller]:
                del self._held[caller]
            if self._lines and self._assign(chosen := min(self._lines, key=self._held.__getitem__)):
                self._lines[chosen] = line = self._lines.pop(chosen)  # Among equals, it now comes last.
                self._leave_line(chosen, barrier := line[0])
                barrier.release()

    @contextmanager
    def lent(self, caller: str) -> Iterator[None]:
        """Afterwards the caller does not wait in line again, so for a moment more may run than there are slots."""
        self.pass_on(caller)
        try:
            yield
        finally:
            with self._lock:
                self._hold(caller)

    def _has_slot(self, caller: str) -> bool:
        return self._free > (1 if caller in self._held else 0)

    def _assign(self, caller: str) -> bool:
        if not self._has_slot(caller):
            return False
        self._hold(caller)
        return True

    def _hold(self, caller: str) -> None:
        self._free -= 1
        self._held[caller] += 1

    def _leave_line(self, caller: str, barrier: threading.Lock) -> None:
        self.waiting -= 1
        self._lines[caller].remove(barrier)
        if not self._lines[caller]:
            del self._lines[caller]


process_slots = cache(RequestSlots)

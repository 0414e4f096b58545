"""Past capacity, refuse early and cheaply, so that what is taken on is still answered in time."""

import threading
from collections import deque
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from access.api.parsing import await_body
from access.api.problems import problem
from access.request_log import LOGGED_PREFIX

MOST_WAITING = 96
MOST_WAIT_SECONDS = 1
# The server's own queue has no limit, so there is always a thread to take a request off it and refuse it.
THREADS = settings.API_REQUESTS_AT_A_TIME + MOST_WAITING + 16


class SheddingMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self._turns = RequestSlots(settings.API_REQUESTS_AT_A_TIME)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(LOGGED_PREFIX):
            return self.get_response(request)
        await_body(request)  # Or a few stalled clients would hold every turn.
        if not self._turns.take():
            return problem(
                503, "unavailable", "The server is busy and did nothing. Repeat the request with the same key."
            )
        try:
            return self.get_response(request)
        finally:
            self._turns.pass_on()


class RequestSlots:
    """First come, first served. A semaphore lets newcomers overtake, which starves some while most are quick."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._line: deque[threading.Lock] = deque()
        self._lock = threading.Lock()

    def take(self) -> bool:
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            if len(self._line) >= MOST_WAITING:
                return False
            self._line.append(barrier := threading.Lock())
            barrier.acquire()
        if barrier.acquire(timeout=MOST_WAIT_SECONDS):
            return True
        with self._lock:
            if was_passed_over := barrier.locked():
                self._line.remove(barrier)
            return not was_passed_over

    def pass_on(self) -> None:
        with self._lock:
            if self._line:
                self._line.popleft().release()
            else:
                self._free += 1

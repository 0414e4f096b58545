"""An id for every request, and one log line for each request to the API."""

import threading
import time
from collections.abc import Callable
from functools import lru_cache

import structlog
from django.http import HttpRequest, HttpResponse
from structlog.contextvars import bind_contextvars, clear_contextvars, get_contextvars

from access import metrics
from core.ids import new_id

LOGGED_PREFIX = "/api/v1/"

log = structlog.get_logger(__name__)


class RequestLogMiddleware:
    """The id is always ours, and the route is its pattern, so the caller writes nothing into the line."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started, request_id = time.perf_counter(), new_id("req")
        bind_contextvars(request_id=request_id)
        try:
            response = self.get_response(request)
            response["Request-Id"] = request_id
            if request.path_info.startswith(LOGGED_PREFIX):
                _log(request, response, seconds=time.perf_counter() - started)
            return response
        finally:
            clear_contextvars()


def current_request_id() -> str | None:
    return get_contextvars().get("request_id")


def log_refusal(method: str, request_id: str) -> None:
    """Of a request that the server was too busy to let in. A line for each would take a share of its capacity."""
    method = _known(method)
    metrics.count_request(method, None, 503, seconds=0)
    if _first_in(int(time.monotonic())).acquire(blocking=False):
        log.info("request", method=method, route=None, status=503, duration_ms=0, request_id=request_id)


@lru_cache(maxsize=2)
def _first_in(second: int) -> threading.Lock:
    return threading.Lock()


def _log(request: HttpRequest, response: HttpResponse, *, seconds: float) -> None:
    method, status = _known(request.method), response.status_code
    route = f"/{request.resolver_match.route}" if request.resolver_match else None
    metrics.count_request(method, route, status, seconds=seconds)
    log.info("request", method=method, route=route, status=status, duration_ms=round(seconds * 1000, 1))
    vars(response)["_has_been_logged"] = True  # Django would log a 5xx again, by its path and without the id.


def _known(method: str | None) -> str:
    return method if method in ("GET", "HEAD", "POST", "OPTIONS") else "other"

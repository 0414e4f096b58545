"""An id for every request, and one log line for each request to the API."""

import time
from collections.abc import Callable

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


def log_request(method: str | None, route: str | None, status: int, *, seconds: float, **fields: str) -> None:
    method = method if method in ("GET", "HEAD", "POST", "OPTIONS") else "other"
    metrics.count_request(method, route, status, seconds=seconds)
    log.info("request", method=method, route=route, status=status, duration_ms=round(seconds * 1000, 1), **fields)


def _log(request: HttpRequest, response: HttpResponse, *, seconds: float) -> None:
    route = f"/{request.resolver_match.route}" if request.resolver_match else None
    log_request(request.method, route, response.status_code, seconds=seconds)
    vars(response)["_has_been_logged"] = True  # Django would log a 5xx again, by its path and without the id.

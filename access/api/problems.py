"""Every API error as RFC 9457 problem JSON with a stable `code`."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

import structlog
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, ValidationError

from access.request_log import current_request_id
from core.connections import is_lock_timeout
from core.errors import Refusal

CONTENT_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = {429: 1, 503: 2}
CODES = {401: "unauthorized", 403: "missing_scope", 405: "method_not_allowed", 429: "rate_limited"}

log = structlog.get_logger(__name__)


def problem(status: int, code: str, detail: str, **members: object) -> JsonResponse:
    members["request_id"] = current_request_id()
    response = JsonResponse(problem_body(status, code, detail) | members, status=status, content_type=CONTENT_TYPE)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if status in RETRY_AFTER_SECONDS:
        response["Retry-After"] = RETRY_AFTER_SECONDS[status]
    return response


def problem_body(status: int, code: str, detail: str) -> dict[str, object]:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}


def handle_exception(error: Exception, context: object = None) -> JsonResponse:
    match error:
        case Refusal():
            return problem(error.status, error.code, str(error), **error.details)
        case ValidationError():
            fields = dict(_flatten(error.detail))
            detail = " ".join(f"{name}: {' '.join(messages)}" for name, messages in fields.items())
            return problem(400, "invalid_request", detail, fields=fields)
        case Http404():
            return problem(404, "not_found", "There is no such object.")
        case APIException():
            return problem(error.status_code, CODES.get(error.status_code, "invalid_request"), str(error.detail))
        case OperationalError() if is_lock_timeout(error):
            log.warning("lock wait timed out")
            detail = "Another change to this object is taking long, so nothing was done."
            return problem(503, "unavailable", f"{detail} Repeat the request with the same key.")
        case OperationalError() | InterfaceError():
            log.error("database unavailable", exc_info=error)
            return problem(503, "unavailable", "The database is unavailable. Repeat the request with the same key.")
    log.error("request failed", exc_info=error)
    return problem(500, "internal_error", "Something went wrong. Repeat the request with the same key.")


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return problem(404, "not_found", "There is no such route. Routes have no trailing slash; /api/docs lists them.")


def _flatten(detail: Any, name: str = "") -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _flatten(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name or "body", [str(message) for message in detail]

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from access.api.problems import RETRY_AFTER_SECONDS
from core.connections import is_lock_timeout


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, be that from a view, a template or a middleware."""
    error = sys.exception()
    if not isinstance(error, OperationalError | InterfaceError):
        return defaults.server_error(request)
    # Without the request, whose user and session are in the database.
    page = render_to_string("unavailable.html", {"is_locked": is_lock_timeout(error)})
    headers = {"Retry-After": RETRY_AFTER_SECONDS[503], "Cache-Control": "no-store"}
    return HttpResponse(page, status=503, headers=headers)

"""The zone in which a person sees times. It is not Django's current zone, which would change what queries mean."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse

_shown: ContextVar[tzinfo] = ContextVar("zone", default=UTC)


class ZoneMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        is_admin = request.path_info.startswith("/admin/")
        token = _shown.set(ZoneInfo(getattr(request.user, "time_zone", "UTC")) if is_admin else UTC)
        try:
            return self.get_response(request)
        finally:
            _shown.reset(token)


def local(moment: datetime) -> datetime:
    return moment.astimezone(_shown.get())

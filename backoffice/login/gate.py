"""The one place that enforces the second factor. It goes by path, so a new screen is covered without asking."""

from collections.abc import Callable
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from backoffice.login.models import Device

GUARDED_PREFIX = "/admin/"
# The session's note of the device whose code was given.
PASSED_WITH = "login_device"


class SecondFactorMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        """The path is tested first, so that other routes load neither session nor user."""
        guarded = settings.REQUIRE_TOTP and request.path_info.startswith(GUARDED_PREFIX)
        if guarded and request.user.is_authenticated and (detour := _detour(request)):
            return HttpResponseRedirect(detour)
        return self.get_response(request)


def has_passed(request: HttpRequest) -> bool:
    return PASSED_WITH in request.session


def let_through(request: HttpRequest, device: Device, *, may_be_repeated: bool = False) -> None:
    """The session gets a new key. A browser drops the answer to the first of two clicks, and that key with it, so if
    the request `may_be_repeated`, the old session is left to lapse. It still has only the password.
    """
    if may_be_repeated:
        request.session.create()
    else:
        request.session.cycle_key()
    request.session[PASSED_WITH] = device.pk
    request.session.set_expiry(None)


def _detour(request: HttpRequest) -> str | None:
    if has_passed(request):
        if Device.objects.filter(pk=request.session[PASSED_WITH]).exists():
            return None
        # The device was reset, perhaps because it was stolen. Its sessions must not get to enrol the next one.
        logout(request)
        return reverse("admin:login")
    second_step = reverse("login:second_step")
    if request.path in (second_step, reverse("admin:logout")):
        return None
    return f"{second_step}?{urlencode({'next': request.get_full_path()})}"

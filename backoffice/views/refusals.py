"""The pages for what is forbidden or missing. Staff get them in the admin's frame."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from backoffice.login.gate import GUARDED_PREFIX, has_passed
from backoffice.ui.rendering import render_page


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 403, "You may not do this", "Your roles do not allow it. An administrator can change them.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "The address is wrong, or the record belongs to a merchant that you do not work for."
    return _page(request, 404, "There is no such page", text)


def _page(request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
    is_staff = request.path_info.startswith(GUARDED_PREFIX) and hasattr(request, "user") and request.user.is_staff
    if not is_staff or (settings.REQUIRE_TOTP and not has_passed(request)):
        return HttpResponse(render_to_string("refused.html", {"title": title}), status=status)
    page = render_page(request, "backoffice/message.html", title, text=text, back_url=GUARDED_PREFIX, back_label="Home")
    page.status_code = status
    return page.render()

"""Characters that would steer a terminal or turn the text around them backwards."""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def spelled_out(text: str) -> str:
    """For people to read. What is stored, exported and sent to a storefront stays as it was given."""
    return CONTROLS.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)


class SpellOutMiddleware:
    """On whole pages, since users' text reaches them in titles, messages and the admin's own templates too."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if isinstance(response, HttpResponse) and response.get("Content-Type", "").startswith("text/html"):
            response.content = spelled_out(response.content.decode())
        return response

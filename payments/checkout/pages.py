"""What every page for a buyer has: a token in its address that is never logged, and strict headers."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

Subject = TypeVar("Subject")
View = Callable[[HttpRequest, str], HttpResponse]

POLICY = "Content-Security-Policy"
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    POLICY: "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "X-Robots-Tag": "noindex",
}


def buyer_page(
    find: Callable[[str], Subject | None], *methods: str
) -> Callable[[Callable[[HttpRequest, Subject], HttpResponse]], View]:
    def decorate(view: Callable[[HttpRequest, Subject], HttpResponse]) -> View:
        @require_http_methods(methods)
        def show(request: HttpRequest, token: str) -> HttpResponse:
            try:
                subject = find(token)
                return view(request, subject) if subject else render(request, "checkout/gone.html", status=404)
            except OperationalError:
                return render(request, "checkout/unavailable.html", status=503)

        @wraps(view)
        def page(request: HttpRequest, token: str) -> HttpResponse:
            request.path = request.path.replace(token, "TOKEN")  # Django logs the path of a request that fails.
            response = show(request, token)
            for name, value in HEADERS.items():
                response.setdefault(name, value)
            return response

        return page

    return decorate


def redirect(url: str) -> HttpResponse:
    return HttpResponseRedirect(url, status=303)

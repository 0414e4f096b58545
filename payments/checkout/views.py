"""The page behind `checkout_url`. It believes nothing that the browser brings: it shows what the payment says."""

import json
import secrets
from collections.abc import Callable
from functools import wraps
from urllib.parse import urlencode, urlsplit

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_GET

from core.money import format_money
from core.secrets import Secret
from payments.checkout import links
from payments.checkout.returns import note_return
from payments.models import Kind, Payment
from payments.reads import operations_of

POLICY = "Content-Security-Policy"
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    POLICY: "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "X-Robots-Tag": "noindex",
}
# An answer usually takes a second or two. A tab that is left open asks less often.
QUICK_LOOKS = 15
SLOW_LOOK_SECONDS = 5


def buyer_page(view: Callable[[HttpRequest, Payment], HttpResponse]) -> Callable[[HttpRequest, str], HttpResponse]:
    @require_GET
    def show(request: HttpRequest, token: str) -> HttpResponse:
        try:
            payment = links.payment_for(token)
            return view(request, payment) if payment else render(request, "checkout/gone.html", status=404)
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


@buyer_page
def start(request: HttpRequest, payment: Payment) -> HttpResponse:
    if url := _where_to_pay(payment):
        return _posting(request, url, payment.action_form) if payment.action_form else _redirect(url)
    return _progress(request, payment)


@buyer_page
def come_back(request: HttpRequest, payment: Payment) -> HttpResponse:
    """A return is only a reason to ask the provider now. The redirect drops its query, which holds a secret."""
    if payment.is_unauthorized:
        note_return(payment.pk, request.GET)
    return _redirect(f"{links.checkout_url(payment.pk)}/status")


@buyer_page
def status(request: HttpRequest, payment: Payment) -> HttpResponse:
    return _progress(request, payment)


def _where_to_pay(payment: Payment) -> str:
    if payment.status != Payment.Status.REQUIRES_ACTION or not payment.action_url:
        return ""
    return "" if _is_ending(payment) else payment.action_url.reveal()


def _posting(request: HttpRequest, url: str, form: Secret) -> HttpResponse:
    """A page that posts itself to the challenge. Its one script is the only one that may run."""
    nonce = secrets.token_urlsafe()
    response = render(
        request, "checkout/post.html", {"url": url, "fields": json.loads(form.reveal()).items(), "nonce": nonce}
    )
    response[POLICY] = f"{HEADERS[POLICY]}; script-src 'nonce-{nonce}'"
    return response


def _is_ending(payment: Payment) -> bool:
    return any(op.is_open and (op.giving_up or op.kind == Kind.CANCEL) for op in operations_of(payment.pk))


def _progress(request: HttpRequest, payment: Payment) -> HttpResponse:
    shop_url = _shop_url(payment)
    if shop_url and not payment.is_unauthorized:
        return _redirect(shop_url)
    context = {
        "payment": payment,
        "amount": format_money(payment.amount, payment.currency),
        "shop_url": shop_url,
        "pay_url": links.checkout_url(payment.pk) if _where_to_pay(payment) else "",
        "is_ending": _is_ending(payment),
        "refresh": _refresh(request),
    }
    return render(request, "checkout/progress.html", context)


def _refresh(request: HttpRequest) -> str:
    counted = request.GET.get("looks", "")[:2]
    looks = int(counted) if counted.isdecimal() else 0
    return f"{1 if looks < QUICK_LOOKS else SLOW_LOOK_SECONDS}; url=?looks={min(looks + 1, QUICK_LOOKS)}"


def _shop_url(payment: Payment) -> str:
    """It names the payment and not its outcome, so that no shop is tempted to believe a query."""
    url = urlsplit(payment.return_url)
    if url.hostname not in payment.merchant.return_hosts:
        return ""
    return url._replace(query="&".join(filter(None, [url.query, urlencode({"payment_id": payment.pk})]))).geturl()


def _redirect(url: str) -> HttpResponse:
    return HttpResponseRedirect(url, status=303)

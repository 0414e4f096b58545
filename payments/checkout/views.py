"""The page behind `checkout_url`. It believes nothing that the browser brings: it shows what the payment says."""

import json
import secrets
from urllib.parse import urlencode, urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.money import format_money
from core.secrets import Secret
from payments.checkout import links
from payments.checkout.pages import HEADERS, POLICY, buyer_page, redirect
from payments.checkout.returns import note_confirmation, note_return
from payments.models import Kind, Payment
from payments.reads import operations_of

# An answer usually takes a second or two. A tab that is left open asks less often.
QUICK_LOOKS = 15
SLOW_LOOK_SECONDS = 5


@buyer_page(links.payment_for, "GET")
def start(request: HttpRequest, payment: Payment) -> HttpResponse:
    if url := _where_to_pay(payment):
        return _posting(request, url, payment.action_form) if payment.action_form else redirect(url)
    return _progress(request, payment)


@buyer_page(links.payment_for, "GET")
def come_back(request: HttpRequest, payment: Payment) -> HttpResponse:
    """A return is only a reason to ask the provider now. The redirect drops its query, which holds a secret."""
    if payment.is_unauthorized:
        note_return(payment.pk, request.GET)
    return redirect(f"{links.checkout_url(payment.pk)}/status")


@buyer_page(links.payment_for, "GET")
def status(request: HttpRequest, payment: Payment) -> HttpResponse:
    return _progress(request, payment)


@buyer_page(links.payment_for, "POST")
def confirm(request: HttpRequest, payment: Payment) -> HttpResponse:
    """A POST, since mail scanners open links."""
    note_confirmation(payment.pk, request.headers)
    return redirect(links.checkout_url(payment.pk))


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
    if shop_url and (payment.result_expected_by or not payment.is_unauthorized):
        return redirect(shop_url)
    context = {
        "payment": payment,
        "amount": format_money(payment.amount, payment.currency),
        "shop_url": shop_url,
        "pay_url": links.checkout_url(payment.pk) if _where_to_pay(payment) else "",
        "confirm_url": f"{links.checkout_url(payment.pk)}/confirm",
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

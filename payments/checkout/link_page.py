"""The page behind a payment link. Only its button begins a payment, since mail scanners open links."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.errors import Refusal
from core.money import format_money
from payments.checkout import links
from payments.checkout.pages import buyer_page, redirect
from payments.commands import payment_links
from payments.commands.payment_links import LinkStatus
from payments.models import PaymentLink


@buyer_page(links.link_for, "GET", "POST")
def show(request: HttpRequest, link: PaymentLink) -> HttpResponse:
    status, was_refused = payment_links.status_of(link), False
    if request.method == "POST" and status is LinkStatus.OPEN:
        try:
            return redirect(links.checkout_url(payment_links.begin_payment(link).pk))
        except Refusal:  # Such as that the order has been paid in the shop, or the account is paused.
            was_refused = True
    context = {"link": link, "status": status, "amount": format_money(link.amount, link.currency)}
    return render(request, "checkout/link.html", context | {"was_refused": was_refused})

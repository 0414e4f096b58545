"""A merchant with a record for every screen, and the admin's routes with those records' ids in them."""

from datetime import date, timedelta
from decimal import Decimal
from io import BytesIO

from django.apps import apps
from django.urls import get_resolver
from django.utils import timezone

from access.audit import SYSTEM
from access.models import Approval
from accounting.general_ledger import exchange_rates
from payments.commands import payment_links, refund_batches
from payments.commands.refund_batches import RequestedRefund
from payments.commands.staff_refunds import request_staff_refund
from payments.disputes import handling
from payments.models import Dispute, Payment, PaymentLink
from reconciliation.discrepancies import repairs
from reconciliation.intake import held_files
from reconciliation.models import BankRule, Discrepancy, Layout, Payout
from tests.backoffice.staff_client import StaffClient, limit
from tests.support.books import Books

# In every text that a user gives. No page may hold it as markup, and no other merchant's page at all.
MARKUP = "<zebra>"


class SampleData:
    def __init__(self, open_shop, workers):
        self.shop, self.workers = open_shop(f"Shop {MARKUP}"), workers
        self.books = Books(self.shop, workers)
        self.books.bank.name = f"Bank {MARKUP}"
        self.books.bank.save()
        Layout.objects.create(bank_account=self.books.bank, name=MARKUP, titles=[MARKUP, "Sum"], options={})
        table = f"Date,Amount,Currency,{MARKUP},Status\n2026-03-02,5,EUR,{MARKUP},\n2026-03-03,5,EUR,{MARKUP},Pending\n"
        held_files.hold(BytesIO(table.encode()), MARKUP, self.books.bank, actor=SYSTEM, adopts=False)
        exchange_rates.type_rate(self.shop.merchant, date(2026, 3, 2), "EUR", "USD", Decimal(1), actor=SYSTEM)
        BankRule.objects.create(merchant=self.shop.merchant, text=f"No line has {MARKUP}", kind="not_ours")
        self.clerk = StaffClient("clerk", "finance")
        limit(self.shop, refund=1_000)
        self.payment = self._payment()
        lines = [
            RequestedRefund(1, MARKUP, None, problem=MARKUP),
            RequestedRefund(2, MARKUP, self.row("payments/payment"), 100),
        ]
        refund_batches.draft(self.shop.merchant, lines, actor=SYSTEM)
        terms = {
            "amount": 100,
            "currency": "EUR",
            "methods": ["card"],
            "expires_at": timezone.now() + timedelta(days=300),
        }
        link = PaymentLink(merchant=self.shop.merchant, reference=MARKUP, description=MARKUP, **terms)
        payment_links.make(link, actor=SYSTEM)
        self.shop.paid_on_page("card", save_method=True, customer_id=MARKUP)
        self.grow(1)

    def grow(self, count):
        for _ in range(count):
            self.shop.refund(self.payment, amount=100, reason=MARKUP)
            payment = self._payment()
            self.books.plant("wrong_amount", payment, amount=-300)
            self.shop.provider.fail_next("refund", "bad_request")
            self.shop.refund(payment, amount=100, reason=MARKUP)
            self.workers.drain()
            self.shop.provider.in_dashboard("dispute", payment, amount=200)
            self.books.plant("unrelated", amount=900, text=MARKUP)
        self.books.close_cycle()
        for number in range(count):
            waiting = Payment.objects.get(pk=self._payment()["id"])
            request_staff_refund(
                waiting.pk, amount=5_000, version=waiting.version, staff=self.clerk.staff, reason=MARKUP
            )
            repairs.add_note(self.row("reconciliation/discrepancy"), f"{MARKUP} {number}", actor=SYSTEM)
            handling.add_note(self.row("payments/dispute"), f"{MARKUP} {number}", actor=SYSTEM)
        for queue in (Discrepancy, Dispute):
            queue.objects.update(assignee=self.clerk.staff)
        for _ in range(count):
            self.shop.create()  # Its operation stays open, as no worker runs now.

    def row(self, prefix):
        model = apps.get_model(*prefix.split("/"))
        if model is Payment:
            return Payment.objects.get(pk=self.payment["id"])
        if model._meta.model_name == "staff":
            return self.clerk.staff
        if model._meta.model_name == "account":
            return model.objects.get(kind="merchant_payable")
        rows = model.objects.order_by("-pk" if model is Approval else "pk")  # Its payment is in no report yet.
        return (rows.order_by("created_at") if model in (Payout, Discrepancy) else rows)[0]

    def path(self, route):
        if route == "reports/rows/":
            return f"{route}?merchant={self.shop.merchant.pk}&figure=net&currency=EUR&first=2020-01-01&last=2199-01-01"
        if "<path:object_id>" not in route and "/selected/" not in route:
            return route
        pk = self.row("/".join(route.split("/")[:2])).pk
        return f"{route}?id={pk}" if "/selected/" in route else route.replace("<path:object_id>", str(pk))

    def _payment(self):
        order = f"{MARKUP} {Payment.objects.count()}"
        return self.shop.captured_payment(order_id=order, description=MARKUP, metadata={MARKUP: MARKUP})


def routes(patterns=None, start=""):
    """Everything under /admin/, without that prefix."""
    found = []
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = start + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            found += routes(pattern.url_patterns, route)
        elif route.startswith("admin/"):
            found.append(route.removeprefix("admin/"))
    return list(dict.fromkeys(found))

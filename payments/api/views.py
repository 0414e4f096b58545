import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request
from structlog.contextvars import bind_contextvars

from access.api.paging import json_response, newest_first, page
from access.api.views import MerchantView
from access.models import Scope
from core import rows
from core.errors import InvalidField
from core.secrets import Secret
from ledger.balances import merchant_balances
from payments import reads
from payments.api import inputs
from payments.api.customers import operation_for_customer, payment_for_customer
from payments.api.writes import IdempotentView
from payments.commands import idempotency
from payments.commands.creation import NewPayment, draft_payment
from payments.events import feed
from payments.events.snapshots import Json, dispute_json, operation_json, payment_json, refund_json
from payments.events.stored import event_json
from payments.models import Dispute, Event, Operation, Payment, Refund
from providers.capabilities import Usage
from providers.models import ProviderAccount

PAYMENT_FILTERS = {"after": "pk__lt", "created_from": "created_at__gte", "created_before": "created_at__lt"}
ACCOUNTS = """
    SELECT json_agg(account ORDER BY priority, id) FROM providers_provideraccount account
    WHERE merchant_id = key.merchant_id
"""


class ShowsPayments(MerchantView):
    customer_paths = {Payment: "customer_id"}

    def show(self, payment: Payment, operations: Sequence[Operation]) -> Json:
        shown = payment_json(payment, operations)
        return payment_for_customer(shown) if self.is_customer else shown


class PaymentsView(ShowsPayments, IdempotentView):
    scopes = {"GET": Scope.READ, "POST": Scope.PAY}
    query_class = inputs.PaymentQuery
    body_class = inputs.NewPayment
    success_status = 201
    read_with_key = {"POST": ACCOUNTS}

    def get(self, request: Request) -> HttpResponse:
        query = self.read_query(self.query_class)
        limit = query.pop("limit")
        filters = {PAYMENT_FILTERS.get(name, name): value for name, value in query.items()}
        return page(
            request, self.own(Payment.objects.filter(**filters).only("id").order_by("-id")), limit, self.show_all
        )

    def show_all(self, payments: Sequence[Payment]) -> Iterator[Json]:
        found = reads.read_payments(payment.pk for payment in payments)
        return (self.show(*found[payment.pk]) for payment in payments)

    def perform(self, body: dict[str, Any], request: idempotency.Request) -> idempotency.Answer:
        token, browser, capture = body.pop("payment_method", None), body.pop("browser", None), body.pop("capture")
        methods, usage = body.pop("payment_method_types", None), body.pop("usage", "")
        new = NewPayment(
            offered_methods=methods and list(dict.fromkeys(methods)),
            saves_method=body.pop("save_method", False),
            usage="" if usage == Usage.BUYER_PRESENT else usage,
            payment_method=Secret(token) if token else None,
            browser=Secret(json.dumps(browser)) if browser else None,
            captures_itself=capture == "automatic",
            **body,
        )
        accounts = [rows.load(ProviderAccount, stored) for stored in rows.parse(self.caller.also_read or "[]")]
        change = draft_payment(self.merchant, new, accounts, actor=self.actor)
        answer = request.answer(payment_json(change.payment, change.operations), change.writes)
        change.gather().send_with_others(self.merchant.pk)
        return answer

    def answered(self, answer: idempotency.Answer) -> None:
        bind_contextvars(payment_id=rows.parse(answer.body)["id"])


class PaymentView(ShowsPayments):
    scopes = {"GET": Scope.READ}
    model = Payment
    read_with_key = {"GET": f"SELECT {reads.SETTLED_PAYMENT} FROM (SELECT asked.id AS payment_id) wanted"}
    operations: list[Operation]

    def find(self, id: str) -> Payment | None:
        if (whole := reads.load(*rows.parse(self.caller.also_read or "[]"))) is None:
            return None
        payment, self.operations = whole
        is_own = payment.merchant_id == self.merchant.pk and self.caller.customer_id in (None, payment.customer_id)
        return payment if is_own else None

    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(self.show(self.object, self.operations))


class OperationView(MerchantView):
    scopes = {"GET": Scope.READ}
    model = Operation
    customer_paths = {Operation: "payment__customer_id"}

    def get(self, request: Request, id: str) -> HttpResponse:
        bind_contextvars(payment_id=self.object.payment_id)
        operation = operation_json(self.object)
        return json_response(operation_for_customer(operation) if self.is_customer else operation)


class RefundsView(MerchantView):
    scopes = {"GET": Scope.BOOKS}
    query_class = inputs.RefundQuery

    def get(self, request: Request) -> HttpResponse:
        refunds = self.own(Refund.objects.filter(account__in=self.merchant.provider_accounts.all()))
        return newest_first(
            request, refunds.prefetch_related("payment"), self.read_query(self.query_class), refund_json
        )


class RefundView(MerchantView):
    scopes = {"GET": Scope.BOOKS}
    model = Refund

    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(refund_json(self.object))


class DisputesView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.DisputeQuery

    def get(self, request: Request) -> HttpResponse:
        disputes = self.own(Dispute.objects.select_related("payment"))
        return newest_first(request, disputes, self.read_query(self.query_class), dispute_json)


class DisputeView(MerchantView):
    scopes = {"GET": Scope.READ}
    model = Dispute

    def find(self, id: str) -> Dispute | None:
        return self.own(Dispute.objects.select_related("payment")).filter(pk=id).first()

    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(dispute_json(self.object))


class EventsView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.EventQuery

    def get(self, request: Request) -> HttpResponse:
        query = self.read_query(self.query_class)
        limit, after = query.pop("limit"), query.pop("after", None)
        feed.assign_feed_positions(self.merchant.pk)
        events = self.own(Event.objects.order_by("position"))
        position = events.filter(pk=after).values_list("position", flat=True).first() if after else 0
        if position is None:
            raise InvalidField("after", "There is no such event.")
        return page(request, events.filter(position__gt=position, **query), limit, self.show)

    def show(self, events: Sequence[Event]) -> Iterator[Json]:
        payments = reads.read_payments(event.payment_id for event in events if event.payment_id)
        return (event_json(event, payments.get(event.payment_id or "")) for event in events)


class BalancesView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.BalanceQuery

    def get(self, request: Request) -> HttpResponse:
        balances = merchant_balances(self.merchant.pk, **self.read_query(self.query_class))
        return json_response({"results": [asdict(balance) for balance in balances]})

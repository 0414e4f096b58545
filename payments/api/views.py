import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.http import JsonResponse
from rest_framework.request import Request
from structlog.contextvars import bind_contextvars

from access.api.paging import newest_first, page
from access.api.views import MerchantView
from access.models import Scope
from core.errors import InvalidField
from core.secrets import Secret
from ledger.balances import merchant_balances
from payments.api import inputs
from payments.api.customers import operation_for_customer, payment_for_customer
from payments.api.reads import with_operations
from payments.api.writes import IdempotentView
from payments.commands.creation import NewPayment, create_payment
from payments.commands.idempotency import Answer
from payments.events import feed
from payments.events.snapshots import Json, dispute_json, event_json, operation_json, payment_json
from payments.models import Dispute, Event, Operation, Payment, Refund

PAYMENT_FILTERS = {"after": "pk__lt", "created_from": "created_at__gte", "created_before": "created_at__lt"}


class ShowsPayments(MerchantView):
    customer_paths = {Payment: "customer_id"}

    def show(self, payments: Sequence[Payment]) -> list[Json]:
        shown = [payment_json(payment, operations) for payment, operations in with_operations(payments)]
        return [payment_for_customer(payment) for payment in shown] if self.is_customer else shown


class PaymentsView(ShowsPayments, IdempotentView):
    scopes = {"GET": Scope.READ, "POST": Scope.PAY}
    query_class = inputs.PaymentQuery
    body_class = inputs.NewPayment
    success_status = 201

    def get(self, request: Request) -> JsonResponse:
        query = self.read_query(self.query_class)
        limit = query.pop("limit")
        filters = {PAYMENT_FILTERS.get(name, name): value for name, value in query.items()}
        return page(request, self.own(Payment.objects.filter(**filters).order_by("-id")), limit, self.show)

    def perform(self, body: dict[str, Any]) -> Mapping[str, Any]:
        token, browser, capture = body.pop("payment_method", None), body.pop("browser", None), body.pop("capture")
        new = NewPayment(
            payment_method=Secret(token) if token else None,
            browser=Secret(json.dumps(browser)) if browser else None,
            captures_itself=capture == "automatic",
            **body,
        )
        created = create_payment(self.merchant, new, actor=self.actor)
        return payment_json(created.payment, created.operations)

    def answered(self, answer: Answer) -> None:
        bind_contextvars(payment_id=json.loads(answer.body)["id"])


class PaymentView(ShowsPayments):
    scopes = {"GET": Scope.READ}
    model = Payment

    def get(self, request: Request, id: str) -> JsonResponse:
        return JsonResponse(self.show([self.object])[0])


class OperationView(MerchantView):
    scopes = {"GET": Scope.READ}
    model = Operation
    customer_paths = {Operation: "payment__customer_id"}

    def get(self, request: Request, id: str) -> JsonResponse:
        bind_contextvars(payment_id=self.object.payment_id)
        operation = operation_json(self.object)
        return JsonResponse(operation_for_customer(operation) if self.is_customer else operation)


class RefundsView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.RefundQuery

    def get(self, request: Request) -> JsonResponse:
        refunds = self.own(Refund.objects.filter(account__in=self.merchant.provider_accounts.all()))
        return newest_first(request, refunds, self.read_query(self.query_class), operation_json)


class RefundView(MerchantView):
    scopes = {"GET": Scope.READ}
    model = Refund

    def get(self, request: Request, id: str) -> JsonResponse:
        return JsonResponse(operation_json(self.object))


class DisputesView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.DisputeQuery

    def get(self, request: Request) -> JsonResponse:
        disputes = self.own(Dispute.objects.select_related("payment"))
        return newest_first(request, disputes, self.read_query(self.query_class), dispute_json)


class DisputeView(MerchantView):
    scopes = {"GET": Scope.READ}
    model = Dispute

    def find(self, id: str) -> Dispute | None:
        """Not by a prepared statement, whose plan would be made while there are no disputes."""
        return self.own(Dispute.objects.select_related("payment")).filter(pk=id).first()

    def get(self, request: Request, id: str) -> JsonResponse:
        return JsonResponse(dispute_json(self.object))


class EventsView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.EventQuery

    def get(self, request: Request) -> JsonResponse:
        query = self.read_query(self.query_class)
        limit, after = query.pop("limit"), query.pop("after", None)
        feed.assign_feed_positions(self.merchant.pk)
        events = self.own(Event.objects.order_by("position"))
        position = events.filter(pk=after).values_list("position", flat=True).first() if after else 0
        if position is None:
            raise InvalidField("after", "There is no such event.")
        return page(
            request, events.filter(position__gt=position, **query), limit, lambda rows: [*map(event_json, rows)]
        )


class BalancesView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.BalanceQuery

    def get(self, request: Request) -> JsonResponse:
        balances = merchant_balances(self.merchant.pk, **self.read_query(self.query_class))
        return JsonResponse({"results": [asdict(balance) for balance in balances]})

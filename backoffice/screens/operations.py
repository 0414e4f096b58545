"""The operations that have no outcome yet, and all refunds."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from backoffice import search
from backoffice.operations import outcome, requester
from backoffice.screens import payment_tasks
from backoffice.screens.payments import notices
from backoffice.ui.cells import age, code, link_to, money, shortened, status, when, with_note
from backoffice.ui.pages import Facts, Page, Table
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from payments.descriptions import describe_failure
from payments.models import Operation, Origin, Payment, Refund


def _amount(operation: Operation) -> str:
    return money(operation.amount, operation.payment.currency)


def _failure(operation: Operation) -> str:
    return describe_failure(operation.failure_code, operation.failure_message)


class OperationPage(RecordAdmin):
    tasks = payment_tasks.ON_OPERATION

    def page(self, request: HttpRequest, operation: Operation) -> Page:
        payment = operation.payment
        calls = [
            (when(call.started_at, seconds=True), call.get_step_display(), call.get_result_display(), call.note)
            for call in operation.attempts.order_by("-number")[:50]
        ]
        facts = {
            "Payment": link_to(payment),
            "Requested": when(operation.created_at),
            "By": operation.requested_by or requester(operation),
            "Reason": operation.reason,
            "Failure": _failure(operation),
            "Provider account": operation.account,
            "Provider's reference": code(operation.reference or payment.provider_reference),
            "Our reference": code(operation.pk),
        }
        return Page(
            f"{operation.get_kind_display()} on order {payment.order_id}",
            subtitle=_amount(operation),
            badges=[outcome(operation)],
            blocks=[
                *notices(request, payment, [operation]),
                Table("Calls to the provider", ["Time", "Call", "Result", "Note"], calls),
            ],
            aside=[Facts("Details", facts)],
        )


class OpenFilter(admin.SimpleListFilter):
    title = parameter_name = "outcome"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unknown", "Unknown"), ("pending", "Pending")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Operation]) -> QuerySet[Operation]:
        return queryset.filter(status__in=[self.value()] if self.value() else ["pending", "unknown"])


@admin.register(Operation)
class OperationAdmin(OperationPage):
    list_display = [
        column("Operation", lambda operation: operation.get_kind_display()),
        column("Payment", lambda operation: link_to(operation.payment)),
        column("Amount", _amount),
        column("Status", status),
        column("Last call", lambda operation: operation.get_last_result_display()),
        column("Waiting for", lambda operation: age(operation.created_at)),
    ]
    list_filter = [OpenFilter]
    list_select_related = ["payment"]
    ordering = ["created_at"]


class RefundStatus(admin.SimpleListFilter):
    title, parameter_name = "status", "outcome"
    OUTCOMES = {
        "pending": Q(status="pending"),
        "unknown": Q(status="unknown"),
        "succeeded": Q(status="succeeded", reversed=False),
        "failed": Q(status="failed"),
        "returned": Q(reversed=True),
        "owed": (Q(status="failed") | Q(reversed=True)) & Q(payment__owed_amount__gt=0),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, "Buyer still owed" if name == "owed" else name.title()) for name in self.OUTCOMES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Refund]) -> QuerySet[Refund]:
        return queryset.filter(self.OUTCOMES.get(self.value() or "", Q()))


class Requester(admin.SimpleListFilter):
    title, parameter_name = "requester", "by"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        others = [(Origin.STAFF, "Any staff"), (Origin.STOREFRONT, "The storefront"), (Origin.PROVIDER, "The provider")]
        return [("me", "Me"), *((str(origin), label) for origin, label in others)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Refund]) -> QuerySet[Refund]:
        if self.value() == "me":
            return queryset.filter(origin=Origin.STAFF, requested_by=request.user.get_username())
        return queryset.filter(origin=self.value()) if self.value() else queryset


def _refund_state(refund: Refund) -> str:
    is_owed = refund.payment.owed_amount and (refund.reversed or refund.status == Operation.Status.FAILED)
    return with_note(outcome(refund), "Buyer is owed") if is_owed else outcome(refund)


@admin.register(Refund)
class RefundAdmin(OperationPage):
    list_display = [
        column("Order", lambda refund: refund.payment.order_id),
        column("Amount", _amount),
        column("Status", _refund_state, export=outcome),
        column("Reason", lambda refund: shortened(refund.reason, 60), export=lambda refund: refund.reason),
        column("Requested by", requester),
        column("Requested", lambda refund: when(refund.created_at)),
    ]
    list_filter = [RefundStatus, Requester, ("account", OwnedFilter), search.FromDay, search.ToDay]
    list_before_template: Any = "backoffice/search.html"
    list_select_related = ["payment", "account"]
    ordering, listed_by = ["-id"], "account"
    exportable = True
    export_extras = [
        column("Failure", _failure),
        column("Payment", lambda refund: refund.payment_id),
        column("Provider account", lambda refund: refund.account),
        column("Provider's reference", lambda refund: refund.reference),
    ]

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not search_term.strip():
            return queryset, False
        return queryset.filter(payment__in=search.matching(Payment.objects.all(), search_term).values("pk")), False

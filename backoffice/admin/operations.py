"""The operations that have no outcome yet, and all refunds."""

from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest

from backoffice import search
from backoffice.admin.payments import notices
from backoffice.forms.operations import ResolveForm, StopWaitingForm
from backoffice.operations import UNDELIVERED, outcome, requester
from backoffice.ui import days
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    age,
    code,
    column,
    link_to,
    money,
    shortened,
    status,
    when,
    with_note,
)
from backoffice.ui.ownership import OwnedFilter
from payments.descriptions import describe_failure
from payments.models import Kind, Operation, Origin, OwedSettlement, Refund


def _amount(operation: Operation) -> str:
    return money(operation.amount, operation.payment.currency)


def _failure(operation: Any) -> str:
    came_back = operation.reversed and (operation.cause_of_reversal or "The provider gave no cause.")
    return came_back or describe_failure(operation.failure_code, operation.failure_message)


def _follow_up(refund: Any) -> str:
    """What became of a buyer whose refund did not arrive. It is the payment's, as several refunds share one sum."""
    if not refund.was_not_delivered:
        return ""
    return "Buyer is owed" if refund.payment.owed_amount else "Settled" if refund.was_settled else "Refunded again"


class BaseOperationAdmin(BackofficeAdmin):
    says_whose = True
    details = [
        column("Payment", lambda operation: link_to(operation.payment)),
        column("Requested", lambda operation: when(operation.created_at)),
        column("By", lambda operation: operation.requested_by or requester(operation)),
        "reason",
        column("Failure", _failure),
        column("Provider account", lambda operation: operation.account),
        column("Provider's reference", lambda op: code(op.reference or op.payment.provider_reference)),
        column("Our reference", lambda operation: code(operation.pk)),
    ]
    fieldsets = [("Details", {"fields": details})]
    change_form_template = "admin/payments/operation/change_form.html"
    actions_detail = ["resolve", "stop_waiting"]

    resolve = form_action(ResolveForm)
    stop_waiting = form_action(StopWaitingForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        reversals = Operation.objects.filter(
            payment=OuterRef("payment"),
            follows=Coalesce(OuterRef("follows"), OuterRef("pk")),
            kind__in=[Kind.REFUND_REVERSAL, Kind.CAPTURE_REVERSAL],
        )
        operations: QuerySet[Any] = (
            super()
            .get_queryset(request)
            .annotate(
                cause_of_reversal=Subquery(reversals.order_by("-created_at").values("reason")[:1]),
                was_settled=Exists(OwedSettlement.objects.filter(payment=OuterRef("payment"))),
            )
        )
        return operations

    def get_page_context(self, request: HttpRequest, operation: Operation) -> dict[str, Any]:
        return notices(operation.payment, [operation]) | {
            "title": f"{operation.get_kind_display()} on order {operation.payment.order_id}",
            "calls": operation.attempts.order_by("-number")[:50],
        }


class OpenFilter(admin.SimpleListFilter):
    title = parameter_name = "outcome"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unknown", "Unknown"), ("pending", "Pending")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Operation]) -> QuerySet[Operation]:
        return queryset.filter(status__in=[self.value()] if self.value() else ["pending", "unknown"])


class RefundStatus(admin.SimpleListFilter):
    title, parameter_name = "status", "outcome"
    OUTCOMES = {
        "pending": Q(status="pending"),
        "unknown": Q(status="unknown"),
        "succeeded": Q(status="succeeded", reversed=False),
        "failed": Q(status="failed"),
        "returned": Q(reversed=True),
        "owed": UNDELIVERED & Q(payment__owed_amount__gt=0),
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


@admin.register(Operation)
class OperationAdmin(BaseOperationAdmin):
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


@admin.register(Refund)
class RefundAdmin(BaseOperationAdmin):
    list_display = [
        column("Order", lambda refund: refund.payment.order_id),
        column("Amount", _amount),
        column("Status", lambda refund: with_note(outcome(refund), _follow_up(refund)), export=outcome),
        column("Reason", lambda refund: shortened(refund.reason, 60), export=lambda refund: refund.reason),
        column("Requested by", requester),
        column("Requested", lambda refund: when(refund.created_at)),
    ]
    list_filter = [RefundStatus, Requester, ("account", OwnedFilter), *days.between("created_at")]
    list_before_template: Any = "backoffice/search.html"
    list_select_related = ["payment", "account"]
    ordering, indexed_owner = ["-id"], "account"
    exportable = True
    export_extras = [
        column("Failure", _failure),
        column("Since then", _follow_up),
        column("Owed on the payment", lambda refund: money(refund.payment.owed_amount, refund.payment.currency)),
        column("Payment", lambda refund: refund.payment_id),
        column("Provider account", lambda refund: refund.account),
        column("Provider's reference", lambda refund: refund.reference),
        column("Finished", lambda refund: when(refund.finished_at)),
    ]

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return search.find_refunds(queryset, search_term) if search_term.strip() else queryset, False

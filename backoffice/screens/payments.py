from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from access.models import Approval
from backoffice import advice, search
from backoffice.disputes import deadline, standing
from backoffice.home import lapsing
from backoffice.operations import outcome, requester
from backoffice.pauses import pause_notice
from backoffice.screens import payment_tasks
from backoffice.timeline import timeline
from backoffice.ui.cells import badge, code, link_to, money, status, when, with_note
from backoffice.ui.pages import Block, Facts, Notice, Page, Table, Timeline
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import staff_of
from core.models import Alert
from core.money import format_money
from payments.calls import lookups
from payments.changes import operations_of
from payments.descriptions import describe_failure
from payments.follow_up import owed_refunds
from payments.models import Dispute, Operation, Payment, Progress
from providers.registry import adapter_class
from reconciliation.models import Risk


def card(payment: Payment) -> str:
    return f"{payment.card_brand.title()} ···· {payment.card_last4}" if payment.card_last4 else ""


def amount(payment: Payment) -> str:
    """What the buyer was charged, which a partial capture makes less than was asked for."""
    asked = money(payment.amount, payment.currency)
    if 0 < payment.captured_amount < payment.amount:
        return with_note(money(payment.captured_amount, payment.currency), format_html("of {}", asked))
    return asked


def state(payment: Payment) -> str:
    flags = {"Disputed": payment.disputed_amount, "Buyer is owed": payment.owed_amount}
    trouble = ", ".join(flag for flag, is_set in flags.items() if is_set)
    return with_note(status(payment), trouble) if trouble else status(payment)


class NeedsFilter(admin.SimpleListFilter):
    title = parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("capture", "A capture before its hold lapses"), ("refund", "A refund that the buyer is owed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Payment]) -> QuerySet[Payment]:
        if self.value() == "refund":
            return queryset.filter(owed_amount__gt=0)
        return lapsing(queryset) if self.value() else queryset


@admin.register(Payment)
class PaymentAdmin(RecordAdmin):
    list_display = [
        column("Order", lambda payment: payment.order_id),
        column("Amount", amount, export=lambda payment: money(payment.amount, payment.currency)),
        column("Status", state, export=status),
        column("Refunded", lambda payment: money(payment.refunded_amount or None, payment.currency)),
        column("Customer", lambda payment: payment.customer_email or payment.customer_id),
        column("Card", card),
        column("Merchant", lambda payment: payment.merchant),
        column("Created", lambda payment: when(payment.created_at)),
    ]
    list_filter = ["status", ("merchant", OwnedFilter), NeedsFilter, search.FromDay, search.ToDay]
    list_before_template = "backoffice/search.html"
    ordering, listed_by = ["-created_at"], "merchant"
    exportable = True
    export_extras = [
        column("Captured", lambda payment: money(payment.captured_amount, payment.currency)),
        column("Disputed", lambda payment: money(payment.disputed_amount, payment.currency)),
        column("Owed to the buyer", lambda payment: money(payment.owed_amount, payment.currency)),
    ]
    tasks = payment_tasks.ON_PAYMENT

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return (
            super()
            .get_queryset(request)
            .defer("payment_method", "browser", "action_url", "action_form")
            .prefetch_related("merchant")
        )

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return search.find(queryset, search_term), False

    def page(self, request: HttpRequest, payment: Payment) -> Page:
        operations = operations_of(payment.pk)
        disputes = list(payment.disputes.order_by("opened_at", "pk"))
        processing = any(operation.is_open for operation in operations)
        flags = {
            badge("pending", "Processing"): processing,
            badge("failed", "Do not ship"): payment.fulfillment_hold,
            badge("open", "Dispute open"): any(dispute.is_open for dispute in disputes),
            badge("lost", "Dispute lost"): any(dispute.status == Dispute.Status.LOST for dispute in disputes),
            badge("test", "Test"): not payment.livemode,
        }
        moments = timeline(payment, operations, disputes, staff_of(request))
        is_quick = any(op.status == Operation.Status.PENDING and op.attempt_count < 3 for op in operations)
        return Page(
            str(payment),
            subtitle=amount(payment),
            badges=[status(payment), *(flag for flag, is_set in flags.items() if is_set)],
            blocks=[
                *notices(request, payment, operations),
                _disputes(payment, disputes),
                _operations(payment, operations),
                Timeline("Timeline", moments),
            ],
            aside=[_amounts(payment), _details(payment), _metadata(payment)],
            refresh=2 if is_quick and payment.status != Payment.Status.REQUIRES_ACTION else 0,
        )


def notices(request: HttpRequest, payment: Payment, operations: list[Operation]) -> list[Block]:
    subjects = [payment.pk, *(operation.pk for operation in operations)]
    subjects += payment.discrepancies.values_list("pk", flat=True)
    alerts = Alert.objects.filter(subject__in=subjects, resolved_at=None).exclude(kind=owed_refunds.OWED)
    waiting = Approval.objects.filter(subject__in=subjects, status=Approval.Status.WAITING)
    found = [
        pause_notice([payment.account]),
        _owed_notice(request, payment),
        _how_the_answer_comes(payment, operations),
    ]
    found += [advice.notice(request, alert, link_to(alert)) for alert in alerts]
    found += [Notice(format_html("Waiting for a second person: {}", link_to(approval))) for approval in waiting]
    for discrepancy in payment.discrepancies.filter(status="open", risk__gt=Risk.HIGH):
        shown = link_to(discrepancy) if advice.may_open(request, discrepancy.admin_link) else discrepancy
        found.append(Notice(format_html("Open discrepancy: {}", shown)))
    if payment.failure_code:
        found.append(Notice(describe_failure(payment.failure_code, payment.failure_message), "bad"))
    return [notice for notice in found if notice]


def _owed_notice(request: HttpRequest, payment: Payment) -> Notice | None:
    """From the payment itself, since the alert about it can be resolved by hand."""
    if not payment.owed_amount:
        return None
    obstacle = owed_refunds.why_not_settle(payment, operations_of(payment.pk))
    disputed = "The payment is disputed too, so the buyer's bank may have repaid it." * bool(payment.disputed_amount)
    buttons, others = advice.next_steps(request, owed_refunds.OWED, payment.admin_link)
    detail = " ".join(filter(None, ["A refund failed or came back.", obstacle, disputed, others]))
    return Notice(f"The buyer is owed {format_money(payment.owed_amount, payment.currency)}", "bad", detail, buttons)


def _how_the_answer_comes(payment: Payment, operations: list[Operation]) -> Notice | None:
    is_waiting = any(operation.is_open and operation.progress != Progress.UNSENT for operation in operations)
    can_ask = adapter_class(payment.account.provider).capabilities.lookup
    return Notice(lookups.why_not_check(payment), "info") if is_waiting and not can_ask else None


def _operations(payment: Payment, operations: list[Operation]) -> Table:
    rows = [
        (
            link_to(operation, operation.get_kind_display()),
            money(operation.amount, payment.currency),
            outcome(operation),
            requester(operation),
            when(operation.created_at),
        )
        for operation in operations
    ]
    return Table("Operations", ["Operation", ">Amount", "Outcome", "By", "Requested"], rows)


def _disputes(payment: Payment, disputes: list[Dispute]) -> Table | None:
    rows = [
        (link_to(d, d.get_stage_display()), money(d.amount, payment.currency), standing(d), deadline(d))
        for d in disputes
    ]
    return Table("Disputes", ["Dispute", ">Amount", "Status", "Answer by"], rows) if rows else None


def _amounts(payment: Payment) -> Facts:
    amounts = {
        "Authorized": payment.authorized_amount,
        "Captured": payment.captured_amount,
        "Refunded": payment.refunded_amount or None,
        "Being refunded": payment.pending_refund_amount or None,
        "Disputed": payment.disputed_amount or None,
        "Owed to the buyer": payment.owed_amount or None,
        "Refunded, then uncaptured": payment.overdrawn_amount or None,
        "Left to refund": payment.refundable_amount,
    }
    return Facts("Amounts", {name: money(n, payment.currency) for name, n in amounts.items() if n is not None})


def _details(payment: Payment) -> Facts:
    facts = {
        "Merchant": payment.merchant,
        "Description": payment.description,
        "Customer": payment.customer_id,
        "Email": payment.customer_email,
        "Card": card(payment),
        "Created": when(payment.created_at),
        "Capture before": when(payment.capture_before) if payment.status == Payment.Status.AUTHORIZED else None,
        "Provider": payment.account,
        "Their reference": code(payment.provider_reference),
        "Our reference": code(payment.pk),
    }
    return Facts("Details", facts)


def _metadata(payment: Payment) -> Facts | None:
    return Facts("From the storefront", dict(_flatten(payment.metadata))) if payment.metadata else None


def _flatten(value: Any, name: str = "") -> list[tuple[str, str]]:
    if not isinstance(value, dict | list):
        return [(name, str(value))]
    inner = value.items() if isinstance(value, dict) else enumerate(value, 1)
    return [pair for key, item in inner for pair in _flatten(item, f"{name} {key}".strip())]

import json
from typing import Any, cast

from django.contrib import admin
from django.db.models import Func, JSONField, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from backoffice import search
from backoffice.forms import payments as forms
from backoffice.forms.buyers import EraseBuyerForm, ExportBuyerForm
from backoffice.forms.refund_batches import RefundSelectedForm
from backoffice.operations import payment_status, shown_operations
from backoffice.queues import lapsing
from backoffice.timeline import timeline
from backoffice.ui import days
from backoffice.ui.actions import bulk_action, form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    Typed,
    code,
    column,
    link_to,
    money,
    status,
    when,
    with_note,
)
from backoffice.ui.ownership import OwnedFilter, staff_of
from core.models import Alert
from ops.buyers import erasure
from ops.restoring import open_payments
from payments.calls import lookups
from payments.checkout.links import checkout_url
from payments.descriptions import describe_failure, describe_method
from payments.follow_up import owed_refunds
from payments.metadata import compact
from payments.models import Operation, Payment, Progress, conditions
from payments.models.payment import NOT_BY_CARD, Settlement
from providers.capabilities import LABELS, PaymentMethod
from providers.registry import adapter_class
from reconciliation.models import Risk


def card(payment: Payment) -> str:
    return (
        describe_method("", payment.card_brand, payment.card_last4) if payment.card_brand and payment.card_last4 else ""
    )


def paid_with(payment: Payment) -> str:
    return describe_method(payment.method, payment.card_brand, payment.card_last4)


def amount(payment: Payment) -> str:
    """What the buyer was charged, which a partial capture makes less than was asked for."""
    asked = money(payment.amount, payment.currency)
    if 0 < payment.captured_amount < payment.amount:
        return with_note(money(payment.captured_amount, payment.currency), format_html("of {}", asked))
    return asked


def state(payment: Payment) -> str:
    flags = {"Disputed": payment.disputed_amount, "Buyer is owed": payment.owed_amount}
    trouble = ", ".join(flag for flag, is_set in flags.items() if is_set)
    return with_note(payment_status(payment), trouble) if trouble else payment_status(payment)


def total(title: str, name: str, *, shows_zero: bool = True) -> Any:
    return column(title, lambda payment: money(getattr(payment, name) or (0 if shows_zero else None), payment.currency))


def reported(title: str, name: str) -> Any:
    """Empty until the provider has reported the payment."""

    def cell(payment: Any) -> Any:
        settlement = payment.settled and Settlement(*payment.settled)
        return money(getattr(settlement, name), settlement.currency) if settlement else money(None, payment.currency)

    return column(title, cell, export=lambda payment: Typed.of("", cell(payment).value))


class MethodFilter(admin.SimpleListFilter):
    title = parameter_name = "method"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(LABELS.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Payment]) -> QuerySet[Payment]:
        if self.value() == PaymentMethod.CARD:
            return queryset.exclude(NOT_BY_CARD)
        return queryset.filter(NOT_BY_CARD, method=self.value()) if self.value() else queryset


class NeedsFilter(admin.SimpleListFilter):
    title = parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("capture", "A capture before its hold lapses"),
            ("refund", "A refund that the buyer is owed"),
            ("check", "A check at the provider after a restore"),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Payment]) -> QuerySet[Payment]:
        if self.value() == "refund":
            return queryset.filter(owed_amount__gt=0)
        if self.value() == "check":
            return open_payments.listed(queryset)
        return lapsing(queryset) if self.value() else queryset


@admin.register(Payment)
class PaymentAdmin(BackofficeAdmin):
    list_display = [
        column("Order", lambda payment: payment.order_id),
        column("Amount", amount, export=lambda payment: money(payment.amount, payment.currency)),
        column("Status", state, export=status),
        total("Refunded", "refunded_amount", shows_zero=False),
        column("Customer", lambda payment: payment.customer_email or payment.customer_id),
        column("Paid with", paid_with, export=card, export_title="Card"),
        column("Merchant", lambda payment: payment.merchant),
        column("Created", lambda payment: when(payment.created_at)),
    ]
    list_filter = ["status", MethodFilter, ("merchant", OwnedFilter), NeedsFilter, *days.between("created_at")]
    list_before_template = "backoffice/search.html"
    ordering, indexed_owner = ["-created_at"], "merchant"
    exportable = True
    fee, net = reported("Fee", "fee"), reported("Net", "net")
    export_extras = [
        total("Captured", "captured_amount"),
        total("Disputed", "disputed_amount"),
        total("Owed to the buyer", "owed_amount"),
        total("Authorized", "authorized_amount"),
        total("Reserved for refunds", "pending_refund_amount"),
        fee,
        net,
        column("Settlement currency", lambda payment: payment.settled and payment.settled[-1]),
        column("Customer id", lambda payment: payment.customer_id),
        column("Email", lambda payment: payment.customer_email),
        column("Description", lambda payment: payment.description),
        column("Failure", lambda payment: describe_failure(payment.failure_code, payment.failure_message)),
        column("Provider account", lambda payment: payment.account),
        column("Provider's reference", lambda payment: payment.provider_reference),
        column(
            "Metadata",
            lambda payment: json.dumps(compact(payment.metadata), ensure_ascii=False) if payment.metadata else "",
        ),
        column("Payment method", lambda payment: payment.method or "card" * bool(payment.card_last4)),
    ]
    amounts = [
        total("Authorized", "authorized_amount"),
        total("Captured", "captured_amount"),
        total("Refunded", "refunded_amount", shows_zero=False),
        total("Reserved for refunds", "pending_refund_amount", shows_zero=False),
        total("Disputed", "disputed_amount", shows_zero=False),
        total("Owed to the buyer", "owed_amount", shows_zero=False),
        total("Refunded, then uncaptured", "overdrawn_amount", shows_zero=False),
        total("Left to refund", "refundable_amount"),
        fee,
        net,
    ]
    details = [
        column("Merchant", lambda payment: payment.merchant),
        "description",
        column("Customer", lambda payment: payment.customer_id),
        column("Email", lambda payment: payment.customer_email),
        column("Paid with", paid_with),
        column("Charged", lambda payment: payment.usage and payment.get_usage_display()),
        column("Saved method", lambda payment: link_to(payment.saved_method, "Show it")),
        column("Payment link", lambda payment: link_to(payment.link, "Show it")),
        column("Personal details", lambda p: p.erased_at and format_html("Erased {}", when(p.erased_at))),
        column("Created", lambda payment: when(payment.created_at)),
        column("Capture before", lambda p: p.status == Payment.Status.AUTHORIZED and when(p.capture_before)),
        column("Provider", lambda payment: payment.account),
        column("Their reference", lambda payment: code(payment.provider_reference)),
        column("Our reference", lambda payment: code(payment.pk)),
    ]
    fieldsets = [("Amounts", {"fields": amounts}), ("Details", {"fields": details})]
    actions = [bulk_action(RefundSelectedForm)]
    actions_list = [{"title": "Buyer's data", "items": ["find_export", "find_erase"]}]
    actions_detail = [
        *("refund", "settle", "capture", "cancel", "void", "set_aside", "record_cancel", "check_with_provider"),
        {"title": "Buyer's data", "items": ["export_buyer", "erase_buyer"]},
    ]

    refund = form_action(forms.RefundForm)
    settle = form_action(forms.SettleOwedForm)
    capture = form_action(forms.CaptureForm)
    cancel = form_action(forms.CancelForm)
    void = form_action(forms.VoidForm)
    set_aside = form_action(forms.SetAsideForm)
    record_cancel = form_action(forms.RecordCancelForm)
    check_with_provider = form_action(forms.CheckForm)
    export_buyer, find_export = form_action(ExportBuyerForm), form_action(ExportBuyerForm)
    erase_buyer, find_erase = form_action(EraseBuyerForm), form_action(EraseBuyerForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        payments = super().get_queryset(request).prefetch_related("merchant")
        payments = payments.defer("payment_method", "browser", "action_url", "action_form")
        is_list = request.resolver_match and request.resolver_match.view_name.endswith("changelist")
        return payments if is_list else _with_settlement(payments)

    def get_export_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return _with_settlement(rows).prefetch_related("account")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return search.find(queryset, search_term), False

    def get_page_context(self, request: HttpRequest, payment: Payment) -> dict[str, Any]:
        operations, disputes = shown_operations(payment), list(payment.disputes.order_by("opened_at", "pk"))
        is_quick = any(op.status == Operation.Status.PENDING and op.attempt_count < 3 for op in operations)
        until = conditions.returnable_until(payment, operations)
        return notices(payment, operations) | {
            "amount": amount(payment),
            "checkout_url": payment.awaits_confirmation and checkout_url(payment.pk),
            "returnable_until": until if until and until > timezone.now() and not payment.disputed_amount else None,
            "surplus_payments": list(payment.surplus_payments.all()) if payment.hosted else [],
            "operations": operations,
            "is_processing": any(operation.is_open for operation in operations),
            "erasure_waits": erasure.why_it_waits(payment),
            "disputes": disputes,
            "dispute_statuses": {dispute.status for dispute in disputes},
            "moments": timeline(payment, operations, disputes, staff_of(request)),
            "metadata": _flatten(compact(payment.metadata)),
            "refresh_seconds": 2
            * (is_quick and payment.status != Payment.Status.REQUIRES_ACTION and not payment.result_expected_by),
        }


def _with_settlement(payments: QuerySet[Any]) -> QuerySet[Any]:
    settled = Func("pk", function="reconciliation_settlement_of", output_field=JSONField())
    return cast(QuerySet[Any], payments.annotate(settled=settled))


def notices(payment: Payment, operations: list[Operation]) -> dict[str, Any]:
    """The context of `parts/payment_notices.html`."""
    subjects = [payment.pk, *(op.pk for op in operations), *payment.discrepancies.values_list("pk", flat=True)]
    is_waiting = any(operation.is_open and operation.progress != Progress.UNSENT for operation in operations)
    can_ask = adapter_class(payment.account.provider).capabilities.lookup
    return {
        "payment": payment,
        "subject_ids": subjects,
        "alerts": Alert.objects.filter(subject__in=subjects, resolved_at=None).exclude(kind=owed_refunds.OWED),
        "discrepancies": payment.discrepancies.filter(status="open", risk__gt=Risk.HIGH),
        "why_not_settle": payment.owed_amount and owed_refunds.why_not_settle(payment, shown_operations(payment)),
        "settlements": payment.owed_settlements.all() if any(op.was_not_delivered for op in operations) else [],
        "how_the_answer_comes": is_waiting and not can_ask and lookups.why_not_check(payment),
        "why_no_buttons": _why_no_buttons(payment, operations),
        "failure": describe_failure(payment.failure_code, payment.failure_message),
    }


def _why_no_buttons(payment: Payment, operations: list[Operation]) -> str:
    if payment.followed and payment.status == Payment.Status.AUTHORIZED:
        return "It is captured or canceled there. Where no webhook tells of its capture, the next report does."
    lasting = (conditions.key_may_write, conditions.within_refund_window) if payment.refundable_amount else ()
    return next((str(refusal) for one in lasting if (refusal := one.refusal(payment, operations))), "")


def _flatten(value: Any, name: str = "") -> list[tuple[str, str]]:
    if not isinstance(value, dict | list):
        return [(name, str(value))]
    inner = value.items() if isinstance(value, dict) else enumerate(value, 1)
    return [pair for key, item in inner for pair in _flatten(item, f"{name} {key}".strip())]

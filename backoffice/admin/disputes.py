"""The queue of disputes."""

from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from backoffice import search
from backoffice.admin.filters import QueueFilter
from backoffice.disputes import BY_DEADLINE, TONES, deadline, dispute_status, history
from backoffice.forms.disputes import AssignDisputeForm, DisputeNoteForm, RecordOutcomeForm
from backoffice.timeline import Moment
from backoffice.ui import days
from backoffice.ui.actions import bulk_action, form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    code,
    column,
    link_to,
    money,
    shortened,
    when,
)
from backoffice.ui.ownership import OwnedFilter
from payments.disputes.reasons import describe_reason
from payments.models import Dispute, Payment
from providers.registry import adapter_for


def _reason(dispute: Dispute) -> str:
    return describe_reason(dispute.reason, dispute.reason_code)


class DisputeQueueFilter(QueueFilter):
    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        """A search, or a filter by outcome, is not only among the open ones."""
        looks_for_any = not self.value() and (request.GET.get("q") or request.GET.get("status__exact"))
        return queryset if looks_for_any else super().queryset(request, queryset)


@admin.register(Dispute)
class DisputeAdmin(BackofficeAdmin):
    says_whose = True
    list_display = [
        column("Order", lambda dispute: dispute.payment.order_id),
        column("Amount", lambda dispute: money(dispute.amount, dispute.payment.currency)),
        column("Status", dispute_status),
        column("Stage", lambda dispute: dispute.get_stage_display()),
        column("Answer by", deadline, ordering="respond_by", export=lambda dispute: when(dispute.respond_by)),
        column("Reason", lambda dispute: shortened(_reason(dispute), 70), export=_reason),
        column("Assigned", lambda dispute: dispute.assignee),
    ]
    list_filter = [
        DisputeQueueFilter,
        "status",
        "stage",
        ("payment__merchant", OwnedFilter),
        *days.between("opened_at"),
    ]
    list_before_template = days.TEMPLATE
    list_select_related = ["payment", "assignee"]
    search_fields = ["reference"]
    search_help_text = "Order, email, amount or reference"
    ordering = [*BY_DEADLINE]
    exportable = True
    export_extras = [
        column("Opened", lambda dispute: when(dispute.opened_at)),
        column("Payment", lambda dispute: dispute.payment_id),
        column("Provider's reference", lambda dispute: dispute.reference if dispute.is_named else ""),
        column("Their reason", lambda dispute: dispute.reason),
        column("Reason code", lambda dispute: dispute.reason_code),
    ]
    details = [
        column("Payment", lambda dispute: link_to(dispute.payment)),
        column("Customer", lambda dispute: dispute.payment.customer_email or dispute.payment.customer_id),
        column("Description", lambda dispute: dispute.payment.description),
        column("Captured", lambda dispute: money(dispute.payment.captured_amount, dispute.payment.currency)),
        column("Opened", lambda dispute: when(dispute.opened_at)),
        column("Answer by", deadline),
        column("Assigned to", lambda dispute: dispute.assignee or (dispute.is_open and "Nobody")),
        column("Provider", lambda dispute: dispute.payment.account),
        column("Their reason", lambda d: f"{d.reason} ({d.reason_code})" if d.reason_code else d.reason),
        column("Their reference", lambda dispute: dispute.is_named and code(dispute.reference)),
        column("Our reference", lambda dispute: code(dispute.pk)),
    ]
    fieldsets = [("Details", {"fields": details})]
    actions = [bulk_action(AssignDisputeForm)]
    actions_detail = ["assign", "add_note", "record_outcome"]

    assign = form_action(AssignDisputeForm)
    add_note = form_action(DisputeNoteForm)
    record_outcome = form_action(RecordOutcomeForm)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not (term := search_term.strip()):
            return queryset, False
        payments = search.matching(Payment.objects.all(), term).values("pk")
        own = Q(pk=term) | Q(reference=term) | search.by_own_amount(term)
        return queryset.filter(own | Q(payment__in=payments)), False

    def get_page_context(self, request: HttpRequest, dispute: Dispute) -> dict[str, Any]:
        payment, adapter = dispute.payment, adapter_for(dispute.payment.account)
        lines = [link.line for link in dispute.lines.select_related("line").order_by("line__occurred_at", "line")]
        has_total = len(lines) > 1 and len({line.currency for line in lines}) == 1
        moments = [
            *(
                Moment(at, "gavel", text, f.provider_status, TONES.get(f.verdict, "plain"))
                for at, text, f in history(dispute)
            ),
            *(Moment(note.created_at, "comment", note.text, note.author, "info") for note in dispute.notes.all()),
        ]
        return {
            "payment": payment,
            "provider": adapter.label,
            "provider_url": adapter.dispute_url(dispute.reference, payment.provider_reference),
            "reason": _reason(dispute),
            "is_overpaid": dispute.amount_at_stake
            and payment.refunded_amount + payment.disputed_amount > payment.captured_amount,
            "lines": lines,
            "total": has_total
            and {part: sum(getattr(line, part) for line in lines) for part in ("gross", "fee", "net")},
            "moments": sorted(moments, key=lambda moment: moment.at),
        }

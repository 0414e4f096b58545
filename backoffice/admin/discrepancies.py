"""The triage queue."""

from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest

from backoffice.admin.filters import QueueFilter
from backoffice.forms.corrections import ReopenForm, ReverseRepairForm
from backoffice.forms.discrepancies import AssignDiscrepancyForm, DiscrepancyNoteForm, DismissForm, RepairForm
from backoffice.timeline import Moment
from backoffice.ui import days
from backoffice.ui.actions import bulk_action, form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    age,
    badge,
    column,
    link_to,
    money,
    status,
    when,
)
from backoffice.ui.ownership import OwnedFilter
from reconciliation.discrepancies import repair_options
from reconciliation.models import Discrepancy, Note


def risk(discrepancy: Discrepancy) -> str:
    return badge(discrepancy.get_risk_display().lower())


@admin.register(Discrepancy)
class DiscrepancyAdmin(BackofficeAdmin):
    list_display = [
        column("What", str),
        column("Risk", lambda found: risk(found) if found.status == "open" else status(found), ordering="risk"),
        column("Kind", lambda found: found.get_kind_display(), ordering="kind"),
        column("Amount", lambda found: money(found.amount, found.currency)),
        column("Age", lambda found: age(found.created_at), ordering="-created_at"),
        column("Assigned", lambda found: found.assignee),
    ]
    list_filter = [QueueFilter, "risk", "kind", ("merchant", OwnedFilter), *days.between("created_at")]
    list_before_template = days.TEMPLATE
    list_select_related, says_whose = ["assignee"], True
    search_fields = ["summary"]
    ordering = ["risk", "created_at"]
    exportable = True
    export_extras = [
        column("Status", status),
        column("Found", lambda found: when(found.created_at)),
        column("Closed", lambda found: when(found.closed_at)),
        column("Provider account", lambda found: found.account),
        column("Payment", lambda found: found.payment_id),
        column("Report line", lambda found: found.line_id),
        column("Payout", lambda found: found.payout_id),
        column("Bank line", lambda found: found.bank_line_id),
        column("Notes", lambda found: "\n".join(f"{note.author}: {note.text}" for note in found.notes.all())),
    ]
    details = [
        column("Merchant", lambda found: found.merchant),
        column("Provider", lambda found: found.account),
        column("Payment", lambda found: link_to(found.payment)),
        column("Report line", lambda found: link_to(found.line, found.line and found.line.key)),
        column("Payout", lambda found: link_to(found.payout)),
        column("Bank line", lambda found: link_to(found.bank_line)),
        column("Found", lambda found: when(found.created_at)),
        column("Assigned to", lambda found: found.assignee),
    ]
    fieldsets = [("Details", {"fields": details})]
    actions = [bulk_action(AssignDiscrepancyForm), bulk_action(RepairForm), bulk_action(DismissForm)]
    actions_detail = ["repair", "dismiss", "reverse", "reopen", "assign", "add_note"]

    repair = form_action(RepairForm)
    dismiss = form_action(DismissForm)
    reverse = form_action(ReverseRepairForm)
    reopen = form_action(ReopenForm)
    assign = form_action(AssignDiscrepancyForm)
    add_note = form_action(DiscrepancyNoteForm)

    def get_export_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.prefetch_related("account", Prefetch("notes", Note.objects.order_by("pk")))

    def get_page_context(self, request: HttpRequest, found: Discrepancy) -> dict[str, Any]:
        return {
            "title": found.get_kind_display(),
            "previews": repair_options.repair_options_for(found)[:1] if found.status == Discrepancy.Status.OPEN else [],
            "moments": [Moment(n.created_at, "comment", n.text, n.author) for n in found.notes.order_by("pk")],
            "repair": found.repairs.filter(reversal=None).exclude(journal_id=None).first(),
        }

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest

from access import approvals
from access.models import Approval
from backoffice.forms.approvals import ApproveForm, RejectForm
from backoffice.ui import days
from backoffice.ui.actions import bulk_action, form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    column,
    shortened,
    status,
    when,
)
from backoffice.ui.ownership import OwnedFilter, staff_of


@admin.register(Approval)
class ApprovalAdmin(BackofficeAdmin):
    says_whose = True
    list_display = [
        column("Request", str),
        column("Status", status),
        column("From", lambda approval: approval.requested_by),
        column("Reason", lambda approval: shortened(approval.reason, 80), export=lambda one: one.reason),
        column("Requested", lambda approval: when(approval.created_at)),
    ]
    list_filter = ["status", ("merchant", OwnedFilter), *days.between("created_at")]
    list_before_template = days.TEMPLATE
    search_fields = ["summary", "requested_by__username", "decided_by__username", "subject__exact"]
    exportable = True
    export_extras = [
        column("Decided by", lambda approval: approval.decided_by),
        column("Decided", lambda approval: when(approval.decided_at)),
        column("Comment", lambda approval: approval.decision_reason),
        column("Details", lambda approval: "; ".join(f"{label}: {text}" for label, text in approval.details)),
        column("Action", lambda approval: approval.action),
        column("Object", lambda approval: approval.subject),
    ]
    ordering = [F("decided_at").desc(nulls_first=True), "-id"]
    actions = [bulk_action(ApproveForm)]
    actions_detail = ["approve", "reject"]

    approve = form_action(ApproveForm)
    reject = form_action(RejectForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("merchant", "requested_by", "decided_by")

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        is_withdrawn = obj.status == Approval.Status.WITHDRAWN
        decision = [
            column("Decided by", lambda approval: approval.decided_by),
            column("Withdrawn" if is_withdrawn else "Decided", lambda approval: when(approval.decided_at)),
            column("Cause" if is_withdrawn else "Comment", lambda approval: approval.decision_reason),
        ]
        return [(None, {"fields": decision})] if obj.decided_at else []

    def get_page_context(self, request: HttpRequest, approval: Approval) -> dict[str, Any]:
        if approval.decided_at and not approval.is_answer_seen:
            approvals.unseen_refusals(staff_of(request)).filter(pk=approval.pk).update(is_answer_seen=True)
        is_stranded = approval.status == Approval.Status.WAITING and not approvals.has_other_approver(approval)
        return {"title": "Approval", "is_stranded": is_stranded}

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest

from access import approvals
from access.models import Approval
from backoffice.ui.cells import link, shortened, status, when, with_note
from backoffice.ui.fields import ReasonField
from backoffice.ui.pages import Block, Facts, Notice, Page, Table
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, Task
from core.errors import Refusal


def _request(approval: Approval) -> dict[str, object]:
    return {
        "Request": link(approval.link, approval) if approval.link else approval,
        **dict(approval.details),
        "Merchant": approval.merchant,
        "From": approval.requested_by,
        "Their reason": approval.reason,
        "Requested": when(approval.created_at),
    }


class Approve(Task):
    slug, label, permission, primary, needs_reason = "approve", "Approve", approvals.DECIDE, True, False

    def is_offered(self) -> bool:
        return bool(self.subject.status == Approval.Status.WAITING and self.subject.requested_by_id != self.staff.pk)

    def explain(self) -> Sequence[Block]:
        if len(self.subjects) == 1:
            return [Facts("", _request(self.subjects[0]))]
        rows = [
            (
                with_note(asked.summary, " ".join(f"{label}: {text}" for label, text in asked.details)),
                asked.merchant,
                asked.requested_by,
                asked.reason,
            )
            for asked in self.subjects
        ]
        return [Table("", ["Request", "Merchant", "From", "Their reason"], rows)]

    def fields(self) -> dict[str, forms.Field]:
        return {"reason": ReasonField(label="Comment", required=False)}

    def run(self, **data: Any) -> Done:
        """One that no longer fits stays waiting, and does not stop the others."""
        refusals = []
        for approval in self.subjects:
            try:
                approvals.approve(approval.pk, staff=self.staff, **data)
            except Refusal as refusal:
                refusals.append(f"{approval}: {refusal}")
        if len(refusals) == len(self.subjects):
            raise Refusal(" ".join(refusals))
        return Done(f"Approved and carried out: {len(self.subjects) - len(refusals)}.", warning=" ".join(refusals))


class Reject(Task):
    slug, label, permission = "reject", "Reject", "access.view_approval"

    def is_offered(self) -> bool:
        may = self.staff.has_perm(approvals.DECIDE) or self.subject.requested_by_id == self.staff.pk
        return bool(may and self.subject.status == Approval.Status.WAITING)

    def explain(self) -> Sequence[Block]:
        return [Notice(self.subject.summary, "info")]

    def run(self, **data: Any) -> Done:
        approvals.reject(self.subject.pk, staff=self.staff, **data)
        return Done("Rejected. Nothing was done.")


@admin.register(Approval)
class ApprovalAdmin(RecordAdmin):
    list_display = [
        column("Request", str),
        column("Status", status),
        column("From", lambda approval: approval.requested_by),
        column("Reason", lambda approval: shortened(approval.reason, 80)),
        column("Requested", lambda approval: when(approval.created_at)),
    ]
    list_filter = ["status", ("merchant", OwnedFilter)]
    ordering = [F("decided_at").desc(nulls_first=True), "-id"]
    tasks = [Approve, Reject]
    bulk_tasks = [Approve]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("merchant", "requested_by")

    def page(self, request: HttpRequest, approval: Approval) -> Page:
        is_withdrawn = approval.status == Approval.Status.WITHDRAWN
        facts = _request(approval) | {
            "Decided by": approval.decided_by,
            "Withdrawn" if is_withdrawn else "Decided": when(approval.decided_at),
            "Cause" if is_withdrawn else "Comment": approval.decision_reason,
        }
        is_stranded = approval.status == Approval.Status.WAITING and not approvals.has_other_approver(approval)
        warning = Notice("Nobody but the requester may approve for this merchant.", "bad") if is_stranded else None
        return Page("Approval", [warning, Facts("", facts)], badges=[status(approval)])

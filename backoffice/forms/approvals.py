from django.template.defaultfilters import pluralize

from access import approvals
from access.models import Approval, Staff
from backoffice.ui.fields import ReasonField
from backoffice.ui.forms import ActionForm, Done
from core.errors import Refusal


class ApproveForm(ActionForm):
    url_path, title, permission, is_primary, needs_reason = "approve", "Approve", approvals.DECIDE, True, False
    page_template = "backoffice/actions/approvals.html"

    reason = ReasonField(label="Comment", required=False)

    @classmethod
    def is_offered(cls, staff: Staff, approval: Approval) -> bool:
        return approval.status == Approval.Status.WAITING and approval.requested_by_id != staff.pk

    def perform(self) -> Done:
        """One that no longer fits stays waiting, and does not stop the others."""
        refusals = []
        for approval in self.subjects:
            try:
                approvals.approve(approval.pk, staff=self.staff, **self.cleaned_data)
            except Refusal as refusal:
                refusals.append(f"{approval}: {refusal}")
        if len(refusals) == len(self.subjects):
            raise Refusal(" ".join(refusals))
        count = len(self.subjects) - len(refusals)
        return Done(f"Approved and carried out {count} request{pluralize(count)}.", warning=" ".join(refusals))


class RejectForm(ActionForm):
    url_path, title, permission = "reject", "Reject", "access.view_approval"
    page_template = "backoffice/actions/approvals.html"

    @classmethod
    def is_offered(cls, staff: Staff, approval: Approval) -> bool:
        may = staff.has_perm(approvals.DECIDE) or approval.requested_by_id == staff.pk
        return may and approval.status == Approval.Status.WAITING

    def perform(self) -> Done:
        approvals.reject(self.subject.pk, staff=self.staff, **self.cleaned_data)
        return Done("Rejected. Nothing was done.")

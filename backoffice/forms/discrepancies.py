from django import forms

from access.models import Approval, Staff
from backoffice.forms.queues import AssignForm, NoteForm
from backoffice.ui.forms import ActionForm, Done, VersionedForm, awaiting
from reconciliation.discrepancies import repair_options, repairs
from reconciliation.models import Discrepancy


class DiscrepancyForm(ActionForm):
    permission, page_template = "reconciliation.repair_discrepancy", "backoffice/actions/discrepancies.html"


class DecisionForm(DiscrepancyForm, VersionedForm):
    stale_message = "This discrepancy has changed since the form was opened. Look at it again first."

    @classmethod
    def is_offered(cls, staff: Staff, discrepancy: Discrepancy) -> bool:
        return discrepancy.status == Discrepancy.Status.OPEN

    def shown_version(self) -> str:
        return " ".join(f"{found.status}:{found.amount}" for found in sorted(self.subjects, key=lambda found: found.pk))

    def current_version(self) -> str:
        """Without a lock here: a repair takes its own, after the account's."""
        return self.shown_version()

    def perform(self) -> Done:
        results = [self.decide(found) for found in self.subjects]
        waiting = [result for result in results if isinstance(result, Approval)]
        if len(results) == 1 and waiting:
            return awaiting(waiting[0])
        closed = f"Closed: {len(results) - len(waiting)}."
        one_per_merchant = {approval.merchant_id: approval for approval in waiting}.values()
        warning = max((awaiting(approval).warning for approval in one_per_merchant), default="")
        return Done(closed + f" Waiting for approval: {len(waiting)}." * bool(waiting), warning=warning)

    def decide(self, discrepancy: Discrepancy) -> object:
        raise NotImplementedError


class RepairForm(DecisionForm):
    url_path, title, is_primary = "repair", "Repair", True

    @classmethod
    def is_offered(cls, staff: Staff, discrepancy: Discrepancy) -> bool:
        return super().is_offered(staff, discrepancy) and bool(repair_options.repair_options_for(discrepancy))

    def set_up_fields(self) -> None:
        each = [repair_options.repair_options_for(found) for found in self.subjects]
        self.previews = each[0] if len(each) == 1 else []
        common = [(r.type, r.label) for r in each[0] if all(r.type in {one.type for one in own} for own in each)]
        self.fields["repair_type"] = forms.ChoiceField(
            label="Repair",
            choices=common,
            initial=common[0][0] if common else None,
            widget=forms.RadioSelect,
            help_text="" if common else "No one repair fits all of these. Choose fewer.",
        )

    def decide(self, discrepancy: Discrepancy) -> object:
        return repairs.request_repair(discrepancy, staff=self.staff, **self.cleaned_data)


class DismissForm(DecisionForm):
    url_path, title = "dismiss", "Dismiss"
    notice = "Nothing is booked. Any hold ends, and what is in suspense stays there."

    def decide(self, discrepancy: Discrepancy) -> object:
        return repairs.request_dismissal(discrepancy, staff=self.staff, **self.cleaned_data)


class AssignDiscrepancyForm(DiscrepancyForm, AssignForm):
    def assign(self, discrepancy: Discrepancy, assignee: Staff | None) -> None:
        repairs.assign(discrepancy, assignee, actor=self.actor)


class DiscrepancyNoteForm(DiscrepancyForm, NoteForm):
    def perform(self) -> Done:
        repairs.add_note(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Noted.")

from django import forms

from access.models import Staff
from backoffice.forms.queues import AssignForm, NoteForm
from backoffice.ui.forms import ActionForm, Done, awaiting
from payments.disputes import handling
from payments.models import Dispute


class DisputeForm(ActionForm):
    permission, page_template = "payments.handle_dispute", "backoffice/actions/disputes.html"


class AssignDisputeForm(DisputeForm, AssignForm):
    def merchant_of(self, dispute: Dispute) -> str:
        return dispute.payment.merchant_id

    def assign(self, dispute: Dispute, assignee: Staff | None) -> None:
        handling.assign(dispute, assignee, actor=self.actor)


class DisputeNoteForm(DisputeForm, NoteForm):
    def perform(self) -> Done:
        handling.add_note(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Noted.")


class RecordOutcomeForm(DisputeForm):
    url_path, title, permission = "outcome", "Record the outcome", "payments.resolve_operation"
    notice = (
        "Use this only if the provider's page shows an end that Tillbook has not heard of. Winning a chargeback "
        "lets its amount be refunded, so a second person has to approve that. The provider's word outranks yours."
    )

    outcome = forms.ChoiceField(
        choices=[("won", "Won, or over without a chargeback"), ("lost", "Lost, or accepted")], widget=forms.RadioSelect
    )

    @classmethod
    def is_offered(cls, staff: Staff, dispute: Dispute) -> bool:
        return not handling.why_not_record_outcome(dispute)

    def perform(self) -> Done:
        won = self.cleaned_data.pop("outcome") == "won"
        approval = handling.record_outcome(self.subject, won=won, staff=self.staff, **self.cleaned_data)
        return awaiting(approval) if approval else Done("Recorded.")

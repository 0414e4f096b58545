"""What can be done alike in the queues of discrepancies and of disputes."""

from typing import Any

from django import forms
from django.db.models import Q

from access.models import Staff
from backoffice.ui.fields import ReasonField
from backoffice.ui.forms import ActionForm, Done


class AssignForm(ActionForm):
    url_path, title, needs_reason = "assign", "Assign", False

    @classmethod
    def is_offered(cls, staff: Staff, subject: Any) -> bool:
        return bool(subject.status == "open")

    def set_up_fields(self) -> None:
        people = Staff.objects.with_perm(self.permission, backend="django.contrib.auth.backends.ModelBackend")
        for merchant_id in set(map(self.merchant_of, self.subjects)):
            people = people.filter(Q(all_merchants=True) | Q(merchants=merchant_id))
        self.fields["assignee"] = forms.ModelChoiceField(
            people.distinct(), initial=self.staff.pk, required=False, empty_label="Nobody"
        )

    def perform(self) -> Done:
        for subject in self.subjects:
            self.assign(subject, self.cleaned_data["assignee"])
        return Done(f"Assigned to {self.cleaned_data['assignee'] or 'nobody'}.")

    def merchant_of(self, subject: Any) -> str:
        return str(subject.merchant_id)

    def assign(self, subject: Any, assignee: Staff | None) -> None:
        raise NotImplementedError


class NoteForm(ActionForm):
    url_path, title, needs_reason = "note", "Add a note", False

    text = ReasonField(label="Note", help_text="", max_length=5000)

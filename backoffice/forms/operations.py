"""What two people can decide about an operation that the provider will not settle."""

from django import forms

from access.models import Approval, Staff
from backoffice.ui.forms import ActionForm, Done, awaiting
from payments.commands import resolutions
from payments.models import Operation


class OperationForm(ActionForm):
    subject: Operation
    permission, is_primary = "payments.resolve_operation", True
    page_template = "backoffice/actions/operation.html"

    @classmethod
    def is_offered(cls, staff: Staff, operation: Operation) -> bool:
        return not Approval.objects.filter(subject=operation.pk, status=Approval.Status.WAITING).exists()


class ResolveForm(OperationForm):
    url_path, title = "resolve", "Resolve with evidence"
    notice = (
        "Find it in the provider's dashboard by our reference, and give what you saw as the reason. A second person "
        "has to approve. If the provider later says otherwise, that is booked too."
    )

    outcome = forms.ChoiceField(
        choices=[("succeeded", "It went through"), ("failed", "It did not happen")], widget=forms.RadioSelect
    )
    reference = forms.CharField(label="Provider's reference, if it went through", max_length=255, required=False)

    @classmethod
    def is_offered(cls, staff: Staff, operation: Operation) -> bool:
        return resolutions.can_resolve(operation) and super().is_offered(staff, operation)

    def prepare(self) -> None:
        data = self.cleaned_data
        data["succeeded"] = data.pop("outcome") == "succeeded"
        data["finding"] = resolutions.verify_resolution(
            self.subject, succeeded=data["succeeded"], reference=data["reference"]
        )

    def perform(self) -> Done:
        return awaiting(resolutions.request_resolution(self.subject, staff=self.staff, **self.cleaned_data))


class StopWaitingForm(OperationForm):
    url_path, title = "release", "Stop waiting for the provider"
    notice = f"{resolutions.RISK_OF_NOT_WAITING} A second person has to approve."

    @classmethod
    def is_offered(cls, staff: Staff, operation: Operation) -> bool:
        return operation.awaits_retry and super().is_offered(staff, operation)

    def perform(self) -> Done:
        return awaiting(resolutions.request_unreserve(self.subject, staff=self.staff, **self.cleaned_data))

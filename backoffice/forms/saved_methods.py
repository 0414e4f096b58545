from access.models import Staff
from backoffice.ui.forms import ActionForm, Done
from payments import saved_methods
from payments.models import SavedMethod


class RemoveSavedMethodForm(ActionForm):
    url_path, title, permission = "remove", "Remove", "payments.operate_payment"
    notice = "It can no longer be charged, and the provider is told to forget it. This cannot be undone."

    @classmethod
    def is_offered(cls, staff: Staff, saved: SavedMethod) -> bool:
        return saved.removed_at is None

    def perform(self) -> Done:
        saved_methods.remove([self.subject], actor=self.actor, **self.cleaned_data)
        return Done("Removed.")

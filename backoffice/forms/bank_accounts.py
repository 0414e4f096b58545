"""Bank accounts, and the layouts of their files."""

from django import forms

from backoffice.forms.answers import AnswerFields
from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.settings_forms import EditForm, SettingsForm
from core.tables.options import ReadOptions
from reconciliation.accounts import BANK_SETTINGS, save_bank_account
from reconciliation.intake import layouts
from reconciliation.models import BankAccount, Layout


class BankAccountForm(SettingsForm):
    url_path, title, permission = "edit", "Change bank account", "reconciliation.change_bankaccount"
    fixed_fields = ["merchant"]

    class Meta:
        model = BankAccount
        fields = ["merchant", *BANK_SETTINGS]

    def perform(self) -> Done:
        bank = save_bank_account(self.edited(), actor=self.actor)
        return Done(f"Saved {bank}.", url_of(BankAccount, bank.pk))


class AddBankAccountForm(BankAccountForm):
    url_path, title, permission, is_primary = "add", "Add bank account", "reconciliation.add_bankaccount", True


class LayoutForm(AnswerFields, EditForm):
    url_path, title, permission = "edit", "Change layout", "reconciliation.add_import"
    notice = "It applies to this account's next files. What is imported stays as it was read."

    name = forms.CharField(max_length=100)

    def set_up_fields(self) -> None:
        self.initial["name"] = self.subject.name
        self.add_answer_fields(ReadOptions(**self.subject.options), self.subject.titles)
        del self.fields["time_zone"]

    def perform(self) -> Done:
        layouts.change(self.subject, self.cleaned_data["name"], self.answers(), actor=self.actor)
        return Done("Saved.")


class DeleteLayoutForm(ActionForm):
    url_path, title, permission, needs_reason = "remove", "Delete layout", "reconciliation.add_import", False
    notice = "The account's next file with this header is read without these answers."

    def perform(self) -> Done:
        layouts.delete(self.subject, actor=self.actor)
        return Done("Deleted.", url_of(Layout))

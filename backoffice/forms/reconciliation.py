"""How a provider account is reconciled."""

from django import forms

from access.models import Staff
from backoffice.forms.corrections import CorrectionForm
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import merchants_of
from backoffice.ui.fields import MoneyListField, day_field
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.settings_forms import EditForm, SettingsForm
from providers.registry import adapter_for
from reconciliation import opening, runs
from reconciliation.accounts import SETUP_SETTINGS, save_setup
from reconciliation.corrections.base import Correction
from reconciliation.corrections.rules import ChangeRule
from reconciliation.corrections.start import ChangeStart
from reconciliation.intake import import_jobs
from reconciliation.models import Import, Rule, Setup

CHANGE = "reconciliation.change_setup"


class RunNowForm(ActionForm):
    url_path, title, permission = "run", "Reconcile now", "reconciliation.run_reconciliation"
    is_primary, needs_reason = True, False
    notice = "This does now what happens by itself every day, and after every upload."

    def perform(self) -> Done:
        for merchant in [self.subject.account.merchant] if self.subject else merchants_of(self.request):
            runs.request_run(merchant.pk, actor=self.actor)
        return Done("It has started. “Last reconciled” shows when it is done.")


class SetupForm(SettingsForm):
    url_path, title, permission = "edit", "Change settings", CHANGE

    class Meta:
        model = Setup
        fields = SETUP_SETTINGS

    def perform(self) -> Done:
        save_setup(self.edited(), actor=self.actor)
        return Done("Saved.")


class SetStartForm(CorrectionForm, EditForm):
    url_path, title, permission, asks_first = "start", "Set the start", CHANGE, True
    notice = "For an account with history. Lines from before this day raise nothing."

    day = day_field(label="Start date")

    def set_up_fields(self) -> None:
        self.initial["day"] = self.subject.start_date
        self.fields["opening"] = MoneyListField(
            label="Opening balance",
            initial={code: amount for code, amount in opening.opening_balances(self.subject).items() if amount},
            help_text="All that the provider held as that day began, pending or available, such as 125.00 EUR; 80 USD.",
        )
        if opening.can_work_out(self.subject.account):
            label = "Work the opening balance out from the provider's balance and its reports"
            self.fields["worked_out"] = forms.BooleanField(label=label, required=False)

    def correction(self) -> Correction:
        data = self.cleaned_data
        return ChangeStart(
            self.subject.pk,
            day=data["day"].isoformat(),
            balances=data["opening"],
            worked_out=data.get("worked_out", False),
        )


class AdoptForm(ActionForm):
    url_path, title, permission = "adopt", "Adopt payments", CHANGE
    notice = (
        "Payments made without Tillbook can then be searched and refunded. No events are sent. Those that fit a rule "
        "are adopted too, and are then booked as ours and no longer as another system's."
    )

    since = day_field(label="Made since")

    @classmethod
    def is_offered(cls, staff: Staff, setup: Setup) -> bool:
        return not setup.account.follows and adapter_for(setup.account).reports() is not None

    def perform(self) -> Done:
        source = import_jobs.request_adoption(self.subject.account, actor=self.actor, **self.cleaned_data)
        return Done("The payments are being fetched.", url_of(Import, source.pk))


class AddRuleForm(CorrectionForm):
    url_path, title, permission, asks_first = "rule", "Add a rule", CHANGE, True
    notice = "Payments that are not ours and fit the rule are booked as another system's."

    text = Rule._meta.get_field("text").formfield()

    @classmethod
    def is_offered(cls, staff: Staff, setup: Setup) -> bool:
        return not setup.account.follows

    def correction(self) -> Correction:
        return ChangeRule(self.subject.pk, new=self.cleaned_data["text"])


class RemoveRuleForm(CorrectionForm):
    url_path, title, permission, asks_first = "unrule", "Remove a rule", CHANGE, True
    notice = "What it has booked is reversed, and those lines are matched afresh."

    rule = forms.ChoiceField()

    @classmethod
    def is_offered(cls, staff: Staff, setup: Setup) -> bool:
        return Rule.objects.filter(account=setup.pk).exists()

    def set_up_fields(self) -> None:
        self.fields["rule"] = forms.ModelChoiceField(Rule.objects.filter(account=self.subject.pk))

    def correction(self) -> Correction:
        return ChangeRule(self.subject.pk, old=self.cleaned_data["rule"].text, new=self.cleaned_data.get("text"))


class ChangeRuleForm(RemoveRuleForm):
    url_path, title = "rerule", "Change a rule"
    notice = "What it has booked and no longer fits is reversed, and those lines are matched afresh."

    text = Rule._meta.get_field("text").formfield()

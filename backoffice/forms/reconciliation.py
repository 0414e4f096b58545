"""How a provider account is reconciled."""

from django import forms

from access import audit
from access.models import Staff
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import merchants_of
from backoffice.ui.fields import MoneyListField, day_field
from backoffice.ui.forms import ActionForm, Done, SettingsForm
from providers.registry import adapter_for
from reconciliation import accounts, runs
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
        fields = ["settlement_days", "payout_days", "report_time_zone", "bank_name"]

    def perform(self) -> Done:
        setup = self.edited()
        setup.save(update_fields=self.cleaned_data)
        values = ", ".join(f"{name} {value}" for name, value in self.cleaned_data.items())
        summary = f"Changed how {setup} is reconciled: {values}"
        audit.record(self.actor, "setup.changed", setup.pk, merchant_id=setup.account.merchant_id, summary=summary)
        return Done("Saved.")


class SetStartForm(ActionForm):
    url_path, title, permission = "start", "Set the start", CHANGE
    notice = "For an account with history. Lines from before this day raise nothing."

    day = day_field(label="Start date")
    opening = MoneyListField(
        label="Opening balance",
        help_text="All that the provider held as that day began, pending or available, such as 1250.00 EUR; 80.50 USD.",
    )

    def set_up_fields(self) -> None:
        self.initial["day"] = self.subject.start_date

    def perform(self) -> Done:
        accounts.set_start(self.subject.account, actor=self.actor, **self.cleaned_data)
        runs.request_run(self.subject.account.merchant_id)
        return Done("Saved, and being reconciled.")


class AdoptForm(ActionForm):
    url_path, title, permission = "adopt", "Adopt payments", CHANGE
    notice = "Payments made without Tillbook can then be searched and refunded. No events are sent."

    since = day_field(label="Made since")

    @classmethod
    def is_offered(cls, staff: Staff, setup: Setup) -> bool:
        return adapter_for(setup.account).reports() is not None

    def perform(self) -> Done:
        source = import_jobs.request_adoption(self.subject.account, actor=self.actor, **self.cleaned_data)
        return Done("The payments are being fetched.", url_of(Import, source.pk))


class AddRuleForm(ActionForm):
    url_path, title, permission = "rule", "Add a rule", CHANGE
    notice = "Payments that are not ours and fit the rule are booked as another system's."

    text = Rule._meta.get_field("text").formfield()

    def perform(self) -> Done:
        accounts.add_rule(self.subject.account, actor=self.actor, **self.cleaned_data)
        runs.request_run(self.subject.account.merchant_id)
        return Done("Added. Open discrepancies that it fits close in a moment.")


class RemoveRuleForm(ActionForm):
    url_path, title, permission = "unrule", "Remove a rule", CHANGE

    @classmethod
    def is_offered(cls, staff: Staff, setup: Setup) -> bool:
        return Rule.objects.filter(account=setup.pk).exists()

    def set_up_fields(self) -> None:
        self.fields["rule"] = forms.ModelChoiceField(Rule.objects.filter(account=self.subject.pk))

    def perform(self) -> Done:
        accounts.remove_rule(actor=self.actor, **self.cleaned_data)
        return Done("Removed. What it has booked stays booked.")

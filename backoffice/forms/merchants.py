"""Merchants and their API keys."""

from django import forms
from django.utils import timezone

from access import keys, merchants
from access.models import ApiKey, Merchant, Scope, Staff
from backoffice.ui.cells import url_of
from backoffice.ui.fields import MoneyListField
from backoffice.ui.forms import ActionForm, Done, shown_once
from backoffice.ui.settings_forms import EditForm, SettingsForm
from core.errors import InvalidField
from ops.buyers import retention

THRESHOLDS = {"refund": "Refunds", "repair": "Repairs", "journal": "Manual journals"}


class MerchantForm(SettingsForm):
    url_path, title, permission = "edit", "Change merchant", "access.change_merchant"
    fixed_fields = ["livemode"]

    class Meta:
        model = Merchant
        fields = merchants.SETTINGS

    def perform(self) -> Done:
        before = self.subject and self.subject.personal_data_days
        merchant = self.edited()
        if self.subject and (days := merchant.personal_data_days) and days < (before or days + 1):
            count = retention.expired(merchant, now=timezone.now()).count()
            self.confirm(
                f"A payment's personal details will be erased once it is {days:,} day{'s' * (days != 1)} old, "
                "which cannot be undone. "
                f"Payments that are that old already: {count:,}."
            )
        merchants.save_merchant(merchant, actor=self.actor)
        return Done(f"Saved {merchant}.", url_of(Merchant, merchant.pk))


class AddMerchantForm(MerchantForm):
    url_path, title, permission, is_primary = "add", "Add merchant", "access.add_merchant", True

    @classmethod
    def is_permitted(cls, staff: Staff, subject: None) -> bool:
        return super().is_permitted(staff, subject) and staff.all_merchants


class ThresholdsForm(EditForm):
    url_path, title, permission = "thresholds", "Set approval thresholds", "access.change_merchant"
    notice = (
        "Above these amounts a second person has to approve. An empty field means no limit. Once a field names "
        "any currency, every amount in a currency that it does not name needs approval."
    )

    def set_up_fields(self) -> None:
        limits, example = self.subject.thresholds, "Such as 500.00 EUR; 60000 JPY"
        for action, label in THRESHOLDS.items():
            self.fields[action] = MoneyListField(label=label, initial=limits.get(action), help_text=example)

    def perform(self) -> Done:
        reason = self.cleaned_data.pop("reason")
        for action, limits in self.cleaned_data.items():
            if min(limits.values(), default=0) < 0:
                raise InvalidField(action, "A threshold cannot be negative. With 0, every amount needs approval.")
        merchants.set_thresholds(self.subject, self.cleaned_data, actor=self.actor, reason=reason)
        return Done("Saved.")


class HideGuideForm(ActionForm):
    url_path, title, permission = "hide-guide", "Hide the set-up guide", "access.change_merchant"
    notice = "The guide leaves by itself once an event is delivered. Hide it if the storefront polls for its events."

    @classmethod
    def is_offered(cls, staff: Staff, merchant: Merchant) -> bool:
        return merchant.set_up_at is None

    def perform(self) -> Done:
        merchants.end_set_up(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("The guide is hidden.", "/admin/")


class IssueKeyForm(SettingsForm):
    url_path, title, permission, is_primary = "add", "Issue a key", "access.add_apikey", True

    scopes = forms.MultipleChoiceField(choices=Scope.choices, initial=Scope.values, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = ApiKey
        fields = ["merchant", "name"]

    def perform(self) -> Done:
        key, token = keys.issue_key(actor=self.actor, **self.cleaned_data)
        return shown_once(self, f"Issued the key {key}.", "New API key", token, key)


class RevokeKeyForm(ActionForm):
    url_path, title, permission = "revoke", "Revoke", "access.change_apikey"

    @classmethod
    def is_offered(cls, staff: Staff, key: ApiKey) -> bool:
        return key.revoked_at is None

    def perform(self) -> Done:
        keys.revoke_key(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Revoked. Requests with this key are refused from now on.")

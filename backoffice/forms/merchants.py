"""Merchants, and what their storefronts connect with: API keys and event endpoints."""

from typing import Any

from django import forms

from access import keys
from access.merchants import save_merchant, set_thresholds
from access.models import ApiKey, Merchant, Scope, Staff
from backoffice.ui.cells import url_of
from backoffice.ui.fields import MoneyListField
from backoffice.ui.forms import ActionForm, Done, SettingsForm, VersionedForm
from backoffice.ui.rendering import render_page
from core.errors import InvalidField
from core.secrets import Secret
from payments.events import feed
from webhooks import endpoints
from webhooks.models import Endpoint

THRESHOLDS = {"refund": "Refunds", "repair": "Repairs", "journal": "Manual journals"}


def _shown_once(form: ActionForm, message: str, title: str, secret: Secret, row: Any) -> Done:
    context = {"about": row, "text": secret.reveal(), "warning": "Copy it now. It is not shown again."}
    page = render_page(form.request, "backoffice/verbatim.html", title, **context)
    return Done(message, url_of(type(row), row.pk), response=page)


class MerchantForm(SettingsForm):
    url_path, title, permission = "edit", "Change merchant", "access.change_merchant"
    fixed_fields = ["livemode"]

    class Meta:
        model = Merchant
        fields = ["livemode", "name", "time_zone", "return_hosts"]

    def perform(self) -> Done:
        merchant = save_merchant(self.edited(), actor=self.actor)
        return Done(f"Saved {merchant}.", url_of(Merchant, merchant.pk))


class AddMerchantForm(MerchantForm):
    url_path, title, permission, is_primary = "add", "Add merchant", "access.add_merchant", True

    @classmethod
    def is_permitted(cls, staff: Staff, subject: None) -> bool:
        return super().is_permitted(staff, subject) and staff.all_merchants


class ThresholdsForm(VersionedForm):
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
        set_thresholds(self.subject, self.cleaned_data, actor=self.actor, reason=reason)
        return Done("Saved.")


class IssueKeyForm(SettingsForm):
    url_path, title, permission, is_primary = "add", "Issue a key", "access.add_apikey", True

    scopes = forms.MultipleChoiceField(choices=Scope.choices, initial=Scope.values, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = ApiKey
        fields = ["merchant", "name"]

    def perform(self) -> Done:
        key, token = keys.issue_key(actor=self.actor, **self.cleaned_data)
        return _shown_once(self, f"Issued the key {key}.", "New API key", token, key)


class RevokeKeyForm(ActionForm):
    url_path, title, permission = "revoke", "Revoke", "access.change_apikey"

    @classmethod
    def is_offered(cls, staff: Staff, key: ApiKey) -> bool:
        return key.revoked_at is None

    def perform(self) -> Done:
        keys.revoke_key(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Revoked. Requests with this key are refused from now on.")


class EndpointForm(SettingsForm):
    url_path, title, permission = "edit", "Change endpoint", "webhooks.change_endpoint"
    fixed_fields = ["merchant"]

    event_types = forms.MultipleChoiceField(
        choices=[(name, name) for name in feed.TYPES],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="With none ticked, it receives all.",
    )

    class Meta:
        model = Endpoint
        fields = ["merchant", "url", "active", "event_types"]

    def perform(self) -> Done:
        endpoint = endpoints.save_endpoint(self.edited(), actor=self.actor)
        if self.subject or endpoint.secret is None:
            return Done("Saved.")
        return _shown_once(self, "Added the endpoint.", "Signing secret", endpoint.secret, endpoint)


class AddEndpointForm(EndpointForm):
    url_path, title, permission, is_primary = "add", "Add endpoint", "webhooks.add_endpoint", True


class RotateSecretForm(ActionForm):
    url_path, title, permission = "rotate", "Rotate the secret", "webhooks.change_endpoint"

    def perform(self) -> Done:
        secret = endpoints.rotate_secret(self.subject.pk, actor=self.actor, **self.cleaned_data)
        message = "For 24 hours, events are signed with both secrets."
        return _shown_once(self, message, "Signing secret", secret, self.subject)

from typing import Any

from django import forms

from access import audit
from access.models import Staff
from backoffice.ui.cells import url_of
from backoffice.ui.fields import SecretInput
from backoffice.ui.forms import ActionForm, Done, SettingsForm
from core.errors import InvalidField
from ops import provider_checks
from providers import accounts
from providers.models import ProviderAccount
from providers.registry import adapter_class, provider_choices

CHANGE = "providers.change_provideraccount"


class AccountForm(SettingsForm):
    url_path, title, permission = "edit", "Change account", CHANGE
    fixed_fields = ["merchant", "provider"]

    provider = forms.ChoiceField(choices=provider_choices)

    class Meta:
        model = ProviderAccount
        fields = ["merchant", "provider", "name", "api_url", "requests_per_second", "priority", "currencies", "active"]

    def set_up_fields(self) -> None:
        super().set_up_fields()
        account = self.subject
        keep = "Leave it empty to keep the current one." if account else ""
        for provider, label in provider_choices():
            settings = adapter_class(provider).settings if not account or account.provider == provider else {}
            for name, setting in settings.items():
                common: dict[str, Any] = {"label": f"{label}: {setting.label}", "required": False}
                plain = forms.CharField(initial=account and account.options.get(name), max_length=200, **common)
                self.fields[f"{provider}_{name}"] = SecretInput(help_text=keep, **common) if setting.secret else plain
        later = "It can be added later, when the account's page shows the webhook URL."
        self.fields["api_key"] = SecretInput(label="API key", required=not account, help_text=keep)
        self.fields["webhook_secret"] = SecretInput(
            required=False, help_text=f"{keep} The one that it replaces is still accepted." if account else later
        )

    def perform(self) -> Done:
        data = self.cleaned_data
        if self.subject and data["api_url"] != self.subject.api_url and not data["api_key"]:
            raise InvalidField("api_key", "Enter the key again to send it to another address.")
        account = self.edited()
        account.api_key = data["api_key"] or account.api_key
        if data["webhook_secret"]:
            accounts.set_webhook_secret(account, data["webhook_secret"])
        for name, setting in adapter_class(account.provider).settings.items():
            value = data[f"{account.provider}_{name}"]
            if not setting.secret:
                account.options[name] = value
            elif value:
                account.set_secret_option(name, value)
        accounts.save_account(account, actor=self.actor)
        return Done(f"Saved {account}.", url_of(ProviderAccount, account.pk))


class AddAccountForm(AccountForm):
    url_path, title, permission, is_primary = "add", "Add provider account", "providers.add_provideraccount", True


class RetireSecretForm(ActionForm):
    url_path, title, permission = "retire", "Retire the old webhook secret", CHANGE

    @classmethod
    def is_offered(cls, staff: Staff, account: ProviderAccount) -> bool:
        return bool(account.previous_webhook_secret)

    def perform(self) -> Done:
        account = self.subject
        ProviderAccount.objects.filter(pk=account.pk).update(previous_webhook_secret=None)
        details = {"merchant_id": account.merchant_id, "summary": f"Retired the old webhook secret of {account}"}
        audit.record(self.actor, "account.rekeyed", account.pk, **details, **self.cleaned_data)
        return Done("Only the current secret is accepted now.")


class CheckAccountForm(ActionForm):
    url_path, title, permission, is_primary, needs_reason = "check", "Check the set-up", CHANGE, True, False

    def set_up_fields(self) -> None:
        makes = "no payment, as it is a live account" if self.subject.livemode else "a test payment, and refunds it"
        self.notice = f"This checks the credentials and the webhook endpoint. It makes {makes}."

    def perform(self) -> Done:
        provider_checks.start_check(self.subject, actor=self.actor, in_background=True)
        return Done("The check has started. It takes under a minute.")

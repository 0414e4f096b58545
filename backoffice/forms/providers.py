from copy import deepcopy
from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.postgres.forms import SimpleArrayField

from access.models import Staff
from backoffice.forms.following import FollowForm, follow_url
from backoffice.ui.cells import url_of
from backoffice.ui.fields import SecretInput
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.settings_forms import EditForm, SettingsForm
from backoffice.ui.zones import local
from core.errors import InvalidField
from core.secrets import fingerprint
from ops import account_changes, provider_checks
from providers import accounts
from providers.models import ProviderAccount
from providers.registry import adapter_class, provider_choices

CHANGE = "providers.change_provideraccount"


def used(moment: datetime | None) -> str:
    return f"last used on {local(moment):%d %b %Y at %H:%M %Z}" if moment else "not known to have been used"


class AccountSecrets(EditForm):
    def secret_versions(self) -> dict[str, str]:
        secrets = accounts.secrets_of(self.subject) if self.subject else {}
        return {label: fingerprint(secret) for label, secret in secrets.items()}


class AccountForm(AccountSecrets, SettingsForm):
    url_path, title, permission = "edit", "Change account", CHANGE
    fixed_fields = ["merchant", "provider"]
    trial: account_changes.Trial | None = None

    currencies = SimpleArrayField(forms.CharField(), required=False, help_text="Such as EUR,USD. Empty means all.")
    methods = forms.MultipleChoiceField(
        label="Payment methods",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Those that a payment may ask for. Turn each on at the provider too.",
    )
    provider = forms.ChoiceField(choices=provider_choices, widget=forms.HiddenInput)

    class Meta:
        model = ProviderAccount
        fields = ["merchant", "provider", *accounts.SETTINGS]

    def provider_name(self) -> str:
        return str(self.subject.provider)

    def clean_currencies(self) -> list[str]:
        return accounts.currency_codes(self.cleaned_data["currencies"])

    def set_up_fields(self) -> None:
        super().set_up_fields()
        account, provider = self.subject, self.provider_name()
        keep = "Leave it empty to keep the current one. " if account else ""
        later = "It can be added later, when the account's page shows the webhook's address."
        adapter = adapter_class(provider)
        tried = f"It is tried at {adapter.label} before it is saved. To follow, one that may only read will do."
        tried += " Without one, upload the provider's files." * (not adapter.needs_key)
        own: dict[str, forms.Field] = {
            "api_key": SecretInput(
                label=adapter.key_label, required=adapter.needs_key and not account, help_text=keep + tried, keeps=True
            ),
            "webhook_secret": SecretInput(
                label=adapter.webhook_secret_label,
                required=False,
                help_text=f"{keep}The one that it replaces is still accepted." if account else later,
                keeps=True,
            ),
        }
        for name, setting in adapter.settings.items():
            common: dict[str, Any] = {"label": setting.label, "required": False}
            plain = forms.CharField(initial=account and account.options.get(name), max_length=200, **common)
            own[f"{provider}_{name}"] = SecretInput(help_text=keep, keeps=True, **common) if setting.secret else plain
        self.fields |= {name: field for name, field in own.items() if field.label}
        offered = [(one.value, one.label) for one in adapter.capabilities.payment_methods]
        self.fields["methods"].choices = offered  # type: ignore[attr-defined]
        unneeded = ["active", "follows", "priority", "currencies", "methods"] * (not adapter.takes_payments)
        for name in unneeded + ["api_url", "requests_per_second"] * (not adapter.key_label):
            del self.fields[name]
        self.order_fields(["merchant", "name", "follows", "active", *own])

    def clean(self) -> None:
        super().clean()
        self.cleaned_data = {"api_key": None, "webhook_secret": None, "api_url": ""} | self.cleaned_data

    def prepare(self) -> None:
        """A key that is typed is tried, and so is the stored one if it is to be used in another way."""
        stored, data = self.subject, self.cleaned_data
        if stored and stored.api_key and data["api_url"].rstrip("/") != stored.api_url and not data["api_key"]:
            raise InvalidField("api_key", "Enter the key again to send it to another address.")
        account = self._with_credentials(self.edited(deepcopy(stored)))
        accounts.check_account(account)
        if data["api_key"] or (stored and _options(account) != _options(stored)):
            self.trial = account_changes.try_credentials(account, stored)

    def perform(self) -> Done:
        account = self._with_credentials(self.edited())
        accounts.check_account(account)
        warnings = [self.trial.warning if self.trial else "", *account_changes.payments_to_be_refused(account)]
        self.confirm(*warnings, self._rotate(account))
        if self.trial:
            account.identity, account.read_only = self.trial.identity or account.identity, self.trial.read_only
        accounts.save_account(account, actor=self.actor)
        if self.trial:
            provider_checks.record_trial(account, self.trial.findings)
        answer = self.trial.findings[0].text if self.trial else ""
        answer += " The key may only read, so Tillbook cannot refund." * bool(self.trial and self.trial.read_only)
        is_next = FollowForm.is_due(account)
        url = follow_url(account) if is_next else url_of(ProviderAccount, account.pk)
        return Done(f"Saved {account}. {answer}".strip(), url)

    def _with_credentials(self, account: ProviderAccount) -> ProviderAccount:
        if key := self.cleaned_data["api_key"]:
            account.api_key, account.read_only = key, False
        account.webhook_secret = account.webhook_secret or self.cleaned_data["webhook_secret"]
        for name, setting in adapter_class(account.provider).settings.items():
            value = self.cleaned_data[f"{account.provider}_{name}"]
            if not setting.secret:
                account.options[name] = value
            elif value:
                account.set_secret_option(name, value)
        return account

    def _rotate(self, account: ProviderAccount) -> str:
        """Returns a warning if a secret would stop working."""
        current, new = account.webhook_secret, self.cleaned_data["webhook_secret"]
        if not new or not (dropped := accounts.set_webhook_secret(account, new)):
            return ""
        goes, stays = ("current", "old") if dropped == current else ("old", "current")
        return (
            f"This account has two webhook secrets already. The {goes} one, "
            f"{used(accounts.last_used(account, dropped))}, stops working at once. The {stays} one, "
            f"{used(accounts.last_used(account, account.previous_webhook_secret))}, is accepted beside the new one."
        )


def _options(account: ProviderAccount) -> dict[str, str]:
    return {name: value for name, value in account.options.items() if value}


class AddAccountForm(AccountForm):
    url_path, title, permission, is_primary = "add", "Add provider account", "providers.add_provideraccount", True
    page_template = "backoffice/actions/add_account.html"
    providers = staticmethod(provider_choices)

    def provider_name(self) -> str:
        asked = self.data.get("provider") or self.request.GET.get("provider", "")
        return asked if asked in settings.PROVIDER_ADAPTERS else next(iter(settings.PROVIDER_ADAPTERS))

    def set_up_fields(self) -> None:
        super().set_up_fields()
        self.initial.update(provider=self.provider_name(), methods=["card"])
        if "follows" in self.request.GET:
            self.initial.update(follows=True, active=False)


class RetireSecretForm(AccountSecrets):
    url_path, title, permission = "retire", "Retire the old webhook secret", CHANGE

    @classmethod
    def is_offered(cls, staff: Staff, account: ProviderAccount) -> bool:
        return bool(account.previous_webhook_secret)

    def set_up_fields(self) -> None:
        account = self.subject
        old, new = (
            accounts.last_used(account, one) for one in (account.previous_webhook_secret, account.webhook_secret)
        )
        self.notice = f"The old secret, {used(old)}, stops working at once. The current one, {used(new)}, stays."

    def perform(self) -> Done:
        accounts.retire_webhook_secret(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Only the current secret is accepted now.")


class CheckAccountForm(ActionForm):
    url_path, title, permission, is_primary, needs_reason = "check", "Check the set-up", CHANGE, True, False

    def set_up_fields(self) -> None:
        self.notice = "This checks the credentials and the webhook endpoint. " + (
            "It makes no payment."
            if self.subject.livemode or (self.subject.follows and not self.subject.active)
            else f"It makes a test payment of {provider_checks.TEST_AMOUNT} and refunds it. Both show in this test "
            f"merchant's figures, and its storefront gets the events of the order {provider_checks.ORDER_PREFIX}…"
        )

    def perform(self) -> Done:
        provider_checks.start_check(self.subject, actor=self.actor, in_background=True)
        return Done("The check has started. It takes under a minute.")

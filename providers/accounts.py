"""Create and change provider accounts."""

from datetime import datetime
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from access import audit, differences
from access.audit import Actor
from core import health
from core.errors import Refusal
from core.money import EXPONENTS
from core.secrets import Secret
from providers.capabilities import label_of
from providers.following import OrderField, objection_to
from providers.health import webhooks_of
from providers.models import ProviderAccount
from providers.registry import adapter_class, adapter_for

LOOPBACK_HOSTS = {"127.0.0.1", "localhost", "::1"}
SETTINGS = ["name", "api_url", "requests_per_second", "priority", "currencies", "methods", "active", "follows"]
FOUND_AND_CHOSEN = ["identity", "read_only", "order_field", "order_pattern"]


@transaction.atomic
def save_account(account: ProviderAccount, *, actor: Actor) -> ProviderAccount:
    verb = "Created" if account._state.adding else "Changed"
    check_account(account)
    account.full_clean()
    stored = ProviderAccount.objects.filter(pk=account.pk).first()
    changes = differences.describe(_settings(stored) if stored else {}, _settings(account))
    account.save()
    summary = f"{verb} the provider account {account}. {changes}"
    audit.record(actor, f"account.{verb.lower()}", account.pk, merchant_id=account.merchant_id, summary=summary)
    return account


def check_account(account: ProviderAccount) -> None:
    account.livemode = account.merchant.livemode
    account.api_url = account.api_url.rstrip("/")
    if account.provider not in settings.PROVIDER_ADAPTERS:
        raise ValidationError({"provider": f"Choose one of: {', '.join(settings.PROVIDER_ADAPTERS)}."})
    account.currencies = currency_codes(account.currencies)
    if account.api_url and (account.livemode or not _is_loopback(account.api_url)):
        # The account's key goes wherever this points.
        raise ValidationError({"api_url": "Only a test account can use a sandbox, and only one on this machine."})
    adapter = adapter_for(account)
    if not adapter.takes_payments:
        account.active, account.follows = False, True
    if lacking := [name for name in account.methods if name not in adapter.capabilities.payment_methods]:
        raise ValidationError({"methods": f"Tillbook cannot take {label_of(lacking[0])} at {adapter.label}."})
    if account.active and not account.methods:
        raise ValidationError({"methods": "An account that takes payments needs at least one method."})
    account.read_only |= not account.api_key
    if cause := objection_to(account.order_pattern):
        raise ValidationError({"order_pattern": cause})
    adapter.check_credentials()
    if account.active and account.read_only:
        raise ValidationError({"active": "The key may only read, so this account cannot take payments."})


def currency_codes(given: list[str]) -> list[str]:
    codes = [code.strip().upper() for code in given]
    if unknown := [code for code in codes if code not in EXPONENTS]:
        raise ValidationError(f"{unknown[0]} is not a currency code.")
    return codes


def set_webhook_secret(account: ProviderAccount, secret: Secret) -> Secret | None:
    """One earlier secret keeps working, for events that are under way while the provider switches.

    Of two, it is the one that was used last, so that mending a typo does not cut the provider off. Returns the other.
    """
    if secret == account.webhook_secret:
        return None
    earlier = [one for one in (account.webhook_secret, account.previous_webhook_secret) if one and one != secret]
    earlier.sort(key=lambda one: last_used(account, one) or account.created_at, reverse=True)
    kept, dropped = [*earlier, None, None][:2]
    account.webhook_secret, account.previous_webhook_secret = secret, kept
    return dropped


def last_used(account: ProviderAccount, webhook_secret: Secret | None) -> datetime | None:
    return health.read(webhooks_of(account, webhook_secret))[0].succeeded_at


@transaction.atomic
def retire_webhook_secret(account: ProviderAccount, *, actor: Actor, reason: str) -> None:
    ProviderAccount.objects.filter(pk=account.pk).update(previous_webhook_secret=None)
    summary = f"Retired the old webhook secret of {account}"
    audit.record(actor, "account.rekeyed", account.pk, merchant_id=account.merchant_id, summary=summary, reason=reason)


def secrets_of(account: ProviderAccount) -> dict[str, Secret | None]:
    """By label."""
    known = adapter_class(account.provider).settings
    return {
        "API key": account.api_key,
        "Webhook secret": account.webhook_secret,
        "Old webhook secret": account.previous_webhook_secret,
    } | {setting.label: account.secret_option(name) for name, setting in known.items() if setting.secret}


def find_account(name_or_id: str) -> ProviderAccount:
    found = list(ProviderAccount.objects.select_related("merchant").filter(Q(pk=name_or_id) | Q(name=name_or_id)))
    if len(found) == 1:
        return found[0]
    known = ", ".join(f"{account.pk} ({account})" for account in found or ProviderAccount.objects.all()) or "none"
    raise Refusal(f"“{name_or_id}” does not name exactly one provider account. Accounts: {known}.")


def order_field_of(account: ProviderAccount) -> OrderField:
    return OrderField(account.order_field or adapter_class(account.provider).line_fields[0], account.order_pattern)


def webhook_url(account: ProviderAccount) -> str:
    return f"{settings.PUBLIC_URL}/api/v1/provider/webhooks/{account.pk}"


def webhook_instructions(account: ProviderAccount) -> dict[str, str]:
    """What to enter at the provider, by label."""
    return {"Webhook URL": webhook_url(account), **adapter_class(account.provider).webhook_instructions}


def _settings(account: ProviderAccount) -> differences.Settings:
    known = adapter_class(account.provider).settings
    options = {setting.label: account.options.get(name) for name, setting in known.items() if not setting.secret}
    return differences.settings_of(account, *SETTINGS, *FOUND_AND_CHOSEN) | options | secrets_of(account)


def _is_loopback(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname in LOOPBACK_HOSTS
    except ValueError:
        return False

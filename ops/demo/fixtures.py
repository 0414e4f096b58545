"""The demo's merchants, accounts and logins. Their secrets derive from the instance's, so each start shows the same."""

from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from access.audit import SYSTEM
from access.keys import find_key, issue_key
from access.merchants import save_merchant
from access.models import ApiKey, Merchant, Scope, Staff
from core.secrets import Secret
from ops.demo import bookkeeping
from ops.demo.catalogue import CURRENCIES, MERCHANT_PROFILES, MerchantProfile
from ops.demo.sandbox import PROVIDER_PROFILES, SandboxAccount
from providers.accounts import save_account
from providers.models import ProviderAccount
from providers.registry import adapter_class
from reconciliation.accounts import save_bank_account
from reconciliation.models import BankAccount
from webhooks.endpoints import save_endpoint
from webhooks.models import Endpoint

STAFF_ROLES = ("support", "finance", "approver", "auditor", "administrator")
GUARDED_ACTIONS = ("refund", "repair", "journal")
SHOP_EVENTS = [
    "payment.authorized",
    "payment.captured",
    "payment.released",
    "payment.failed",
    "payment.canceled",
    "capture.failed",
    "refund.succeeded",
]


@transaction.atomic
def create_fixtures(sandbox_url: str) -> dict[str, Any]:
    api_keys, provider_keys = {}, {}
    for profile in MERCHANT_PROFILES:
        merchant = _merchant(profile)
        accounts = [_account(merchant, profile, provider, sandbox_url) for provider in profile.providers]
        for provider in profile.providers:
            _bank_account(merchant, profile, provider)
        bookkeeping.set_up(merchant, profile)
        api_keys[merchant.name] = _api_key(merchant, "demo")
        provider_keys[merchant.name] = accounts[0].api_key.reveal() if accounts[0].api_key else ""
    staff = {role: _login(role) for role in STAFF_ROLES}
    return {"api_keys": api_keys, "provider_keys": provider_keys, "staff": staff}


def exists() -> bool:
    return Merchant.objects.filter(pk__in=map(merchant_id, MERCHANT_PROFILES)).exists()


def connect_webhooks() -> None:
    accounts = ProviderAccount.objects.filter(
        pk__in=[account_id(profile, provider) for profile in MERCHANT_PROFILES for provider in profile.providers]
    )
    for account in accounts.exclude(api_url=""):
        SandboxAccount(account).send_webhooks()


@transaction.atomic
def connect_shop(shop_url: str) -> dict[str, str]:
    """The shop has a key of its own, and one endpoint that follows it from port to port with its waiting events."""
    merchant = _merchant(MERCHANT_PROFILES[0])
    endpoint_id, url = f"end_{derived('shop')[:26]}", f"{shop_url}/events"
    new = Endpoint(id=endpoint_id, merchant=merchant, event_types=SHOP_EVENTS)
    endpoint = Endpoint.objects.filter(pk=endpoint_id).first() or new
    if endpoint.url != url:
        endpoint.url = url
        save_endpoint(endpoint, actor=SYSTEM)
    assert endpoint.secret
    return {"api_key": _api_key(merchant, "shop"), "event_secret": endpoint.secret.reveal()}


def merchant_id(profile: MerchantProfile) -> str:
    """A merchant is found by its id, since it can be renamed."""
    return f"mer_{derived(profile.name)[:26]}"


def derived(name: str) -> str:
    return salted_hmac("demo", name, algorithm="sha256").hexdigest()


def _merchant(profile: MerchantProfile) -> Merchant:
    limits = {code: currency.threshold for code, currency in CURRENCIES.items()}
    new = Merchant(
        id=merchant_id(profile),
        name=profile.name,
        time_zone=profile.time_zone,
        return_hosts=["127.0.0.1", "localhost"],
        thresholds=dict.fromkeys(GUARDED_ACTIONS, limits),
        set_up_at=timezone.now(),
    )
    return Merchant.objects.filter(pk=new.pk).first() or save_merchant(new, actor=SYSTEM)


def account_id(profile: MerchantProfile, provider: str) -> str:
    return f"acc_{derived(merchant_id(profile) + provider * (provider != profile.provider))[:26]}"


def bank_name(profile: MerchantProfile, provider: str) -> str:
    """The sandbox has a bank account for each provider account."""
    return f"Sandbox bank ({profile.name})" + f", for {PROVIDER_PROFILES[provider].label}" * (
        provider != profile.provider
    )


def _account(merchant: Merchant, profile: MerchantProfile, provider: str, sandbox_url: str) -> ProviderAccount:
    id, provider_profile = account_id(profile, provider), PROVIDER_PROFILES[provider]
    account = ProviderAccount.objects.filter(pk=id).first() or ProviderAccount(
        id=id,
        merchant=merchant,
        name=f"{provider_profile.label} ({merchant})",
        provider=provider,
        api_key=Secret(provider_profile.key_prefix + derived(id)[:32]),
        webhook_secret=Secret(provider_profile.secret_prefix + derived(id)[32:]),
        options=dict(provider_profile.options),
        follows=bool(profile.follows),
        order_field=adapter_class(provider).line_fields[0] * bool(profile.follows),
    )
    if account._state.adding and "webhook_user" in account.options:
        account.set_secret_option("webhook_password", Secret(derived(f"webhook {id}")))
    methods = [one.value for one in adapter_class(provider).capabilities.payment_methods]
    offers_too_few = account.methods == ["card"] != methods  # As a demo of 0.1.0 does, whose shop took only cards.
    account.methods = methods if offers_too_few else account.methods
    if account._state.adding or offers_too_few or account.api_url not in ("", sandbox_url):
        account.api_url = sandbox_url if account._state.adding or account.api_url else ""
        save_account(account, actor=SYSTEM)
    return account


def _bank_account(merchant: Merchant, profile: MerchantProfile, provider: str) -> None:
    if merchant.bank_accounts.count() <= profile.providers.index(provider):
        save_bank_account(BankAccount(merchant=merchant, name=bank_name(profile, provider)), actor=SYSTEM)


def _api_key(merchant: Merchant, name: str) -> str:
    revoked = ApiKey.objects.filter(merchant=merchant, name=name).exclude(revoked_at=None).count()
    entropy = derived(f"key {name} {merchant.pk} {revoked}")
    if key := find_key(Secret(f"tb_test_{entropy}")):
        ApiKey.objects.filter(pk=key.pk).update(scopes=Scope.values)  # An earlier version had fewer.
    else:
        issue_key(merchant, name=name, scopes=Scope.values, actor=SYSTEM, entropy=entropy)
    return f"tb_test_{entropy}"


def _login(role: str) -> dict[str, str]:
    password = derived(f"login {role}")[:16]
    if not Staff.objects.filter(username=role).exists():
        Staff.objects.create_user(role, password=password, is_staff=True).groups.add(Group.objects.get(name=role))
    return {"username": role, "password": password}

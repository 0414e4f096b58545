"""What a change to a provider account would do, found out before it is saved."""

from dataclasses import dataclass

from django.db.models import QuerySet

from core import http
from core.errors import Refusal
from core.money import EXPONENTS
from payments.models import Operation, Payment
from providers.accounts import webhook_url
from providers.adapter import Result, SetupCheck
from providers.capabilities import label_of
from providers.models import ProviderAccount
from providers.registry import adapter_class, adapter_for

# Somebody is waiting for the page.
ANSWER_SECONDS = 20


@dataclass(frozen=True)
class Trial:
    """What the provider said to credentials that it accepts."""

    findings: list[SetupCheck]
    identity: str
    read_only: bool
    warning: str = ""


def try_credentials(account: ProviderAccount, stored: ProviderAccount | None) -> Trial:
    """Raises `Refusal` if the provider refuses them, or if they would cut the account off from its payments."""
    adapter = adapter_for(account)
    with http.deadline(ANSWER_SECONDS):
        findings = list(adapter.check_setup(webhook_url(account)))
        if not findings[0].ok:
            raise Refusal(f"Nothing was saved, as the key was tried and did not work. {findings[0].text}")
        identity, read_only = adapter.fetch_identity(), not adapter.may_write()
        difference = _difference(account, identity, stored) if stored else ""
    if not difference or stored is None:
        return Trial(findings, identity, read_only)
    if _operations(stored).exists():
        raise Refusal(
            f"{difference} The payments of {stored} could no longer be captured or refunded. "
            "Add a second provider account instead, and stop this one taking new payments."
        )
    return Trial(findings, identity, read_only, f"{difference} {stored} has no payments yet, so it can move there.")


def payments_to_be_refused(account: ProviderAccount) -> list[str]:
    """Those that the merchant can take as this account is stored, and could not as it is given."""
    before = list(ProviderAccount.objects.filter(merchant=account.merchant_id, active=True))
    after = [other for other in before if other != account] + [account] * account.active
    if not after:
        return [f"All new payments of {account.merchant} will be refused, as no account takes any."] * bool(before)
    lost, left = _currencies(before) - _currencies(after), _currencies(after)
    named = ", ".join(sorted(lost)) if len(lost) <= len(left) else f"any currency but {', '.join(sorted(left))}"
    warnings = [f"New payments in {named} will be refused, as no other account takes them."] * bool(lost)
    for method in sorted(
        {name for one in before for name in one.methods} - {name for one in after for name in one.methods}
    ):
        warnings.append(f"New payments that ask for {label_of(method)} will be refused.")
    for provider in {one.provider for one in before} - {one.provider for one in after}:
        warnings.append(f"New payments with a token of {adapter_class(provider).label} will be refused.")
    return warnings


def _difference(account: ProviderAccount, identity: str, stored: ProviderAccount) -> str:
    """A key that can read the account's first payment is the right one, even if the stored key is not."""
    adapter, known = adapter_for(account), stored.identity or adapter_for(stored).fetch_identity()
    if identity and identity == known:
        return ""
    elsewhere = f"This leads to {identity} at {adapter.label}, and not to {known}." * bool(identity and known)
    payments = Payment.objects.filter(merchant=stored.merchant_id, account=stored).exclude(provider_reference="")
    first = payments.order_by("pk").first() if adapter.capabilities.lookup else None
    if first is None:
        return elsewhere
    if (reply := adapter.fetch_payment(first.provider_reference)).result is Result.ANSWERED:
        return ""
    return elsewhere or f"With this key, order {first.order_id} cannot be read at {adapter.label}. {reply.note}"


def _operations(account: ProviderAccount) -> QuerySet[Operation]:
    """Those that the provider knows of."""
    return Operation.objects.filter(account=account).exclude(
        reference="", first_sent_at=None, payment__checkout_reference=""
    )


def _currencies(accounts: list[ProviderAccount]) -> set[str]:
    return {code for account in accounts for code in account.currencies or EXPONENTS}

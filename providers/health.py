"""How an account's calls and webhooks fare, with one alert however many operations are waiting behind a failure."""

from datetime import timedelta
from typing import Any, NamedTuple

from core import alerts, health
from core.models import Health, Severity
from core.secrets import Secret, fingerprint
from providers.adapter import Reply, Result
from providers.models import ProviderAccount

CREDENTIALS = "provider_credentials"
OUTAGE = "provider_unreachable"
# Shorter trouble is routine, and the retries see to it.
OUTAGE_AFTER = timedelta(minutes=5)

ALERT_OF = {Result.UNAUTHORIZED: CREDENTIALS, Result.NOT_EXECUTED: OUTAGE, Result.UNKNOWN: OUTAGE}


class AccountHealth(NamedTuple):
    calls: Health
    # Those that are signed with the current secret, and all that are refused.
    webhooks: Health
    previous_secret: Health


def health_of(account: ProviderAccount) -> AccountHealth:
    secrets = account.webhook_secret, account.previous_webhook_secret
    return AccountHealth(*health.read(calls_of(account), *(webhooks_of(account, secret) for secret in secrets)))


def calls_of(account: ProviderAccount) -> str:
    return f"{account.pk}:calls"


def webhooks_of(account: ProviderAccount, secret: Secret | None) -> str:
    """Each secret has its own, so that one that is in use is not dropped unawares."""
    return f"{account.pk}:webhooks:{fingerprint(secret)}"


def note_call(account: ProviderAccount, reply: Reply) -> None:
    """A declined card or a refused request is a call that worked."""
    health.note_in_passing(calls_of(account), (reply.note or reply.result.label) if reply.result in ALERT_OF else "")


def update_alerts(account: ProviderAccount, reply: Reply, *, previous: str, failing_for: timedelta) -> None:
    """`previous` is the result of the same operation's call before this one."""
    about: dict[str, Any] = {
        "merchant_id": account.merchant_id,
        "link": f"/admin/providers/provideraccount/{account.pk}/change/",
    }
    if reply.result is Result.UNAUTHORIZED:
        alerts.raise_alert(
            CREDENTIALS,
            account.pk,
            severity=Severity.CRITICAL,
            title=f"The provider refuses the credentials of {account}",
            advice=f"{reply.note} Payments wait, and go on within a minute of the account getting a working key.",
            **about,
        )
    elif reply.result not in ALERT_OF:
        resolve_alerts(account.pk, previous=previous)
    elif failing_for > OUTAGE_AFTER:
        alerts.raise_alert(
            OUTAGE,
            account.pk,
            severity=Severity.CRITICAL,
            title=f"Calls to {account} have been failing for over five minutes",
            advice=f"{reply.note} Look at the provider's status page. Work is queued, and drains by itself.",
            **about,
        )


def resolve_alerts(account_id: str, *, previous: str) -> None:
    """One spell of trouble can raise both alerts, and only its last failure is remembered."""
    if previous in ALERT_OF:
        alerts.resolve(CREDENTIALS, account_id)
        alerts.resolve(OUTAGE, account_id)


def resolve_outage(account_id: str, *, previous: str) -> None:
    """For an operation that ends without a call, which says nothing about the key."""
    if previous in ALERT_OF:
        alerts.resolve(OUTAGE, account_id)

"""One alert for an account whose calls fail, however many operations are waiting behind it."""

from datetime import timedelta
from typing import Any

from core import alerts
from core.models import Severity
from providers.adapter import Reply, Result
from providers.models import ProviderAccount

CREDENTIALS = "provider_credentials"
OUTAGE = "provider_unreachable"
# Shorter trouble is routine, and the retries see to it.
OUTAGE_AFTER = timedelta(minutes=5)

ALERT_OF = {Result.UNAUTHORIZED: CREDENTIALS, Result.NOT_EXECUTED: OUTAGE, Result.UNKNOWN: OUTAGE}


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

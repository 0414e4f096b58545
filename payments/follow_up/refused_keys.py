"""End an alert about a refused key when the operation that raised it has ended some other way, as by moving on."""

from core import alerts
from core.models import Alert
from payments.models import Operation
from payments.models.operation import OPEN
from providers import health
from providers.adapter import Result
from providers.models import ProviderAccount


def resolve_if_working() -> None:
    """It takes a call that has succeeded since. A key that may read and not refund stays alerted."""
    for alert in Alert.objects.filter(kind=health.CREDENTIALS, resolved_at=None):
        calls = health.health_of(ProviderAccount.objects.get(pk=alert.subject)).calls
        refused = Operation.objects.filter(account=alert.subject, status__in=OPEN, last_result=Result.UNAUTHORIZED)
        if calls.succeeded_at and calls.succeeded_at > alert.last_raised_at and not refused.exists():
            alerts.resolve(health.CREDENTIALS, alert.subject)

"""Metrics of providers' webhooks."""

from collections.abc import Sequence

from django.utils import timezone

from core.metrics import Counter, Histogram
from providers.evidence import Evidence
from providers.metrics import ACCOUNT_LABELS, labels_of
from providers.models import ProviderAccount
from webhooks.models import Receipt

LAG_BOUNDS = [0.1, 0.5, 1, 2, 5, 15, 60, 300, 1800, 3600, 6 * 3600, 86400]

ACCEPTED = Counter(
    "tillbook_webhooks_total", "Verified events from providers.", **ACCOUNT_LABELS, outcome=["new", "duplicate"]
)
REFUSED = Counter(
    "tillbook_webhooks_refused_total", "Webhooks that were turned away.", **ACCOUNT_LABELS, cause=["signature", "size"]
)
ARRIVAL_LAG = Histogram(
    "tillbook_webhook_arrival_lag_seconds",
    "Time from an event, by the provider's clock, to its arrival.",
    LAG_BOUNDS,
    **ACCOUNT_LABELS,
)
PROCESSING_LAG = Histogram(
    "tillbook_webhook_processing_lag_seconds",
    "Time from the arrival of an event until it was applied.",
    LAG_BOUNDS,
    **ACCOUNT_LABELS,
)


def count_accepted(account: ProviderAccount, *, is_duplicate: bool) -> None:
    ACCEPTED.add(*labels_of(account), "duplicate" if is_duplicate else "new")


def count_refused(account: ProviderAccount, cause: str) -> None:
    REFUSED.add(*labels_of(account), cause)


def time_arrival(receipt: Receipt, facts: Sequence[Evidence]) -> None:
    if times := [evidence.occurred_at for evidence in facts if evidence.occurred_at]:
        ARRIVAL_LAG.observe((receipt.received_at - max(times)).total_seconds(), *labels_of(receipt.account))


def time_processing(receipt: Receipt) -> None:
    PROCESSING_LAG.observe((timezone.now() - receipt.received_at).total_seconds(), *labels_of(receipt.account))

"""Metrics of calls to providers, and the labels that keep providers, and live and test money, apart."""

import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from core.metrics import Counter, Histogram
from providers import health
from providers.adapter import Reply, Result
from providers.models import ProviderAccount

Argument = TypeVar("Argument")

ACCOUNT_LABELS = {"provider": list(settings.PROVIDER_ADAPTERS), "mode": ["live", "test"]}
THROTTLED = "throttled"

CALLS = Counter(
    "tillbook_provider_calls_total",
    "Calls to providers, by what became of them.",
    **ACCOUNT_LABELS,
    result=[*Result.values, THROTTLED],
)
DEFERRED = Counter(
    "tillbook_provider_calls_deferred_total", "Calls put off by the account's own rate limit.", **ACCOUNT_LABELS
)
DURATION = Histogram(
    "tillbook_provider_call_duration_seconds",
    "Time that a call to a provider took.",
    [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20],
    **ACCOUNT_LABELS,
    step=(),
)


def labels_of(account: ProviderAccount) -> tuple[str, str]:
    return account.provider, "live" if account.livemode else "test"


def measured_call(account: ProviderAccount, step: str, call: Callable[[Argument], Reply], argument: Argument) -> Reply:
    started = time.perf_counter()
    reply = call(argument)
    labels = labels_of(account)
    DURATION.observe(time.perf_counter() - started, *labels, step)
    # Only an answer has a digest: the provider was reached, and told us to come back later.
    is_throttled = reply.result is Result.NOT_EXECUTED and reply.digest
    CALLS.add(*labels, THROTTLED if is_throttled else reply.result.value)
    health.note_call(account, reply)
    return reply


def count_admission(account: ProviderAccount, is_admitted: bool) -> bool:
    if not is_admitted:
        DEFERRED.add(*labels_of(account))
    return is_admitted

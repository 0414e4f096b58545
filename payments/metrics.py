"""Metrics of payments and operations. Only what is committed counts, so a repeated request counts once."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from core.metrics import Counter, Histogram
from core.writes import Writes
from payments.models import Kind, Operation, Payment
from providers.metrics import ACCOUNT_LABELS, labels_of

PAYMENTS = Counter(
    "tillbook_payments_total", "Payments that reached a status.", **ACCOUNT_LABELS, status=Payment.Status.values
)
OPERATIONS = Counter(
    "tillbook_operations_total",
    "Operations that reached a status.",
    **ACCOUNT_LABELS,
    kind=Kind.values,
    status=Operation.Status.values,
)
TIME_TO_CAPTURE = Histogram(
    "tillbook_authorization_to_capture_seconds",
    "Time from an authorization to its first capture.",
    [1, 5, 30, 300, 3600, 6 * 3600, 86400, 3 * 86400, 5 * 86400, 7 * 86400, 30 * 86400],
    **ACCOUNT_LABELS,
)


def count_change(
    writes: Writes, payment: Payment, operations: Sequence[Operation], before: Mapping[str, Mapping[str, Any]]
) -> None:
    """`before` has the earlier `status` of each row that is not new, by its id."""
    labels = labels_of(payment.account)
    if _has_moved(payment, before):
        writes.on_commit(partial(PAYMENTS.add, *labels, str(payment.status)))
    for operation in operations:
        if _has_moved(operation, before):
            writes.on_commit(partial(OPERATIONS.add, *labels, str(operation.kind), str(operation.status)))
            if operation.kind == Kind.CAPTURE and (seconds := _seconds_to(operation, operations)) is not None:
                writes.on_commit(partial(TIME_TO_CAPTURE.observe, seconds, *labels))


def _has_moved(row: Payment | Operation, before: Mapping[str, Mapping[str, Any]]) -> bool:
    return row.pk not in before or before[row.pk]["status"] != row.status


def _seconds_to(capture: Operation, operations: Sequence[Operation]) -> float | None:
    if capture.is_in_effect and capture.finished_at and not capture.follows_id:
        for operation in operations:
            if operation.kind == Kind.AUTHORIZE and operation.is_in_effect and operation.finished_at:
                return (capture.finished_at - operation.finished_at).total_seconds()
    return None

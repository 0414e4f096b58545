"""An event stores only what can change about its payment. The rest is read from the payment and its operations.

So a payment with hundreds of refunds does not store them all again with each event.
"""

from itertools import groupby
from typing import Any

from payments.events.snapshots import Json, dispute_json, operation_json, stored_payment_json, timestamp, with_links
from payments.models import Dispute, Event, Operation
from payments.reads import WholePayment

EventSubject = Operation | Dispute | dict[str, Any] | None

# The fields of a payment that can change. Their values are stored in this order, so a new one goes last.
STATE = [
    "status",
    "version",
    "processing",
    "authorized_amount",
    "captured_amount",
    "refunded_amount",
    "pending_refund_amount",
    "refundable_amount",
    "disputed_amount",
    "fulfillment_hold",
    "allowed_actions",
    "capture_before",
    "card",
    "failure",
    "payment_method_type",
    "saved_method_id",
    "result_expected_by",
    "returnable_until",
    "confirmed_before_funds",
]
REVERSED = "reversed"


def event_data(whole: WholePayment, about: EventSubject) -> Json:
    """`operations` are runs of those with the same status, oldest first, such as `[["succeeded", 300]]`."""
    payment = stored_payment_json(*whole)
    statuses = (REVERSED if operation.reversed else str(operation.status) for operation in whole.operations)
    data: Json = {
        "state": [payment[name] for name in STATE],
        "operations": [[status, len(list(run))] for status, run in groupby(statuses)],
    }
    if not whole.payment.provider_reference:  # It is set once, so only its absence is stored.
        data["unreferenced"] = True
    if isinstance(about, Operation):
        return data | {"operation_id": about.pk}
    return data | ({"dispute": dispute_json(about)} if isinstance(about, Dispute) else about or {})


def event_json(event: Event, whole: WholePayment | None) -> Json:
    """`whole` is the event's payment as it is now. An event of 0.1.0, or of no payment, stores all that it shows."""
    data = _expand(dict(event.data), whole) if whole and "state" in event.data else event.data
    data = data | {"payment": data["payment"] and with_links(data["payment"])}
    return {"id": event.pk, "type": event.type, "created_at": timestamp(event.created_at), "data": data}


def _expand(data: Json, whole: WholePayment) -> Json:
    statuses = [status for status, count in data.pop("operations") for _ in range(count)]
    operations = [_as_it_was(operation, status) for operation, status in zip(whole.operations, statuses, strict=False)]
    state = dict(zip(STATE, data.pop("state"), strict=False))
    payment = stored_payment_json(*whole) | state | {"operations": operations}
    if data.pop("unreferenced", False):
        payment["provider_reference"] = None
    if operation_id := data.pop("operation_id", None):
        [data["operation"]] = [operation for operation in operations if operation["id"] == operation_id]
    return {"payment": payment, **data}


def _as_it_was(operation: Operation, status: str) -> Json:
    shown = operation_json(operation)
    return shown | {
        "status": Operation.Status.SUCCEEDED.value if status == REVERSED else status,
        "failure": shown["failure"] if status == Operation.Status.FAILED else None,
        "reversed": status == REVERSED,
    }

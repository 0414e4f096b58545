"""An operation in the words that every screen uses for it."""

from django.db.models import Prefetch, Q, prefetch_related_objects

from backoffice.ui.cells import badge, status
from payments.models import Kind, Operation, Origin, Payment

UNDELIVERED = Q(kind=Kind.REFUND) & (Q(status="failed") | Q(reversed=True))
REVERSALS: dict[str, str] = {Kind.REFUND_REVERSAL: "came back", Kind.CAPTURE_REVERSAL: "was taken back"}


def outcome(operation: Operation) -> str:
    if operation.reversed:
        return badge("failed", "Returned" if operation.kind == Kind.REFUND else "Taken back")
    return badge("booked") if operation.kind in REVERSALS else status(operation)


def payment_status(payment: Payment) -> str:
    return badge("pending", "Debit under way") if payment.result_expected_by else status(payment)


def requester(operation: Operation) -> str:
    names: dict[str, str] = {Origin.PROVIDER: "The provider", Origin.STOREFRONT: "The storefront"}
    return names.get(operation.origin) or operation.requested_by or "Tillbook"


def shown_operations(payment: Payment) -> list[Operation]:
    """Oldest first. They are read once for a page and all its buttons, so a write must not rely on them."""
    prefetch_related_objects([payment], Prefetch("operations", Operation.objects.order_by("created_at", "id")))
    return list(payment.operations.all())

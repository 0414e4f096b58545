"""An operation in the words that every screen uses for it."""

from django.db.models import Q

from backoffice.ui.cells import badge, status
from payments.models import Kind, Operation, Origin

UNDELIVERED = Q(kind=Kind.REFUND) & (Q(status="failed") | Q(reversed=True))
REVERSALS: dict[str, str] = {Kind.REFUND_REVERSAL: "came back", Kind.CAPTURE_REVERSAL: "was taken back"}


def outcome(operation: Operation) -> str:
    if operation.reversed:
        return badge("failed", "Returned" if operation.kind == Kind.REFUND else "Taken back")
    return badge("booked") if operation.kind in REVERSALS else status(operation)


def requester(operation: Operation) -> str:
    names: dict[str, str] = {Origin.PROVIDER: "The provider", Origin.STOREFRONT: "The storefront"}
    return names.get(operation.origin) or operation.requested_by or "Tillbook"

"""A payment's totals, as sums over its operations."""

from collections.abc import Sequence

from payments.models import Kind, Operation, Payment


def recompute(payment: Payment, operations: Sequence[Operation]) -> None:
    refunds = [operation for operation in operations if operation.kind == Kind.REFUND]
    payment.captured_amount = sum(o.amount for o in operations if o.kind == Kind.CAPTURE and o.is_in_effect)
    payment.refunded_amount = sum(refund.amount for refund in refunds if refund.is_in_effect)
    payment.pending_refund_amount = sum(refund.amount for refund in refunds if refund.is_open or refund.awaits_retry)
    if any(operation.kind == Kind.CAPTURE_REVERSAL for operation in operations):
        promised = payment.refunded_amount + payment.pending_refund_amount
        payment.overdrawn_amount = 0 if payment.captured_amount else promised


def ever_captured(operations: Sequence[Operation]) -> int:
    """Counts a capture that was taken back: refunds made while it stood are real all the same."""
    captures = (o.amount for o in operations if o.kind == Kind.CAPTURE and o.status == Operation.Status.SUCCEEDED)
    return max(captures, default=0)

"""The conditions of `Payment`'s transitions. Each gives the refusal that the caller is told, or None if it is met."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from core.errors import Refusal
from payments.models.kinds import Kind
from providers.capabilities import label_of

if TYPE_CHECKING:
    from payments.models.operation import Operation
    from payments.models.payment import Payment


class ExceedsRefundable(Refusal):
    code = "amount_exceeds_refundable"


@dataclass(frozen=True)
class Condition:
    """A django-fsm condition that can say why it is not met.

    django-fsm passes only the payment, so its call reads the operations. `payments.rules` passes those that it has to
    `refusal`, which saves a query for each payment shown, and sees what a change has not written yet.
    """

    refusal: Callable[["Payment", Iterable["Operation"]], Refusal | None]

    def __call__(self, payment: Any) -> bool:
        return self.refusal(payment, payment.operations.all()) is None


@Condition
def no_fulfillment_hold(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    return Refusal("This payment is on hold until finance staff release it.") if payment.fulfillment_hold else None


@Condition
def no_capture_or_cancel_under_way(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    for operation in operations:
        if operation.kind in (Kind.CAPTURE, Kind.CANCEL) and operation.is_open:
            return Refusal(f"A {operation.kind} of this payment is already under way.")
        if operation.kind == Kind.RELEASE and operation.is_open and operation.reference == payment.provider_reference:
            return Refusal("This payment is being voided.")
        if operation.kind == Kind.CAPTURE and operation.awaits_retry:
            return Refusal("The provider took the capture back, and may try it again by itself.")
    return None


@Condition
def no_parked_evidence(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    if payment.parked_since:
        return Refusal("The provider has reported something about this payment that does not fit yet. Try again later.")
    return None


@Condition
def something_left_to_refund(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    if not payment.refundable_amount:
        return ExceedsRefundable("Nothing of this payment is left to refund.", refundable_amount=0)
    return None


@Condition
def not_followed(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    return Refusal("The shop's own system made this payment. Capture or cancel it there.") if payment.followed else None


@Condition
def key_may_write(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    if not payment.key_may_write:
        return Refusal("Tillbook has no key that may refund on this account. Refund it in the shop or at the provider.")
    return None


@Condition
def no_debit_under_way(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    if payment.result_expected_by:
        return Refusal("The debit is with the buyer's bank, and cannot be stopped. Refund it once it is captured.")
    return None


@Condition
def within_refund_window(payment: "Payment", operations: Iterable["Operation"]) -> Refusal | None:
    window = payment.capabilities.refund_window
    if window and (at := captured_at(operations)) and timezone.now() > at + window:
        return Refusal(
            f"{label_of(payment.method)} can be refunded for {window.days} days. Repay the buyer another way."
        )
    return None


def captured_at(operations: Iterable["Operation"]) -> datetime | None:
    return next((one.occurred_at for one in operations if one.kind == Kind.CAPTURE and one.is_in_effect), None)


def returnable_until(payment: "Payment", operations: Iterable["Operation"]) -> datetime | None:
    """Until then the buyer's bank can take the money back without giving a cause."""
    lasts = payment.capabilities.returnable_for
    return at + lasts if lasts and (at := captured_at(operations)) else None

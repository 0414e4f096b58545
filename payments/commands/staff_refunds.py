"""A refund by a person. It takes a confirmation where it could pay twice, and a second person over the threshold."""

from collections.abc import Sequence

from django.utils import timezone

from access import approvals
from access.audit import Actor
from access.models import Approval, Staff
from core.errors import InvalidField, Refusal
from core.money import format_money
from payments.changes import changing
from payments.commands.modifications import check_refund, open_operation
from payments.models import Kind, Operation, Origin, OwedSettlement, Payment
from payments.models.conditions import returnable_until

REFUND = "payment.refund"


def reasons_to_confirm(payment: Payment, operations: Sequence[Operation]) -> dict[str, str]:
    """Money that the buyer may have, or get, without its showing as refunded, by the id of what says so."""
    reasons = {}
    for refund in (operation for operation in operations if operation.kind == Kind.REFUND):
        money = format_money(refund.amount, payment.currency)
        if refund.status == Operation.Status.UNKNOWN or (refund.is_open and refund.alerted):
            reasons[refund.pk] = f"A refund of {money} has no known outcome. The buyer may have it already."
        elif refund.awaits_retry:
            reasons[refund.pk] = f"A refund of {money} came back, and the provider may send it again by itself."
    if (until := returnable_until(payment, operations)) and until > timezone.now():
        reasons["returnable"] = (
            f"The buyer's bank can take this debit back until {until:%Y-%m-%d}, even after a refund. "
            "The buyer would then have the money twice."
        )
    for paid in (one for one in payment.owed_settlements.all() if one.method == OwedSettlement.Method.PAID):
        money = format_money(paid.amount, payment.currency)
        reasons[f"settlement:{paid.pk}"] = f"{paid.recorded_by} recorded that the buyer was paid {money} another way."
    return reasons


def request_staff_refund(
    payment_id: str, *, amount: int, version: int, staff: Staff, reason: str, confirmed: bool = False
) -> Operation | Approval:
    """Earlier refunds by staff on the payment count too, so that splitting one does not avoid the threshold."""
    with changing(payment_id) as change:
        payment = change.payment
        check_refund(change, amount, version)
        doubts = reasons_to_confirm(payment, change.operations)
        if doubts and not confirmed:
            raise InvalidField(
                "confirmed", f"{' '.join(doubts.values())} Tick this only if this refund is owed all the same."
            )
        by_staff = (
            r for r in change.of_kind(Kind.REFUND) if r.origin == Origin.STAFF and (r.is_open or r.is_in_effect)
        )
        if not approvals.is_needed(
            payment.merchant, "refund", amount + sum(r.amount for r in by_staff), payment.currency
        ):
            return open_operation(change, Kind.REFUND, amount, Actor.of_staff(staff), reason)
        refunded = payment.refunded_amount + payment.pending_refund_amount
        return approvals.request_approval(
            REFUND,
            payment.pk,
            {"amount": amount, "confirmed": list(doubts)},
            merchant_id=payment.merchant_id,
            summary=f"Refund {format_money(amount, payment.currency)} on order {payment.order_id}",
            link=payment.admin_link,
            staff=staff,
            reason=reason,
            details={
                "Captured": format_money(payment.captured_amount, payment.currency),
                "Refunds before it": format_money(refunded, payment.currency) if refunded else "",
                "Confirmed in spite of": " ".join(doubts.values()),
            },
        )


@approvals.action(REFUND, "payments.refund_payment")
def _approved(approval: Approval) -> None:
    with changing(approval.subject) as change:
        amount = check_refund(change, approval.arguments["amount"], None)
        doubts, confirmed = (
            reasons_to_confirm(change.payment, change.operations),
            approval.arguments.get("confirmed", []),
        )
        if unseen := [text for name, text in doubts.items() if name not in confirmed]:
            raise Refusal(
                f"{' '.join(unseen)} The requester did not know that. Reject this, and have it asked for again."
            )
        open_operation(change, Kind.REFUND, amount, Actor.of_approval(approval), approval.reason)


@approvals.withdrawn_when(REFUND)
def _no_longer_fits(approval: Approval) -> str:
    """Refunds that are still under way do not count, since they may fail."""
    payment = Payment.objects.get(pk=approval.subject)
    left = max(payment.captured_amount - payment.refunded_amount - payment.disputed_amount, 0)
    cause = f"After other refunds or a dispute, {format_money(left, payment.currency)} is left to refund."
    return cause if approval.arguments["amount"] > left else ""

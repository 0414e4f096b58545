"""What a buyer is still owed, after refunds that failed, were refused or came back.

A refund that is asked for after such a loss makes it good, up to its amount, once it succeeds. So 30.00 that fails
twice is 30.00 owed, and 30.00 and 20.00 that both come back are 50.00.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings

from access import audit
from access.audit import Actor
from access.models import Staff
from core import alerts, notifications, outbox
from core.errors import InvalidField, Refusal
from core.models import Job, Severity
from core.money import format_money
from payments import topics
from payments.changes import Change, changing
from payments.models import Kind, Operation, Origin, OwedSettlement, Payment
from payments.requests import check_allowed
from payments.wording import describe_failure

# The alert's kind is also that of a refund that failed, so that a payment has one alert for all that it owes.
OWED = "refund_reversed"
PAID_TWICE = "refund_repeated"


@dataclass(frozen=True)
class Debt:
    # Negative if the provider has sent a refund that had already been made good.
    uncovered: int = 0
    # Asked for again, with no outcome yet.
    under_way: int = 0


def debt_of(operations: Sequence[Operation], settlements: Iterable[OwedSettlement]) -> Debt:
    """Each step is a time, an amount that the buyer misses or (if negative) is to get, and the refund that pays it."""
    steps: list[tuple[datetime, int, Operation | None]] = []
    for operation in operations:
        if operation.kind == Kind.REFUND and not operation.was_held_as_repeat:
            steps.append((operation.created_at, -operation.amount, operation))
        if _is_loss(operation):
            steps.append((operation.finished_at or operation.created_at, operation.amount, None))
    steps += [(settlement.created_at, -settlement.amount, None) for settlement in settlements]
    uncovered = under_way = 0
    for _, amount, refund in sorted(steps, key=lambda step: step[0]):
        if refund and not refund.follows_id:  # What a new refund pays beyond the debt is a refund of its own.
            amount = max(amount, -max(uncovered, 0))
            under_way -= amount if refund.is_open else 0
        uncovered += amount
    return Debt(uncovered, under_way)


def update(change: Change) -> None:
    if not any(map(_is_loss, change.operations)):
        return
    payment, debt = change.payment, _debt(change)
    unrefunded = max(payment.captured_amount - payment.refunded_amount, 0)
    owed = min(max(debt.uncovered + debt.under_way, 0), unrefunded)
    if owed == payment.owed_amount:
        return
    payment.owed_amount, payment.owed_since = owed, (payment.owed_since or change.now) if owed else None
    if owed:
        alerts.retitle(OWED, payment.pk, _title(payment))
    else:
        alerts.resolve(OWED, payment.pk)


def report(change: Change, refund: Operation) -> None:
    """Tell staff, and whoever asked for it, that this refund has not reached the buyer. A storefront has its event."""
    update(change)
    if change.payment.owed_amount:
        advice = "A refund failed or came back. The sum stays on the home page until it is refunded or settled."
        change.alert(OWED, change.payment.pk, title=_title(change.payment), advice=advice)
        if refund.origin == Origin.STAFF:
            outbox.enqueue(topics.TELL_REQUESTER, refund.pk, lane=f"alerts:{alerts.SEND_EMAIL}")


def alert_if_paid_twice(change: Change) -> None:
    payment = change.payment
    if (surplus := -_debt(change).uncovered) > 0:
        change.alert(
            PAID_TWICE,
            payment.pk,
            severity=Severity.CRITICAL,
            title=f"The buyer of order {payment.order_id} got {format_money(surplus, payment.currency)} twice",
            advice="The provider has sent a refund after all that was already made good. Ask the buyer to return it.",
        )


def tell_requester(job: Job) -> datetime | None:
    refund = Operation.objects.select_related("payment").get(pk=job.subject)
    payment, requester = refund.payment, Staff.objects.filter(username=refund.requested_by, is_active=True).first()
    if not (requester and requester.email and payment.owed_amount):
        return None
    money = format_money(refund.amount, payment.currency)
    cause = describe_failure(refund.failure_code, refund.failure_message) or "It came back."
    return notifications.email(
        job,
        [requester.email],
        f"[Tillbook] Your refund of {money} on order {payment.order_id} did not reach the buyer",
        f"{cause}\n{_title(payment)}.\n{settings.PUBLIC_URL}{payment.admin_link}",
    )


def why_not_settle(payment: Payment, operations: Sequence[Operation]) -> str:
    if not payment.owed_amount:
        return "Nothing is owed on this payment."
    if any(operation.kind == Kind.REFUND and operation.awaits_retry for operation in operations):
        return "The provider may still send the refund again by itself, so the buyer could be paid twice."
    if debt_of(operations, payment.owed_settlements.all()).uncovered <= 0:
        return "It is being refunded again. Wait for the outcome."
    return ""


def settle(
    payment_id: str, *, amount: int, method: str, actor: Actor, reason: str, version: int | None = None
) -> OwedSettlement:
    with changing(payment_id) as change:
        payment = change.payment
        check_allowed(change, why_not_settle(payment, change.operations), version)
        if amount > (most := min(_debt(change).uncovered, payment.owed_amount)):
            raise InvalidField("amount", f"Only {format_money(most, payment.currency)} is left to settle.")
        if method == OwedSettlement.Method.CHARGEBACK and not payment.disputed_amount:
            raise Refusal("This payment has no chargeback that is open or lost.")
        settlement = payment.owed_settlements.create(
            amount=amount, method=method, reason=reason, recorded_by=actor.name, created_at=change.now
        )
        update(change)
        summary = f"Settled {format_money(amount, payment.currency)} owed on order {payment.order_id}: {settlement}"
        audit.record(actor, "owed.settled", payment.pk, merchant_id=payment.merchant_id, summary=summary, reason=reason)
    return settlement


def _is_loss(operation: Operation) -> bool:
    has_failed = operation.kind == Kind.REFUND and operation.status == Operation.Status.FAILED
    return operation.kind == Kind.REFUND_REVERSAL or (has_failed and not operation.was_held_as_repeat)


def _debt(change: Change) -> Debt:
    return debt_of(change.operations, change.payment.owed_settlements.all())


def _title(payment: Payment) -> str:
    return f"The buyer of order {payment.order_id} is owed {format_money(payment.owed_amount, payment.currency)}"

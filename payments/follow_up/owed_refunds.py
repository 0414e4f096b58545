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
from payments.commands.modifications import check_version
from payments.descriptions import describe_failure
from payments.models import Kind, Operation, Origin, OwedSettlement, Payment

# The alert's kind is also that of a refund that failed, so that a payment has one alert for all that it owes.
OWED = "refund_reversed"
PAID_TWICE = "refund_repeated"


@dataclass
class Loss:
    """A refund that failed or came back, and how much of it nothing has made good."""

    refund: Operation
    # The refund, and the provider's retries of it.
    tries: list[Operation]
    heard_at: datetime
    occurred_at: datetime
    left: int


@dataclass
class Debt:
    uncovered: int = 0
    # Asked for again, with no outcome yet.
    under_way: int = 0
    # Sent again by the provider, though it had already been made good.
    surplus: int = 0


def debt_of(payment: Payment, operations: Sequence[Operation]) -> Debt:
    by_id, debt = {operation.pk: operation for operation in operations}, Debt()
    losses = []
    for lost in filter(_is_loss, operations):
        heard_at = lost.finished_at or lost.created_at
        first = by_id[lost.follows_id or lost.pk]
        tries = [operation for operation in operations if first.pk in (operation.pk, operation.follows_id)]
        losses.append(Loss(first, tries, heard_at, lost.occurred_at or heard_at, lost.amount))
    refunds = [o for o in operations if o.kind == Kind.REFUND and not o.was_held_as_repeat]
    payers: list[Operation | OwedSettlement] = [*refunds, *payment.owed_settlements.all()]
    charged_back = payment.disputed_amount
    for payer in sorted(payers, key=lambda payer: payer.created_at):
        amount = payer.amount
        if isinstance(payer, OwedSettlement) and payer.method == OwedSettlement.Method.CHARGEBACK:
            amount = min(amount, charged_back)  # One that the merchant has won gave the buyer nothing.
            charged_back -= amount
        rest = _make_good([loss for loss in losses if _is_for(payer, loss)], amount)
        if isinstance(payer, Operation):
            debt.under_way += amount - rest if payer.is_open else 0
            debt.surplus += rest if payer.follows_id else 0
    debt.uncovered = sum(loss.left for loss in losses)
    return debt


def _is_for(payer: Operation | OwedSettlement, loss: Loss) -> bool:
    """Whoever did not know of a loss was paying something else. The provider's dashboard knows before we do."""
    if isinstance(payer, OwedSettlement):
        return loss.heard_at <= payer.created_at
    if payer.follows_id:  # The provider's retry.
        return loss.refund.created_at <= payer.created_at
    if payer.origin == Origin.PROVIDER:
        return payer != loss.refund and loss.occurred_at <= (payer.occurred_at or payer.created_at)
    # Beside a refund that the provider may send again, staff have to confirm that theirs is on top of it.
    is_on_top = payer.origin == Origin.STAFF and any(one.awaited_retry_at(payer.created_at) for one in loss.tries)
    return payer != loss.refund and loss.heard_at <= payer.created_at and not is_on_top


def _make_good(losses: Iterable[Loss], amount: int) -> int:
    """Returns what is left of the amount."""
    for loss in losses:
        paid = min(loss.left, amount)
        loss.left, amount = loss.left - paid, amount - paid
    return amount


def update(change: Change, *, is_news: bool = False) -> None:
    if not any(map(_is_loss, change.operations)):
        return
    payment, debt, before = change.payment, _debt(change), change.payment.owed_amount
    unrefunded = max(payment.captured_amount - payment.refunded_amount, 0)
    owed = min(debt.uncovered + max(debt.under_way - debt.surplus, 0), unrefunded)
    if owed == before and not is_news:
        return
    payment.owed_amount, payment.owed_since = owed, (payment.owed_since or change.now) if owed else None
    if not owed:
        alerts.resolve(OWED, payment.pk)
    elif is_news or owed > before:
        advice = "A refund failed or came back. The sum stays on the home page until it is refunded or settled."
        change.alert(OWED, payment.pk, title=_title(payment), advice=advice)
    else:
        alerts.retitle(OWED, payment.pk, _title(payment))


def report(change: Change, refund: Operation) -> None:
    """Tell staff, and whoever asked for it, that this refund has not reached the buyer. A storefront has its event."""
    update(change, is_news=True)
    if change.payment.owed_amount and refund.origin == Origin.STAFF:
        outbox.enqueue(topics.TELL_REQUESTER, refund.pk, lane=f"alerts:{alerts.SEND_EMAIL}")


def alert_if_paid_twice(change: Change) -> None:
    payment = change.payment
    if surplus := _debt(change).surplus:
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
    if not debt_of(payment, operations).uncovered:
        return "It is being refunded again. Wait for the outcome."
    return ""


def settle(
    payment_id: str, *, amount: int, method: str, actor: Actor, reason: str, version: int | None = None
) -> OwedSettlement:
    with changing(payment_id) as change:
        payment = change.payment
        check_version(change, version)
        if obstacle := why_not_settle(payment, change.operations):
            raise Refusal(obstacle)
        if amount > (most := min(_debt(change).uncovered, payment.owed_amount)):
            raise InvalidField("amount", f"Only {format_money(most, payment.currency)} is left to settle.")
        if method == OwedSettlement.Method.CHARGEBACK:
            _check_charged_back(payment, amount)
        settlement = payment.owed_settlements.create(
            amount=amount, method=method, reason=reason, recorded_by=actor.name, created_at=change.now
        )
        update(change)
        summary = f"Settled {format_money(amount, payment.currency)} owed on order {payment.order_id}: {settlement}"
        audit.record(actor, "owed.settled", payment.pk, merchant_id=payment.merchant_id, summary=summary, reason=reason)
    return settlement


def _check_charged_back(payment: Payment, amount: int) -> None:
    counted = sum(s.amount for s in payment.owed_settlements.filter(method=OwedSettlement.Method.CHARGEBACK))
    if amount > (most := max(payment.disputed_amount - counted, 0)):
        raise Refusal(f"Chargebacks that are open or lost can settle only {format_money(most, payment.currency)}.")


def _is_loss(operation: Operation) -> bool:
    has_failed = operation.kind == Kind.REFUND and operation.status == Operation.Status.FAILED
    came_back = operation.kind == Kind.REFUND_REVERSAL and operation.origin != Origin.SYSTEM  # Or it never was.
    return came_back or (has_failed and not operation.was_held_as_repeat)


def _debt(change: Change) -> Debt:
    return debt_of(change.payment, change.operations)


def _title(payment: Payment) -> str:
    return f"The buyer of order {payment.order_id} is owed {format_money(payment.owed_amount, payment.currency)}"

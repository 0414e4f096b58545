"""Refund many payments at once: a draft to look at, one approval on its total, and then a few refunds each second."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Min, Q, QuerySet, Sum, prefetch_related_objects
from django.utils import timezone

from access import approvals, audit
from access.audit import Actor
from access.models import Approval, Merchant, Staff
from core import outbox
from core.errors import Refusal
from core.models import Job
from core.money import format_money
from payments.changes import Change, changing
from payments.commands.modifications import check_refund, open_operation
from payments.commands.staff_refunds import reasons_to_confirm
from payments.models import Kind, Operation, Origin, Payment, Progress, RefundBatch, RefundBatchRow
from payments.models.operation import OPEN

SEND = "refunds.bulk"
RUN = "refunds.run"
# No more than this wait for the provider at any time, so a live payment never queues behind the batch.
AT_ONCE = 10
# Of an account's own limit on calls, a batch uses no more than this.
SHARE_OF_LIMIT = 0.25
UNFINISHED = [RefundBatch.Status.DRAFT, RefundBatch.Status.RUNNING]
STANDS = Q(status__in=OPEN) | Q(status=Operation.Status.SUCCEEDED, reversed=False)


@dataclass(frozen=True)
class RequestedRefund:
    """A line of the list. Without an amount, it is all that is left of the payment."""

    number: int
    given: str
    payment: Payment | None
    amount: int | None = None
    problem: str = ""


@transaction.atomic
def draft(merchant: Merchant, lines: Sequence[RequestedRefund], *, actor: Actor) -> RefundBatch:
    """Reserves nothing, and refunds nothing."""
    batch = RefundBatch.objects.create(merchant=merchant, created_by=actor.name)
    payments = [line.payment for line in lines if line.payment]
    prefetch_related_objects(payments, "account", "operations", "owed_settlements")
    earlier = RefundBatchRow.objects.filter(refund__in=Operation.objects.filter(STANDS, payment__in=payments))
    in_bulk_before = set(earlier.values_list("payment", "amount"))
    rows, first_lines = [], dict[str, int]()
    for line in lines:
        row = RefundBatchRow(batch=batch, **vars(line))
        if (payment := line.payment) and not row.problem:
            row.refunded_before = _refunded(payment)
            if (first := first_lines.setdefault(payment.pk, line.number)) != line.number:
                row.problem = f"This order is on line {first} too."
            elif (payment.pk, line.amount) in in_bulk_before:
                row.problem = "An earlier bulk refund has paid this amount. If it is owed again, refund it by itself."
            else:
                _check(row, Change(payment, list(payment.operations.all())))
        rows.append(row)
    RefundBatchRow.objects.bulk_create(rows, batch_size=1_000)
    return batch


def to_refund(batch: RefundBatch) -> QuerySet[RefundBatchRow]:
    return batch.rows.filter(problem="")


def totals(batch: RefundBatch) -> dict[str, int]:
    """By currency."""
    return dict(to_refund(batch).values_list("payment__currency").annotate(Sum("amount")).order_by("payment__currency"))


def describe(batch: RefundBatch) -> str:
    money = " and ".join(format_money(amount, currency) for currency, amount in totals(batch).items())
    count = to_refund(batch).count()
    return f"{money} on {count:,} payment{'s' * (count != 1)}"


@transaction.atomic
def send(batch: RefundBatch, *, staff: Staff, reason: str) -> Approval | None:
    """Earlier refunds by staff on its payments count toward the threshold, as they do for a single refund."""
    batch = _lock_draft(batch.pk)
    if not (amounts := totals(batch)):
        raise Refusal("No line of this list can be refunded.")
    earlier = Operation.objects.filter(STANDS, kind=Kind.REFUND, origin=Origin.STAFF)
    earlier = earlier.filter(payment__in=to_refund(batch).values("payment"))
    before = dict(earlier.values_list("payment__currency").annotate(Sum("amount")))
    if not any(approvals.is_needed(batch.merchant, "refund", a + before.get(c, 0), c) for c, a in amounts.items()):
        _start(batch, Actor.of_staff(staff), reason)
        return None
    about = {"merchant_id": batch.merchant_id, "summary": f"Refund {describe(batch)}", "link": batch.admin_link}
    return approvals.request_approval(SEND, batch.pk, {}, staff=staff, reason=reason, details=None, **about)


@approvals.action(SEND, "payments.refund_payment")
def _approved(approval: Approval) -> None:
    _start(_lock_draft(approval.subject), Actor.of_approval(approval), approval.reason)


@approvals.withdrawn_when(SEND)
def _is_no_draft(approval: Approval) -> str:
    batch = RefundBatch.objects.get(pk=approval.subject)
    return f"{batch} is {batch.get_status_display().lower()}." * (batch.status != RefundBatch.Status.DRAFT)


@transaction.atomic
def stop(batch: RefundBatch, *, actor: Actor, reason: str) -> None:
    """The refunds that have been sent go on."""
    unfinished = RefundBatch.objects.filter(pk=batch.pk, status__in=UNFINISHED)
    if not unfinished.update(status=RefundBatch.Status.STOPPED):
        raise Refusal(f"{batch} has ended already.")
    to_refund(batch).filter(refund=None).update(problem=f"Stopped by {actor.name}.")
    approvals.review_soon([batch.pk])
    about = {"merchant_id": batch.merchant_id, "summary": f"Stopped {batch}", "reason": reason}
    audit.record(actor, "refunds.stopped", batch.pk, money=None, **about)


def run(job: Job) -> datetime | None:
    batch = RefundBatch.objects.select_related("merchant", "requested_by").get(pk=job.subject)
    limit = batch.merchant.provider_accounts.aggregate(least=Min("requests_per_second"))["least"]
    per_second = min(AT_ONCE, limit * SHARE_OF_LIMIT) if limit else AT_ONCE
    unanswered = batch.rows.filter(refund__status__in=OPEN, refund__progress__in=[Progress.UNSENT, Progress.IN_DOUBT])
    waiting = to_refund(batch).filter(refund=None).order_by("number")
    for pk in waiting.values_list("pk", flat=True)[: max(0, min(int(per_second) or 1, AT_ONCE - unanswered.count()))]:
        _refund(batch, pk)
    if waiting.exists():
        return timezone.now() + timedelta(seconds=max(1, 1 / per_second))
    RefundBatch.objects.filter(pk=batch.pk, status=RefundBatch.Status.RUNNING).update(status=RefundBatch.Status.SENT)
    return None


def _lock_draft(batch_id: str) -> RefundBatch:
    batch = RefundBatch.objects.select_for_update(no_key=True).get(pk=batch_id)
    if batch.status != RefundBatch.Status.DRAFT:
        raise Refusal(f"{batch} is {batch.get_status_display().lower()}, so nothing more was done.")
    return batch


def _start(batch: RefundBatch, actor: Actor, reason: str) -> None:
    batch.status, batch.reason = RefundBatch.Status.RUNNING, reason
    batch.requested_by, batch.approver = actor.staff, actor.approver
    batch.save()
    outbox.enqueue(RUN, batch.pk, lane=f"refunds:{batch.merchant_id}")
    approvals.review_soon([batch.pk])
    summary = f"Asked for refunds of {describe(batch)}"
    audit.record(actor, "refunds.requested", batch.pk, merchant_id=batch.merchant_id, summary=summary, reason=reason)


@transaction.atomic
def _refund(batch: RefundBatch, row_id: int) -> None:
    """The row names its refund in the transaction that opens it, so no crash or second worker opens another."""
    row = to_refund(batch).select_for_update().filter(pk=row_id, refund=None).first()
    if row is None:
        return
    with changing(row.payment_id or "") as change:
        if _refunded(change.payment) != row.refunded_before:
            row.problem = "This payment's refunds have changed since the preview."
        elif _check(row, change):
            actor = Actor(str(batch.requested_by), batch.requested_by, approver=batch.approver)
            row.refund = open_operation(change, Kind.REFUND, row.amount or 0, actor, batch.reason)
    row.save()


def _check(row: RefundBatchRow, change: Change) -> bool:
    """Gives the row its amount or its problem. A refund that a person would have to confirm is never made in bulk."""
    try:
        row.amount = check_refund(change, row.amount, None)
    except Refusal as refusal:
        row.problem = str(refusal)
    else:
        doubts = reasons_to_confirm(change.payment, change.operations)
        row.problem = f"{' '.join(doubts.values())} Refund it by itself." * bool(doubts)
    return not row.problem


def _refunded(payment: Payment) -> int:
    return payment.refunded_amount + payment.pending_refund_amount

"""Erase a buyer's personal details. Amounts, references, journals and the chain stay whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from access import audit
from access.audit import SYSTEM, Actor
from core import outbox
from core.models import Job
from ops.buyers import copies, finding
from ops.buyers.finding import Buyer
from payments import personal_details, saved_methods
from payments.models import Dispute, Operation, Payment, SavedMethod
from payments.models.operation import OPEN
from reconciliation.intake import originals
from webhooks.models import Receipt

WHEN_SETTLED = "payment.erase"
LOOK_AGAIN = timedelta(minutes=10)


@dataclass(frozen=True)
class Erasure:
    erased: Sequence[Payment]
    # Each with what it waits for.
    waiting: Sequence[tuple[Payment, str]]

    @property
    def sentences(self) -> list[str]:
        waits = [f"{payment} waits for {cause}, and is then erased by itself." for payment, cause in self.waiting]
        return [f"Payments erased: {len(self.erased):,}.", *waits]


def erase_buyer(buyer: Buyer, *, actor: Actor, reason: str) -> Erasure:
    """All of it or none. A payment that is not settled yet is left to a job."""
    audit.check_reason(reason)
    merchant_id, payments = buyer.merchant.pk, buyer.payments()
    addresses = finding.addresses_of(payments, buyer.email)
    strays = finding.stray_webhooks(merchant_id, payments, addresses)  # The slow part, before any payment is locked.
    with transaction.atomic():
        erasure = erase_payments(merchant_id, [payment.pk for payment in payments])
        saved_methods.remove(list(SavedMethod.objects.filter(payments__in=payments, removed_at=None)), actor=actor)
        outbox.enqueue(WHEN_SETTLED, *(payment.pk for payment, _ in erasure.waiting), lane=lane(merchant_id))
        summaries = {one.pk: f"Erased the personal details of order {one.order_id}" for one in erasure.erased}
        summaries |= {
            one.pk: f"Asked to erase the personal details of order {one.order_id}" for one, _ in erasure.waiting
        }
        summaries = summaries or {merchant_id: "Asked to erase a buyer who has no payments"}
        audit.record_each(actor, "buyer.erased", summaries, merchant_id=merchant_id, reason=reason)
        copies.forget_addresses(merchant_id, addresses)
        Receipt.objects.filter(pk__in=strays).update(payload=None)
        if payments:
            originals.erase(originals.outside_the_books(merchant_id))
    return erasure


@transaction.atomic
def erase_payments(merchant_id: str, payment_ids: Sequence[str]) -> Erasure:
    """Under the lock that every change of a payment takes, so nothing can open meanwhile."""
    locked = Payment.objects.filter(pk__in=payment_ids, erased_at=None).order_by("pk").select_for_update(no_key=True)
    payments = list(locked)
    causes = obstacles(payments)
    settled = [payment for payment in payments if payment.pk not in causes]
    Payment.objects.filter(pk__in=[one.pk for one in settled]).update(
        erased_at=timezone.now(), **personal_details.BLANK
    )
    copies.erase(merchant_id, settled)
    unused = SavedMethod.objects.filter(payments__in=settled, removed_at=None)
    in_use = Payment.objects.filter(saved_method=OuterRef("pk"), erased_at=None)
    saved_methods.remove(list(unused.exclude(Exists(in_use))), actor=SYSTEM)
    copies.forget_addresses(merchant_id, finding.addresses_of(settled))
    return Erasure(settled, [(payment, causes[payment.pk]) for payment in payments if payment.pk in causes])


def obstacles(payments: Sequence[Payment]) -> dict[str, str]:
    """By payment, what the details may still be needed for."""
    causes = {one.pk: "a refund that the buyer is owed" for one in payments if one.owed_amount}
    causes |= {one.pk: "evidence that does not fit yet" for one in payments if one.parked_since}
    for rows, cause in [
        (Receipt.objects.filter(status=Receipt.Status.WAITING), "a webhook that is not processed yet"),
        (Operation.objects.filter(status__in=OPEN), "an open operation"),
        (Dispute.objects.filter(status=Dispute.Status.OPEN), "an open dispute"),
    ]:
        causes |= dict.fromkeys(rows.filter(payment__in=payments).values_list("payment", flat=True), cause)
    return causes


def why_it_waits(payment: Payment) -> str:
    """Nothing unless its erasure has been asked for."""
    is_asked = not payment.erased_at and Job.objects.filter(topic=WHEN_SETTLED, subject=payment.pk).exists()
    return obstacles([payment]).get(payment.pk, "a worker") if is_asked else ""


def erase_when_settled(job: Job) -> datetime | None:
    payment = Payment.objects.get(pk=job.subject)
    if obstacles([payment]):
        return timezone.now() + LOOK_AGAIN
    merchant_id = payment.merchant_id
    strays = finding.stray_webhooks(merchant_id, [payment], finding.addresses_of([payment]))
    with transaction.atomic():
        erasure = erase_payments(merchant_id, [payment.pk])
        Receipt.objects.filter(pk__in=strays).update(payload=None)
        summaries = {one.pk: f"Erased the personal details of order {one.order_id}" for one in erasure.erased}
        audit.record_each(SYSTEM, "buyer.erased", summaries, merchant_id=merchant_id, reason="")
    return timezone.now() + LOOK_AGAIN if erasure.waiting else None


def lane(merchant_id: str) -> str:
    return f"erasures:{merchant_id}"

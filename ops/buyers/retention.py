"""Erase personal details that are older than their merchant keeps them. One job for each merchant, once a day."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from access import audit
from access.audit import SYSTEM
from access.models import Merchant
from core import outbox
from core.models import Job
from ops.buyers import erasure, finding
from payments.models import Payment
from reconciliation.intake import originals

RUN = "buyers.expire"
EVERY = timedelta(days=1)
AT_ONCE = 100
# Well within the job's time limit. The next run follows at once.
MOST_IN_A_RUN = 100_000


def schedule() -> None:
    """A merchant's job keeps itself going for as long as it has a period."""
    merchants = Merchant.objects.exclude(personal_data_days=None)
    for merchant in merchants.exclude(pk__in=Job.objects.filter(topic=RUN).values("subject")):
        outbox.enqueue(RUN, merchant.pk, lane=f"retention:{merchant.pk}")


def expired(merchant: Merchant, *, now: datetime) -> QuerySet[Payment]:
    return Payment.objects.filter(merchant=merchant, created_at__lt=_cutoff(merchant, now), erased_at=None)


def run(job: Job) -> datetime | None:
    """The period is read again for each batch, so that taking back a mistyped one stops the erasing."""
    now, merchant, count = timezone.now(), Merchant.objects.get(pk=job.subject), 0
    if (days := merchant.personal_data_days) is None:
        return None
    ids = list(expired(merchant, now=now).order_by("created_at").values_list("pk", flat=True)[:MOST_IN_A_RUN])
    for start in range(0, len(ids), AT_ONCE):
        if not Merchant.objects.filter(pk=merchant.pk, personal_data_days=days).exists():
            break
        count += len(erasure.erase_payments(merchant.pk, ids[start : start + AT_ONCE]).erased)
    cutoff = _cutoff(merchant, now)
    finding.webhooks_of_no_payment(merchant.pk).filter(received_at__lt=cutoff).update(payload=None)
    originals.erase(originals.outside_the_books(merchant.pk).filter(created_at__lt=cutoff))
    if count:
        summary = f"Erased the personal details of payments that are over {days:,} days old: {count:,}"
        audit.record(SYSTEM, "buyers.expired", merchant.pk, merchant_id=merchant.pk, summary=summary)
    return now if count and len(ids) == MOST_IN_A_RUN else now + EVERY


def _cutoff(merchant: Merchant, now: datetime) -> datetime:
    assert merchant.personal_data_days
    return now - timedelta(days=merchant.personal_data_days)

"""Warn before an authorization lapses. Only the provider's word closes it: the deadline passing proves nothing."""

from datetime import datetime, timedelta

from django.db import transaction

from core import alerts, outbox
from core.models import Alert, Job
from core.money import format_money
from payments import topics
from payments.calls import lookups
from payments.changes import changing
from payments.models import Payment

LAPSING = "authorization_lapsing"
WARN_BEFORE = timedelta(days=1)
ASK_EVERY = timedelta(hours=1)
WATCHED_AT_ONCE = 1_000


@transaction.atomic
def watch_expiring(*, now: datetime) -> None:
    authorized = Payment.objects.filter(status=Payment.Status.AUTHORIZED)
    lapsing = authorized.filter(lapse_watched=False, capture_before__lt=now + WARN_BEFORE)
    found = dict(
        lapsing.select_for_update(skip_locked=True, no_key=True).values_list("pk", "account")[:WATCHED_AT_ONCE]
    )
    Payment.objects.filter(pk__in=found).update(lapse_watched=True)
    for payment_id, account_id in found.items():
        outbox.enqueue(topics.WATCH_AUTHORIZATION, payment_id, lane=topics.calls_lane(account_id))
    warned = Alert.objects.filter(kind=LAPSING, resolved_at=None).values_list("subject", flat=True)
    settled = Payment.objects.filter(pk__in=list(warned)).exclude(status=Payment.Status.AUTHORIZED)
    for payment_id in settled.values_list("pk", flat=True):
        alerts.resolve(LAPSING, payment_id)


def watch_authorization(job: Job) -> datetime | None:
    lookups.try_fetch_payment(job.subject)
    with changing(job.subject) as change:
        payment = change.payment
        if payment.status != Payment.Status.AUTHORIZED or payment.capture_before is None:
            alerts.resolve(LAPSING, payment.pk)
            return None
        if not payment.followed and not payment.events.filter(type="payment.expiring").exists():
            change.emit("payment.expiring")
            change.alert(
                LAPSING,
                payment.pk,
                title=f"The hold of {format_money(payment.amount, payment.currency)} on order {payment.order_id} "
                f"lapses at {payment.capture_before:%Y-%m-%d %H:%M} UTC",
                advice="Unless it is captured by then, the buyer has to pay again.",
            )
    return max(payment.capture_before + timedelta(minutes=1), change.now + ASK_EVERY)

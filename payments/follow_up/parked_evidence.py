"""Evidence that does not fit yet is neither dropped nor forced. It waits, and blocks new refunds."""

from datetime import datetime, timedelta

from core import alerts, outbox
from core.models import Severity
from ledger import holds
from payments import topics
from payments.changes import Change
from payments.descriptions import describe_evidence
from payments.models import Disposition, EvidenceRecord, Payment
from providers.evidence import Evidence
from providers.registry import adapter_class

PARKED = "evidence_parked"
# Webhooks that overtake each other are seconds apart. After this long, the missing one is not just late.
ALERT_AFTER = timedelta(minutes=15)
# Where a followed payment cannot be looked up, only the provider's next report may tell of its capture.
REPORT_COMES_WITHIN = timedelta(days=7)


def overdue_at(payment: Payment, since: datetime) -> datetime:
    awaits_report = payment.followed and not adapter_class(payment.provider).capabilities.lookup
    return since + (REPORT_COMES_WITHIN if awaits_report and not payment.is_paid else ALERT_AFTER)


def park(change: Change, record: EvidenceRecord) -> None:
    payment = change.payment
    if payment.parked_since is None:
        payment.parked_since = record.created_at
        outbox.enqueue(topics.WATCH_PARKED, payment.pk, lane=topics.calls_lane(payment.account_id))


def clear(change: Change) -> None:
    change.payment.parked_since = None
    alerts.resolve(PARKED, change.payment.pk)
    holds.lift_hold(hold_key(change.payment.pk))


def escalate(change: Change) -> None:
    payment = change.payment
    records = list(change.evidence.filter(disposition=Disposition.PARKED).order_by("id"))
    facts = [Evidence.from_json(record.content) for record in records]
    change.alert(
        PARKED,
        payment.pk,
        severity=Severity.CRITICAL,
        title=f"What the provider says of order {payment.order_id} does not fit",
        advice=f"{describe_evidence(facts[0])}, but {records[0].note}. Refunds are blocked and the amount is held.",
    )
    # One fact may be parked several times over, once for each way in which we heard of it.
    amounts = {(fact.subject, fact.reference): fact.amount or payment.amount for fact in facts}
    holds.place_hold(
        hold_key(payment.pk),
        merchant_id=payment.merchant_id,
        amount=min(sum(amounts.values()), payment.amount),
        currency=payment.currency,
        reason=f"Evidence about order {payment.order_id} does not fit.",
    )


def hold_key(payment_id: str) -> str:
    return f"payment:{payment_id}"

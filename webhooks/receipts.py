"""Turn a stored receipt into evidence."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone
from structlog.contextvars import bind_contextvars

from access import audit
from access.audit import Actor
from core import outbox
from core.backoff import retry_at
from core.errors import Refusal
from core.models import Job
from core.postgres import rows
from core.postgres.rows import Parameter, Query
from payments.calls.driver import may_call
from payments.changes import changing
from payments.evidence import apply_evidence, find_payment
from payments.models import Disposition, Payment, Source
from providers.adapter import Adapter, Result
from providers.evidence import Evidence, Subject
from providers.metrics import measured_call
from providers.registry import adapter_for
from webhooks import metrics
from webhooks.models import Receipt

PROCESS = "receipt.process"
REPORT_ANNOUNCED = "report.announced"

RECEIPT = Query(lambda: Receipt.objects.select_related("account").filter(pk=Parameter("id")))


def lane(account_id: str) -> str:
    return f"receipts:{account_id}"


def process_receipt(job: Job) -> datetime | None:
    receipt = RECEIPT.get(id=job.subject)
    adapter = adapter_for(receipt.account)
    facts = adapter.read_webhook_event(receipt.payload) if receipt.payload else ()
    metrics.time_arrival(receipt, facts, runs=job.runs)
    if receipt.payload and adapter.announced_report(receipt.payload):
        outbox.enqueue(REPORT_ANNOUNCED, receipt.pk, lane=f"reports:{receipt.account_id}")
        return _close(receipt, Receipt.Status.PROCESSED)
    if not facts:
        return _close(receipt, Receipt.Status.IGNORED)
    payment = find_payment(facts[0])
    fetched: Sequence[Evidence] | None = ()
    if _is_not_enough(facts, payment, receipt):
        fetched = _fetch(adapter, facts[0].payment_reference)
        if fetched is None and payment is None:
            return retry_at(job.runs, first_seconds=2, longest_seconds=3600)
        payment = payment or (find_payment(fetched[0]) if fetched else None)
    if payment is None:
        return _close(receipt, Receipt.Status.FOREIGN)
    bind_contextvars(payment_id=payment.pk)
    with changing(payment.pk) as change:
        apply_evidence(change, fetched or (), source=Source.LOOKUP)
        matches = Disposition.MISMATCH not in apply_evidence(change, facts, source=Source.WEBHOOK)
        # The staff who see this receipt may not see another merchant's payment.
        shown = payment if payment.merchant_id == receipt.account.merchant_id else None
        return _close(receipt, Receipt.Status.PROCESSED if matches else Receipt.Status.MISMATCH, shown)


@transaction.atomic
def reprocess(receipt: Receipt, *, actor: Actor, reason: str) -> None:
    """Harmless if nothing has changed: evidence that was applied before is stale now."""
    if not Receipt.objects.filter(pk=receipt.pk, payload__isnull=False).update(status=Receipt.Status.WAITING):
        raise Refusal(f"The payload of the webhook {receipt} is past its retention, and has been purged.")
    outbox.enqueue(PROCESS, receipt.pk, lane=lane(receipt.account_id))
    summary = f"Reprocessed the webhook {receipt}"
    merchant_id = receipt.account.merchant_id
    audit.record(actor, "receipt.reprocessed", receipt.pk, merchant_id=merchant_id, summary=summary, reason=reason)


def _is_not_enough(facts: Sequence[Evidence], payment: Payment | None, receipt: Receipt) -> bool:
    """A refund or a dispute does not name our payment, and an intent does not show the card or its deadline."""
    if payment is None:
        return not facts[0].payment_id and facts[0].subject in (Subject.REFUND, Subject.DISPUTE)
    is_ours = payment.account_id == receipt.account_id
    return is_ours and payment.is_unauthorized and any(evidence.partial for evidence in facts)


def _fetch(adapter: Adapter, payment_reference: str) -> Sequence[Evidence] | None:
    """None if the provider could not be asked."""
    if not payment_reference or not adapter.capabilities.lookup:
        return ()
    if not may_call(adapter.account):
        return None
    reply = measured_call(adapter.account, "survey", adapter.fetch_payment, payment_reference)
    return reply.evidence if reply.result in (Result.ANSWERED, Result.REFUSED) else None


def _close(receipt: Receipt, status: Receipt.Status, payment: Payment | None = None) -> datetime | None:
    metrics.time_processing(receipt)
    receipt.status, receipt.payment, receipt.processed_at = status, payment, timezone.now()
    rows.update(receipt, ["status", "payment_id", "processed_at"])
    return None

"""Turn a stored receipt into evidence."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.db import transaction
from django.utils import timezone
from structlog.contextvars import bind_contextvars

from access import audit, load_shedding
from access.audit import Actor
from core import batches, outbox, rows
from core.backoff import retry_at
from core.errors import Refusal
from core.models import Job
from core.sql import Statement
from core.writes import Writes, upsert
from payments import following, reads, repeats
from payments.calls.driver import may_call
from payments.calls.lookups import RATE_LIMITED, was_read
from payments.changes import Change, change_with_others
from payments.evidence import apply_evidence, find_payment
from payments.follow_up.parked_evidence import REPORT_COMES_WITHIN
from payments.models import Disposition, Payment, Source
from providers.adapter import Adapter, Reply, Result
from providers.evidence import Evidence, Subject, Verdict
from providers.metrics import measured_call
from providers.models import ProviderAccount
from providers.registry import adapter_for
from webhooks import metrics
from webhooks.models import Receipt

PROCESS = "receipt.process"
REPORT_ANNOUNCED = "report.announced"
REPLY_IS_WRITTEN_WITHIN_SECONDS = 0.1

RECEIPTS = Statement(f"""
    SELECT subject, (
        SELECT json_build_array(
            wanted, (SELECT a FROM providers_provideraccount a WHERE id = wanted.account_id), {reads.WHOLE_PAYMENT}
        ) FROM webhooks_receipt wanted WHERE id = subject
    )::text
    FROM json_array_elements_text(%(subjects)s::json) subject
""")
CLOSING = ["status", "payment_id", "processed_at"]
CLOSE = upsert(Receipt, key=["id"], update=CLOSING)

_save_closed = batches.saver(Receipt, *CLOSING)


def lane(account_id: str) -> str:
    return f"receipts:{account_id}"


def close_if_no_news(receipt: Receipt, adapter: Adapter) -> Sequence[Evidence]:
    """Before it is stored. Then it needs no job. Returns what it says, as far as that could be read."""
    try:
        facts, announces_report = _read(receipt, adapter)
    except Exception:  # It must be stored all the same. Its job meets the error again, and reports it.
        return ()
    if not facts and not announces_report:
        receipt.status, receipt.processed_at = Receipt.Status.IGNORED, receipt.received_at
    elif facts and facts[0].payment_id and not announces_report:
        whole = reads.read_payment(facts[0].payment_id)
        if whole and whole.payment.account_id == receipt.account_id:
            receipt.payment_id = whole.payment.pk
            if _is_repeat(facts, whole) or _is_repeat_in_a_moment(facts, whole):
                receipt.status, receipt.processed_at = Receipt.Status.PROCESSED, receipt.received_at
    return facts


def _is_repeat_in_a_moment(facts: Sequence[Evidence], whole: reads.WholePayment) -> bool:
    """A webhook often overtakes the reply that says the same. To wait for that costs less than a job."""
    is_success = all(evidence.verdict is Verdict.SUCCEEDED for evidence in facts)
    is_early = is_success and any(operation.awaits_reply for operation in whole.operations)
    if not is_early or not load_shedding.pause(REPLY_IS_WRITTEN_WITHIN_SECONDS):
        return False
    return _is_repeat(facts, reads.read_payment(whole.payment.pk) or whole)


def process_receipt(job: Job) -> datetime | None:
    own, account, payment = rows.parse(job.loaded)
    receipt = rows.load(Receipt, own)
    receipt.account = rows.load(ProviderAccount, account)
    adapter = adapter_for(receipt.account)
    facts, announces_report = _read(receipt, adapter)
    if announces_report:
        outbox.enqueue(REPORT_ANNOUNCED, receipt.pk, lane=f"reports:{receipt.account_id}")
        return _close_now(receipt, Receipt.Status.PROCESSED)
    if facts and receipt.payload and adapter.reads_webhooks_back:
        if not may_call(receipt.account):
            raise outbox.Postponed
        if not was_read(reply := measured_call(receipt.account, "survey", adapter.read_back, receipt.payload)):
            return retry_at(job.runs, first_seconds=2, longest_seconds=3600)
        facts = reply.evidence
    if not facts:
        return _close_now(receipt, Receipt.Status.IGNORED)
    whole = reads.load(*payment) or find_payment(facts[0])
    if whole and _is_repeat(facts, whole):  # It came just before the reply that says the same.
        return _close_now(receipt, Receipt.Status.PROCESSED, whole.payment.pk)
    fetched: Sequence[Evidence] = ()
    if _is_not_enough(facts, whole.payment if whole else None, receipt):
        reply = _fetch(adapter, facts[0].payment_reference)
        fetched = reply.evidence
        must_be_read = whole is None or _needs_its_method(whole.payment)
        if must_be_read and reply is RATE_LIMITED:
            raise outbox.Postponed
        if must_be_read and not was_read(reply):
            return retry_at(job.runs, first_seconds=2, longest_seconds=3600)
        whole = whole or (find_payment(fetched[0]) if fetched else None)
    if whole is None and receipt.account.follows:
        following.follow(receipt.account, [fetched or facts], source=Source.LOOKUP if fetched else Source.WEBHOOK)
        whole = find_payment(facts[0])
    if whole is None:
        _close_now(receipt, Receipt.Status.FOREIGN)
        return retry_at(job.runs, first_seconds=2, longest_seconds=3600) if _is_early(receipt, facts, adapter) else None
    payment = whole.payment
    bind_contextvars(payment_id=payment.pk)
    return change_with_others(payment.pk, partial(_apply, receipt, facts, fetched))


@transaction.atomic
def reprocess(receipt: Receipt, *, actor: Actor, reason: str) -> None:
    """Harmless if nothing has changed: evidence that was applied before is stale now."""
    if not Receipt.objects.filter(pk=receipt.pk, payload__isnull=False).update(status=Receipt.Status.WAITING):
        raise Refusal(f"The payload of the webhook {receipt} is past its retention, and has been purged.")
    outbox.enqueue(PROCESS, receipt.pk, lane=lane(receipt.account_id))
    summary = f"Reprocessed the webhook {receipt}"
    merchant_id = receipt.account.merchant_id
    audit.record(actor, "receipt.reprocessed", receipt.pk, merchant_id=merchant_id, summary=summary, reason=reason)


def _read(receipt: Receipt, adapter: Adapter) -> tuple[Sequence[Evidence], bool]:
    """Its evidence, and whether it announces a report."""
    if not receipt.payload:
        return (), False
    return adapter.read_webhook_event(receipt.payload), bool(adapter.announced_report(receipt.payload))


def _is_repeat(facts: Sequence[Evidence], whole: reads.WholePayment) -> bool:
    return all(repeats.is_repeat(evidence, whole) for evidence in facts)


def _apply(receipt: Receipt, facts: Sequence[Evidence], fetched: Sequence[Evidence], change: Change) -> None:
    apply_evidence(change, fetched, source=Source.LOOKUP)
    matches = Disposition.MISMATCH not in apply_evidence(change, facts, source=Source.WEBHOOK)
    # The staff who see this receipt may not see another merchant's payment.
    shown = change.payment.pk if change.payment.merchant_id == receipt.account.merchant_id else None
    _close(change.writes, receipt, Receipt.Status.PROCESSED if matches else Receipt.Status.MISMATCH, shown)


def _is_not_enough(facts: Sequence[Evidence], payment: Payment | None, receipt: Receipt) -> bool:
    """A refund or a dispute does not name our payment, and an intent does not show the card or its deadline."""
    if payment is None:
        is_sale = receipt.account.follows and any(evidence.verdict is Verdict.SUCCEEDED for evidence in facts)
        return not facts[0].payment_id and (is_sale or facts[0].subject in (Subject.REFUND, Subject.DISPUTE))
    is_ours = payment.account_id == receipt.account_id
    return is_ours and payment.is_unauthorized and any(evidence.partial for evidence in facts)


def _needs_its_method(payment: Payment) -> bool:
    """Once it is authorized nothing asks again, and a card's last digits are all that may be done without."""
    return payment.saves_method or bool(payment.hosted and payment.offered_methods)


def _is_early(receipt: Receipt, facts: Sequence[Evidence], adapter: Adapter) -> bool:
    """Its payment cannot be looked up, and may yet be followed from another webhook or from a report."""
    if not receipt.account.follows or adapter.capabilities.lookup or facts[0].subject is Subject.AUTHORIZATION:
        return False
    return facts[0].account_id == receipt.account_id and timezone.now() < receipt.received_at + REPORT_COMES_WITHIN


def _fetch(adapter: Adapter, payment_reference: str) -> Reply:
    if not payment_reference or not adapter.capabilities.lookup:
        return Reply(Result.ANSWERED)
    if not may_call(adapter.account):
        return RATE_LIMITED
    return measured_call(adapter.account, "survey", adapter.fetch_payment, payment_reference)


def _close(writes: Writes, receipt: Receipt, status: Receipt.Status, payment_id: str | None = None) -> None:
    closing = {"status": status, "payment_id": payment_id, "processed_at": timezone.now(), "payload": None}
    writes.add(CLOSE, rows.values(receipt) | closing)
    if not receipt.processed_at:  # Not when staff have it processed again.
        writes.on_commit(partial(metrics.time_processing, receipt))


def _close_now(receipt: Receipt, status: Receipt.Status, payment_id: str | None = None) -> datetime | None:
    is_first = not receipt.processed_at
    receipt.status, receipt.payment_id, receipt.processed_at = status, payment_id, timezone.now()
    _save_closed(receipt)
    if is_first:
        metrics.time_processing(receipt)
    return None

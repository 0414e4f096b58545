"""Read a whole payment from the provider: when a person asks, and when evidence does not fit."""

from datetime import datetime, timedelta

from django.utils import timezone

from access import audit
from access.audit import Actor
from core import outbox
from core.backoff import retry_at
from core.errors import Refusal
from core.models import Job
from payments import topics
from payments.calls.driver import may_call
from payments.changes import changing
from payments.evidence import apply_evidence
from payments.follow_up import parked_evidence
from payments.models import Payment, Source
from providers.adapter import Reply, Result
from providers.metrics import measured_call
from providers.registry import adapter_class, adapter_for

CHECK_FOR = timedelta(days=1)
RATE_LIMITED = Reply(Result.NOT_EXECUTED, note="The account's rate limit is used up.")


def why_not_check(payment: Payment) -> str:
    adapter = adapter_class(payment.account.provider)
    if not adapter.capabilities.lookup:
        return f"{adapter.label} cannot be asked about a payment. It answers by webhook, or else in its next report."
    return "" if payment.provider_reference or payment.checkout_reference else "The provider does not have it yet."


def request_check(payment_id: str, *, actor: Actor, reason: str) -> None:
    with changing(payment_id) as change:
        payment = change.payment
        if obstacle := why_not_check(payment):
            raise Refusal(obstacle)
        for operation in change.operations:
            if operation.is_open:
                change.wake(operation)
        outbox.enqueue(topics.CHECK_PAYMENT, payment_id, lane=topics.calls_lane(payment.account_id))
        summary = f"Asked to check order {payment.order_id} with the provider"
        audit.record(
            actor, "payment.checked", payment_id, merchant_id=payment.merchant_id, summary=summary, reason=reason
        )


def check_payment(job: Job) -> datetime | None:
    if _fetch_in_turn(job.subject) or timezone.now() > job.created_at + CHECK_FOR:
        return None
    return retry_at(job.runs, first_seconds=2, longest_seconds=300)


def watch_parked(job: Job) -> datetime | None:
    has_read = _fetch_in_turn(job.subject)
    with changing(job.subject) as change:
        since = change.payment.parked_since
        if since is None:
            return None
        if change.now < (overdue_at := parked_evidence.overdue_at(change.payment, since)):
            return min(retry_at(job.runs, first_seconds=5, longest_seconds=300), overdue_at)
        parked_evidence.escalate(change)
    return change.now + CHECK_FOR if has_read else retry_at(job.runs, first_seconds=5, longest_seconds=300)


def try_fetch_payment(payment_id: str) -> bool:
    """False if it is worth trying again."""
    return was_read(fetch_payment(payment_id))


def _fetch_in_turn(payment_id: str) -> bool:
    if (reply := fetch_payment(payment_id)) is RATE_LIMITED:
        raise outbox.Postponed
    return was_read(reply)


def was_read(reply: Reply | None) -> bool:
    return reply is None or reply.result in (Result.ANSWERED, Result.REFUSED)


def fetch_payment(payment_id: str) -> Reply | None:
    """Apply all that the provider has on this payment. None if it cannot be asked about it."""
    payment = Payment.objects.select_related("account").get(pk=payment_id)
    adapter = adapter_for(payment.account)
    if not adapter.capabilities.lookup or not payment.provider_reference:
        return None
    if not may_call(payment.account):
        return RATE_LIMITED
    reply = measured_call(payment.account, "survey", adapter.fetch_payment, payment.provider_reference)
    apply_evidence(payment_id, reply.evidence, source=Source.LOOKUP)
    return reply

"""What staff and the clock do about a dispute. Evidence is submitted at the provider, not here."""

from datetime import datetime

from access import approvals, audit
from access.audit import Actor
from access.models import Approval, Staff
from core.errors import Refusal
from core.models import Job
from core.money import format_money
from payments.calls import lookups
from payments.changes import Change, changing
from payments.disputes import alerts
from payments.evidence import apply_evidence
from payments.models import Dispute, Source
from providers.evidence import Evidence, Stage, Subject, Verdict
from providers.registry import adapter_class

RECORD_WIN = "dispute.record_win"


def watch(job: Job) -> datetime | None:
    dispute = Dispute.objects.get(pk=job.subject)
    if dispute.is_open:
        lookups.try_fetch_payment(dispute.payment_id)
    with changing(dispute.payment_id) as change:
        dispute = change.payment.disputes.get(pk=dispute.pk)
        alerts.remind_if_due(dispute, change.now)
    return alerts.next_watch(dispute, change.now) if dispute.is_open else None


def assign(dispute: Dispute, assignee: Staff | None, *, actor: Actor) -> None:
    with changing(dispute.payment_id):
        Dispute.objects.filter(pk=dispute.pk).update(assignee=assignee)
        add_note(dispute, f"Assigned to {assignee or 'nobody'}.", actor=actor)


def add_note(dispute: Dispute, text: str, *, actor: Actor) -> None:
    dispute.notes.create(author=actor.name, text=text)


def why_not_record_outcome(dispute: Dispute) -> str:
    adapter = adapter_class(dispute.payment.account.provider)
    if not dispute.is_open:
        return f"This dispute is already {dispute.status}."
    return f"{adapter.label} is asked for the outcome every day." if adapter.capabilities.lookup else ""


def record_outcome(dispute: Dispute, *, won: bool, staff: Staff, reason: str) -> Approval | None:
    """For an end that the provider never tells. A win frees money for refunds, so it takes a second person."""
    with changing(dispute.payment_id) as change:
        payment, dispute = change.payment, change.payment.disputes.get(pk=dispute.pk)
        if not (won and dispute.amount_at_stake) or why_not_record_outcome(dispute):
            _decide(change, dispute, Verdict.WON if won else Verdict.LOST, Actor.of_staff(staff), reason)
            return None
        money = format_money(dispute.amount, payment.currency)
        return approvals.request_approval(
            RECORD_WIN,
            dispute.pk,
            {"stage": dispute.stage},
            merchant_id=payment.merchant_id,
            summary=f"Record that the {dispute.stage} of {money} on order {payment.order_id} was won",
            link=dispute.admin_link,
            staff=staff,
            reason=reason,
        )


@approvals.action(RECORD_WIN, "payments.resolve_operation")
def _approved(approval: Approval) -> None:
    with changing(Dispute.objects.get(pk=approval.subject).payment_id) as change:
        if cause := _overtaken(approval):
            raise Refusal(cause)
        dispute = change.payment.disputes.get(pk=approval.subject)
        _decide(change, dispute, Verdict.WON, Actor.of_approval(approval), approval.reason)


@approvals.withdrawn_when(RECORD_WIN)
def _overtaken(approval: Approval) -> str:
    dispute = Dispute.objects.get(pk=approval.subject)
    if not dispute.is_open:
        return f"The dispute has since been {dispute.status}."
    return "" if dispute.stage == approval.arguments["stage"] else f"The dispute has since gone to {dispute.stage}."


def _decide(change: Change, dispute: Dispute, verdict: Verdict, actor: Actor, reason: str) -> None:
    if obstacle := why_not_record_outcome(dispute):
        raise Refusal(obstacle)
    payment = change.payment
    decision = Evidence(
        subject=Subject.DISPUTE,
        verdict=verdict,
        stage=Stage.CHARGEBACK if (dispute.stage, verdict) == (Stage.INQUIRY, Verdict.LOST) else Stage(dispute.stage),
        account_id=payment.account_id,
        reference=dispute.reference,
    )
    apply_evidence(change, [decision], source=Source.STAFF)
    add_note(dispute, f"Recorded it as {verdict}. {reason}", actor=actor)
    summary = f"Recorded the dispute on order {payment.order_id} as {verdict}"
    audit.record(
        actor,
        "dispute.decided",
        dispute.pk,
        merchant_id=payment.merchant_id,
        summary=summary,
        reason=reason,
        money=(dispute.amount, payment.currency),
    )

"""A dispute lowers what can be refunded. Its money is booked from the provider's report, which has the true amounts."""

from copy import copy
from dataclasses import replace
from datetime import timedelta

from access import approvals
from core import outbox
from payments import topics
from payments.changes import Change
from payments.disputes import alerts, state
from payments.effects import DoesNotFit
from payments.models import Dispute, DisputeUpdate, totals
from payments.models.dispute import UNNAMED
from providers.evidence import Evidence, Stage, Verdict

# A chargeback's webhook is dated no later than its report line, but for a report's time zone and its batching.
LINE_SLACK = timedelta(days=2)
# A debit that comes back cannot be defended, however the provider words it.
UNDECIDED = (Verdict.OPENED, Verdict.PENDING, Verdict.NOTED)


def apply(change: Change, evidence: Evidence) -> bool:
    payment = change.payment
    if evidence.verdict is Verdict.WARNED:
        return _warn(change, evidence)
    if not (captured := totals.ever_captured(change.operations)):
        raise DoesNotFit("we have not heard of its capture")
    if payment.capabilities.returnable_for and evidence.stage is Stage.CHARGEBACK and evidence.verdict in UNDECIDED:
        evidence = replace(evidence, verdict=Verdict.LOST)
    disputes = list(payment.disputes.prefetch_related("updates").order_by("opened_at", "pk"))
    content = evidence.to_json()
    if evidence.occurred_at and any(u.content == content for known in disputes for u in known.updates.all()):
        return False
    is_named = evidence.reference not in ("", payment.provider_reference)
    dispute = _by_name(disputes, evidence) if is_named else _by_amount(disputes, evidence)
    before, update = copy(dispute), DisputeUpdate(content=content, created_at=change.now)
    updates = [*dispute.updates.all(), update] if dispute else [update]
    if dispute is None:
        dispute = Dispute(payment=payment, created_at=change.now)
        disputes.append(dispute)
    dispute.reference = evidence.reference if is_named else dispute.reference or f"{UNNAMED}{dispute.pk}"
    state.derive_state(dispute, updates, captured=captured)
    dispute.save()
    update.dispute = dispute
    update.save()
    payment.disputed_amount = sum(known.amount_at_stake for known in disputes)
    return _announce(change, dispute, before)


def fits_amount(dispute: Dispute, evidence: Evidence) -> bool:
    """A defended chargeback may be lost in part. An amount in another currency rules nothing out."""
    is_defended = dispute.is_open and not dispute.needs_response
    is_part = is_defended and evidence.stage is Stage.APPEAL and evidence.verdict is Verdict.LOST
    if evidence.currency != dispute.payment.currency:
        return True
    return dispute.amount >= (evidence.amount or 0) if is_part else dispute.amount == evidence.amount


def _by_name(disputes: list[Dispute], evidence: Evidence) -> Dispute | None:
    """Or else one that has no name yet: by its report line's reference, or by its amount unless this began later."""
    if named := [dispute for dispute in disputes if dispute.reference == evidence.reference]:
        return named[0]
    unnamed = [dispute for dispute in disputes if not dispute.is_named and not evidence.reference.startswith(UNNAMED)]
    by_line = [dispute for dispute in unnamed if dispute.reference.endswith(f":{evidence.reference}")]
    alike = [
        dispute
        for dispute in unnamed
        if dispute.amount == evidence.amount
        and not (evidence.started_at and evidence.started_at > dispute.opened_at + LINE_SLACK)
    ]
    return next(iter(by_line + alike), None)


def _by_amount(disputes: list[Dispute], evidence: Evidence) -> Dispute | None:
    """Of several that fit, the oldest that has not had this news, is undecided, and has come far enough for it."""

    def unlikeliness(dispute: Dispute) -> tuple[bool, ...]:
        return (
            dispute.stage == Stage.INQUIRY,
            dispute.amount != evidence.amount,
            any(update.evidence.provider_status == evidence.provider_status for update in dispute.updates.all()),
            not dispute.is_open,
            dispute.stage != evidence.stage,
            dispute.needs_response,
        )

    return min((dispute for dispute in disputes if fits_amount(dispute, evidence)), key=unlikeliness, default=None)


def _announce(change: Change, dispute: Dispute, before: Dispute | None) -> bool:
    if before and _standing(before) == _standing(dispute):
        return False
    approvals.review_soon([dispute.pk])
    was_open = bool(before and before.is_open)
    has_opened = dispute.is_open and not (before and was_open and before.stage == dispute.stage)
    if has_opened or before is None:
        change.emit("dispute.opened", dispute)
    if has_opened:
        alerts.opened(dispute)
    elif not dispute.is_open or (before and before.needs_response and not dispute.needs_response):
        alerts.end(dispute)
    if dispute.is_open:
        lane, due_at = topics.calls_lane(change.payment.account_id), alerts.next_watch(dispute, change.now)
        outbox.enqueue(topics.WATCH_DISPUTE, dispute.pk, lane=lane, due_at=due_at)
    elif before is None or before.status != dispute.status:
        change.emit("dispute.closed", dispute)
        if dispute.status == Dispute.Status.LOST and not was_open:
            alerts.lost(dispute)
    return True


def _standing(dispute: Dispute) -> tuple[object, ...]:
    return dispute.status, dispute.stage, dispute.needs_response, dispute.amount, dispute.respond_by


def _warn(change: Change, evidence: Evidence) -> bool:
    heard = {"verdict": evidence.verdict, "reference": evidence.reference}
    if change.payment.disputed_amount or change.evidence.filter(content__contains=heard).exists():
        return False
    alerts.warn_of_fraud(change)
    return True

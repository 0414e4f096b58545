"""Where a dispute stands, from all that has been said of it, in the provider's order.

A decision outranks whatever is dated later, except another decision or the opening of a higher stage.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from payments.models import Dispute, DisputeUpdate
from providers.evidence import Evidence, Stage, Verdict

DECISIONS = {Verdict.WON: Dispute.Status.WON, Verdict.LOST: Dispute.Status.LOST}
# Ends the provider's status where a report line is the source.
REPORTED = " in a report"
# Orders what the provider dates alike.
STAGES = [None, Stage.INQUIRY, Stage.CHARGEBACK, Stage.APPEAL]
VERDICTS = [Verdict.NOTED, Verdict.OPENED, Verdict.PENDING, Verdict.WON, Verdict.LOST]


def in_order(updates: Iterable[DisputeUpdate]) -> list[tuple[datetime, Evidence]]:
    """A person's decision has no provider's time, and is placed at the moment when it was recorded."""

    def place(dated: tuple[datetime, Evidence]) -> tuple[datetime, int, int, str]:
        at, fact = dated
        return at, STAGES.index(fact.stage or Stage.CHARGEBACK), VERDICTS.index(fact.verdict), fact.provider_status

    return sorted(
        ((update.evidence.occurred_at or update.created_at, update.evidence) for update in updates), key=place
    )


def derive_state(dispute: Dispute, updates: Iterable[DisputeUpdate], *, captured: int) -> None:
    history = in_order(updates)
    facts = [fact for _, fact in history]
    stage, verdict, dispute.respond_by = _progress(facts)
    dispute.stage = stage or Stage.CHARGEBACK
    dispute.status = DECISIONS.get(verdict, Dispute.Status.OPEN)
    dispute.needs_response = verdict is Verdict.OPENED
    dispute.amount = _amount(facts, dispute.payment.currency) or captured
    dispute.reason = next(filter(None, (fact.reason for fact in facts)), "")[:255]
    dispute.reason_code = next(filter(None, (fact.reason_code for fact in reversed(facts))), "")[:30]
    refuses_refunds = [fact.blocks_refunds for fact in facts if fact.blocks_refunds is not None]
    dispute.blocks_refunds = bool(dispute.amount_at_stake and refuses_refunds and refuses_refunds[-1])
    dispute.opened_at = min(fact.started_at or at for at, fact in history)
    dispute.evidence_at = history[-1][0]


def _progress(facts: Sequence[Evidence]) -> tuple[Stage | None, Verdict, datetime | None]:
    stage: Stage | None = None
    verdict, respond_by = Verdict.OPENED, None
    for fact in facts:
        is_behind = fact.stage and STAGES.index(fact.stage) < STAGES.index(stage)
        if is_behind and (fact.stage is Stage.INQUIRY or fact.verdict not in DECISIONS):
            continue
        # A person decides only the stage that they saw, and the provider's decision outranks theirs.
        if fact.occurred_at is None and (is_behind or verdict in DECISIONS):
            continue
        if STAGES.index(fact.stage) > STAGES.index(stage):
            if stage:
                verdict, respond_by = Verdict.OPENED, None
            stage = fact.stage
        if fact.verdict in DECISIONS or (verdict not in DECISIONS and fact.verdict is not Verdict.NOTED):
            verdict = fact.verdict
        respond_by = fact.respond_by or respond_by
    return stage, verdict, respond_by


def _amount(facts: Sequence[Evidence], currency: str) -> int:
    """The most that was claimed, since a partial reversal settles nothing. An inquiry asks about the whole payment."""
    stated = [fact for fact in facts if fact.currency == currency]
    claims = [fact for fact in stated if fact.stage in (Stage.CHARGEBACK, Stage.APPEAL)]
    return max((fact.amount or 0 for fact in claims or stated), default=0)

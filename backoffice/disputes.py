"""A dispute in the words that every screen uses for it."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import F
from django.utils import timezone
from django.utils.timesince import timeuntil

from backoffice.ui.cells import badge, marked, when, with_note
from payments.disputes import state
from payments.disputes.alerts import REMIND_BEFORE
from payments.models import Dispute
from providers.evidence import Evidence, Stage, Verdict

BY_DEADLINE = [F("needs_response").desc(), F("respond_by").asc(nulls_last=True), F("opened_at").desc()]
OPENINGS: dict[str | None, str] = {
    Stage.INQUIRY: "The bank asked about the payment",
    Stage.CHARGEBACK: "The bank charged the payment back",
    Stage.APPEAL: "The dispute went to appeal",
}
STEPS = {
    Verdict.PENDING: "It waits for the bank's decision",
    Verdict.NOTED: "The provider sent news of it",
    Verdict.WON: "It was decided for you",
    Verdict.LOST: "It was decided for the buyer",
}
TONES = {Verdict.OPENED: "busy", Verdict.WON: "good", Verdict.LOST: "bad"}


def dispute_status(dispute: Dispute) -> str:
    if dispute.is_open:
        return badge("open", "Needs an answer") if dispute.needs_response else badge("in_transit", "With the bank")
    is_inquiry_over = dispute.stage == Stage.INQUIRY and dispute.status == Dispute.Status.WON
    return badge(dispute.status, "Closed" if is_inquiry_over else "")


def deadline(dispute: Dispute) -> str:
    if not dispute.needs_response:
        return ""
    if dispute.respond_by is None:
        return "See the provider"
    left = dispute.respond_by - timezone.now()
    span = f"{left.days} days" if left.days > 1 else timeuntil(dispute.respond_by, depth=1)
    note = f"{span} left" if left.total_seconds() > 0 else "Overdue"
    return with_note(when(dispute.respond_by), marked(note) if left < REMIND_BEFORE else note)


def history(dispute: Dispute) -> Iterator[tuple[datetime, str, Evidence]]:
    """A lookup or a second webhook that only repeats the step before is left out."""
    previous = None
    for at, fact in state.in_order(dispute.updates.all()):
        if fact.provider_status.endswith(state.REPORTED):  # Money moves after the news of the same second.
            is_returned = fact.verdict in (Verdict.PENDING, Verdict.WON)
            yield (
                at.replace(microsecond=999_999),
                f"The provider {'returned' if is_returned else 'took'} the money",
                fact,
            )
        elif (fact.verdict, fact.stage) != previous:
            previous = fact.verdict, fact.stage
            yield at, STEPS.get(fact.verdict) or OPENINGS.get(fact.stage, "The dispute was opened"), fact

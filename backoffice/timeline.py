"""Everything that happened to a payment, from every app, in plain words and in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.utils.html import format_html

from access.models import AuditEntry, Staff
from backoffice.disputes import TONES, history
from backoffice.operations import REVERSALS
from backoffice.ui.cells import link_to, when
from core.money import format_money
from ledger.models import Journal
from payments.changes import TICK
from payments.descriptions import describe_evidence, describe_failure
from payments.models import Attempt, Disposition, Dispute, Kind, Operation, Origin, Payment, Source, Step
from providers.adapter import Result
from providers.evidence import Evidence, Subject, Verdict
from reconciliation.models import Deposit, Match, Payout
from webhooks.models import Delivery

# An operation that stays unknown is looked up for as long as it takes.
MOST_ATTEMPTS = 100
LATE = timedelta(minutes=5)
CAUSES: dict[str, list[str]] = {
    Kind.CAPTURE: [Kind.AUTHORIZE],
    Kind.REFUND: [Kind.CAPTURE],
    Kind.CAPTURE_REVERSAL: [Kind.CAPTURE],
    Kind.REFUND_REVERSAL: [Kind.REFUND],
}
REQUEST_ACTIONS = [f"{kind}.requested" for kind in ("capture", "cancel", "refund", "release")]
CALLS: dict[str, str] = {
    Step.PREPARE: "Set up the {} at the provider",
    Step.SEND: "Sent the {} to the provider",
    Step.VOID: "Asked the provider to void the payment",
    Step.LOOK_UP: "Asked the provider what became of the {}",
}
UNAPPLIED: dict[str, str] = {Disposition.PARKED: "It waits, as {}.", Disposition.MISMATCH: "It moved nothing, as {}."}


@dataclass(frozen=True)
class Moment:
    at: datetime
    icon: str
    text: object
    detail: object = ""
    tone: str = "plain"


def timeline(
    payment: Payment, operations: Sequence[Operation], disputes: Sequence[Dispute], staff: Staff
) -> list[Moment]:
    outcome_times = _outcome_times(operations)
    captures = (outcome_times[o.pk] for o in operations if o.kind == Kind.CAPTURE and o.pk in outcome_times)
    captured_at = min(captures, default=payment.created_at)
    moments = [
        *_operations(payment, operations, outcome_times),
        *_disputes(disputes, not_before=captured_at),
        *_attempts(operations),
        *_evidence(payment),
        *_webhooks(payment),
        *_events(payment),
        *_staff_actions(payment, operations),
        *(_settlement(payment, outcome_times, captured_at) if staff.has_perm("reconciliation.view_payout") else ()),
        *(_journals(payment) if staff.has_perm("ledger.view_journal") else ()),
    ]
    return sorted(moments, key=lambda moment: moment.at)


def _outcome_times(operations: Sequence[Operation]) -> dict[str, datetime]:
    """When we heard of each, or the provider's own time if we heard much later.

    A provider counts in whole seconds on a clock of its own, so its times alone would put effects before their causes.
    """
    times: dict[str, datetime] = {}
    for operation in operations:
        if not (heard_at := operation.finished_at):
            continue
        at = operation.occurred_at if operation.occurred_at and operation.occurred_at < heard_at - LATE else heard_at
        causes = [times[o.pk] for o in operations if o.pk in times and o.kind in CAUSES.get(operation.kind, ())]
        asked_at = [] if operation.origin == Origin.PROVIDER else [operation.first_sent_at or operation.created_at]
        times[operation.pk] = min(heard_at, max([at, *(earlier + TICK for earlier in [*causes[:1], *asked_at])]))
    return times


def _operations(payment: Payment, operations: Sequence[Operation], times: Mapping[str, datetime]) -> Iterator[Moment]:
    for operation in operations:
        money = format_money(operation.amount, payment.currency)
        what = f"{operation.get_kind_display()} of {money}"
        if operation.origin != Origin.PROVIDER:
            asked = f"{what} requested by {operation.requested_by or 'Tillbook'}"
            # A capture that was asked for with its authorization is written down only with its outcome.
            asked_at = min(operation.created_at, operation.first_sent_at or operation.created_at)
            yield Moment(asked_at, "input", asked, operation.reason)
        if not operation.finished_at:
            continue
        detail = describe_failure(operation.failure_code, operation.failure_message)
        if operation.kind in REVERSALS:
            text, detail = (
                f"{operation.kind.partition('_')[0].title()} of {money} {REVERSALS[operation.kind]}",
                operation.reason,
            )
        else:
            text = f"{what} {operation.status}"
            if operation.origin == Origin.PROVIDER:
                detail = f"Made at the provider, not through Tillbook. {detail or operation.reason}"
        if times[operation.pk] < operation.finished_at - LATE:
            detail = format_html("{} Tillbook heard of it on {}.", detail, when(operation.finished_at))
        is_bad = operation.status == Operation.Status.FAILED or operation.kind in REVERSALS
        icon, tone = ("close", "bad") if is_bad else ("check", "good")
        yield Moment(times[operation.pk], icon, format_html("<strong>{}</strong>", text), detail, tone)


def _disputes(disputes: Sequence[Dispute], *, not_before: datetime) -> Iterator[Moment]:
    for dispute in disputes:
        money = format_money(dispute.amount, dispute.payment.currency)
        for at, text, fact in history(dispute):
            about = link_to(dispute, f"Dispute of {money}")
            yield Moment(
                max(at, not_before + 2 * TICK),
                "gavel",
                format_html("<strong>{}: {}</strong>", about, text),
                tone=TONES.get(fact.verdict, "plain"),
            )


def _attempts(operations: Sequence[Operation]) -> Iterator[Moment]:
    names = {operation.pk: operation.get_kind_display().lower() for operation in operations}
    for attempt in Attempt.objects.filter(operation__in=operations).order_by("-id")[:MOST_ATTEMPTS]:
        text = CALLS[attempt.step].format(names[attempt.operation_id])
        if attempt.result == Result.ANSWERED:
            yield Moment(attempt.started_at, "sync_alt", text)
        else:
            detail = f"{attempt.get_result_display() or 'No answer yet'}. {attempt.note}"
            yield Moment(attempt.started_at, "sync_problem", text, detail, "busy")


def _evidence(payment: Payment) -> Iterator[Moment]:
    """A reply that moved the payment already shows as its operation's outcome."""
    for record in payment.evidence.exclude(disposition=Disposition.STALE):
        evidence = Evidence.from_json(record.content)
        text = f"{record.get_source_display()} says: {describe_evidence(evidence)}"
        if record.disposition in UNAPPLIED:
            yield Moment(record.created_at, "warning", text, UNAPPLIED[record.disposition].format(record.note), "bad")
        elif evidence.verdict is Verdict.DECLINED:
            detail = describe_failure(evidence.failure_code, evidence.failure_message)
            yield Moment(record.created_at, "credit_card_off", text, detail, "busy")
        elif evidence.verdict is Verdict.WARNED:
            yield Moment(record.created_at, "warning", "The buyer's bank warned of fraud", evidence.reason, "busy")
        elif record.source != Source.REPLY and evidence.subject is not Subject.DISPUTE:
            yield Moment(record.created_at, "fact_check", text)


def _webhooks(payment: Payment) -> Iterator[Moment]:
    for receipt in payment.receipts.defer("payload"):
        repeats = f"It came {receipt.duplicates + 1} times." if receipt.duplicates else ""
        text = format_html("The provider sent the webhook {}", link_to(receipt))
        yield Moment(receipt.received_at, "call_received", text, repeats)


def _events(payment: Payment) -> Iterator[Moment]:
    deliveries = {d.event_id: d for d in Delivery.objects.filter(event__payment=payment).order_by("status")}
    for event in payment.events.defer("data"):
        delivery = deliveries.get(event.pk)
        outcome = link_to(delivery, delivery.get_status_display().lower()) if delivery else "in the feed"
        yield Moment(event.created_at, "call_made", format_html("Event {} for the storefront: {}", event.type, outcome))


def _staff_actions(payment: Payment, operations: Sequence[Operation]) -> Iterator[Moment]:
    subjects = [payment.pk, *(operation.pk for operation in operations)]
    for entry in AuditEntry.objects.filter(subject__in=subjects).exclude(action__in=REQUEST_ACTIONS):
        yield Moment(entry.created_at, "person", str(entry), entry.full_reason, "info")


def _settlement(payment: Payment, outcome_times: Mapping[str, datetime], captured_at: datetime) -> Iterator[Moment]:
    """Reports have times to the second or the minute, and banks only days, so each step waits for the one before."""
    matches = list(Match.objects.filter(payment=payment).select_related("line"))
    reported_at: dict[str, datetime] = {}
    for match in sorted(matches, key=lambda match: (match.line.occurred_at, match.pk)):
        line = match.line
        net, fee = format_money(line.net, line.currency), format_money(line.fee, line.currency)
        text = format_html("In the provider's report: {}", link_to(line, line.type))
        at = max(line.occurred_at, outcome_times.get(match.operation_id or "", captured_at + 2 * TICK) + TICK)
        reported_at[match.payout_reference] = max(at, reported_at.get(match.payout_reference, at))
        yield Moment(at, "receipt_long", text, f"{net} after fees of {fee}. {match.get_state_display()}.")
    payouts = Payout.objects.filter(
        account=payment.account_id,
        reference__in=[match.payout_reference for match in matches],
        currency__in=[match.line.currency for match in matches],
    )
    paid_out_at = {}
    for payout in payouts:
        text = format_html("Part of a {}", link_to(payout, f"payout of {format_money(payout.amount, payout.currency)}"))
        paid_out_at[payout.pk] = max(payout.created_at, reported_at[payout.reference])
        yield Moment(paid_out_at[payout.pk], "payments", text)
    for deposit in Deposit.objects.filter(payout__in=payouts).select_related("line"):
        at = max(datetime.combine(deposit.line.booked_on, time.min, UTC), paid_out_at[deposit.payout_id or ""])
        text = format_html("The payout reached the bank: {}", link_to(deposit.line, "bank line"))
        yield Moment(at, "account_balance", text, tone="good")


def _journals(payment: Payment) -> Iterator[Moment]:
    for journal in Journal.objects.filter(payment_id=payment.pk):
        yield Moment(journal.posted_at, "menu_book", format_html("Booked in {}", link_to(journal)), journal.description)

"""Write down each call before it is made, and what its reply proves after."""

from dataclasses import dataclass

from core import rows
from core.writes import upsert
from payments.calls.instructions import SUBJECTS, instruction_for
from payments.changes import Change
from payments.commands import routing
from payments.evidence import apply_evidence
from payments.models import Attempt, Kind, Operation, Progress, Source, Step
from providers import health
from providers.adapter import Instruction, Reply, Result
from providers.evidence import Evidence, Verdict
from providers.registry import adapter_class

DID_NOTHING = (Result.NOT_EXECUTED, Result.UNAUTHORIZED)

ATTEMPT = upsert(Attempt, key=["operation_id", "number"])


@dataclass(frozen=True)
class Call:
    attempt: Attempt
    instruction: Instruction
    # Whether it is the operation's own request, and no earlier one can have had an effect.
    is_first: bool


def begin(change: Change, operation: Operation, step: Step) -> Call:
    """From the commit of this until a reply says otherwise, the request counts as possibly carried out."""
    operation.attempt_count += 1
    is_own_request = step == Step.SEND or (step == Step.VOID and operation.kind != Kind.AUTHORIZE)
    keeps_key = is_own_request and operation.progress != Progress.STUCK
    key = operation.pk if keeps_key else f"{operation.pk}:{operation.attempt_count}"
    is_first = is_own_request and operation.progress == Progress.UNSENT
    if is_first:
        operation.progress, operation.first_sent_at = Progress.IN_DOUBT, change.now
    attempt = rows.new(Attempt, operation=operation, number=operation.attempt_count, step=step, started_at=change.now)
    change.writes.add(ATTEMPT, rows.values(attempt))
    return Call(attempt, instruction_for(change, operation, key=key), is_first)


def note_lost_worker(change: Change, operation: Operation) -> None:
    note = "The worker stopped before the reply was written down."
    change.attempts(operation).filter(result="").update(result=Result.UNKNOWN, note=note)
    _doubt(operation)


def finish(change: Change, operation: Operation, call: Call, reply: Reply) -> None:
    attempt = call.attempt
    outcome = {"finished_at": change.now, "result": reply.result, "note": reply.note, "digest": reply.digest}
    change.writes.add(ATTEMPT, rows.values(attempt) | outcome)
    # The request that follows such a lookup may keep failing, so only that request can show a recovery.
    if attempt.step != Step.LOOK_UP or operation.progress != Progress.IN_DOUBT or reply.result in health.ALERT_OF:
        _note_health(change, operation, reply)
    if _void_was_overtaken(change, call):
        return
    apply_evidence(change, reply.evidence, source=Source.LOOKUP if attempt.step == Step.LOOK_UP else Source.REPLY)
    if not operation.is_open and reply.result not in health.ALERT_OF:
        health.resolve_alerts(operation.account_id, previous=operation.last_result)
    was_handed_in = attempt.step == Step.LOOK_UP and reply.result in (Result.ANSWERED, Result.REFUSED)
    if was_handed_in and change.payment.returned == call.instruction.returned:
        change.payment.returned = None
    # A worker that outlived its lease must not speak for the send of the one that took over.
    if not operation.is_open or attempt.number != operation.attempt_count or attempt.step == Step.LOOK_UP:
        return
    if attempt.step == Step.PREPARE:
        if not routing.fail_over(change, operation, reply) and reply.result is Result.REFUSED:
            _refuse(change, operation, reply)
    elif operation.progress == Progress.IN_DOUBT:
        _weigh_send(change, operation, call, reply)


def _void_was_overtaken(change: Change, call: Call) -> bool:
    """With no lookup, a void sent before we heard of the hold may have missed it. It is sent again, naming the hold."""
    was_blind = call.attempt.step == Step.VOID and not call.instruction.payment_reference
    has_hold = bool(change.payment.provider_reference)
    return was_blind and has_hold and not adapter_class(change.account.provider).capabilities.lookup


def _weigh_send(change: Change, operation: Operation, call: Call, reply: Reply) -> None:
    """After a send whose outcome is unknown, no refusal of a later one says anything about it."""
    if reply.result is Result.ANSWERED:
        operation.progress = Progress.ACCEPTED
    elif call.is_first and reply.result is Result.REFUSED:
        _refuse(change, operation, reply)
    elif call.is_first and reply.result in DID_NOTHING:
        operation.progress, operation.first_sent_at = Progress.UNSENT, None
    else:
        _doubt(operation)
        voiding_settles_it = reply.result is Result.REFUSED and operation.kind not in (Kind.CAPTURE, Kind.REFUND)
        if reply.result is Result.STUCK or voiding_settles_it:
            operation.progress = Progress.STUCK


def _refuse(change: Change, operation: Operation, reply: Reply) -> None:
    refusal = Evidence(
        subject=SUBJECTS[operation.kind],
        verdict=Verdict.FAILED,
        account_id=operation.account_id,
        operation_id=operation.pk,
        failure_code=reply.code,
        failure_message=reply.note,
    )
    apply_evidence(change, [refusal], source=Source.REPLY)


def _doubt(operation: Operation) -> None:
    if operation.status == Operation.Status.PENDING and operation.progress == Progress.IN_DOUBT:
        operation.mark_unknown()


def _note_health(change: Change, operation: Operation, reply: Reply) -> None:
    is_failing = reply.result in health.ALERT_OF
    operation.failing_since = (operation.failing_since or change.now) if is_failing else None
    failing_for = change.now - (operation.failing_since or change.now)
    health.update_alerts(change.account, reply, previous=operation.last_result, failing_for=failing_for)
    operation.last_result = reply.result

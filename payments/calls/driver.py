from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import structlog

from core import outbox, rate_limits, rows
from core.models import Job
from core.sql import Statement
from payments.calls import attempts, plan
from payments.calls.attempts import Call
from payments.changes import Change, change_with_others
from payments.models import Operation, Step
from providers import metrics
from providers.adapter import Adapter, Reply
from providers.models import ProviderAccount
from providers.registry import adapter_for

PAYMENT_IDS = Statement("""
    SELECT subject, (SELECT to_json(payment_id) FROM payments_operation WHERE id = subject)::text
    FROM json_array_elements_text(%(subjects)s::json) subject
""")

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class NextCall:
    adapter: Adapter
    step: Step
    call: Call
    # The steps that this run has tried, with this one.
    done: Sequence[Step]


def drive_operation(job: Job) -> datetime | None:
    """Alternate between a short transaction and a call. No lock or connection is held while the provider thinks."""
    payment_id = rows.parse(job.loaded)
    structlog.contextvars.bind_contextvars(payment_id=payment_id, operation_id=job.subject)
    turn = change_with_others(payment_id, partial(_take_up, job))
    while isinstance(turn, NextCall):
        reply = _make(turn.adapter, turn.step, turn.call)
        turn = change_with_others(payment_id, partial(_go_on, job, turn, reply))
    if isinstance(turn, outbox.Postponed):
        raise turn
    return turn


# A call to make, or when to run again.
Turn = NextCall | outbox.Postponed | datetime | None


def _take_up(job: Job, change: Change) -> Turn:
    operation = _driven(job, change)
    if not operation.attempt_count:
        return _decide(job, change, operation, [])
    attempts.note_lost_worker(change, operation)
    return _decide(job, change, operation, plan.already_done(change, operation))


def _go_on(job: Job, made: NextCall, reply: Reply, change: Change) -> Turn:
    operation = _driven(job, change)
    attempts.finish(change, operation, made.call, reply)
    return _decide(job, change, operation, list(made.done))


def _driven(job: Job, change: Change) -> Operation:
    change.driven = job.subject
    [operation] = [operation for operation in change.operations if operation.pk == job.subject]
    return operation


def _decide(job: Job, change: Change, operation: Operation, done: list[Step]) -> Turn:
    adapter = adapter_for(change.account)
    step = plan.next_step(change, operation, adapter, done) if operation.is_open else None
    if step is None:
        return plan.next_check(change, operation, runs=job.runs) if operation.is_open else None
    if not may_call(change.account):
        return outbox.Postponed()  # Raised only after the commit of what the last reply brought.
    return NextCall(adapter, step, attempts.begin(change, operation, step), [*done, step])


def may_call(account: ProviderAccount) -> bool:
    is_admitted = rate_limits.admit(f"provider:{account.pk}", per_second=account.requests_per_second)
    return metrics.count_admission(account, is_admitted)


def _make(adapter: Adapter, step: Step, call: Call) -> Reply:
    calls = {Step.PREPARE: adapter.prepare, Step.SEND: adapter.send, Step.VOID: adapter.void}
    instruction = call.instruction
    reply = metrics.measured_call(adapter.account, step.value, calls.get(step, adapter.look_up), instruction)
    log.info(
        "provider called",
        payment_id=instruction.payment_id,
        operation_id=instruction.operation_id,
        step=step.value,
        result=reply.result.value,
    )
    return reply

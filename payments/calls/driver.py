import random
from datetime import datetime, timedelta

import structlog

from core import rate_limits
from core.models import Job
from core.postgres.statements import Statement
from payments.calls import attempts, plan
from payments.calls.attempts import Call
from payments.changes import changing
from payments.models import Step
from providers import metrics
from providers.adapter import Adapter, Reply
from providers.models import ProviderAccount
from providers.registry import adapter_for

PAYMENT_OF = Statement("SELECT payment_id FROM payments_operation WHERE id = %(id)s")

log = structlog.get_logger(__name__)


def drive_operation(job: Job) -> datetime | None:
    """Alternate between a short transaction and a call. No lock or connection is held while the provider thinks."""
    [(payment_id,)] = PAYMENT_OF.rows(id=job.subject)
    structlog.contextvars.bind_contextvars(payment_id=payment_id, operation_id=job.subject)
    done: list[Step] = []
    answered: tuple[Call, Reply] | None = None
    while True:
        with changing(payment_id) as change:
            [operation] = [operation for operation in change.operations if operation.pk == job.subject]
            if answered:
                attempts.finish(change, operation, *answered)
            elif operation.attempt_count:
                attempts.note_lost_worker(change, operation)
                done = plan.already_done(change, operation)
            adapter = adapter_for(change.account)
            step = plan.next_step(change, operation, adapter, done) if operation.is_open else None
            if step is None:
                return plan.next_check(change, operation, runs=job.runs) if operation.is_open else None
            if not may_call(change.account):
                return change.now + timedelta(seconds=random.uniform(0.5, 1.5))
            call = attempts.begin(change, operation, step)
        done.append(step)
        answered = call, _make(adapter, step, call)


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

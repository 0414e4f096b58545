"""What to do next for an open operation, and when."""

from datetime import datetime, timedelta

from core.backoff import retry_at
from core.models import Severity
from core.money import format_money
from payments.calls import forgotten_refunds
from payments.calls.instructions import checkout_end, instruction_for
from payments.changes import NEEDS_A_PERSON, Change
from payments.effects import ABANDONED, PROVIDER_ERROR
from payments.effects.cancels import ABANDONED_MESSAGE
from payments.evidence import apply_evidence
from payments.models import Kind, Operation, Progress, Source, Step
from providers.adapter import Adapter, Result
from providers.evidence import Evidence, Subject, Verdict

# Clocks differ and requests take time. Past the provider's memory, the same key would move the money again.
KEY_MARGIN = timedelta(hours=1)
# A provider may yet finish a request that it answered with an error. The buyer is waiting, so it gets this long.
STUCK_AUTHORIZATION_WAIT = timedelta(seconds=30)
# A provider normally tells the outcome of what it has accepted in seconds, and of a slow refund in days.
ALERT_AFTER: dict[str, timedelta] = {Kind.REFUND: timedelta(days=10)}
USUAL_ALERT_AFTER = timedelta(hours=25)
# A lookup older than this is made again before the request is repeated.
LOOKUP_LASTS = timedelta(minutes=1)
# With no lookup, only a webhook tells that a buyer has paid. If we come this late to the end of a checkout, we were
# down, and that webhook gets time to be sent again.
WAS_DOWN_AFTER = timedelta(minutes=5)
WEBHOOK_GRACE = timedelta(minutes=15)
# For a debit that is under way, in case its webhook is lost.
DEBIT_CHECK_SECONDS = 6 * 3600
VOIDS = (Kind.CANCEL, Kind.RELEASE)
HEARD = (Result.ANSWERED, Result.REFUSED)


def next_step(change: Change, operation: Operation, adapter: Adapter, done: list[Step]) -> Step | None:
    """`done` is what this run has already tried. A run tries each step once, and then waits."""
    if change.account.sending_paused:
        return _while_paused(operation, adapter, done)
    if forgotten_refunds.may_be_repeated_by(change, operation):
        can_list = adapter.capabilities.lookup and adapter.capabilities.lists_refunds
        if can_list and _fresh_lookup(change, operation) not in HEARD:
            return None if done else Step.LOOK_UP
        forgotten_refunds.hold_if_repeat(change, operation)
    if operation.kind == Kind.AUTHORIZE:
        has_seen = Step.LOOK_UP in done and operation.last_result in HEARD
        can_ask = adapter.capabilities.lookup or adapter.can_look_up(instruction_for(change, operation))
        was_sent = not change.payment.awaits_confirmation
        if was_sent and not can_ask:
            _wait_for_missed_webhook(change, operation)
        _consider_giving_up(change, operation, has_looked=has_seen or not can_ask or not was_sent)
    elif operation.kind == Kind.CANCEL:
        _cancel_if_nothing_was_sent(change, operation)
    elif operation.kind == Kind.REFUND:
        _stop_if_charged_back(change, operation)
    if not operation.is_open:
        return None
    if operation.progress == Progress.IN_DOUBT and not _key_is_remembered(change, operation, adapter):
        operation.progress = Progress.STUCK
    steps = _steps(change, operation, adapter, done)
    can_look = Step.LOOK_UP in steps and adapter.can_look_up(instruction_for(change, operation))
    step = next((s for s in steps if s not in done and (s != Step.LOOK_UP or can_look)), None)
    if step is None:
        _alert_if_unresolved(change, operation)
    return step


def next_check(change: Change, operation: Operation, *, runs: int) -> datetime:
    payment = change.payment
    if operation.kind == Kind.AUTHORIZE and not operation.giving_up:
        if payment.awaits_confirmation and payment.checkout_expires_at:
            return max(payment.checkout_expires_at, change.now + LOOKUP_LASTS)
        if payment.result_expected_by:
            return retry_at(runs, first_seconds=2, longest_seconds=DEBIT_CHECK_SECONDS)
    if operation.progress == Progress.UNSENT or operation.last_result == Result.UNAUTHORIZED:
        return retry_at(runs, first_seconds=1, longest_seconds=60)
    if operation.progress == Progress.IN_DOUBT or operation.giving_up:
        return retry_at(runs, first_seconds=1, longest_seconds=300)
    if operation.kind != Kind.AUTHORIZE:
        return retry_at(runs, first_seconds=2, longest_seconds=3600)
    at = retry_at(runs, first_seconds=2, longest_seconds=300 if operation.progress == Progress.ACCEPTED else 10)
    expires_at = payment.checkout_expires_at
    return min(at, expires_at) if expires_at and expires_at > change.now else at


def already_done(change: Change, operation: Operation) -> list[Step]:
    """A run that the rate limit stopped after its lookup goes on from there, or it might never reach its request."""
    if not operation.is_open or not _may_repeat(operation):
        return []
    return [Step.LOOK_UP] if _fresh_lookup(change, operation) else []


def _fresh_lookup(change: Change, operation: Operation) -> str | None:
    """The result of the last call, if that was a lookup that still counts."""
    last = change.attempts(operation).filter(number=operation.attempt_count, step=Step.LOOK_UP)
    return last.filter(finished_at__gt=change.now - LOOKUP_LASTS).values_list("result", flat=True).first()


def _while_paused(operation: Operation, adapter: Adapter, done: list[Step]) -> Step | None:
    """Restored books may lack what the provider has done, so they only read. Nothing is given up or ended locally."""
    is_readable = adapter.capabilities.lookup and operation.progress != Progress.UNSENT
    return Step.LOOK_UP if is_readable and not done else None


def _steps(change: Change, operation: Operation, adapter: Adapter, done: list[Step]) -> list[Step]:
    if operation.giving_up:
        return [Step.VOID]
    if operation.progress == Progress.ACCEPTED:
        return [] if done else [Step.LOOK_UP]
    write = Step.VOID if operation.kind in VOIDS else Step.SEND
    if operation.progress == Progress.UNSENT:
        if operation.kind != Kind.AUTHORIZE:
            return [] if _must_wait_for_authorization(change, adapter) else [write]
        if change.open_of_kind(Kind.CANCEL) or change.payment.awaits_confirmation:
            return []
        return [Step.PREPARE] if adapter.needs_preparing(instruction_for(change, operation)) else [write]
    if write in done:
        return []
    return [Step.LOOK_UP, write] if _may_repeat(operation) else [Step.LOOK_UP]


def _must_wait_for_authorization(change: Change, adapter: Adapter) -> bool:
    """With no lookup, repeating a request whose outcome is unknown is the only way to learn what there is to void."""
    in_doubt = any(open.progress == Progress.IN_DOUBT for open in change.open_of_kind(Kind.AUTHORIZE))
    return in_doubt and not adapter.capabilities.lookup


def _may_repeat(operation: Operation) -> bool:
    """A void moves no money and cannot happen twice, so it alone may go on under new keys."""
    return operation.progress == Progress.IN_DOUBT or (operation.progress == Progress.STUCK and operation.kind in VOIDS)


def _key_is_remembered(change: Change, operation: Operation, adapter: Adapter) -> bool:
    return change.now < (operation.first_sent_at or change.now) + adapter.capabilities.keys_last - KEY_MARGIN


def _wait_for_missed_webhook(change: Change, operation: Operation) -> None:
    ends_at = change.payment.checkout_expires_at
    if ends_at and not operation.giving_up and change.now > ends_at + WAS_DOWN_AFTER:
        change.payment.checkout_expires_at = change.now + WEBHOOK_GRACE


def _consider_giving_up(change: Change, operation: Operation, *, has_looked: bool) -> None:
    """Giving up fails nothing. It starts a void, whose confirmation is the evidence.

    It comes only after a look that was answered, so that a buyer who paid in time does not lose the order to a lost
    webhook or an outage.
    """
    payment = change.payment
    if operation.progress == Progress.ACCEPTED and payment.checkout_expires_at is None:
        payment.checkout_expires_at = checkout_end(change)
    if operation.giving_up or payment.result_expected_by or change.open_of_kind(Kind.CANCEL) or not has_looked:
        return
    sent_for = change.now - (operation.first_sent_at or operation.created_at)
    if payment.checkout_expires_at and change.now >= payment.checkout_expires_at:
        _give_up(operation, ABANDONED, ABANDONED_MESSAGE)
    elif operation.progress == Progress.STUCK and sent_for >= STUCK_AUTHORIZATION_WAIT:
        _give_up(operation, PROVIDER_ERROR, "The provider could not process the payment. Nothing was charged.")


def _give_up(operation: Operation, code: str, message: str) -> None:
    operation.giving_up, operation.failure_code, operation.failure_message = True, code, message


def _cancel_if_nothing_was_sent(change: Change, cancel: Operation) -> None:
    if any(authorization.progress == Progress.UNSENT for authorization in change.open_of_kind(Kind.AUTHORIZE)):
        never_sent = Evidence(
            subject=Subject.CANCEL, verdict=Verdict.SUCCEEDED, account_id=cancel.account_id, operation_id=cancel.pk
        )
        apply_evidence(change, [never_sent], source=Source.LOCAL)


def _stop_if_charged_back(change: Change, refund: Operation) -> None:
    """A chargeback can come while a refund waits to be sent, and the buyer must not get the money both ways.

    One that may have been sent cannot fail. It is no longer repeated, and neither is one that the provider now refuses.
    """
    payment = change.payment
    if not payment.disputed_amount:
        return
    promised = payment.refunded_amount + payment.pending_refund_amount + payment.disputed_amount
    is_too_much = promised > payment.captured_amount
    if refund.progress == Progress.IN_DOUBT and (is_too_much or refund.last_result == Result.REFUSED):
        refund.progress = Progress.STUCK
    elif refund.progress == Progress.UNSENT and is_too_much:
        withheld = Evidence(
            subject=Subject.REFUND,
            verdict=Verdict.FAILED,
            account_id=refund.account_id,
            operation_id=refund.pk,
            failure_code="payment_disputed",
            failure_message="It was not sent, as the buyer's bank has charged the payment back.",
        )
        apply_evidence(change, [withheld], source=Source.LOCAL)


def _alert_if_unresolved(change: Change, operation: Operation) -> None:
    settles_itself = operation.kind in (Kind.AUTHORIZE, *VOIDS)
    is_stuck = operation.progress == Progress.STUCK and not settles_itself
    is_overdue = change.now > _expected_by(change, operation)
    if operation.alerted or operation.progress == Progress.UNSENT or not (is_stuck or is_overdue):
        return
    payment = change.payment
    operation.alerted = True
    change.alert(
        NEEDS_A_PERSON,
        operation.pk,
        severity=Severity.CRITICAL,
        title=f"{operation.get_kind_display()} of {format_money(operation.amount, payment.currency)} on order "
        f"{payment.order_id} has no known outcome",
        advice="Do not repeat it. The provider's word can still settle it, or two people can record what they find in "
        "the provider's dashboard.",
    )


def _expected_by(change: Change, operation: Operation) -> datetime:
    if operation.kind != Kind.AUTHORIZE:
        return operation.created_at + ALERT_AFTER.get(operation.kind, USUAL_ALERT_AFTER)
    return change.payment.result_expected_by or (operation.first_sent_at or operation.created_at) + USUAL_ALERT_AFTER

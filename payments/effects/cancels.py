from payments.changes import Change
from payments.effects import ABANDONED, DoesNotFit
from payments.effects.authorizations import is_about
from payments.models import Kind, Operation, Origin, Progress
from providers.evidence import EXPIRED, Evidence, Verdict

ABANDONED_MESSAGE = "The buyer did not finish paying in time."


def apply(change: Change, evidence: Evidence) -> bool:
    named = change.operation(evidence.operation_id)
    if evidence.verdict is Verdict.FAILED:
        if not named or not named.is_open or named.kind not in (Kind.CANCEL, Kind.RELEASE):
            return False
        fail(change, named, evidence.failure_code, evidence.failure_message)
        return True
    if evidence.verdict is not Verdict.SUCCEEDED:
        return False
    payment = change.payment
    reference = evidence.payment_reference or payment.provider_reference
    releases = [release for release in change.open_of_kind(Kind.RELEASE) if release.reference == reference]
    ends_payment = is_about(payment, evidence) and not payment.is_closed
    if ends_payment and payment.is_paid:
        if evidence.failure_code == EXPIRED:  # Only what a partial capture left.
            return False
        raise DoesNotFit("the provider says that it is canceled, and we have it as captured")
    for release in releases:
        change.succeed(release)
    if ends_payment:
        _end_payment(change, evidence, reference, released=bool(releases))
    return ends_payment or bool(releases)


def fail(change: Change, operation: Operation, code: str, message: str) -> None:
    change.fail(operation, code, message)
    if operation.kind == Kind.CANCEL:
        change.emit("cancel.failed", operation)
        for authorization in change.open_of_kind(Kind.AUTHORIZE):
            change.wake(authorization)


def _end_payment(change: Change, evidence: Evidence, reference: str, *, released: bool) -> None:
    payment = change.payment
    payment.provider_reference = reference
    code, message = _why(change, evidence)
    authorization = next(iter(change.open_of_kind(Kind.AUTHORIZE)), None)
    gave_up = bool(authorization and authorization.giving_up)
    if authorization:
        authorization.reference = reference
        if gave_up:
            code, message = authorization.failure_code, authorization.failure_message
        change.fail(authorization, code or "canceled", message or "The payment was canceled first.")
    for capture in change.of_kind(Kind.CAPTURE):
        capture.stop_waiting(change.now)
        if capture.is_open:
            change.fail(capture, code or "canceled", message or "The payment was canceled first.")
            change.emit("capture.failed", capture)

    cancel = next(iter(change.open_of_kind(Kind.CANCEL)), None)
    if cancel and not (gave_up or _is_ours(change, cancel, evidence)):
        change.fail(cancel, "already_canceled", "The payment had already been canceled at the provider.")
        cancel = None
    if cancel:
        code = message = ""
    elif not (gave_up or released):
        named = change.operation(evidence.operation_id)
        cancel = change.add(Kind.CANCEL, payment.amount, Origin.PROVIDER, follows=named, reason=message)
    if cancel:
        cancel.reference = reference
        change.succeed(cancel)

    if gave_up and not cancel and code != ABANDONED:
        payment.fail(code, message)
        change.emit("payment.failed", authorization)
    else:
        payment.cancel(code, message)
        change.emit("payment.canceled", cancel)


def _is_ours(change: Change, cancel: Operation, evidence: Evidence) -> bool:
    """The void of an authorization that we gave up on is ours too, if the buyer finished just before it."""
    was_sent = cancel.progress != Progress.UNSENT or any(operation.giving_up for operation in change.operations)
    return evidence.operation_id == cancel.pk or (was_sent and not evidence.external)


def _why(change: Change, evidence: Evidence) -> tuple[str, str]:
    if evidence.failure_code != EXPIRED:
        return "", ""
    if change.payment.is_unauthorized:
        return ABANDONED, ABANDONED_MESSAGE
    return "authorization_expired", "The hold on the card lapsed before it was captured."

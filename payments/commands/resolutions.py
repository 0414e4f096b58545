"""The ways out, for an operation that the provider will not settle by itself."""

from collections.abc import Sequence

from access import approvals
from access.audit import Actor
from access.models import Approval, Staff
from core import alerts
from core.errors import InvalidField, Refusal
from core.money import format_money
from payments.calls import lookups
from payments.calls.instructions import SUBJECTS
from payments.changes import changing
from payments.commands.modifications import check_version, open_operation
from payments.descriptions import describe_evidence
from payments.effects import captures
from payments.evidence import apply_evidence
from payments.models import Disposition, EvidenceRecord, Kind, Operation, Progress, Source
from providers.adapter import Result
from providers.evidence import Evidence, Verdict
from providers.registry import adapter_class, adapter_for

RESOLVE = "operation.resolve"
UNRESERVE = "operation.release"
DISMISS = "evidence.dismiss"
RISK_OF_NOT_WAITING = (
    "The provider may still repeat this by itself. Stop waiting only once it has confirmed that it will not, or the "
    "money could move twice."
)


def can_resolve(operation: Operation) -> bool:
    """While it may still be sent again, a person's "it failed" could be made false a second later."""
    return operation.is_open and operation.progress in (Progress.STUCK, Progress.ACCEPTED) and operation.alerted


def why_not_void(operations: Sequence[Operation]) -> str:
    if not any(one.kind == Kind.CAPTURE and one.status == Operation.Status.UNKNOWN for one in operations):
        return "Only a payment whose capture has an unknown outcome can be voided. Cancel any other."
    is_under_way = any(one.kind == Kind.RELEASE and one.is_open for one in operations)
    return "This payment is already being voided." if is_under_way else ""


def request_void(payment_id: str, *, actor: Actor, reason: str, version: int | None = None) -> Operation:
    """The provider either voids it, so the capture never happened, or refuses because it did."""
    with changing(payment_id) as change:
        check_version(change, version)
        if obstacle := why_not_void(change.operations):
            raise Refusal(obstacle)
        release = open_operation(change, Kind.RELEASE, change.payment.amount, actor, reason)
        release.reference = change.payment.provider_reference
    return release


def verify_resolution(operation: Operation, *, succeeded: bool, reference: str) -> str:
    """Ask the provider before a person's word is taken, outside any transaction. Returns what the approver is told."""
    _check_resolution(operation, succeeded, reference)
    adapter = adapter_class(operation.account.provider)
    if operation.kind == Kind.REFUND and not adapter.capabilities.lists_refunds:
        return f"Not checked. {adapter.label} cannot list a payment's refunds."
    label, reply = adapter.label, lookups.fetch_payment(operation.payment_id)
    operation.refresh_from_db()
    _check_resolution(operation, succeeded, reference)
    if reply is None or reply.result is not Result.ANSWERED:
        return f"Not checked. {reply.note if reply else f'{label} cannot be asked.'}"
    subject, wanted = SUBJECTS[operation.kind], reference or operation.reference
    found = [e for e in reply.evidence if e.subject is subject and wanted in (e.reference, e.payment_reference)]
    if succeeded and not found:
        raise InvalidField("reference", f"{label} shows no {subject} with this reference on this payment.")
    return f"{label} says: {describe_evidence(found[0])}." if found else f"{label} shows no such {subject}."


def request_resolution(
    operation: Operation, *, succeeded: bool, reference: str, staff: Staff, reason: str, finding: str = ""
) -> Approval:
    with changing(operation.payment_id) as change:
        operation = change.operation(operation.pk) or operation
        _check_resolution(operation, succeeded, reference)
        summary = f"Record that the {_name(operation)} {'succeeded' if succeeded else 'failed'}"
        details = {"Provider's reference, as typed": reference, "Our reference": operation.pk, "Lookup": finding}
        return _ask(
            RESOLVE, operation, {"succeeded": succeeded, "reference": reference}, summary, staff, reason, details
        )


def request_unreserve(operation: Operation, *, staff: Staff, reason: str) -> Approval:
    _check_awaits_retry(operation)
    return _ask(
        UNRESERVE,
        operation,
        {},
        f"Stop waiting for the provider to repeat the {_name(operation)}",
        staff,
        reason,
        {"Risk": RISK_OF_NOT_WAITING},
    )


def request_dismissal(payment_id: str, *, staff: Staff, reason: str) -> Approval:
    with changing(payment_id) as change:
        payment = change.payment
        parked = list(change.evidence.filter(disposition=Disposition.PARKED).values_list("pk", flat=True))
        if not parked:
            raise Refusal("No evidence about this payment is parked.")
        return approvals.request_approval(
            DISMISS,
            payment.pk,
            {"records": parked},
            merchant_id=payment.merchant_id,
            summary=f"Set aside the evidence that does not fit order {payment.order_id}",
            link=payment.admin_link,
            staff=staff,
            reason=reason,
        )


@approvals.action(RESOLVE, "payments.resolve_operation")
def _resolve(approval: Approval) -> None:
    with changing(approval.arguments["payment_id"]) as change:
        [operation] = [operation for operation in change.operations if operation.pk == approval.subject]
        reference = approval.arguments["reference"]
        _check_resolution(operation, approval.arguments["succeeded"], reference)
        voids = operation.kind in (Kind.CANCEL, Kind.RELEASE)
        decision = Evidence(
            subject=SUBJECTS[operation.kind],
            verdict=Verdict.SUCCEEDED if approval.arguments["succeeded"] else Verdict.FAILED,
            account_id=operation.account_id,
            operation_id=operation.pk,
            reference=reference,
            payment_reference=reference if operation.kind == Kind.AUTHORIZE else operation.reference if voids else "",
            failure_code="resolved_by_staff",
            failure_message="Finance staff found that it did not go through.",
        )
        apply_evidence(change, [decision], source=Source.STAFF)
        if operation.is_open:
            raise Refusal("That does not fit the payment. Check the reference.")


@approvals.action(UNRESERVE, "payments.resolve_operation")
def _unreserve(approval: Approval) -> None:
    with changing(approval.arguments["payment_id"]) as change:
        [operation] = [operation for operation in change.operations if operation.pk == approval.subject]
        _check_awaits_retry(operation)
        operation.stop_waiting(change.now)
        change.recompute()
        if operation.kind == Kind.CAPTURE:
            alerts.resolve(captures.REVERSED, change.payment.pk)
            change.payment.fail(captures.REVERSED, captures.TAKEN_BACK)
            change.emit("payment.failed", operation)
        apply_evidence(change, [], source=Source.STAFF)


@approvals.action(DISMISS, "payments.resolve_operation")
def _dismiss(approval: Approval) -> None:
    with changing(approval.subject) as change:
        parked = change.evidence.filter(pk__in=approval.arguments["records"], disposition=Disposition.PARKED)
        if not parked.update(disposition=Disposition.STALE, note=f"set aside by staff: {approval.reason}"):
            raise Refusal("That evidence is no longer parked.")
        apply_evidence(change, [], source=Source.STAFF)


@approvals.withdrawn_when(RESOLVE)
def _has_outcome(approval: Approval) -> str:
    return _outcome(Operation.objects.get(pk=approval.subject))


@approvals.withdrawn_when(UNRESERVE)
def _no_longer_waits(approval: Approval) -> str:
    still_waits = Operation.objects.get(pk=approval.subject).awaits_retry
    return "" if still_waits else "The provider has since repeated it, or ended the payment."


@approvals.withdrawn_when(DISMISS)
def _fits_now(approval: Approval) -> str:
    parked = EvidenceRecord.objects.filter(pk__in=approval.arguments["records"], disposition=Disposition.PARKED)
    return "" if parked.exists() else "The evidence has since been found to fit."


def _outcome(operation: Operation) -> str:
    return "" if operation.is_open else f"The outcome has arrived: the {_name(operation)} {operation.status}."


def _check_resolution(operation: Operation, succeeded: bool, reference: str) -> None:
    if not can_resolve(operation):
        raise Refusal(_outcome(operation) or "This operation is still being tried, so it cannot be resolved by hand.")
    if succeeded and not (reference or operation.reference):
        raise InvalidField("reference", "Give the provider's reference, so that its report line can be matched.")
    if reference and (objection := _objection_to(reference, operation)):
        raise InvalidField("reference", objection)


def _objection_to(reference: str, operation: Operation) -> str:
    if operation.kind == Kind.REFUND:
        if reference == operation.payment.provider_reference:
            return "That is the payment's reference. Give the id of the refund itself."
        others = Operation.objects.filter(account=operation.account_id, reference=reference).exclude(reference="")
        if others.exclude(pk=operation.pk).exists():
            return "That reference belongs to another refund or payment, which is already on record."
    return adapter_for(operation.account).check_reference(SUBJECTS[operation.kind], reference)


def _check_awaits_retry(operation: Operation) -> None:
    if not operation.awaits_retry:
        raise Refusal("This operation is not waiting for the provider to repeat it.")


def _name(operation: Operation) -> str:
    payment = operation.payment
    money = format_money(operation.amount, payment.currency)
    return f"{operation.get_kind_display().lower()} of {money} on order {payment.order_id}"


def _ask(
    action: str,
    operation: Operation,
    arguments: dict[str, object],
    summary: str,
    staff: Staff,
    reason: str,
    details: dict[str, str] | None = None,
) -> Approval:
    payment = operation.payment
    return approvals.request_approval(
        action,
        operation.pk,
        {"payment_id": payment.pk, **arguments},
        merchant_id=payment.merchant_id,
        summary=summary,
        link=payment.admin_link,
        staff=staff,
        reason=reason,
        details=details,
    )

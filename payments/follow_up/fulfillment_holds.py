"""When a provider that we had left turns out to hold money too, a person decides. No automatic refund hides it."""

from core import outbox
from payments import topics
from payments.changes import Change, changing
from payments.models import Kind, Operation, Origin, Payment
from providers.evidence import Evidence, Subject, Verdict


def is_from_abandoned_account(change: Change, evidence: Evidence) -> bool:
    tried = {operation.account_id for operation in change.of_kind(Kind.AUTHORIZE)}
    return evidence.account_id in tried - {change.payment.account_id}


def apply(change: Change, evidence: Evidence) -> bool:
    """Money that staff have already ruled on does not stop the order again."""
    payment = change.payment
    holds_money = evidence.verdict is Verdict.SUCCEEDED and evidence.subject in (Subject.AUTHORIZATION, Subject.CAPTURE)
    heard = {"account_id": evidence.account_id, "subject": evidence.subject, "verdict": evidence.verdict}
    if evidence.payment_reference:
        heard["payment_reference"] = evidence.payment_reference
    if not holds_money or payment.fulfillment_hold or change.evidence.filter(content__contains=heard).exists():
        return False
    payment.fulfillment_hold = True
    change.emit("payment.held")
    outbox.enqueue(topics.PAYMENT_HELD, payment.merchant_id, lane=f"reports:{payment.merchant_id}")
    return True


def announce_capture(change: Change, capture: Operation) -> None:
    """This event tells the storefront to ship, so it waits for the end of a hold."""
    if not change.payment.fulfillment_hold:
        change.payment.capture_announced = True
        change.emit("payment.captured", capture)


def lift_hold(payment_id: str) -> None:
    with changing(payment_id) as change:
        payment = change.payment
        if not payment.fulfillment_hold:
            return
        payment.fulfillment_hold = False
        change.emit("payment.released")
        standing = [capture for capture in change.of_kind(Kind.CAPTURE) if capture.is_in_effect]
        if standing and not payment.capture_announced:
            announce_capture(change, standing[0])
        is_due = payment.captures_itself and payment.status == Payment.Status.AUTHORIZED
        if is_due and not change.of_kind(Kind.CAPTURE, Kind.CANCEL):
            change.add(Kind.CAPTURE, payment.amount, Origin.SYSTEM, reason="Automatic capture.")

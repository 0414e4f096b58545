"""A charge without the buyer, whose bank insists on a challenge. The buyer is sent a link, and it is tried again."""

from datetime import timedelta

from payments.changes import Change
from payments.models import Kind, Operation, Origin, Payment
from providers.evidence import AUTHENTICATION_REQUIRED, Evidence

CONFIRM_WITHIN = timedelta(days=3)


def is_demanded(change: Change, evidence: Evidence) -> bool:
    return bool(change.payment.usage) and evidence.failure_code == AUTHENTICATION_REQUIRED


def ask_buyer(change: Change, refused: Operation, evidence: Evidence) -> bool:
    """The second authorization is sent only once the buyer is there, as it says that they are."""
    payment = change.payment
    if payment.status != Payment.Status.CREATED or refused.giving_up or change.open_of_kind(Kind.CANCEL):
        return False  # It is heard of again, or the payment is ending anyway.
    change.fail(refused, AUTHENTICATION_REQUIRED, evidence.failure_message)
    second = change.add(Kind.AUTHORIZE, payment.amount, Origin.SYSTEM, reason="The bank wants the buyer to confirm it.")
    payment.awaits_confirmation, payment.checkout_expires_at = True, change.now + CONFIRM_WITHIN
    payment.await_buyer()
    change.emit("payment.requires_action", second)
    return True

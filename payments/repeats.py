"""Tell, without a lock, that evidence only confirms a success that is booked already. Most webhooks do."""

from collections.abc import Sequence

from payments.effects.authorizations import is_about
from payments.models import Kind, Operation
from payments.reads import WholePayment
from providers.evidence import Evidence, Subject, Verdict

KINDS = {Subject.AUTHORIZATION: Kind.AUTHORIZE, Subject.CAPTURE: Kind.CAPTURE, Subject.REFUND: Kind.REFUND}


def is_repeat(evidence: Evidence, whole: WholePayment) -> bool:
    """True only if `apply_evidence` would find it stale, and change nothing. False is always safe."""
    payment = whole.payment
    return (
        evidence.verdict is Verdict.SUCCEEDED
        and evidence.payment_id in ("", payment.pk)
        and evidence.account_id == payment.account_id
        and evidence.livemode in (None, payment.livemode)
        and evidence.currency in ("", payment.currency)
        and is_about(payment, evidence)
        and not payment.parked_since
        and bool(payment.card_last4 or not evidence.card_last4)
        and bool(payment.method or not evidence.method)
        and bool(payment.saved_method_id or not (payment.saves_method and evidence.saved))
        and _confirms(evidence, [one for one in whole.operations if one.kind == KINDS.get(evidence.subject)])
    )


def _confirms(evidence: Evidence, of_its_kind: Sequence[Operation]) -> bool:
    reference = evidence.payment_reference if evidence.subject is Subject.AUTHORIZATION else evidence.reference
    meant = [one for one in of_its_kind if one.pk == evidence.operation_id or one.reference == reference]
    if not reference or len(meant) != 1:
        return False
    [operation] = meant
    is_same = operation.reference == reference and evidence.amount in (None, operation.amount)
    if not is_same or not operation.is_in_effect:
        return False
    # The time of the provider's latest word decides between a success and its reversal, so a later one is news.
    heard, known = evidence.occurred_at, operation.evidence_at
    return operation.kind == Kind.AUTHORIZE or bool(heard and known and heard <= known)

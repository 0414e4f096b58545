"""`apply_evidence`, the only function that turns what a provider says into state."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from access import approvals
from core.models import Severity
from core.writes import insert
from payments import reads
from payments.changes import Change, changing
from payments.descriptions import describe_evidence
from payments.effects import DoesNotFit, Mismatch, authorizations, cancels, disputes
from payments.effects.captures import Capture
from payments.effects.refunds import Refund
from payments.follow_up import fulfillment_holds, owed_refunds, parked_evidence, surplus_payments
from payments.models import Disposition, EvidenceRecord, Kind, Payment, Source
from providers.evidence import Evidence, Subject

MISMATCH = "evidence_mismatch"

RECORD = insert(EvidenceRecord, "ON CONFLICT DO NOTHING")

EFFECTS: dict[Subject, Callable[[Change, Evidence], bool]] = {
    Subject.AUTHORIZATION: authorizations.apply,
    Subject.CANCEL: cancels.apply,
    Subject.CAPTURE: lambda change, evidence: Capture(change, evidence).apply(),
    Subject.REFUND: lambda change, evidence: Refund(change, evidence).apply(),
    Subject.DISPUTE: disputes.apply,
}


def apply_evidence(payment: str | Change, facts: Sequence[Evidence], *, source: Source) -> list[Disposition]:
    """Apply what one message says about one payment, given by its id or already locked.

    Transition, totals, journal and event commit together. The same facts again, or in another order, end in the same
    status, totals and balances. After a fact that mismatches, the rest of its message is not believed either.
    """
    with changing(payment) as change:
        if facts and (of_surplus := surplus_payments.change_for(change, facts[0])):
            with of_surplus as other:  # It has no buyer's details, as no erasure would find them.
                return apply_evidence(other, [replace(one, card_last4="") for one in facts], source=source)
        if change.payment.erased_at:
            facts = [replace(evidence, card_last4="") for evidence in facts]
        weighed = []
        for evidence in facts:
            weighed.append(_weigh(change, evidence))
            if weighed[-1][0] == Disposition.MISMATCH:
                break
        for evidence, (disposition, note) in zip(facts, weighed, strict=False):
            _record(change, evidence, source, disposition, note)
        dispositions = [disposition for disposition, _ in weighed]
        has_parked = change.payment.parked_since or Disposition.PARKED in dispositions
        if has_parked:
            _retry_parked(change)
        owed_refunds.update(change)
        if has_parked or _may_outdate_requests(change, facts):
            approvals.review_soon([change.payment.pk, *(operation.pk for operation in change.operations)])
    return dispositions


def find_payment(evidence: Evidence) -> reads.WholePayment | None:
    """None for an object that belongs to another system on the same provider account."""
    if evidence.payment_id:
        return reads.read_payment(evidence.payment_id)
    if evidence.operation_id and (whole := reads.read_payment_of(evidence.operation_id)):
        return whole
    payment = _find_by_reference(evidence)
    return reads.read_payment(payment.pk) if payment else None


def _find_by_reference(evidence: Evidence) -> Payment | None:
    on_account = Payment.objects.filter(account=evidence.account_id)
    if evidence.payment_reference:
        return on_account.filter(provider_reference=evidence.payment_reference).first()
    if evidence.subject is Subject.DISPUTE and evidence.reference:  # It is the payment's or the dispute's.
        by_dispute = on_account.filter(disputes__reference=evidence.reference)
        return on_account.filter(provider_reference=evidence.reference).first() or by_dispute.first()
    return None


def _may_outdate_requests(change: Change, facts: Sequence[Evidence]) -> bool:
    """Spares an ordinary payment the search for approvals."""
    has_trouble = any(o.alerted or o.reversed or o.kind == Kind.REFUND for o in change.operations)
    return has_trouble or any(evidence.subject is Subject.DISPUTE for evidence in facts)


def _weigh(change: Change, evidence: Evidence) -> tuple[Disposition, str]:
    if fulfillment_holds.is_from_abandoned_account(change, evidence):
        return Disposition.APPLIED if fulfillment_holds.apply(change, evidence) else Disposition.STALE, ""
    try:
        _check_belongs(change.payment, evidence)
        moved = EFFECTS[evidence.subject](change, evidence)
    except DoesNotFit as reason:
        return Disposition.PARKED, str(reason)
    except Mismatch as reason:
        change.alert(
            MISMATCH,
            change.payment.pk,
            severity=Severity.CRITICAL,
            title=f"What the provider says of order {change.payment.order_id} does not match it",
            advice=f"{describe_evidence(evidence)}, but {reason}. Nothing was booked. Compare it at the provider.",
        )
        return Disposition.MISMATCH, str(reason)
    return Disposition.APPLIED if moved else Disposition.STALE, ""


def _check_belongs(payment: Payment, evidence: Evidence) -> None:
    if evidence.account_id != payment.account_id:
        raise Mismatch("it comes from another provider account")
    if evidence.livemode not in (None, payment.livemode):
        raise Mismatch(f"it is from {'live' if evidence.livemode else 'test'} mode")
    # A bank may dispute in the buyer's own currency, and that dispute counts all the same.
    if evidence.currency not in ("", payment.currency) and evidence.subject is not Subject.DISPUTE:
        raise Mismatch("its currency is not the payment's")
    may_be_surplus = evidence.subject in (Subject.AUTHORIZATION, Subject.CANCEL)
    if not may_be_surplus and not authorizations.is_about(payment, evidence):
        raise Mismatch("it is about another of the provider's payments")


def _retry_parked(change: Change) -> None:
    """One that fits now may make another fit, so go round until nothing more does."""
    parked = list(change.evidence.filter(disposition=Disposition.PARKED).order_by("id"))
    while True:
        for record in parked:
            record.disposition, record.note = _weigh(change, Evidence.from_json(record.content))
            if record.disposition != Disposition.PARKED:
                record.save(update_fields=["disposition", "note"])
                parked.remove(record)
                break
        else:
            break
    # The stored rows decide, so that hearing again of what staff have set aside parks nothing.
    if parked:
        parked_evidence.park(change, parked[0])
    elif change.payment.parked_since:
        parked_evidence.clear(change)


def _record(change: Change, evidence: Evidence, source: Source, disposition: Disposition, note: str) -> None:
    content = evidence.to_json()
    # A lookup is dated when it is made. Without this, every repeat of one would be kept as news.
    identity = content | {"occurred_at": None} if source == Source.LOOKUP else content
    digest = hashlib.blake2b(json.dumps([source, disposition, identity], sort_keys=True).encode(), digest_size=16)
    record = {"payment_id": change.payment.pk, "digest": digest.hexdigest(), "source": source, "content": content}
    change.writes.add(RECORD, record | {"disposition": disposition, "note": note, "created_at": change.now})

from dataclasses import replace

from payments import saved_methods
from payments.changes import Change
from payments.effects import ABANDONED, PROVIDER_ERROR, Mismatch, challenges
from payments.models import Kind, Operation, Origin, Payment, Progress
from providers.capabilities import MethodCapabilities
from providers.evidence import Evidence, Verdict
from providers.registry import adapter_class

AUTOMATIC_CAPTURE = "Automatic capture."


def apply(change: Change, evidence: Evidence) -> bool:
    if change.payment.followed and not change.payment.is_unauthorized:  # Its holds are its own system's business.
        return evidence.verdict is Verdict.SUCCEEDED and note_method(change, evidence)
    if evidence.amount not in (None, change.payment.amount):
        raise Mismatch("its amount is not the payment's")
    if evidence.verdict is Verdict.SUCCEEDED:
        return _succeeded(change, evidence)
    waiting = next(iter(change.open_of_kind(Kind.AUTHORIZE)), None)
    if waiting is None or not is_about(change.payment, evidence):
        return False
    if challenges.is_demanded(change, evidence):
        return challenges.ask_buyer(change, waiting, evidence)
    match evidence.verdict:
        case Verdict.FAILED:
            _note_debit(change.payment, evidence)
            fail(change, waiting, evidence.failure_code, evidence.failure_message)
            return True
        case Verdict.DECLINED:
            return _declined(change, waiting, evidence)
        case Verdict.NEEDS_BUYER:
            return _needs_buyer(change, waiting, evidence)
    if capabilities_for(change.payment, evidence).result_takes and evidence.method:
        return _debit_is_under_way(change, waiting, evidence)
    return not change.payment.hosted and _bind(change.payment, evidence)


def is_about(payment: Payment, evidence: Evidence) -> bool:
    """A preparation whose reply was lost leaves an unused twin at the provider, which carries the same payment id."""
    pairs = [
        (payment.provider_reference, evidence.payment_reference),
        (payment.checkout_reference, evidence.checkout_reference),
    ]
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)


def captures_at_once(payment: Payment) -> bool:
    """Whether its authorization asks for the money too. A hosted page can be paid twice, so it holds if it can."""
    can = adapter_class(payment.account.provider).capabilities.captures_at_once
    return can and payment.captures_itself and not payment.hosted


def capabilities_for(payment: Payment, evidence: Evidence) -> MethodCapabilities:
    known = adapter_class(payment.provider).capabilities
    return known.method(evidence.card_brand, evidence.method) if evidence.method else payment.capabilities


def authorize(change: Change, operation: Operation, evidence: Evidence) -> None:
    payment = change.payment
    _bind(payment, evidence)
    operation.reference, operation.occurred_at = payment.provider_reference, evidence.occurred_at
    change.succeed(operation)
    payment.authorized_amount = payment.amount
    payment.authorize()
    note_method(change, evidence)
    if payment.capture_before is None and (lasts := payment.capabilities.authorization_lasts):
        payment.capture_before = (evidence.occurred_at or change.now) + lasts
    change.emit("payment.authorized", operation)


def fail(change: Change, operation: Operation, code: str, message: str) -> None:
    change.fail(operation, code, message)
    if cancels := change.open_of_kind(Kind.CANCEL):
        change.succeed(cancels[0])
        change.payment.cancel("", "")
        change.emit("payment.canceled", cancels[0])
    else:
        change.payment.fail(operation.failure_code, message)
        change.emit("payment.failed", operation)


def _succeeded(change: Change, evidence: Evidence) -> bool:
    payment = change.payment
    waiting = next(iter(change.open_of_kind(Kind.AUTHORIZE)), None)
    if waiting and is_about(payment, evidence):
        authorize(change, waiting, evidence)
        _follow_up(change, waiting)
        return True
    reference = evidence.payment_reference or payment.provider_reference
    if any(known.is_in_effect and known.reference == reference for known in change.of_kind(Kind.AUTHORIZE)):
        return is_about(payment, evidence) and note_method(change, evidence)
    _surplus(change, evidence, reference)
    return True


def _follow_up(change: Change, authorization: Operation) -> None:
    payment = change.payment
    if cancels := change.open_of_kind(Kind.CANCEL):
        change.wake(cancels[0])
    elif authorization.giving_up:  # A void may be on its way, so this hold cannot be relied on.
        change.add(Kind.CANCEL, payment.amount, Origin.SYSTEM, reason="It was authorized after we had given up.")
    elif payment.captures_itself and not payment.fulfillment_hold:
        change.add(Kind.CAPTURE, payment.amount, Origin.SYSTEM, reason=AUTOMATIC_CAPTURE)


def _surplus(change: Change, evidence: Evidence, reference: str) -> None:
    """A hold that came after the payment was closed, or beside the one that it uses."""
    payment = change.payment
    first = next(known for known in change.of_kind(Kind.AUTHORIZE) if known.account_id == payment.account_id)
    change.succeed(change.add(Kind.AUTHORIZE, payment.amount, Origin.PROVIDER, follows=first, reference=reference))
    if payment.is_closed and is_about(payment, evidence):
        _bind(payment, evidence)
        note_method(change, replace(evidence, saved=None))
        payment.authorized_amount = payment.amount
    # A cancel that never left this system has voided nothing at the provider.
    voided = any(
        void.reference == reference
        and void.is_in_effect
        and (void.progress != Progress.UNSENT or void.origin == Origin.PROVIDER)
        for void in change.of_kind(Kind.CANCEL, Kind.RELEASE)
    )
    if not voided and not (first.giving_up and first.reference == reference):
        change.add(Kind.RELEASE, payment.amount, Origin.SYSTEM, reference=reference, reason="The hold is not needed.")


def _declined(change: Change, operation: Operation, evidence: Evidence) -> bool:
    """On a hosted page the buyer can try another card. Otherwise the payment fails, once it has been voided."""
    code = evidence.failure_code[:100] or "card_declined"
    if change.payment.hosted and change.payment.result_expected_by:  # It may be of an earlier try. A lookup tells.
        change.wake(operation)
        return False
    if operation.giving_up or operation.failure_code == code:
        return False
    operation.failure_code, operation.failure_message = code, evidence.failure_message
    if not change.payment.hosted:
        operation.giving_up, operation.progress = True, Progress.ACCEPTED
        change.wake(operation)
    return True


def _needs_buyer(change: Change, operation: Operation, evidence: Evidence) -> bool:
    payment = change.payment
    # A challenge inside the hosted page is that page's own business.
    if payment.hosted and not evidence.checkout_reference:
        return False
    if payment.action_url or payment.result_expected_by or operation.giving_up or not evidence.action_url:
        return False
    _bind(payment, evidence)
    payment.checkout_reference = evidence.checkout_reference
    payment.action_url, payment.action_form = evidence.action_url, evidence.action_form
    operation.progress = Progress.ACCEPTED
    if payment.status == Payment.Status.CREATED:  # Otherwise the buyer has come by the link that they were sent.
        payment.await_buyer()
        change.emit("payment.requires_action", operation)
    return True


def _debit_is_under_way(change: Change, operation: Operation, evidence: Evidence) -> bool:
    """The checkout is over, and can no longer be ended. Only the provider's word settles it."""
    payment = change.payment
    was_declined = operation.giving_up and operation.failure_code not in (ABANDONED, PROVIDER_ERROR)
    if payment.result_expected_by or was_declined:
        return False
    _note_debit(payment, evidence)
    payment.result_expected_by, payment.action_url = change.now + payment.capabilities.result_takes, None
    operation.progress, operation.giving_up = Progress.ACCEPTED, False
    operation.failure_code = operation.failure_message = ""
    if operation.status == Operation.Status.UNKNOWN:
        operation.mark_under_way()
    for cancel in change.open_of_kind(Kind.CANCEL):
        change.fail(cancel, "debit_under_way", "The buyer had paid, and the debit is with their bank.")
        change.emit("cancel.failed", cancel)
    change.emit("payment.processing", operation)
    return True


def _note_debit(payment: Payment, evidence: Evidence) -> None:
    """The provider's reports list it whether it succeeds or not."""
    if evidence.method and capabilities_for(payment, evidence).result_takes:
        _bind(payment, evidence)
        payment.method, payment.card_last4 = evidence.method, evidence.card_last4[-4:]


def _bind(payment: Payment, evidence: Evidence) -> bool:
    is_news = bool(evidence.payment_reference) and not payment.provider_reference
    payment.provider_reference = payment.provider_reference or evidence.payment_reference
    return is_news


def note_method(change: Change, evidence: Evidence) -> bool:
    """How the buyer has paid. The first word on each detail stands."""
    payment = change.payment
    is_news = bool(evidence.method) and not payment.method
    payment.method = payment.method or evidence.method[:25]
    if evidence.card_last4 and not payment.card_last4:
        payment.card_brand, payment.card_last4 = evidence.card_brand[:30], evidence.card_last4[-4:]
        payment.capture_before, is_news = evidence.capture_before or payment.capture_before, True
    return (payment.saves_method and saved_methods.keep(change, evidence)) or is_news

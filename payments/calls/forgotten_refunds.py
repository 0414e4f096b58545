"""A refund that a restore forgot must not be made again by a retry.

Its idempotency record went with it, so the storefront's retry, or a second approval, is a new operation under a new
key. The provider refuses a second capture, but a second partial refund it carries out.
"""

from core.models import Severity
from core.money import format_money
from payments.changes import NEEDS_A_PERSON, Change
from payments.models import Kind, Operation, Progress, Step
from providers.evidence import Subject, Verdict

CAME_TO_NOTHING = (Verdict.FAILED, Verdict.REVERSED)


def may_be_repeated_by(change: Change, operation: Operation) -> bool:
    """Whether it is a refund about to be sent for the first time, of a payment that is older than a restore."""
    restored_at = change.account.restored_at
    return (
        operation.kind == Kind.REFUND
        and restored_at is not None
        and change.payment.created_at < restored_at
        and operation.progress in (Progress.UNSENT, Progress.IN_DOUBT)
        and not change.attempts(operation).filter(step=Step.SEND).exists()
    )


def hold_if_repeat(change: Change, refund: Operation) -> None:
    """Only a person can tell a retry from a second refund of the same amount. Each forgotten one stops one request."""
    held = [
        other for other in change.of_kind(Kind.REFUND) if other.amount == refund.amount and other.was_held_as_repeat
    ]
    if len(_forgotten(change, refund.amount)) <= len(held):
        return
    refund.progress, refund.first_sent_at, refund.alerted = Progress.STUCK, None, True
    payment = change.payment
    change.alert(
        NEEDS_A_PERSON,
        refund.pk,
        severity=Severity.CRITICAL,
        title=f"A refund of {format_money(refund.amount, payment.currency)} on order {payment.order_id} looks like "
        "a repeat, and was not sent",
        advice="The provider made a refund of this amount, whose request was lost in a restore. Make sure that whoever "
        "asked will not ask again. Two people can then record this one as failed, and a refund that is asked for "
        "after that is sent.",
    )


def _forgotten(change: Change, amount: int) -> set[str]:
    """The provider names these as our operations, and we do not have them. Parked evidence counts too."""
    about = {"subject": Subject.REFUND, "amount": amount}
    heard = list(change.evidence.filter(content__contains=about).values_list("content", flat=True))
    named = {content.get("operation_id") or "" for content in heard}
    undone = {content.get("operation_id") for content in heard if content["verdict"] in CAME_TO_NOTHING}
    return {name for name in named - undone if name.startswith("op_") and change.operation(name) is None}

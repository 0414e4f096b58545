"""Read from `Payment`'s transitions what may be asked of a payment now. To change a rule, change the transition."""

from collections.abc import Sequence
from typing import cast

from django_fsm import Transition

from core.errors import Refusal
from payments.models import Operation, Payment, PaymentAction
from payments.models.conditions import Condition

_ALL: list[Transition] = list(Payment.status.field.get_all_transitions(Payment))
# For each action, its transition from each status that has one.
TRANSITIONS = {
    action: {one.source: one for one in _ALL if one.custom.get("action") is action} for action in PaymentAction
}


def allowed_actions(payment: Payment, operations: Sequence[Operation]) -> list[str]:
    """The API's `allowed_actions`, and the admin's buttons."""
    return [
        action.value
        for action, by_status in TRANSITIONS.items()
        if (transition := by_status.get(payment.status)) and not _unmet_condition(transition, payment, operations)
    ]


def check_allowed(action: PaymentAction, payment: Payment, operations: Sequence[Operation]) -> None:
    """Refuses exactly what `allowed_actions` leaves out."""
    transition = TRANSITIONS[action].get(payment.status)
    if transition is None:
        raise _wrong_status(action, payment)
    if refusal := _unmet_condition(transition, payment, operations):
        raise refusal


def _unmet_condition(transition: Transition, payment: Payment, operations: Sequence[Operation]) -> Refusal | None:
    for condition in cast(list[Condition], transition.conditions):
        if refusal := condition.refusal(payment, operations):
            return refusal
    return None


def _wrong_status(action: PaymentAction, payment: Payment) -> Refusal:
    custom = next(iter(TRANSITIONS[action].values())).custom
    message = custom.get("refusal_by_status", {}).get(payment.status, custom["refusal"])
    return Refusal(message.format(status=Payment.Status(payment.status).label.lower()))

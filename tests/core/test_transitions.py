"""The transitions are the one source of what may happen. The API's rules and the manual are held to them."""

import pytest
from django.utils import timezone
from django_fsm import can_proceed

from core.errors import Refusal
from ops.launcher.interpreter import CODE_ROOT
from payments import rules
from payments.models import Kind, Operation, Payment, PaymentAction
from payments.reads import operations_of

MANUAL = CODE_ROOT / "docs" / "architecture.md"


def diagram(model):
    field = model._meta.get_field("status")
    arrows = {
        (transition.source, target): transition.name
        for transition in field.get_all_transitions(model)
        for target in getattr(transition.target, "allowed_states", [transition.target])
        if target not in (None, transition.source)
    }
    lines = [
        f"    {source} --> {target}: {arrows[source, target]}"
        for source in model.Status
        for target in model.Status
        if (source, target) in arrows
    ]
    return "\n".join(["```mermaid", "stateDiagram-v2", f"    [*] --> {field.default}", *lines, "```"])


def table_of_actions():
    rows = ["| Action | In status | Conditions |", "|---|---|---|"]
    for action, by_status in rules.TRANSITIONS.items():
        [conditions] = {tuple(transition.conditions) for transition in by_status.values()}
        cells = [[action], by_status, [condition.refusal.__name__ for condition in conditions]]
        rows.append("| " + " | ".join(", ".join(f"`{name}`" for name in cell) for cell in cells) + " |")
    return "\n".join(rows) + "\n\n"


@pytest.mark.parametrize("model", [Payment, Operation])
def test_manual_draws_the_transitions(model):
    assert diagram(model) in MANUAL.read_text(), f"Put this in {MANUAL.name}:\n{diagram(model)}"


def test_manual_lists_what_may_be_asked():
    assert table_of_actions() in MANUAL.read_text(), f"Put this in {MANUAL.name}:\n{table_of_actions()}"


@pytest.mark.parametrize("status", Payment.Status)
def test_action_may_be_asked_in_the_statuses_where_its_success_can_be_booked(status):
    payment = Payment(status=status)
    outcomes = {"capture": payment.capture, "cancel": payment.cancel, "refund": payment.update_refund_status}

    for action in PaymentAction:
        assert (status in rules.TRANSITIONS[action]) == can_proceed(outcomes[action])


def test_django_fsm_offers_what_the_api_does(shop):
    made = [shop.authorized_payment(), shop.authorized_payment(), shop.captured_payment(), shop.captured_payment()]
    shop.capture(made[1])
    shop.refund(made[3])

    for shown, expected in zip(map(shop.read, made), [["capture", "cancel"], [], ["refund"], []], strict=True):
        payment = Payment.objects.get(pk=shown["id"])
        available = {one.custom["action"] for one in payment.get_available_status_transitions() if one.custom}
        assert available == set(expected)
        assert shown["allowed_actions"] == rules.allowed_actions(payment, operations_of(payment.pk)) == expected


@pytest.mark.parametrize(
    ("action", "fields", "operation", "message"),
    [
        ("capture", {"status": "requires_action"}, None, "can be captured, and this one is waiting for the buyer."),
        ("capture", {"status": "authorized", "fulfillment_hold": True}, None, "is on hold"),
        ("capture", {"status": "authorized"}, {"kind": Kind.CANCEL}, "A cancel of this payment is already under way."),
        ("cancel", {"status": "authorized"}, {"kind": Kind.RELEASE}, "is being voided"),
        (
            "cancel",
            {"status": "authorized"},
            {"kind": Kind.CAPTURE, "status": "succeeded", "awaits_retry": True},
            "may try it again",
        ),
        ("cancel", {"status": "failed"}, None, "This payment is already failed."),
        ("cancel", {"status": "refunded"}, None, "Refund it instead."),
        ("refund", {"status": "authorized"}, None, "can be refunded, and this one is authorized."),
        ("refund", {"status": "captured", "parked_since": timezone.now()}, None, "does not fit yet"),
    ],
)
def test_invalid_state_says_why(action, fields, operation, message):
    payment, operations = Payment(**fields), [Operation(**operation)] if operation else []

    with pytest.raises(Refusal, match=message) as refused:
        rules.check_allowed(PaymentAction(action), payment, operations)

    assert refused.value.code == "invalid_state"
    assert action not in rules.allowed_actions(payment, operations)

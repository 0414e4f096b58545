"""What staff can do to a payment or to one of its operations."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.utils.html import format_html

from access.approvals import has_other_approver
from access.models import Approval
from backoffice.operations import outcome, requester
from backoffice.ui.cells import code, link_to, money, shortened, status, when
from backoffice.ui.fields import MoneyField
from backoffice.ui.pages import Block, Facts, Notice, Table
from backoffice.ui.tasks import Done, Task
from core.money import format_money
from payments import rules
from payments.calls import lookups
from payments.changes import operations_of
from payments.commands import modifications, resolutions
from payments.commands.staff_refunds import REFUND, reasons_to_confirm, request_staff_refund
from payments.follow_up import owed_refunds
from payments.models import Kind, Operation, OwedSettlement, Payment


def awaiting(approval: Approval) -> Done:
    nobody = "Nobody else may approve for this merchant. Have an administrator give someone the approver role."
    return Done(f"Waiting for a second person: {approval}.", warning="" if has_other_approver(approval) else nobody)


class PaymentTask(Task):
    subject: Payment
    permission = "payments.operate_payment"
    consequence = ""

    def is_offered(self) -> bool:
        return self.slug in rules.allowed_actions(self.subject, operations_of(self.subject.pk))

    def explain(self) -> Sequence[Block]:
        payment = self.subject
        facts = {
            "Order": payment.order_id,
            "Customer": payment.customer_email or payment.customer_id,
            "Status": status(payment),
            "Amount": money(payment.amount, payment.currency),
            "Captured": money(payment.captured_amount, payment.currency) if payment.is_paid else None,
            "Disputed": money(payment.disputed_amount, payment.currency) if payment.disputed_amount else None,
            "Owed to the buyer": money(payment.owed_amount, payment.currency) if payment.owed_amount else None,
            "Left to refund": money(payment.refundable_amount, payment.currency) if payment.is_paid else None,
        }
        return [Facts("", facts), Notice(self.consequence, "info")]

    def fields(self) -> dict[str, forms.Field]:
        return {"version": forms.IntegerField(widget=forms.HiddenInput, initial=self.subject.version)}

    def requested(self, operation: Operation) -> Done:
        amount = format_money(operation.amount, self.subject.currency)
        return Done(f"{operation.get_kind_display()} of {amount} requested. The provider's answer will show here.")


class Refund(PaymentTask):
    slug, label, permission, primary = "refund", "Refund", "payments.refund_payment", True
    consequence = "The money goes back to the buyer's card. This cannot be undone."

    @cached_property
    def doubts(self) -> list[str]:
        return list(reasons_to_confirm(self.subject, operations_of(self.subject.pk)).values())

    def explain(self) -> Sequence[Block]:
        payment = self.subject
        facts, consequence = super().explain()
        warnings = [Notice(doubt, "bad") for doubt in self.doubts]
        if payment.disputes.filter(blocks_refunds=True).exists():
            warnings.append(Notice("The provider says that it refuses any refund because of a dispute."))
        for approval in Approval.objects.filter(action=REFUND, subject=payment.pk, status=Approval.Status.WAITING):
            warnings.append(Notice(format_html("Waiting for a second person: {}", link_to(approval))))
        return [facts, *_refunds_so_far(payment), *warnings, consequence]

    def fields(self) -> dict[str, forms.Field]:
        payment = self.subject
        likely = min(payment.owed_amount or payment.refundable_amount, payment.refundable_amount)
        fields = super().fields() | {"amount": MoneyField(payment.currency, initial=None if self.doubts else likely)}
        if self.doubts:
            label = "This is another refund, which the buyer is to get on top of that"
            fields["confirmed"] = forms.BooleanField(label=label, required=False)
        return fields

    def run(self, **data: Any) -> Done:
        result = request_staff_refund(self.subject.pk, staff=self.staff, **data)
        return awaiting(result) if isinstance(result, Approval) else self.requested(result)


class SettleOwed(PaymentTask):
    slug, label, permission = "settle", "Record how it was settled", "payments.refund_payment"
    consequence = "This moves no money and books nothing. It takes the amount off what the buyer is owed."

    def is_offered(self) -> bool:
        return bool(self.subject.owed_amount) and not owed_refunds.why_not_settle(
            self.subject, operations_of(self.subject.pk)
        )

    def explain(self) -> Sequence[Block]:
        facts, consequence = super().explain()
        return [facts, *_refunds_so_far(self.subject), consequence]

    def fields(self) -> dict[str, forms.Field]:
        return super().fields() | {
            "method": forms.ChoiceField(label="How", choices=OwedSettlement.Method.choices, widget=forms.RadioSelect),
            "amount": MoneyField(self.subject.currency, initial=self.subject.owed_amount or None),
        }

    def run(self, **data: Any) -> Done:
        owed_refunds.settle(self.subject.pk, actor=self.actor, **data)
        payment = Payment.objects.get(pk=self.subject.pk)
        left = format_money(payment.owed_amount, payment.currency)
        return Done(f"Recorded. {left} is still owed." if payment.owed_amount else "Recorded. Nothing more is owed.")


def _refunds_so_far(payment: Payment) -> list[Table]:
    rows = [
        (money(r.amount, payment.currency), outcome(r), requester(r), when(r.created_at), shortened(r.reason, 80))
        for r in operations_of(payment.pk)
        if r.kind == Kind.REFUND
    ]
    return [Table("Refunds so far", [">Amount", "Outcome", "By", "Requested", "Reason"], rows)] if rows else []


class Capture(PaymentTask):
    slug, label, primary = "capture", "Capture", True
    consequence = "The buyer is charged, and the storefront is told to ship. What you do not capture is released."

    def fields(self) -> dict[str, forms.Field]:
        return super().fields() | {"amount": MoneyField(self.subject.currency, initial=self.subject.authorized_amount)}

    def run(self, **data: Any) -> Done:
        return self.requested(modifications.request_capture(self.subject.pk, actor=self.actor, **data))


class Cancel(PaymentTask):
    slug, label = "cancel", "Cancel payment"
    consequence = "Any hold on the card is released. To pay this order, the buyer has to start again."

    def run(self, **data: Any) -> Done:
        return self.requested(modifications.request_cancel(self.subject.pk, actor=self.actor, **data))


class Void(PaymentTask):
    slug, label = "void", "Void at the provider"
    consequence = (
        "This settles the unknown capture. If it never happened, the payment is canceled. If it did, the provider "
        "refuses, and the capture is booked."
    )

    def is_offered(self) -> bool:
        return self.subject.operations.filter(kind=Kind.CAPTURE, status=Operation.Status.UNKNOWN).exists()

    def run(self, **data: Any) -> Done:
        return self.requested(resolutions.request_void(self.subject.pk, actor=self.actor, **data))


class Check(PaymentTask):
    slug, label = "check", "Check with the provider"
    consequence = "Tillbook reads this payment from the provider now, and books anything that it had missed."

    def is_offered(self) -> bool:
        return not lookups.why_not_check(self.subject)

    def fields(self) -> dict[str, forms.Field]:
        return {}

    def run(self, **data: Any) -> Done:
        lookups.request_check(self.subject.pk, actor=self.actor, **data)
        return Done("The provider is being asked. Anything new will show on the timeline.")


class SetAside(Check):
    slug, label, permission = "set-aside", "Set the evidence aside", "payments.resolve_operation"
    consequence = "What does not fit is kept but never booked, and refunds are allowed again. It takes two people."

    def is_offered(self) -> bool:
        return self.subject.parked_since is not None

    def run(self, **data: Any) -> Done:
        return awaiting(resolutions.request_dismissal(self.subject.pk, staff=self.staff, **data))


class OperationTask(Task):
    subject: Operation
    permission, primary = "payments.resolve_operation", True
    consequence = ""

    def explain(self) -> Sequence[Block]:
        operation, payment = self.subject, self.subject.payment
        facts = {
            "Order": payment.order_id,
            operation.get_kind_display(): money(operation.amount, payment.currency),
            "Provider's payment": code(payment.provider_reference),
            "Our reference": code(operation.pk),
        }
        return [Facts("", facts), Notice(self.consequence, "info")]


class Resolve(OperationTask):
    slug, label = "resolve", "Resolve with evidence"
    consequence = (
        "Find it in the provider's dashboard by our reference, and give what you saw as the reason. A second person "
        "has to approve. If the provider later says otherwise, that is booked too."
    )

    def is_offered(self) -> bool:
        return resolutions.can_resolve(self.subject)

    def fields(self) -> dict[str, forms.Field]:
        outcomes = [("succeeded", "It went through"), ("failed", "It did not happen")]
        return {
            "outcome": forms.ChoiceField(choices=outcomes, widget=forms.RadioSelect),
            "reference": forms.CharField(
                label="Provider's reference, if it went through", max_length=255, required=False
            ),
        }

    def prepare(self, **data: Any) -> dict[str, Any]:
        succeeded = data["outcome"] == "succeeded"
        return {
            "finding": resolutions.verify_resolution(self.subject, succeeded=succeeded, reference=data["reference"])
        }

    def run(self, **data: Any) -> Done:
        succeeded = data.pop("outcome") == "succeeded"
        return awaiting(resolutions.request_resolution(self.subject, succeeded=succeeded, staff=self.staff, **data))


class Release(OperationTask):
    slug, label = "release", "Stop waiting for the provider"
    consequence = (
        "The provider may still repeat this by itself. Stop waiting only once it has confirmed that it will "
        "not, or the money could move twice. A second person has to approve."
    )

    def is_offered(self) -> bool:
        return self.subject.awaits_retry

    def run(self, **data: Any) -> Done:
        return awaiting(resolutions.request_unreserve(self.subject, staff=self.staff, **data))


ON_PAYMENT = [Refund, SettleOwed, Capture, Cancel, Void, SetAside, Check]
ON_OPERATION = [Resolve, Release]

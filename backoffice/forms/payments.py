"""What staff can do to a payment."""

from django import forms
from django.utils.functional import cached_property

from access.models import Approval, Staff
from backoffice.operations import shown_operations
from backoffice.ui.fields import MoneyField
from backoffice.ui.forms import ActionForm, Done, awaiting
from core.money import format_money
from ops.restoring import open_payments
from payments import rules
from payments.calls import lookups
from payments.commands import modifications, resolutions
from payments.commands.staff_refunds import reasons_to_confirm, request_staff_refund
from payments.follow_up import owed_refunds
from payments.models import Kind, Operation, OwedSettlement, Payment
from payments.reads import operations_of


class PaymentForm(ActionForm):
    subject: Payment
    permission = "payments.operate_payment"
    page_template = "backoffice/actions/payment.html"


class OperationRequestForm(PaymentForm):
    """The function that it calls compares `version` under the payment's lock."""

    version = forms.IntegerField(widget=forms.HiddenInput)

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return cls.url_path in rules.allowed_actions(payment, shown_operations(payment))

    def set_up_fields(self) -> None:
        self.initial["version"] = self.subject.version

    def refunds(self) -> list[Operation]:
        return [operation for operation in operations_of(self.subject.pk) if operation.kind == Kind.REFUND]

    def requested(self, operation: Operation) -> Done:
        amount = format_money(operation.amount, self.subject.currency)
        return Done(f"{operation.get_kind_display()} of {amount} requested. The provider's answer will show here.")


class RefundForm(OperationRequestForm):
    url_path, title, permission, is_primary = "refund", "Refund", "payments.refund_payment", True
    notice = "The money goes back the way that the buyer paid. This cannot be undone."
    page_template = "backoffice/actions/refund.html"

    @cached_property
    def doubts(self) -> list[str]:
        return list(reasons_to_confirm(self.subject, operations_of(self.subject.pk)).values())

    def is_blocked_by_a_dispute(self) -> bool:
        return self.subject.disputes.filter(blocks_refunds=True).exists()

    def set_up_fields(self) -> None:
        super().set_up_fields()
        payment = self.subject
        likely = min(payment.owed_amount or payment.refundable_amount, payment.refundable_amount)
        self.fields["amount"] = MoneyField(payment.currency, initial=None if self.doubts else likely)
        if self.doubts:
            label = "I have read that, and the buyer is to get this refund all the same"
            self.fields["confirmed"] = forms.BooleanField(label=label, required=False)

    def perform(self) -> Done:
        result = request_staff_refund(self.subject.pk, staff=self.staff, **self.cleaned_data)
        return awaiting(result) if isinstance(result, Approval) else self.requested(result)


class SettleOwedForm(OperationRequestForm):
    url_path, title, permission = "settle", "Record how it was settled", "payments.refund_payment"
    notice = "This moves no money and books nothing. It takes the amount off what the buyer is owed."
    page_template = "backoffice/actions/refund.html"

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return bool(payment.owed_amount) and not owed_refunds.why_not_settle(payment, shown_operations(payment))

    def set_up_fields(self) -> None:
        super().set_up_fields()
        payment, by_chargeback = self.subject, OwedSettlement.Method.CHARGEBACK
        methods = [one for one in OwedSettlement.Method.choices if payment.disputed_amount or one[0] != by_chargeback]
        self.fields["method"] = forms.ChoiceField(label="How", choices=methods, widget=forms.RadioSelect)
        self.fields["amount"] = MoneyField(payment.currency, initial=payment.owed_amount or None)

    def perform(self) -> Done:
        owed_refunds.settle(self.subject.pk, actor=self.actor, **self.cleaned_data)
        payment = Payment.objects.get(pk=self.subject.pk)
        left = format_money(payment.owed_amount, payment.currency)
        return Done(f"Recorded. {left} is still owed." if payment.owed_amount else "Recorded. Nothing more is owed.")


class CaptureForm(OperationRequestForm):
    url_path, title, is_primary = "capture", "Capture", True
    notice = "The buyer is charged, and the storefront is told to ship. What you do not capture is released."

    def set_up_fields(self) -> None:
        super().set_up_fields()
        self.fields["amount"] = MoneyField(self.subject.currency, initial=self.subject.authorized_amount)

    def perform(self) -> Done:
        return self.requested(modifications.request_capture(self.subject.pk, actor=self.actor, **self.cleaned_data))


class CancelForm(OperationRequestForm):
    url_path, title = "cancel", "Cancel payment"
    notice = "Any hold on the card is released. To pay this order, the buyer has to start again."

    def perform(self) -> Done:
        return self.requested(modifications.request_cancel(self.subject.pk, actor=self.actor, **self.cleaned_data))


class VoidForm(OperationRequestForm):
    url_path, title = "void", "Void at the provider"
    notice = (
        "This settles the unknown capture. If it never happened, the payment is canceled. If it did, the provider "
        "refuses, and the capture is booked."
    )

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return not resolutions.why_not_void(shown_operations(payment))

    def perform(self) -> Done:
        return self.requested(resolutions.request_void(self.subject.pk, actor=self.actor, **self.cleaned_data))


class CheckForm(PaymentForm):
    url_path, title = "check", "Check with the provider"
    notice = "Tillbook reads this payment from the provider now, and books anything that it had missed."

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return not lookups.why_not_check(payment)

    def perform(self) -> Done:
        lookups.request_check(self.subject.pk, actor=self.actor, **self.cleaned_data)
        return Done("The provider is being asked. Anything new will show on the timeline.")


class SetAsideForm(PaymentForm):
    url_path, title, permission = "set-aside", "Set the evidence aside", "payments.resolve_operation"
    notice = "What does not fit is kept but never booked, and refunds are allowed again. It takes two people."

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return payment.parked_since is not None

    def perform(self) -> Done:
        return awaiting(resolutions.request_dismissal(self.subject.pk, staff=self.staff, **self.cleaned_data))


class RecordCancelForm(PaymentForm):
    url_path, title, permission = "was-canceled", "Record it as canceled", "payments.resolve_operation"
    notice = "For a cancel that the restore forgot. Give what the provider shows as the reason. It takes two people."

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return open_payments.can_record_cancel(payment)

    def perform(self) -> Done:
        return awaiting(open_payments.request_cancel_record(self.subject, staff=self.staff, **self.cleaned_data))

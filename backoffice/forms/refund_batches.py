"""Refunds in bulk."""

import tempfile
from pathlib import Path

from django import forms

from access.models import Approval, Merchant, Staff
from backoffice import order_lists
from backoffice.ui.actions import MOST_IN_BULK
from backoffice.ui.choosers import likely_merchant
from backoffice.ui.forms import ActionForm, Done, awaiting
from core.errors import InvalidField, Refusal
from payments.commands import refund_batches
from payments.commands.refund_batches import RequestedRefund
from payments.models import Payment, RefundBatch

REFUND = "payments.refund_payment"
MOST_FILE_BYTES = 10 * 1024**2


class RefundSelectedForm(ActionForm):
    url_path, title, permission, needs_reason = "refund", "Preview refunds", REFUND, False

    def set_up_fields(self) -> None:
        self.notice = f"Payments selected: {len(self.subjects):,}. All that is left of each is to be refunded."

    def perform(self) -> Done:
        payments = list(Payment.objects.filter(pk__in=[one.pk for one in self.subjects]).order_by("pk"))  # Whole rows.
        if len({payment.merchant_id for payment in payments}) > 1:
            raise Refusal("These payments are of several merchants. Filter the list by one, and select again.")
        lines = [RequestedRefund(number, payment.order_id, payment) for number, payment in enumerate(payments, 1)]
        return Done("", refund_batches.draft(payments[0].merchant, lines, actor=self.actor).admin_link)


class RefundListForm(ActionForm):
    url_path, title, permission, is_primary, needs_reason = "add", "Preview a list of refunds", REFUND, True, False

    merchant = forms.ModelChoiceField(Merchant.objects.all())
    orders = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 10, "placeholder": "A-1001\nA-1002; 12.50"}),
        help_text=f"One on each line, up to {MOST_IN_BULK:,}. An amount follows a semicolon: A-1002; 12.50. "
        "Without one, all that is left is refunded.",
    )
    file = forms.FileField(
        label="Or a CSV file", required=False, help_text="The same, or with the columns Order and Amount."
    )

    def set_up_fields(self) -> None:
        self.initial["merchant"] = likely_merchant(self.request)

    def perform(self) -> Done:
        merchant, orders, file = (self.cleaned_data[name] for name in ("merchant", "orders", "file"))
        if bool(orders.strip()) == bool(file):
            raise Refusal("Either paste the orders or choose a file.")
        if file and file.size > MOST_FILE_BYTES:
            raise InvalidField("file", "The file is over the limit of 10 MB.")
        with tempfile.NamedTemporaryFile() as copy:
            copy.writelines(file.chunks() if file else [orders.encode()])
            copy.flush()
            lines = order_lists.read(Path(copy.name), merchant)
        return Done("", refund_batches.draft(merchant, lines, actor=self.actor).admin_link)


class SendBatchForm(ActionForm):
    url_path, title, permission, is_primary = "send", "Send the refunds", REFUND, True

    @classmethod
    def is_offered(cls, staff: Staff, batch: RefundBatch) -> bool:
        is_waiting = Approval.objects.filter(subject=batch.pk, status=Approval.Status.WAITING).exists
        return (
            batch.status == RefundBatch.Status.DRAFT and refund_batches.to_refund(batch).exists() and not is_waiting()
        )

    def set_up_fields(self) -> None:
        self.notice = f"This refunds {refund_batches.describe(self.subject)}. A refund cannot be undone."

    def perform(self) -> Done:
        approval = refund_batches.send(self.subject, staff=self.staff, **self.cleaned_data)
        return awaiting(approval) if approval else Done("The refunds are being sent.")


class StopBatchForm(ActionForm):
    url_path, title, permission = "stop", "Stop", REFUND
    notice = "No more of its refunds are sent. Those that have been sent go on."

    @classmethod
    def is_offered(cls, staff: Staff, batch: RefundBatch) -> bool:
        return batch.status in refund_batches.UNFINISHED

    def perform(self) -> Done:
        refund_batches.stop(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Stopped.")

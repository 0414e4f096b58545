"""A buyer's personal details. The subject is one of their payments, or nothing."""

from django import forms
from django.http import HttpResponse

from access.models import Merchant, Staff
from backoffice.ui.choosers import likely_merchant
from backoffice.ui.forms import ActionForm, Done
from ops.buyers import erasure
from ops.buyers.export import export_buyer
from ops.buyers.finding import Buyer, addresses_of
from payments.models import Payment
from reconciliation.intake import originals

NAMED_AT_MOST = 20


class BuyerForm(ActionForm):
    merchant = forms.ModelChoiceField(Merchant.objects.all())
    customer_id = forms.CharField(max_length=200, required=False, strip=False)
    email = forms.CharField(max_length=254, required=False, help_text="With both, payments that have either count.")

    @classmethod
    def is_offered(cls, staff: Staff, payment: Payment) -> bool:
        return not payment.erased_at

    def set_up_fields(self) -> None:
        if payment := self.subject:
            self.initial.update(
                {"email": payment.customer_email} if payment.customer_email else {"customer_id": payment.customer_id}
            )
            del self.fields["merchant"]
        else:
            self.initial["merchant"] = likely_merchant(self.request)

    def buyer(self) -> Buyer:
        data, payment = self.cleaned_data, self.subject
        merchant = payment.merchant if payment else data["merchant"]
        return Buyer(merchant, data["customer_id"], data["email"], payment.pk if payment else "")

    def doubt(self, payments: list[Payment]) -> str:
        """Why these may not be the payments of the one buyer who is meant."""
        if not payments:
            return "No payment has this customer id or email address. Only notes and webhooks can still name it."
        count = len(addresses_of(payments))
        return f"These payments have {count:,} email addresses, so they may be several buyers'." * (count > 1)


class ExportBuyerForm(BuyerForm):
    url_path, title, permission, is_repeatable = "export-buyer", "Export a buyer's data", "payments.export_buyer", True
    notice = "One JSON file, with their payments, events, webhooks and staff's notes. Read it before you pass it on."

    def perform(self) -> Done:
        self.confirm(self.doubt(self.buyer().payments()))
        document = export_buyer(self.buyer(), actor=self.actor, reason=self.cleaned_data["reason"])
        headers = {"Content-Disposition": 'attachment; filename="buyer.json"'}
        return Done("", response=HttpResponse(document, content_type="application/json", headers=headers))


class EraseBuyerForm(BuyerForm):
    url_path, title, permission = "erase-buyer", "Erase a buyer", "payments.erase_buyer"
    notice = (
        "Their email address, customer id and card digits go, with each payment's description and metadata. Amounts, "
        "order ids and the books stay. You see which payments it is before anything is erased."
    )

    def perform(self) -> Done:
        buyer = self.buyer()
        payments = buyer.payments()
        orders = ", ".join(payment.order_id for payment in payments[:NAMED_AT_MOST])
        causes, files = erasure.obstacles(payments), originals.outside_the_books(buyer.merchant.pk).count()
        namesakes = buyer.namesakes(payments)
        self.confirm(
            f"This cannot be undone. Payments: {len(payments):,}"
            + f", of the orders {orders}" * bool(orders)
            + ("." if len(payments) <= NAMED_AT_MOST else " and more."),
            self.doubt(payments),
            *(f"{payment} will wait for {causes[payment.pk]}." for payment in payments if payment.pk in causes),
            f"Other payments that share an id or an address with these, and stay: {namesakes:,}." * bool(namesakes),
            f"Lists of payments and discarded files, whose originals go too: {files:,}." * bool(files and payments),
        )
        erased, *waits = erasure.erase_buyer(buyer, actor=self.actor, reason=self.cleaned_data["reason"]).sentences
        return Done(erased, warning=" ".join(waits))

from datetime import datetime, time, timedelta

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

from access.models import Merchant, Staff
from access.ownership import visible_to
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import likely_merchant
from backoffice.ui.fields import CurrencyField, day_field, parse_amount
from backoffice.ui.forms import ActionForm, Done
from core.errors import InvalidField
from payments.commands import payment_links
from payments.models import PaymentLink
from providers.capabilities import PaymentMethod
from providers.models import ProviderAccount

MAKE = "payments.add_paymentlink"
USUAL_DAYS = 14
# By a payment's field, the one of this form at which its refusal is shown.
FIELDS = {"payment_method_types": "methods", "expires_at": "last_day"}


class MakeLinkForm(ActionForm):
    url_path, title, permission, is_primary, needs_reason = "add", "Make a payment link", MAKE, True, False
    notice = "For a telephone order or an invoice. The buyer pays on the provider's page, once at most."

    merchant = forms.ModelChoiceField(Merchant.objects.all())
    reference = forms.CharField(
        max_length=200, help_text="Such as the invoice's number. The storefront hears of it as the order's id."
    )
    amount = forms.CharField(widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}))
    currency = CurrencyField(initial="EUR")
    description = forms.CharField(max_length=250, required=False, help_text="The buyer sees it.")
    methods = forms.MultipleChoiceField(
        label="Offer", initial=[PaymentMethod.CARD], widget=forms.CheckboxSelectMultiple
    )
    last_day = day_field(label="Can be paid until", help_text="To the end of that day, in the merchant's time zone.")

    def set_up_fields(self) -> None:
        taking = visible_to(self.staff, ProviderAccount.objects.filter(active=True))
        offered = {name for names in taking.values_list("methods", flat=True) for name in names}
        self.fields["methods"].choices = [one for one in PaymentMethod.choices if one[0] in offered]  # type: ignore[attr-defined]
        last_day = timezone.now().date() + timedelta(days=USUAL_DAYS)
        self.initial.update(merchant=likely_merchant(self.request), last_day=last_day)

    def perform(self) -> Done:
        data = self.cleaned_data
        try:
            data["amount"] = parse_amount(data["amount"], data["currency"])
        except ValidationError as error:
            raise ValidationError({"amount": error.messages}) from None
        ends_at = datetime.combine(data.pop("last_day") + timedelta(days=1), time.min, data["merchant"].zone)
        link = PaymentLink(expires_at=ends_at, **data)
        try:
            payment_links.make(link, actor=self.actor)
        except InvalidField as error:
            field = FIELDS.get(error.field, error.field)
            if field not in self.fields:
                raise InvalidField("methods", f"A link has no {field.replace('_', ' ')}. {error}") from None
            raise InvalidField(field, str(error)) from None
        return Done("Send this link to the buyer.", url_of(PaymentLink, link.pk))


class CancelLinkForm(ActionForm):
    url_path, title, permission = "cancel", "Cancel the link", MAKE
    notice = "It can no longer be paid. If a page that the buyer has open still takes their money, it goes back."

    @classmethod
    def is_offered(cls, staff: Staff, link: PaymentLink) -> bool:
        return payment_links.status_of(link) is payment_links.LinkStatus.OPEN

    def perform(self) -> Done:
        payment_links.cancel(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Canceled.")

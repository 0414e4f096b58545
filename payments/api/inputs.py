"""What a storefront may send. The docstring of a request body is its description in the OpenAPI document."""

from django.core.validators import RegexValidator, validate_ipv46_address
from rest_framework import serializers

from access.api.card_checks import refuse_card_number
from access.api.fields import (
    Amount,
    Choice,
    Currency,
    Flag,
    FreeText,
    Items,
    Metadata,
    Seconds,
    StrictSerializer,
    Text,
    Whole,
    validate_email,
    validate_token,
    validate_web_url,
)
from access.api.paging import PageQuery
from access.customer_tokens import DEFAULT_LIFETIME_SECONDS, LONGEST_LIFETIME_SECONDS
from core.ids import MAX_LENGTH
from payments.events import feed
from payments.models import Dispute, Operation, Payment
from providers.capabilities import PaymentMethod, Usage

validate_country = RegexValidator(r"^[A-Z]{2}$", "Give an ISO 3166 country code in upper case, such as NL.")


class Browser(StrictSerializer):
    """The buyer's browser, for 3D Secure. It is kept, encrypted, only until the payment is authorized or over."""

    user_agent = Text(2048, help_text="Its User-Agent header.")
    accept_header = Text(2048, help_text="Its Accept header.")
    language = Text(35, help_text="`navigator.language`.")
    color_depth = Whole(required=False, min_value=1, max_value=64, help_text="`screen.colorDepth`.")
    screen_width = Whole(required=False, min_value=0, max_value=999_999, help_text="`screen.width`.")
    screen_height = Whole(required=False, min_value=0, max_value=999_999, help_text="`screen.height`.")
    time_zone_offset = Whole(required=False, min_value=-1440, max_value=1440, help_text="`getTimezoneOffset()`.")
    ip_address = Text(45, validators=[validate_ipv46_address], help_text="Where the buyer's request came from.")


class OrderLine(StrictSerializer):
    """Shipping is a line too. A discount is part of the prices."""

    name = Text(200, required=True, validators=[refuse_card_number], help_text="Shown to the buyer.")
    quantity = Whole(min_value=1, max_value=999_999, help_text="How many.")
    unit_amount = Amount(help_text="The price of one, with tax, in minor units.")


class NewPayment(StrictSerializer):
    """A payment to take for one order: on the provider's page, with a saved method or with a provider's token."""

    order_id = Text(200, required=True, help_text="Your id of the order. An order has one payment at a time.")
    amount = Amount(help_text="In minor units of ISO 4217: 1050 is 10.50 EUR, 1050 JPY or 1.050 KWD.")
    currency = Currency(help_text="An ISO 4217 code, in either case.")
    payment_method = Text(
        255,
        validators=[validate_token],
        allow_blank=False,
        help_text="A token of the provider. Without one, the buyer pays on the provider's page.",
    )
    payment_method_types = Items(
        Choice(PaymentMethod.values), 20, help_text="What the provider's page offers. By default, cards."
    )
    order_lines = Items(OrderLine(), 100, help_text="They must add up to the amount. Klarna needs them.")
    save_method = Flag(required=False, help_text="Keep what the buyer pays with, for `customer_id`. Ask them first.")
    saved_method_id = Text(MAX_LENGTH, allow_blank=False, help_text="Charge this saved method of `customer_id`.")
    usage = Choice(Usage.values, required=False, help_text="Of a saved method or a token. By default `buyer_present`.")
    browser = Browser(required=False, allow_null=True)
    capture = Choice(["manual", "automatic"], default="manual", help_text="`automatic` captures once it is authorized.")
    return_url = Text(2000, validators=[validate_web_url], help_text="On one of the merchant's return hosts.")
    customer_id = Text(200, help_text="Your id of the buyer.")
    provider_customer_id = Text(
        200, validators=[validate_token], help_text="The provider's customer that a saved card is under."
    )
    customer_email = Text(254, validators=[validate_email], help_text="The buyer's address.")
    customer_country = Text(2, validators=[validate_country], help_text="Where the buyer lives, such as NL.")
    description = FreeText(help_text="Shown to the buyer on the provider's page.")
    metadata = Metadata(required=False, allow_null=True, help_text="Any JSON object, up to 8 KiB and 5 levels.")


class NewCapture(StrictSerializer):
    """How much of an authorized payment to charge. A payment is captured once."""

    amount = Amount(required=False, help_text="By default all that is authorized. The rest is released.")


class NewCancel(StrictSerializer):
    """Why a payment that has not been captured is to be canceled."""

    reason = FreeText(help_text="For your staff. The buyer does not see it.")


class NewRefund(StrictSerializer):
    """How much of a captured payment to give back, and why. A payment can have several refunds."""

    amount = Amount(required=False, help_text="By default all that remains.")
    reason = FreeText(help_text="For your staff. The buyer does not see it.")


class NewCustomerToken(StrictSerializer):
    """Whose payments a buyer's browser may read, and for how long."""

    customer_id = Text(200, required=True, help_text="As you gave it when creating the payments.")
    expires_in = Seconds(
        min_value=1,
        max_value=LONGEST_LIFETIME_SECONDS,
        default=DEFAULT_LIFETIME_SECONDS,
        help_text="The token's lifetime in seconds.",
    )


class NoBody(StrictSerializer):
    """It has no fields."""


class SavedMethodQuery(PageQuery):
    customer_id = Text(200, required=True, help_text="Whose saved methods.")


class PaymentQuery(PageQuery):
    order_id = Text(200, allow_null=False, allow_blank=False, help_text="Only this order's.")
    customer_id = Text(200, allow_null=False, allow_blank=False, help_text="Only this customer's.")
    status = Choice(Payment.Status.values, required=False, help_text="Only those in this status.")
    created_from = serializers.DateTimeField(required=False, help_text="Only those created then or later.")
    created_before = serializers.DateTimeField(required=False, help_text="Only those created earlier.")


class EventQuery(PageQuery):
    type = Choice(list(feed.TYPES), required=False, help_text="Only those of this type.")
    payment_id = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="Only this payment's.")


class DisputeQuery(PageQuery):
    payment_id = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="Only this payment's.")
    status = Choice(Dispute.Status.values, required=False, help_text="Only those in this status.")


class RefundQuery(PageQuery):
    payment_id = Text(MAX_LENGTH, allow_null=False, allow_blank=False, help_text="Only this payment's.")
    status = Choice(Operation.Status.values, required=False, help_text="Only those in this status.")


class BalanceQuery(StrictSerializer):
    as_of = serializers.DateField(required=False, help_text="The end of this day in the books. Holds are today's.")

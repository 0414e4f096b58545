from enum import StrEnum
from typing import NamedTuple

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Lower
from django.utils import timezone
from django_fsm import RETURN_VALUE, FSMField, transition

from access.models import Merchant
from core.fsm import HasStatus
from core.ids import id_field
from core.money import MAX_AMOUNT
from core.secrets import SecretField
from payments.models import conditions
from payments.models.link import PaymentLink
from payments.models.saved_method import SavedMethod
from providers.capabilities import MethodCapabilities, Usage
from providers.models import ProviderAccount
from providers.registry import adapter_class


class PaymentStatus(models.TextChoices):
    CREATED = "created"
    REQUIRES_ACTION = "requires_action", "Waiting for the buyer"
    AUTHORIZED = "authorized"
    CAPTURED = "captured"
    PARTIALLY_REFUNDED = "partially_refunded", "Partly refunded"
    REFUNDED = "refunded"
    FAILED = "failed"
    CANCELED = "canceled"


class PaymentAction(StrEnum):
    """What a storefront or a person can ask of a payment, in the order of `allowed_actions`."""

    CAPTURE = "capture"
    CANCEL = "cancel"
    REFUND = "refund"


UNAUTHORIZED = [PaymentStatus.CREATED, PaymentStatus.REQUIRES_ACTION]
UNCAPTURED = [*UNAUTHORIZED, PaymentStatus.AUTHORIZED]
PAID = [PaymentStatus.CAPTURED, PaymentStatus.PARTIALLY_REFUNDED, PaymentStatus.REFUNDED]
CLOSED = [PaymentStatus.FAILED, PaymentStatus.CANCELED]
CAPTURED_IN_PART = Q(captured_amount__gt=0, captured_amount__lt=F("amount"))
NOT_BY_CARD = ~Q(method__in=["", "card"])


class Settlement(NamedTuple):
    """What the provider's reports have of a payment, with its refunds and chargebacks, in the currency that it pays."""

    fee: int
    net: int
    currency: str


class Payment(HasStatus):
    """What may happen next. The totals are sums over the operations, kept here so that constraints can hold them."""

    Status = PaymentStatus
    owner_path = "merchant"
    # `payments.reads` reads these in the same statement as the payment.
    read_provider = ""
    read_key_may_write: bool | None = None
    settlement: Settlement | None = None

    id = id_field("pay")
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="+", db_index=False)
    account = models.ForeignKey(ProviderAccount, models.PROTECT, related_name="+", db_index=False)
    livemode = models.BooleanField("live")
    order_id = models.CharField("order", max_length=200, db_collation="C")
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    status = FSMField(max_length=20, choices=PaymentStatus.choices, default=PaymentStatus.CREATED, protected=True)
    version = models.IntegerField(default=1)
    created_at = models.DateTimeField("created", default=timezone.now)
    updated_at = models.DateTimeField("updated", default=timezone.now)

    captures_itself = models.BooleanField(default=False)
    followed = models.BooleanField(default=False, db_default=False, help_text="Another system made it, and runs it.")
    hosted = models.BooleanField(default=False, help_text="The buyer pays on the provider's page.")
    payment_method = SecretField()
    browser = SecretField()
    return_url = models.TextField(blank=True)
    customer_id = models.CharField("customer", max_length=200, blank=True, db_collation="C")
    provider_customer_id = models.CharField(max_length=200, blank=True)
    customer_email = models.CharField("email", max_length=254, blank=True, db_collation="C")
    description = models.TextField(blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    customer_country = models.CharField(max_length=2, blank=True, default="", db_default="")
    order_lines = models.JSONField(null=True, blank=True)
    # Those that the hosted page offers, or the one that is saved. None means cards.
    offered_methods = ArrayField(models.CharField(max_length=25), null=True)
    saves_method = models.BooleanField(default=False, db_default=False)
    # The one that it is charged to, or that it has saved.
    saved_method = models.ForeignKey(SavedMethod, models.PROTECT, null=True, related_name="payments", db_index=False)
    # Empty if the buyer is present.
    usage = models.CharField(max_length=15, blank=True, default="", db_default="", choices=Usage)
    link = models.ForeignKey(PaymentLink, models.PROTECT, null=True, related_name="payments", db_index=False)
    # The payment whose page was paid once too often. This one is that money, which goes back.
    surplus_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="surplus_payments", db_index=False)
    erased_at = models.DateTimeField(null=True, help_text="When the buyer's personal details were erased.")

    authorized_amount = models.BigIntegerField(default=0)
    captured_amount = models.BigIntegerField(default=0)
    refunded_amount = models.BigIntegerField(default=0)
    pending_refund_amount = models.BigIntegerField(default=0)
    disputed_amount = models.BigIntegerField(default=0)
    overdrawn_amount = models.BigIntegerField(default=0, help_text="Refunded out of a capture that was taken back.")
    owed_amount = models.BigIntegerField(default=0, db_default=0, help_text="Of refunds that did not reach the buyer.")
    owed_since = models.DateTimeField(null=True)

    provider_reference = models.CharField(max_length=255, blank=True, db_collation="C")
    checkout_reference = models.CharField(max_length=255, blank=True)
    action_url = SecretField()
    action_form = SecretField()
    returned = SecretField()
    checkout_expires_at = models.DateTimeField(null=True)
    capture_before = models.DateTimeField(null=True)
    awaits_confirmation = models.BooleanField(default=False, db_default=False, help_text="By a buyer who is absent.")
    result_expected_by = models.DateTimeField(null=True, help_text="Set while a debit is under way.")
    method = models.CharField(
        max_length=25, blank=True, default="", db_default="", help_text="Empty until the provider has said."
    )
    card_brand = models.CharField(max_length=30, blank=True)
    card_last4 = models.CharField(max_length=4, blank=True)
    failure_code = models.CharField(max_length=100, blank=True)
    failure_message = models.TextField(blank=True)

    fulfillment_hold = models.BooleanField(default=False)
    capture_announced = models.BooleanField(default=False, help_text="The storefront has been told to ship.")
    lapse_watched = models.BooleanField(default=False)
    parked_since = models.DateTimeField(null=True, help_text="Evidence that does not fit has waited since then.")

    class Meta:
        default_permissions = ["view"]
        permissions = [
            ("operate_payment", "Can capture, cancel and check a payment"),
            ("refund_payment", "Can refund"),
            ("erase_buyer", "Can erase a buyer's personal details"),
            ("export_buyer", "Can export all that is held on a buyer"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(amount__gt=0, amount__lte=MAX_AMOUNT), name="amount_is_positive"),
            models.CheckConstraint(condition=Q(currency__regex="^[A-Z]{3}$"), name="currency_is_a_code"),
            models.CheckConstraint(condition=Q(status__in=PaymentStatus.values), name="payment_status_is_known"),
            models.CheckConstraint(
                condition=Q(captured_amount__range=(0, F("authorized_amount")), authorized_amount__lte=F("amount")),
                name="captured_within_authorized",
            ),
            models.CheckConstraint(
                condition=Q(
                    refunded_amount__gte=0,
                    pending_refund_amount__gte=0,
                    refunded_amount__lte=F("captured_amount") + F("overdrawn_amount") - F("pending_refund_amount"),
                ),
                name="refunded_within_captured",
            ),
            models.CheckConstraint(
                condition=Q(overdrawn_amount=0)
                | Q(overdrawn_amount__range=(0, F("authorized_amount")), captured_amount=0),
                name="overdrawn_only_without_capture",
            ),
            models.UniqueConstraint(
                fields=["merchant", "order_id"], condition=~Q(status__in=CLOSED), name="one_payment_per_order"
            ),
            models.UniqueConstraint(
                fields=["account", "provider_reference"], condition=Q(followed=True), name="followed_once"
            ),
        ]
        indexes = [
            models.Index(fields=["merchant", "id"], name="payment_by_merchant"),
            models.Index(fields=["created_at"], name="payment_by_time"),
            models.Index(fields=["merchant", "created_at"], name="payment_by_merchant_and_time"),
            models.Index(fields=["status", "created_at"], name="payment_by_status"),
            models.Index(fields=["amount"], name="payment_by_amount"),
            models.Index(fields=["customer_id"], condition=~Q(customer_id=""), name="payment_by_customer"),
            models.Index(Lower("customer_email"), condition=~Q(customer_email=""), name="payment_by_email"),
            models.Index(fields=["card_last4"], condition=~Q(card_last4=""), name="payment_by_card"),
            models.Index(fields=["order_id"], name="payment_by_order"),
            models.Index(Lower("order_id"), name="payment_by_order_in_any_case"),
            models.Index(fields=["captured_amount"], condition=CAPTURED_IN_PART, name="payment_by_partial_capture"),
            models.Index(fields=["method", "created_at"], condition=NOT_BY_CARD, name="payment_by_method"),
            models.Index(fields=["saved_method"], condition=Q(saved_method__isnull=False), name="payment_by_saved"),
            models.Index(fields=["link"], condition=Q(link__isnull=False), name="payment_by_link"),
            models.Index(fields=["surplus_of"], condition=Q(surplus_of__isnull=False), name="surplus_payments"),
            models.Index(fields=["owed_since"], condition=Q(owed_amount__gt=0), name="owed_payments"),
            models.Index(fields=["provider_reference"], name="payment_by_reference"),
            models.Index(fields=["capture_before"], condition=Q(status="authorized"), name="payment_by_lapse"),
            models.Index(fields=["account"], condition=Q(overdrawn_amount__gt=0), name="overdrawn_payments"),
            models.Index(fields=["account"], condition=Q(fulfillment_hold=True), name="held_payments"),
            models.Index(fields=["account"], condition=Q(parked_since__isnull=False), name="parked_payments"),
        ]

    def __str__(self) -> str:
        return f"Order {self.order_id}"

    @property
    def admin_link(self) -> str:
        return f"/admin/payments/payment/{self.pk}/change/"

    @property
    def provider(self) -> str:
        return self.read_provider or self.account.provider

    @property
    def key_may_write(self) -> bool:
        return not self.account.read_only if self.read_key_may_write is None else self.read_key_may_write

    @property
    def capabilities(self) -> MethodCapabilities:
        """Those of a card, until its method is known."""
        return adapter_class(self.provider).capabilities.method(self.card_brand, self.method)

    @property
    def refundable_amount(self) -> int:
        return max(0, self.captured_amount - self.refunded_amount - self.pending_refund_amount - self.disputed_amount)

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED

    @property
    def is_paid(self) -> bool:
        return self.status in PAID

    @property
    def is_unauthorized(self) -> bool:
        return self.status in UNAUTHORIZED

    # What may be asked. `payments.rules` reads these for `allowed_actions`, the admin's buttons and `invalid_state`.
    # They have no target, since asking only opens an operation. `refusal` is the answer in any other status.

    @transition(
        field=status,
        source=PaymentStatus.AUTHORIZED,
        conditions=[conditions.not_followed, conditions.no_fulfillment_hold, conditions.no_capture_or_cancel_under_way],
        custom={
            "action": PaymentAction.CAPTURE,
            "refusal": "Only an authorized payment can be captured, and this one is {status}.",
        },
    )
    def allow_capture(self) -> None:
        pass

    @transition(
        field=status,
        source=UNCAPTURED,
        conditions=[conditions.not_followed, conditions.no_capture_or_cancel_under_way, conditions.no_debit_under_way],
        custom={
            "action": PaymentAction.CANCEL,
            "refusal": "This payment is already {status}.",
            "refusal_by_status": dict.fromkeys(PAID, "This payment has been captured. Refund it instead."),
        },
    )
    def allow_cancel(self) -> None:
        pass

    @transition(
        field=status,
        source=PAID,
        conditions=[
            conditions.no_parked_evidence,
            conditions.something_left_to_refund,
            conditions.key_may_write,
            conditions.within_refund_window,
        ],
        custom={
            "action": PaymentAction.REFUND,
            "refusal": "Only a captured payment can be refunded, and this one is {status}.",
        },
    )
    def allow_refund(self) -> None:
        pass

    # What has happened. These have no conditions: what the provider has done is booked even on a payment on hold.

    @transition(field=status, source=PaymentStatus.CREATED, target=PaymentStatus.REQUIRES_ACTION)
    def await_buyer(self) -> None:
        pass

    @transition(field=status, source=UNAUTHORIZED, target=PaymentStatus.AUTHORIZED)
    def authorize(self) -> None:
        self._finish_checkout()

    @transition(field=status, source=PaymentStatus.AUTHORIZED, target=PaymentStatus.CAPTURED)
    def capture(self) -> None:
        pass

    @transition(field=status, source=PAID, target=RETURN_VALUE(*PAID))
    def update_refund_status(self) -> PaymentStatus:
        if self.refunded_amount == self.captured_amount:
            return PaymentStatus.REFUNDED
        return PaymentStatus.PARTIALLY_REFUNDED if self.refunded_amount else PaymentStatus.CAPTURED

    @transition(field=status, source=PAID, target=PaymentStatus.AUTHORIZED)
    def reverse_capture(self) -> None:
        pass

    @transition(field=status, source=UNCAPTURED, target=PaymentStatus.FAILED)
    def fail(self, code: str, message: str) -> None:
        self._finish_checkout(code, message)

    @transition(field=status, source=UNCAPTURED, target=PaymentStatus.CANCELED)
    def cancel(self, code: str, message: str) -> None:
        self._finish_checkout(code, message)

    def _finish_checkout(self, code: str = "", message: str = "") -> None:
        """The token, the browser and the challenge are of no further use, so they are not kept."""
        self.payment_method = self.browser = self.action_url = self.action_form = self.returned = None
        self.awaits_confirmation, self.result_expected_by = False, None
        self.failure_code, self.failure_message = code, message

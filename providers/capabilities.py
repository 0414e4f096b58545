"""What a provider can do, and what each of its payment methods allows. Nothing else knows how methods differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.db import models


class PaymentMethod(models.TextChoices):
    """Those that can be asked for. A followed payment may have another."""

    CARD = "card"
    APPLE_PAY = "apple_pay", "Apple Pay"
    GOOGLE_PAY = "google_pay", "Google Pay"
    IDEAL = "ideal", "iDEAL"
    BANCONTACT = "bancontact"
    SEPA_DEBIT = "sepa_debit", "SEPA Direct Debit"
    KLARNA = "klarna"


class Usage(models.TextChoices):
    """Why a saved method is charged. The card schemes want to be told."""

    BUYER_PRESENT = "buyer_present", "The buyer is present"
    SUBSCRIPTION = "subscription", "A renewal, without the buyer"
    UNSCHEDULED = "unscheduled", "Unscheduled, without the buyer"


LABELS = {**dict(PaymentMethod.choices), "paypal": "PayPal"}


def label_of(method: str) -> str:
    return LABELS.get(method) or method.replace("_", " ").capitalize()


@dataclass(frozen=True)
class MethodCapabilities:
    # Without it there is no hold: the money moves when the buyer pays.
    delayed_capture: bool
    partial_capture: bool
    # Assumed when the provider states no deadline for the payment itself.
    authorization_lasts: timedelta
    # The longest that the provider takes to say whether the money came, if that is more than seconds.
    result_takes: timedelta = timedelta()
    refund_window: timedelta | None = None
    can_be_disputed: bool = True
    # For this long the buyer's bank can take it back without a cause. Every chargeback of such a method is final.
    returnable_for: timedelta = timedelta()
    # The provider says that it has succeeded before the buyer's bank has seen it.
    confirms_before_funds: bool = False
    # Empty means all.
    currencies: frozenset[str] = frozenset()
    # In minor units.
    largest_amount: int | None = None
    # The fields that a payment must have for it, by their names in the API.
    needs: tuple[str, ...] = ()
    can_be_saved: bool = False


Method = MethodCapabilities  # Its earlier name, which adapters outside this package may use.

EUROS = frozenset({"EUR"})
WITHOUT_HOLD = MethodCapabilities(delayed_capture=False, partial_capture=False, authorization_lasts=timedelta())


@dataclass(frozen=True)
class Capabilities:
    """`methods` is keyed by `PaymentMethod`, and by a card brand where that differs from other cards."""

    methods: Mapping[str, MethodCapabilities]
    # How long the provider remembers an idempotency key.
    keys_last: timedelta
    # Whether a payment can be read back. If not, only a repeated request, a webhook or a report tells.
    lookup: bool
    # Whether the provider tries a reversed capture or refund again by itself.
    retries_reversals: bool
    # Whether a chargeback's report line always carries the id that its webhooks have.
    reports_name_disputes: bool = False
    # The least and the most time that a buyer can be given to pay. Our own link to the checkout lasts 25 hours.
    checkout_minutes: tuple[int, int] = (31, 23 * 60)
    # Whether the call that authorizes a token can capture it too. See `Instruction.capture_at_once`.
    captures_at_once: bool = False
    # Whether a payment that is read back comes with its refunds. If not, their absence proves nothing.
    lists_refunds: bool = True

    @property
    def payment_methods(self) -> list[PaymentMethod]:
        return [method for method in PaymentMethod if method in self.methods]

    def method(self, card_brand: str = "", name: str = "") -> MethodCapabilities:
        return self.methods.get(card_brand) or self.methods.get(name) or self.methods["card"]

"""The test cards, and the other ways to pay on a hosted page. Every provider takes them by the same names."""

from dataclasses import dataclass, replace

from sandbox.days import DAY_SECONDS

# Long enough that "later" is a separate step, short enough to watch in a demo.
LATER_SECONDS = 3


@dataclass(frozen=True)
class Decline:
    code: str
    decline_code: str
    message: str


@dataclass(frozen=True)
class Card:
    label: str
    last4: str
    brand: str = "visa"
    decline: Decline | None = None
    needs_authentication: bool = False
    challenge_is_posted: bool = False
    refunds_fail: bool = False
    refunds_wait: bool = False
    gets_disputed: bool = False
    method: str = "card"
    # Of a debit: how long the buyer's bank takes, whether it then refuses, and how long after that it takes it back.
    takes_seconds: int = 0
    bounces: bool = False
    returns_after_seconds: int = 0

    @property
    def is_card(self) -> bool:
        return self.method in ("card", "apple_pay", "google_pay")

    @property
    def can_hold(self) -> bool:
        return self.method not in ("ideal", "bancontact") and self.brand != "bancontact"


GENERIC = Decline("card_declined", "generic_decline", "Your card was declined.")
INSUFFICIENT_FUNDS = Decline("card_declined", "insufficient_funds", "Your card has insufficient funds.")
EXPIRED = Decline("expired_card", "expired_card", "Your card has expired.")
AUTHENTICATION_REQUIRED = Decline(
    "authentication_required", "authentication_required", "Your card was declined. It requires authentication."
)
REFUSED = Decline("payment_method_provider_decline", "generic_decline", "The payment was refused.")
_DEBIT = Card("Debit that takes five days", "3000", brand="", method="sepa_debit", takes_seconds=5 * DAY_SECONDS)

CARDS = {
    "pm_card_visa": Card("Visa", "4242"),
    "pm_card_mastercard": Card("Mastercard", "4444", brand="mastercard"),
    "pm_card_threeDSecure2Required": Card("Asks for 3D Secure", "3220", needs_authentication=True),
    "pm_card_threeDSecureRequired": Card(
        "Asks for 3D Secure, by a posted form", "3063", needs_authentication=True, challenge_is_posted=True
    ),
    "pm_card_bancontact": Card("Bancontact", "4449", brand="bancontact"),
    "pm_card_visa_chargeDeclined": Card("Declined", "0002", decline=GENERIC),
    "pm_card_visa_chargeDeclinedInsufficientFunds": Card("Insufficient funds", "9995", decline=INSUFFICIENT_FUNDS),
    "pm_card_chargeDeclinedExpiredCard": Card("Expired", "0069", decline=EXPIRED),
    "pm_card_refundFail": Card("Refunds fail later", "5126", refunds_fail=True),
    "pm_card_pendingRefund": Card("Refunds are slow", "7726", refunds_wait=True),
    "pm_card_createDispute": Card("Disputed after capture", "0259", gets_disputed=True),
    "pm_apple_pay": Card("Apple Pay", "4242", method="apple_pay"),
    "pm_google_pay": Card("Google Pay", "4444", brand="mastercard", method="google_pay"),
    "pm_ideal": Card("iDEAL", "", brand="", method="ideal"),
    "pm_ideal_declined": Card("iDEAL, refused at the bank", "", brand="", method="ideal", decline=REFUSED),
    "pm_bancontact": Card("Bancontact app", "", brand="", method="bancontact"),
    "pm_klarna": Card("Klarna", "", brand="", method="klarna"),
    "pm_klarna_declined": Card("Klarna, refused", "", brand="", method="klarna", decline=REFUSED),
    "pm_sepa_debit": _DEBIT,
    "pm_sepa_debit_bounces": replace(_DEBIT, label="Debit without funds", bounces=True),
    "pm_sepa_debit_returned": replace(
        _DEBIT, label="Debit that comes back after three weeks", returns_after_seconds=21 * DAY_SECONDS
    ),
    "pm_sepa_debit_quick": replace(_DEBIT, label="Debit that takes seconds", takes_seconds=LATER_SECONDS),
    "pm_sepa_debit_quick_returned": replace(
        _DEBIT,
        label="Debit that takes seconds, and then comes back",
        takes_seconds=LATER_SECONDS,
        returns_after_seconds=3 * LATER_SECONDS,
    ),
}
EUROS_ONLY = ("ideal", "bancontact", "sepa_debit")

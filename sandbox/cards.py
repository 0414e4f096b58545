"""The test cards. Every provider takes them by Stripe's token names."""

from dataclasses import dataclass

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


GENERIC = Decline("card_declined", "generic_decline", "Your card was declined.")
INSUFFICIENT_FUNDS = Decline("card_declined", "insufficient_funds", "Your card has insufficient funds.")
EXPIRED = Decline("expired_card", "expired_card", "Your card has expired.")
AUTHENTICATION_REQUIRED = Decline(
    "authentication_required", "authentication_required", "Your card was declined. It requires authentication."
)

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
}

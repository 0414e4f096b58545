"""Evidence and declines in words that a person reads."""

from core.money import EXPONENTS, format_money
from providers.capabilities import PaymentMethod, label_of
from providers.evidence import Evidence, Verdict

OUTCOMES = {
    Verdict.PENDING: "is under way",
    Verdict.NEEDS_BUYER: "waits for the buyer",
    Verdict.DECLINED: "was declined",
    Verdict.SUCCEEDED: "succeeded",
    Verdict.FAILED: "failed",
    Verdict.REVERSED: "was taken back",
    Verdict.RELEASED: "only released what was not captured",
    Verdict.WARNED: "may follow a fraud warning",
    Verdict.OPENED: "was opened",
    Verdict.NOTED: "has news",
    Verdict.WON: "was won",
    Verdict.LOST: "was lost",
}

DECLINES = {
    "card_declined": "The bank declined the card and gave no reason.",
    "generic_decline": "The bank declined the card and gave no reason.",
    "do_not_honor": "The bank declined the card and gave no reason.",
    "insufficient_funds": "There is not enough money on the card.",
    "card_velocity_exceeded": "The card is over one of its limits.",
    "expired_card": "The card has expired.",
    "incorrect_cvc": "The card's security code was wrong.",
    "incorrect_number": "The card number was wrong.",
    "lost_card": "The card is reported lost. Tell the buyer only that it was declined.",
    "stolen_card": "The card is reported stolen. Tell the buyer only that it was declined.",
    "fraudulent": "The payment looked fraudulent. Tell the buyer only that it was declined.",
    "authentication_required": "The bank wants the buyer to confirm this payment with 3D Secure.",
    "payment_intent_authentication_failure": "The buyer did not pass the bank's 3D Secure check.",
    "processing_error": "The bank had a technical fault. Another try may work.",
}


def describe_evidence(evidence: Evidence) -> str:
    is_money = evidence.amount and evidence.currency in EXPONENTS
    amount = f" of {format_money(evidence.amount or 0, evidence.currency)}" if is_money else ""
    return f"The {evidence.subject}{amount} {OUTCOMES[evidence.verdict]}"


def describe_failure(code: str, message: str) -> str:
    """For staff. The provider's own message is written for the buyer."""
    return DECLINES.get(code, message)


def describe_method(method: str, brand: str, last4: str) -> str:
    """Such as “Visa ···· 4242”, “Apple Pay, Visa ···· 4242” or “iDEAL”."""
    names = dict.fromkeys([label_of(method) * (method != PaymentMethod.CARD), brand.title()])
    return ", ".join(filter(None, names)) + f" ···· {last4}" * bool(last4)

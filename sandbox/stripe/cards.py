"""Payment methods: the test tokens, and those that are saved for a customer."""

from sandbox.cards import CARDS, EUROS_ONLY, Card
from sandbox.stripe.account import Account, new_id
from sandbox.stripe.errors import ParameterError, StripeError, no_such
from sandbox.wire import Json

KIND = "payment_method"
KLARNA_CURRENCIES = "aud cad chf czk dkk eur gbp nok nzd pln ron sek usd"
LARGEST_DEBIT = 1_000_000


def card_for(account: Account, token: str) -> Card:
    saved = None if token in CARDS else account.world.objects.get(account.id, KIND, token)
    if token not in CARDS and not saved:
        raise no_such("PaymentMethod", token, "payment_method")
    return CARDS[saved["_card"] if saved else token]


def type_of(card: Card) -> str:
    return "card" if card.is_card else card.method


def eligible_types(allowed: list[str], amount: int, currency: str, intent_data: Json) -> list[str]:
    """A page leaves out what cannot honour it, without a word."""
    fits = {
        "card": True,
        "klarna": currency in KLARNA_CURRENCIES.split(),
        **dict.fromkeys(EUROS_ONLY, currency == "eur" and intent_data.get("capture_method") != "manual"),
    }
    return [type for type in allowed if fits.get(type) and (type != "sepa_debit" or amount <= LARGEST_DEBIT)]


def check_owner(account: Account, token: str, customer: str | None) -> None:
    saved = None if token in CARDS else account.get(KIND, token)
    if saved and (not customer or saved["customer"] != customer):
        raise ParameterError("This PaymentMethod is detached, or belongs to another Customer.", "payment_method")


def save(account: Account, token: str, customer: str) -> str:
    type = type_of(CARDS[token])
    saved: Json = {"id": new_id("pm"), "object": KIND, "created": account.now, "livemode": False, "type": type}
    account.add(saved | {"billing_details": {}, "customer": customer, "_card": token})
    return str(saved["id"])


def detach(account: Account, params: Json) -> Json:
    saved = account.get(KIND, params["id"])
    if saved["customer"] is None:
        raise StripeError("The payment method you provided is not attached to a customer so detachment is impossible.")
    account.save(saved, customer=None)
    return saved

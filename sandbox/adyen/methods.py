"""The ways to pay, by Adyen's names, and those that are stored for a shopper."""

import time

from sandbox.adyen.account import Account
from sandbox.adyen.errors import AdyenError, Rejected
from sandbox.cards import CARDS, EUROS_ONLY, Card
from sandbox.wire import Json

STORED = "adyen.stored"
BRANDS = {"visa": "visa", "mastercard": "mc", "bancontact": "bcmc"}
TYPES = {
    "card": "scheme",
    "apple_pay": "applepay",
    "google_pay": "googlepay",
    "ideal": "ideal",
    "bancontact": "bcmc_mobile",
    "sepa_debit": "sepadirectdebit",
    "klarna": "klarna",
}
NEEDED_FOR_KLARNA = ("lineItems", "countryCode", "shopperEmail", "shopperReference")


def brand_of(card: Card) -> str:
    return BRANDS.get(card.brand) or TYPES[card.method]


def offered(request: Json) -> list[str]:
    """A page leaves out what cannot honour it, without a word."""
    allowed = request.get("allowedPaymentMethods", ["scheme"])
    unfit = [*EUROS_ONLY * (request["amount"]["currency"] != "EUR")]
    unfit += ["klarna"] * (not request.keys() >= {*NEEDED_FOR_KLARNA})
    return [token for token, card in CARDS.items() if TYPES[card.method] in allowed and card.method not in unfit]


def adds_up(request: Json) -> bool:
    total = sum(item["quantity"] * item["amountIncludingTax"] for item in request.get("lineItems") or ())
    return bool(total == request["amount"]["value"])


def check_lines(payment: Json, request: Json) -> None:
    """Of a capture or a refund."""
    is_part = request.get("amount", payment["amount"]) != payment["amount"]
    if payment["brand"] == "klarna" and is_part and not adds_up(request):
        raise Rejected("The line items do not add up to the amount")


def details(payment: Json) -> Json:
    """What `additionalData` says of how it was paid."""
    card = CARDS[payment["card"]]
    if not card.is_card:
        return {"iban": f"DE8937040044053201{card.last4}"} if card.last4 else {}
    wallet = {} if card.method == "card" else {"paymentMethodVariant": f"{payment['brand']}_{TYPES[card.method]}"}
    return {"cardSummary": card.last4, **wallet}


def store(account: Account, payment: Json) -> Json:
    """The same card of the same shopper keeps its token. Returns what the webhook adds for it."""
    card, shopper = CARDS[payment["card"]], payment.get("stores_for")
    if not shopper or card.method not in ("card", "sepa_debit"):
        return {}
    known = account.all(STORED, shopper=shopper, card=payment["card"])
    stored = known[0] if known else account.add(STORED, {"shopper": shopper, "card": payment["card"]})
    expiry = {"expiryDate": f"3/{time.gmtime(account.now).tm_year + 3}"} if card.is_card else {}
    return {"tokenization.storedPaymentMethodId": stored["id"], "tokenization.shopperReference": shopper, **expiry}


def card_named_in(account: Account, request: Json) -> str:
    """A test card's name stands for a card that every shopper has stored."""
    token = request["paymentMethod"]["storedPaymentMethodId"]
    name = token if token.startswith("pm_card_") else _stored(account, token, request)["card"]
    if name not in CARDS or TYPES[CARDS[name].method] != request["paymentMethod"]["type"]:
        raise AdyenError("800", "Contract not found")
    return str(name)


def delete(account: Account, request: Json) -> Json:
    account.world.objects.remove(_stored(account, request["storedPaymentMethodId"], request)["id"])
    return {}


def _stored(account: Account, token: str, request: Json) -> Json:
    stored = account.find(STORED, token)
    if stored is None or stored["shopper"] != request.get("shopperReference"):
        raise AdyenError("800", "Contract not found")
    return stored

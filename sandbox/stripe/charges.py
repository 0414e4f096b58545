"""Charges: one for each attempt that reaches the card's issuer."""

import time

from sandbox.cards import CARDS, Decline
from sandbox.stripe.account import Account, new_id
from sandbox.wire import Json

HOLD_SECONDS = 7 * 24 * 3600


def create(account: Account, intent: Json, decline: Decline | None) -> Json:
    card = CARDS[intent["payment_method"]]
    details = {
        "brand": card.brand,
        "country": "US",
        "exp_month": 12,
        "exp_year": time.gmtime(account.now).tm_year + 3,
        "funding": "credit",
        "last4": card.last4,
        "network": card.brand,
    }
    if intent["capture_method"] == "manual" and not decline:
        details["capture_before"] = account.now + HOLD_SECONDS
    charge = {
        "id": new_id("ch"),
        "object": "charge",
        "amount": intent["amount"],
        "amount_captured": 0,
        "amount_refunded": 0,
        "balance_transaction": None,
        "billing_details": {"address": None, "email": None, "name": None, "phone": None},
        "captured": False,
        "created": account.now,
        "currency": intent["currency"],
        "customer": intent["customer"],
        "description": intent["description"],
        "disputed": False,
        "failure_code": decline.code if decline else None,
        "failure_message": decline.message if decline else None,
        "livemode": False,
        "metadata": intent["metadata"],
        "outcome": {
            "network_status": "declined_by_network" if decline else "approved_by_network",
            "reason": decline.decline_code if decline else None,
            "type": "issuer_declined" if decline else "authorized",
        },
        "paid": not decline,
        "payment_intent": intent["id"],
        "payment_method": intent["payment_method"],
        "payment_method_details": {"card": details, "type": "card"},
        "receipt_email": intent["receipt_email"],
        "refunded": False,
        "status": "failed" if decline else "succeeded",
    }
    account.add(charge, parent=intent["id"])
    return charge


def latest(account: Account, intent: Json) -> Json:
    return account.get("charge", intent["latest_charge"])

"""Charges: one for each attempt that reaches the card's issuer."""

import time

from sandbox.cards import Card, Decline
from sandbox.days import midnight
from sandbox.stripe.account import Account, new_id
from sandbox.stripe.cards import card_for, type_of
from sandbox.wire import Json

HOLD_SECONDS = 7 * 24 * 3600
KLARNA_HOLD_DAYS = 28


def create(account: Account, intent: Json, decline: Decline | None) -> Json:
    card = card_for(account, intent["payment_method"])
    type, details = type_of(card), _details(account, card)
    if card.is_card and is_held(intent, type) and not decline:
        details["capture_before"] = account.now + HOLD_SECONDS
    charge = {
        "id": new_id("ch" if card.is_card else "py"),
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
        "payment_method_details": {type: details, "type": type},
        "receipt_email": intent["receipt_email"],
        "refunded": False,
        "status": "failed" if decline else "succeeded",
    }
    account.add(charge, parent=intent["id"])
    return charge


def latest(account: Account, intent: Json) -> Json:
    return account.get("charge", intent["latest_charge"])


def is_held(intent: Json, type: str) -> bool:
    own = (intent.get("payment_method_options") or {}).get(type, {})
    return "manual" in (intent["capture_method"], own.get("capture_method"))


def lapses_at(charge: Json) -> int:
    stated = charge["payment_method_details"].get("card", {}).get("capture_before")
    return int(stated or midnight(charge["created"], days_later=KLARNA_HOLD_DAYS))


def _details(account: Account, card: Card) -> Json:
    if not card.is_card:
        return {"last4": card.last4} if card.last4 else {}
    return {
        "brand": card.brand,
        "country": "US",
        "exp_month": 12,
        "exp_year": time.gmtime(account.now).tm_year + 3,
        "funding": "credit",
        "last4": card.last4,
        "network": card.brand,
        **({} if card.method == "card" else {"wallet": {"type": card.method}}),
    }

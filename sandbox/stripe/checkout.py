"""Checkout Sessions. A session has no intent until the buyer first tries a card, and then keeps that one."""

from sandbox.stripe import cards, intents
from sandbox.stripe.account import Account, new_id
from sandbox.stripe.checks import merged_metadata
from sandbox.stripe.currencies import check_chargeable
from sandbox.stripe.errors import ParameterError, StripeError
from sandbox.wire import Json

EXPIRE = "stripe.expire_session"
PAGE_PATH = "/stripe/checkout/"
SHORTEST_SECONDS = 30 * 60
LONGEST_SECONDS = 24 * 3600
# A client that asks for exactly the shortest life read its clock a moment before the sandbox does.
TRANSIT_SECONDS = 5


def create(account: Account, params: Json) -> Json:
    items = params["line_items"]
    currency = items[0]["price_data"]["currency"]
    if any(item["price_data"]["currency"] != currency for item in items):
        raise ParameterError("All line items must be in the same currency.", "line_items")
    total = sum(item["price_data"]["unit_amount"] * item["quantity"] for item in items)
    check_chargeable(total, currency, "line_items")
    if "customer" in params and "customer_email" in params:
        raise ParameterError("You may only specify one of these parameters: customer, customer_email.", "customer")
    if "customer" in params and "customer_creation" in params:
        raise ParameterError("`customer_creation` cannot be used with `customer`.", "customer_creation")
    intent_data, allowed = params.get("payment_intent_data", {}), params.get("allowed_payment_method_types", ["card"])
    if not (types := cards.eligible_types(allowed, total, currency, intent_data)):
        raise ParameterError("No allowed payment method type is eligible.", "allowed_payment_method_types")
    expires_at = params.get("expires_at", account.now + LONGEST_SECONDS)
    if not SHORTEST_SECONDS - TRANSIT_SECONDS <= expires_at - account.now <= LONGEST_SECONDS:
        raise ParameterError("`expires_at` must be from 30 minutes to 24 hours after creation.", "expires_at")
    session_id = new_id("cs_test")
    session = {
        "id": session_id,
        "object": "checkout.session",
        "allowed_payment_method_types": params.get("allowed_payment_method_types"),
        "amount_subtotal": total,
        "amount_total": total,
        "automatic_tax": {"enabled": False, "status": None},
        "cancel_url": params.get("cancel_url"),
        "client_reference_id": params.get("client_reference_id"),
        "created": account.now,
        "currency": currency,
        "custom_fields": [],
        "custom_text": {"shipping_address": None, "submit": None},
        "customer": params.get("customer"),
        "customer_creation": params.get("customer_creation"),
        "customer_email": params.get("customer_email"),
        "expires_at": expires_at,
        "livemode": False,
        "metadata": merged_metadata({}, params.get("metadata", {})),
        "mode": "payment",
        "payment_intent": None,
        "payment_method_types": types,
        "payment_status": "unpaid",
        "shipping_options": [],
        "status": "open",
        "success_url": params["success_url"],
        "ui_mode": "hosted_page",
        "url": account.world.url + PAGE_PATH + session_id,
        "_intent_data": intent_data | {"payment_method_options": params.get("payment_method_options")},
        "_products": [item["price_data"]["product_data"]["name"] for item in items],
    }
    account.add(session)
    account.schedule(EXPIRE, session, due=expires_at)
    return session


def intent_of(account: Account, session: Json) -> Json | None:
    return account.get("payment_intent", session["payment_intent"]) if session["payment_intent"] else None


def pay(account: Account, session: Json, token: str) -> Json:
    intent = intent_of(account, session)
    if intent is None:
        if session.get("customer_creation") == "always":
            session["customer"] = new_id("cus")
        params = {"amount": session["amount_total"], "currency": session["currency"], "customer": session["customer"]}
        params["allowed_payment_method_types"] = session["payment_method_types"]
        intent = intents.create(account, params | session["_intent_data"], session_id=session["id"])
        account.save(session, payment_intent=intent["id"])
    intents.confirm(account, intent, {"payment_method": token, "return_url": session["url"]})
    complete_if_authorized(account, session, intent)
    return intent


def complete_if_authorized(account: Account, session: Json, intent: Json) -> None:
    if intent["status"] in ("requires_capture", "processing", "succeeded"):
        payment_status = "paid" if intent["status"] == "succeeded" else "unpaid"
        account.save(session, status="complete", payment_status=payment_status, url=None)
        account.world.timers.clear(EXPIRE, session["id"])
        account.emit("checkout.session.completed", session)


def note_capture(account: Account, intent: Json) -> None:
    if intent["_session"]:
        account.save(account.get("checkout.session", intent["_session"]), payment_status="paid")


def expire(account: Account, session: Json) -> None:
    if session["status"] != "open":
        raise StripeError(f"Only an open Checkout Session can be expired. This one is {session['status']}.")
    if intent := intent_of(account, session):
        intents.cancel(account, intent, "expired")
    account.save(session, status="expired", url=None)
    account.world.timers.clear(EXPIRE, session["id"])
    account.emit("checkout.session.expired", session)

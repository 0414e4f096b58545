"""The life of a payment intent."""

from sandbox import cards
from sandbox.movements import Kind
from sandbox.stripe import charges, debits, disputes, transactions
from sandbox.stripe.account import Account, new_id, public
from sandbox.stripe.cards import card_for, check_owner, save, type_of
from sandbox.stripe.checks import merged_metadata
from sandbox.stripe.currencies import check_chargeable, check_step
from sandbox.stripe.errors import ParameterError, StripeError
from sandbox.wire import Json

LAPSE = "stripe.lapse_authorization"
CHALLENGE_PATH = "/stripe/3ds/"
UNAUTHORIZED = ("requires_payment_method", "requires_confirmation", "requires_action")


def create(account: Account, params: Json, *, session_id: str | None = None) -> Json:
    check_chargeable(params["amount"], params["currency"], "amount")
    if "allowed_payment_method_types" in params and "automatic_payment_methods" in params:
        raise ParameterError(
            "You may only specify one of these parameters: allowed_payment_method_types, automatic_payment_methods.",
            "automatic_payment_methods",
        )
    for name in ("return_url", "error_on_requires_action", "off_session"):
        if name in params and not params.get("confirm"):
            raise ParameterError(f"The parameter `{name}` cannot be passed unless `confirm` is set to true.", name)
    if token := params.get("payment_method"):
        card_for(account, token)
    intent_id = new_id("pi")
    intent: Json = {
        "id": intent_id,
        "object": "payment_intent",
        "allowed_payment_method_types": params.get("allowed_payment_method_types"),
        "amount": params["amount"],
        "amount_capturable": 0,
        "amount_received": 0,
        "automatic_payment_methods": params.get("automatic_payment_methods"),
        "canceled_at": None,
        "cancellation_reason": None,
        "capture_method": params.get("capture_method", "automatic_async"),
        "client_secret": new_id(f"{intent_id}_secret"),
        "confirmation_method": "automatic",
        "created": account.now,
        "currency": params["currency"],
        "customer": params.get("customer"),
        "description": params.get("description"),
        "last_payment_error": None,
        "latest_charge": None,
        "livemode": False,
        "metadata": merged_metadata({}, params.get("metadata", {})),
        "next_action": None,
        "payment_method": token,
        "payment_method_options": params.get("payment_method_options"),
        "payment_method_types": params.get("allowed_payment_method_types", ["card"]),
        "receipt_email": params.get("receipt_email"),
        "setup_future_usage": params.get("setup_future_usage"),
        "statement_descriptor_suffix": params.get("statement_descriptor_suffix"),
        "status": "requires_confirmation" if token else "requires_payment_method",
        "_session": session_id,
        "_return_url": None,
    }
    account.add(intent)
    account.world.objects.set_tags(intent_id, intent["metadata"])
    account.emit("payment_intent.created", intent)
    return intent


def confirm(account: Account, intent: Json, params: Json) -> None:
    """A decline is an outcome, not an exception: it is left in `last_payment_error`."""
    _require(intent, UNAUTHORIZED, "confirm")
    token = params.get("payment_method", intent["payment_method"])
    if token is None:
        raise unexpected_state(intent, "You cannot confirm this PaymentIntent because it's missing a payment method.")
    card = card_for(account, token)
    check_owner(account, token, intent["customer"])
    for name in ("allowed_payment_method_types", "capture_method", "receipt_email"):
        intent[name] = params.get(name, intent[name])
    if type_of(card) not in (intent["allowed_payment_method_types"] or ["card"]):
        raise ParameterError(f"A {type_of(card)} is not among the allowed payment method types.", "payment_method")
    if card.method in cards.EUROS_ONLY and (intent["currency"], intent["capture_method"] == "manual") != ("eur", False):
        raise ParameterError(f"A {card.method} is in euros, and is captured automatically.", "payment_method")
    intent.update(payment_method=token, last_payment_error=None, next_action=None, _return_url=params.get("return_url"))
    if card.decline:
        _decline(account, intent, card.decline)
    elif not card.needs_authentication:
        _authorize(account, intent)
    elif params.get("error_on_requires_action") or params.get("off_session"):
        _decline(account, intent, cards.AUTHENTICATION_REQUIRED)
    else:
        target = {"url": account.world.url + CHALLENGE_PATH + intent["id"], "return_url": intent["_return_url"]}
        next_action = {"type": "redirect_to_url", "redirect_to_url": target}
        account.save(intent, status="requires_action", next_action=next_action)
        account.emit("payment_intent.requires_action", intent)


def finish_challenge(account: Account, intent: Json, *, passed: bool) -> None:
    intent["next_action"] = None
    if passed:
        _authorize(account, intent)
    else:
        error = {
            "type": "invalid_request_error",
            "code": "payment_intent_authentication_failure",
            "message": "The card could not be authenticated. Try again or use another card.",
        }
        _fail(account, intent, error)


def capture(account: Account, intent: Json, params: Json) -> None:
    _require(intent, ("requires_capture",), "capture")
    if not params.get("final_capture", True):
        raise ParameterError("Multicapture is not available for this PaymentIntent.", "final_capture")
    capturable: int = intent["amount_capturable"]
    amount = params.get("amount_to_capture", capturable)
    check_step(amount, intent["currency"], "amount_to_capture")
    if amount > capturable:
        raise StripeError(
            "The amount to capture is greater than the amount that can be captured.",
            code="amount_too_large",
            param="amount_to_capture",
        )
    if "metadata" in params:
        intent["metadata"] = merged_metadata(intent["metadata"], params["metadata"])
        account.world.objects.set_tags(intent["id"], intent["metadata"])
    account.world.timers.clear(LAPSE, intent["id"])
    _collect(account, intent, charges.latest(account, intent), amount, "charge.captured")


def cancel(account: Account, intent: Json, reason: str | None) -> None:
    _require(intent, (*UNAUTHORIZED, "requires_capture"), "cancel")
    if intent["status"] == "requires_capture":
        account.move(Kind.CANCEL, intent, intent["amount_capturable"])
        account.world.timers.clear(LAPSE, intent["id"])
    account.save(
        intent,
        status="canceled",
        amount_capturable=0,
        canceled_at=account.now,
        cancellation_reason=reason,
        next_action=None,
    )
    account.emit("payment_intent.canceled", intent)


def cancel_on_request(account: Account, intent: Json, reason: str | None) -> None:
    if intent["_session"] and intent["status"] in UNAUTHORIZED:
        raise unexpected_state(
            intent, "You cannot cancel a PaymentIntent of an open Checkout Session. Expire the Session instead."
        )
    cancel(account, intent, reason)


def lapse(account: Account, intent: Json) -> None:
    _require(intent, ("requires_capture",), "expire")
    account.emit("charge.expired", charges.latest(account, intent))
    cancel(account, intent, "expired")


def unexpected_state(intent: Json, message: str) -> StripeError:
    return StripeError(message, code="payment_intent_unexpected_state", payment_intent=public(intent))


def _require(intent: Json, statuses: tuple[str, ...], verb: str) -> None:
    if intent["status"] not in statuses:
        raise unexpected_state(
            intent,
            f"You cannot {verb} this PaymentIntent because it has a status of {intent['status']}. "
            f"It must have one of these: {', '.join(statuses)}.",
        )


def _authorize(account: Account, intent: Json) -> None:
    card = card_for(account, intent["payment_method"])
    if intent.get("setup_future_usage") and intent["customer"] and intent["payment_method"] in cards.CARDS:
        intent["payment_method"] = save(account, intent["payment_method"], intent["customer"])
    charge = charges.create(account, intent, None)
    intent["latest_charge"] = charge["id"]
    if card.takes_seconds:
        debits.begin(account, intent, charge, card)
        return
    account.move(Kind.AUTHORIZE, intent, intent["amount"])
    if not charges.is_held(intent, type_of(card)):
        _collect(account, intent, charge, intent["amount"], "charge.succeeded")
        return
    account.save(intent, status="requires_capture", amount_capturable=intent["amount"])
    account.schedule(LAPSE, intent, due=charges.lapses_at(charge))
    account.emit("charge.succeeded", charge)
    account.emit("payment_intent.amount_capturable_updated", intent)


def _collect(account: Account, intent: Json, charge: Json, amount: int, charge_event: str) -> None:
    transaction = transactions.for_capture(account, charge, amount)
    account.save(charge, captured=True, amount_captured=amount, balance_transaction=transaction["id"])
    account.save(intent, status="succeeded", amount_capturable=0, amount_received=amount)
    account.move(Kind.CAPTURE, intent, amount)
    account.emit(charge_event, charge)
    account.emit("payment_intent.succeeded", intent)
    if card_for(account, charge["payment_method"]).gets_disputed:
        account.schedule(disputes.OPEN, intent, due=account.world.clock.now() + cards.LATER_SECONDS)


def _decline(account: Account, intent: Json, decline: cards.Decline) -> None:
    charge = charges.create(account, intent, decline)
    intent["latest_charge"] = charge["id"]
    account.emit("charge.failed", charge)
    _fail(account, intent, {"type": "card_error", "charge": charge["id"], **vars(decline)})


def _fail(account: Account, intent: Json, error: Json) -> None:
    account.save(intent, status="requires_payment_method", payment_method=None, last_payment_error=error)
    account.emit("payment_intent.payment_failed", intent)

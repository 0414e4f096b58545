"""The parameters with which an authorization begins: an intent for a token, or a hosted page."""

from providers.adapter import Instruction, OrderLine
from providers.stripe.client import Json
from providers.stripe.constants import CAPABILITIES, OPERATION_TAG, PAYMENT_TAG, UNITS, WALLETS


def intent(instruction: Instruction) -> Json:
    """The capture method is set on the intent and not by its confirm, so that every confirm is the same request.

    An intent that an earlier version made for manual capture is then still confirmed under its key, and captured after.
    `automatic_async` would leave the charge without its balance transaction for up to an hour.
    """
    return {
        "amount": amount(instruction),
        "currency": instruction.currency.lower(),
        "allowed_payment_method_types": _types(instruction),
        "customer": instruction.provider_customer_id or None,
        **_intent_data(instruction, "automatic" if instruction.capture_at_once else "manual"),
    }


def session(instruction: Instruction) -> Json:
    """Manual capture for a whole page would hide the methods that cannot hold, so a mixed one asks by method."""
    types, customer, saves = _types(instruction), instruction.provider_customer_id, instruction.save_method
    holding = [name for name in types if CAPABILITIES.methods[name].delayed_capture]
    is_mixed, back = holding != types, instruction.return_url and instruction.return_url.reveal()
    whole = OrderLine(instruction.description or f"Order {instruction.order_id}", 1, instruction.amount)
    return {
        "mode": "payment",
        "line_items": [_item(line, instruction.currency) for line in instruction.order_lines or [whole]],
        "allowed_payment_method_types": types,
        "client_reference_id": instruction.payment_id,
        "customer": customer or None,
        "customer_email": None if customer else instruction.customer_email or None,
        "customer_creation": "always" if saves and not customer else None,
        "success_url": back,
        "cancel_url": back,
        "expires_at": instruction.expires_at and int(instruction.expires_at.timestamp()),
        "metadata": tags(instruction),
        "payment_intent_data": _intent_data(instruction, "automatic" if is_mixed else "manual")
        | {"setup_future_usage": "off_session" if saves else None},
        "payment_method_options": {name: {"capture_method": "manual"} for name in holding if is_mixed},
    }


def amount(instruction: Instruction) -> int:
    return UNITS.to_provider(instruction.amount, instruction.currency)


def tags(instruction: Instruction) -> Json:
    return {
        PAYMENT_TAG: instruction.payment_id,
        OPERATION_TAG: instruction.operation_id,
        "order_id": instruction.order_id,
    }


def _types(instruction: Instruction) -> list[str]:
    return list(dict.fromkeys("card" if name in WALLETS else str(name) for name in instruction.methods))


def _intent_data(instruction: Instruction, capture_method: str) -> Json:
    description = instruction.description or None
    return {"capture_method": capture_method, "description": description, "metadata": tags(instruction)}


def _item(line: OrderLine, currency: str) -> Json:
    price = {
        "currency": currency.lower(),
        "unit_amount": UNITS.to_provider(line.unit_amount, currency),
        "product_data": {"name": line.name[:250]},
    }
    return {"price_data": price, "quantity": line.quantity}

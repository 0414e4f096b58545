"""What to tell the buyer about an order. It claims only what the store or Tillbook has said."""

from dataclasses import dataclass

from sandbox.shop.store import Order, Reservation, State
from sandbox.shop.tillbook_client import ENDED, Json


@dataclass(frozen=True)
class Progress:
    heading: str
    detail: str
    may_change: bool = False
    may_pay: bool = False


SHIPPED = Progress("Shipped", "Your payment has arrived, and your books are on their way.")
UNKNOWN = Progress("We cannot check your payment right now", "If you have paid, your order is safe.", may_change=True)
UNPAID = Progress("Not paid", "You have not been charged.", may_pay=True)
WAITING = Progress("No payment confirmed yet", "If you have just paid, it will show here.", True, True)
DEBITING = Progress("Your debit is under way", "We will ship when your bank has paid it.", may_change=True)
RETURNED = Progress("Your debit came back", "Your bank has taken the payment back. We will be in touch.")
CANCELING = Progress("Canceling the payment", "We are waiting for the bank to confirm that.", may_change=True)
APPROVED = Progress("Card approved", "We are checking the stock and taking the payment.", may_change=True)
HELD = Progress("Payment under review", "We will ship when the review is over.", may_change=True)
PAID = Progress("Paid", "We are packing your books.", may_change=True)
REFUNDING = Progress("Refunding the payment", "We are waiting for the bank to confirm that.", may_change=True)
REFUNDED = Progress("Refunded", "Your payment has been returned to you.")
ENDINGS: dict[str, Progress] = {
    Reservation.OUT_OF_STOCK: Progress(
        "Out of stock", "We have too few copies, so we canceled the payment. You have not been charged."
    ),
    Reservation.CART_CHANGED: Progress(
        "Your cart changed", "We canceled the payment for the old cart. You have not been charged.", may_pay=True
    ),
}


def progress_of(order: Order, payments: list[Json] | None) -> Progress:
    """`payments` is None when Tillbook could not be asked."""
    payment = payments[0] if payments else None
    if payment and payment["status"] == "refunded":
        return REFUNDED
    if payment and payment["disputed_amount"] and payment["returnable_until"]:
        return RETURNED
    if order.state is State.SHIPPED:
        return SHIPPED
    if payment is None:
        return UNKNOWN if payments is None else UNPAID
    cancel = next((each for each in reversed(payment["operations"]) if each["kind"] == "cancel"), None)
    if payment["status"] in ENDED:
        return ENDINGS.get(cancel["reason"], UNPAID) if cancel else UNPAID
    if cancel and cancel["status"] in ("pending", "unknown"):
        return CANCELING
    if payment["pending_refund_amount"]:
        return REFUNDING
    if payment["fulfillment_hold"]:
        return HELD
    if payment["result_expected_by"]:
        return DEBITING
    if payment["captured_amount"]:
        return PAID
    return APPROVED if payment["status"] == "authorized" else WAITING

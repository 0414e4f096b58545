"""All of the shop's dealings with Tillbook. Any step may be repeated, or race with any other."""

import time
from typing import Any

import urllib3
from standardwebhooks import Webhook

from sandbox.shop.catalogue import BOOKS, CURRENCY
from sandbox.shop.store import Order, Reservation, State, Store

Json = dict[str, Any]

CARD, REMEMBERED_CARD = "card", "remember"
# By name, what the buyer is offered. A way to pay is one of these, or the id of a saved card.
WAYS = {
    CARD: "Card, Apple Pay or Google Pay",
    REMEMBERED_CARD: "Card, and remember it for next time",
    "ideal": "iDEAL",
    "bancontact": "Bancontact",
    "sepa_debit": "SEPA Direct Debit",
    "klarna": "Klarna",
}
ENDED = ("failed", "canceled")
PAID = ("captured", "partially_refunded")
SHIP_ON = ("payment.captured", "payment.released")
CANCEL_WAIT_SECONDS = 10  # After this the buyer is asked to try again.
# A POST is safe to repeat, since it carries its idempotency key.
RETRY = urllib3.Retry(2, allowed_methods=None, status_forcelist=[429, 500, 502, 503, 504], backoff_factor=0.2)


class NoAnswer(Exception):
    """Tillbook was out of reach, or refused. This says nothing about whether the buyer has paid."""


class TillbookClient:
    def __init__(self, store: Store, *, url: str, api_key: str, event_secret: str) -> None:
        self._store, self._url, self._api_key = store, url, api_key
        self._signatures = Webhook(event_secret)
        self._http = urllib3.PoolManager(retries=RETRY, timeout=5, maxsize=8)

    def payments(self, order: Order) -> list[Json]:
        """Newest first. Only the newest can be anything but failed or canceled."""
        return list(self._call("GET", f"/payments?order_id={order.id}&limit=100")["results"])

    def saved_cards(self, customer_id: str) -> list[Json]:
        return list(self._call("GET", f"/saved_methods?customer_id={customer_id}")["results"]) if customer_id else []

    def forget_card(self, customer_id: str, card_id: str) -> None:
        if any(card["id"] == card_id for card in self.saved_cards(customer_id)):
            self._call("POST", f"/saved_methods/{card_id}/remove", {}, key=f"remove-{card_id}")

    def check_out(self, order: Order, return_url: str, way: str = CARD, customer_id: str = "") -> str:
        """Where to send the buyer: to pay, or to the order's page if there is nothing to pay now."""
        deadline = time.monotonic() + CANCEL_WAIT_SECONDS
        while (payments := self.payments(order)) and payments[0]["status"] not in ENDED:
            last = payments[0]
            is_another_way = last["metadata"].get("way", CARD) != way and last["next_action"]
            if _checkout_key(last) == order.checkout_key and not is_another_way:  # Already paid, or in progress.
                return last["checkout_url"] or return_url
            if time.monotonic() > deadline or self._store.order(order.id) != order:
                return return_url
            self._give_up(last, "another way to pay" if is_another_way else Reservation.CART_CHANGED)
            time.sleep(0.2)
        new = {
            "order_id": order.id,
            "amount": order.total,
            "currency": CURRENCY,
            "description": order.description,
            "return_url": return_url,
            "metadata": {"checkout": order.checkout_key, "way": way},
            "customer_id": customer_id,
            **_terms(way, order),
        }
        # A double click sends one key twice. A try after an ended payment needs another, or it would get that one back.
        key = f"{order.checkout_key}-{way}-after-{payments[0]['id'] if payments else 'none'}"
        return self._call("POST", "/payments", new, key=key).get("checkout_url") or return_url

    def cart_changed(self, order: Order) -> None:
        """Closes the page on which the old total could be paid. If the buyer is quicker, `receive` cancels the hold."""
        for payment in self.payments(order)[:1]:
            if self._store.order(order.id) == order and _checkout_key(payment) != order.checkout_key:
                self._give_up(payment, Reservation.CART_CHANGED)

    def receive(self, body: bytes, headers: dict[str, str]) -> None:
        """Raises if the signature is wrong, or if the event should be sent again."""
        event = self._signatures.verify(body, headers)
        about = event["data"]["payment"]
        order = about and self._store.order(about["order_id"])
        if not order:  # The merchant sells through other channels too.
            return
        # Events repeat and overtake each other, so act on the payment as it is now.
        payment = self._call("GET", f"/payments/{about['id']}")
        if payment["status"] in ENDED:
            self._store.unreserve(order.id, payment["id"])
        elif payment["status"] == "refunded":  # Such an order cannot be paid for again.
            self._store.unreserve(order.id, payment["id"])
            self._store.close(order.id)
        elif payment["fulfillment_hold"] or order.state is State.SHIPPED:
            return
        elif "capture" in payment["allowed_actions"]:
            if any(each["kind"] == "capture" for each in payment["operations"]):
                self._give_up(payment, "capture failed")
            elif self._reserve(payment):
                self._ask(payment, "capture", {})
        elif event["type"] in SHIP_ON and payment["status"] in PAID and self._reserve(payment):
            self._store.ship(order.id, payment["id"])

    def _reserve(self, payment: Json) -> bool:
        """Asked again before shipping, since staff can capture a payment by hand."""
        outcome = self._store.reserve(payment["order_id"], _checkout_key(payment), payment["id"])
        if outcome is not Reservation.MADE:
            self._give_up(payment, outcome)
        return outcome is Reservation.MADE

    def _give_up(self, payment: Json, reason: str) -> None:
        if "cancel" in payment["allowed_actions"]:
            self._ask(payment, "cancel", {"reason": reason})
        elif "refund" in payment["allowed_actions"]:
            self._ask(payment, "refunds", {"reason": reason})

    def _ask(self, payment: Json, action: str, body: Json) -> None:
        key = "-".join([action, payment["id"], payment["status"], *body.values()]).replace(" ", "-")
        self._call("POST", f"/payments/{payment['id']}/{action}", body, key=key)

    def _call(self, method: str, path: str, body: Json | None = None, *, key: str = "") -> Json:
        """A 409 is an answer: something else got there first, and its event will follow."""
        headers = {"Authorization": f"Bearer {self._api_key}"} | ({"Idempotency-Key": key} if key else {})
        try:
            response = self._http.request(method, f"{self._url}/api/v1{path}", json=body, headers=headers)
        except urllib3.exceptions.HTTPError as error:
            raise NoAnswer(f"{method} {path} failed: {error}") from error
        if response.status >= 300 and response.status != 409:
            raise NoAnswer(f"{method} {path} got {response.status}: {response.data[:500]!r}")
        return dict(response.json())


def _terms(way: str, order: Order) -> Json:
    """Where there is a hold, the stock is checked before the capture. Elsewhere a sold-out order is refunded."""
    if way in (CARD, REMEMBERED_CARD):
        return {"save_method": way == REMEMBERED_CARD}
    if way not in WAYS:
        return {"saved_method_id": way}
    lines = [{"name": BOOKS[b].title, "quantity": n, "unit_amount": BOOKS[b].price} for b, n in order.cart.items()]
    return {
        "payment_method_types": [way],
        "order_lines": lines,
        "capture": "manual" if way == "klarna" else "automatic",
    }


def _checkout_key(payment: Json) -> str:
    return str(payment["metadata"].get("checkout", ""))

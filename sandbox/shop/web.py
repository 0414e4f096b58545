"""The shop's routes, on loopback only."""

import hashlib
import logging
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from standardwebhooks import WebhookVerificationError

from sandbox.shop import pages
from sandbox.shop.catalogue import BOOKS
from sandbox.shop.progress import progress_of
from sandbox.shop.store import State, Store
from sandbox.shop.tillbook_client import CARD, Json, NoAnswer, TillbookClient

COOKIE, CUSTOMER = "demo_shop_order", "demo_shop_customer"
MAX_BODY_BYTES = 1 << 20
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}

log = logging.getLogger("shop")


class Shop(ThreadingHTTPServer):
    request_queue_size = 64  # Events come eight at a time, beside the buyers.

    def __init__(self, port: int, store: Store, tillbook: TillbookClient) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.store, self.tillbook = store, tillbook
        self.url = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Shop
    timeout = 30

    def do_GET(self) -> None:
        """The query is dropped unread: what a browser brings back proves nothing."""
        match self.path.partition("?")[0].split("/")[1:]:
            case [""]:
                self._front()
            case ["orders", order_id]:
                self._order(order_id)
            case _:
                self._answer(404, pages.message("There is no such page"))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self._answer(413, pages.message("That request is too large"))
            return
        body = self.rfile.read(int(length))
        form = dict(parse_qsl(body.decode(errors="replace")))
        match self.path:
            case "/events":
                self._event(body)
            case "/cart/add" | "/cart/remove" if form.get("book") in BOOKS:
                self._change_cart(form["book"], 1 if self.path == "/cart/add" else -1)
            case "/checkout":
                self._check_out(form.get("order", ""), form.get("key", ""), form.get("way", CARD))
            case "/forget":
                with suppress(NoAnswer):  # The card is then still listed.
                    self.server.tillbook.forget_card(self._customer(), form.get("card", ""))
                self._answer(303, Location="/")
            case "/restock":
                self.server.store.restock()
                self._answer(303, Location="/")
            case _:
                self._answer(404, pages.message("There is no such page"))

    def log_message(self, format: str, *args: object) -> None:
        """No access log, since an order's address is all that it takes to see the order."""

    def _front(self, notice: str = "", status: int = 200) -> None:
        order = self.server.store.order(self._cookie())
        cart = order if order and order.state is State.OPEN else None
        self._answer(status, pages.front(self.server.store.stock(), cart, self._cards() if cart else [], notice))

    def _order(self, order_id: str) -> None:
        if (order := self.server.store.order(order_id)) is None:
            self._answer(404, pages.message("There is no such order"))
            return
        try:
            payments = self.server.tillbook.payments(order)
        except NoAnswer as error:
            log.warning("%s", error)
            payments = None
        progress = progress_of(order, payments)
        self._answer(200, pages.order_page(order, progress, self._cards() if progress.may_pay else []))

    def _change_cart(self, book: str, by: int) -> None:
        order = self.server.store.change_cart(self._cookie(), book, by)
        try:
            self.server.tillbook.cart_changed(order)
        except NoAnswer as error:  # The next checkout or event cancels the old payment.
            log.warning("%s", error)
        self._answer(303, Location="/", Set_Cookie=f"{COOKIE}={order.id}; Path=/; HttpOnly; SameSite=Lax")

    def _check_out(self, order_id: str, key: str, way: str) -> None:
        order = self.server.store.order(order_id)
        if order is None or not order.cart or order.checkout_key != key:
            self._front("Your cart has changed since that page was shown. Check the total.", 409)
            return
        # The shop has no logins: a customer is a browser. A double click must name the same one twice.
        customer_id = self._customer() or hashlib.sha256(order.checkout_key.encode()).hexdigest()[:24]
        try:
            url = self.server.tillbook.check_out(order, f"{self.server.url}/orders/{order.id}", way, customer_id)
            self._answer(303, Location=url, Set_Cookie=f"{CUSTOMER}={customer_id}; Path=/; HttpOnly; SameSite=Lax")
        except NoAnswer as error:
            log.warning("%s", error)
            self._front("We cannot take payments right now. Try again in a moment.", 503)

    def _event(self, body: bytes) -> None:
        try:
            self.server.tillbook.receive(body, dict(self.headers))
        except WebhookVerificationError:
            self._answer(400, "The signature is wrong.")
        except NoAnswer as error:
            log.warning("%s", error)
            self._answer(503, "Send it again.")
        else:
            self._answer(200)

    def _cards(self) -> list[Json]:
        with suppress(NoAnswer):
            return self.server.tillbook.saved_cards(self._customer())
        return []

    def _customer(self) -> str:
        return given if re.fullmatch("[0-9a-f]{24}", given := self._cookie(CUSTOMER)) else ""

    def _cookie(self, wanted: str = COOKIE) -> str:
        """`SimpleCookie` gives up at the first odd one, and every program on 127.0.0.1 shares the browser's jar."""
        pairs = (each.strip().partition("=") for each in self.headers.get("Cookie", "").split(";"))
        return next((value for name, _, value in pairs if name == wanted), "")

    def _answer(self, status: int, text: str = "", **headers: str) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in (HEADERS | headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name.replace("_", "-"), value)
        with suppress(ConnectionError):  # A second click abandons the first one's request.
            self.end_headers()
            self.wfile.write(body)

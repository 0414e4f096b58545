"""Storefronts that retry as the manual says: the same request under the same key, until there is an answer."""

import json
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import PriorityQueue
from random import Random
from typing import Any

import urllib3

from bench.chaos.auditor import Chargebacks, Planted
from bench.rig import http

THREADS = 8
ORDERS_AT_ONCE = 200
POLL_SECONDS = 2.0
# An order whose payment has not moved for this long is left as it is, as a buyer would leave it.
# It is counted in answers, so that an outage takes none of it.
PATIENCE_SECONDS = 60
FATES = {"automatic": 4, "capture": 2, "cancel": 1, "refund": 2, "decline": 1, "dispute": 1, "return": 1}
FATES |= {"page": 2, "twice": 1, "renewal": 1}
# By method, what the buyer picks on the provider's page.
ON_THE_PAGE = {name: f"pm_{name}" for name in ("apple_pay", "google_pay", "ideal", "bancontact", "klarna")}
ON_THE_PAGE |= {"sepa_debit": "pm_sepa_debit_quick", "card": "pm_card_visa"}

Json = dict[str, Any]
Steps = Generator[None, None, Json]


@dataclass
class ClientRecord:
    """What the API has accepted: ids by idempotency key."""

    payments: dict[str, str] = field(default_factory=dict)
    operations: dict[str, str] = field(default_factory=dict)
    contradictions: list[str] = field(default_factory=list)


class Storefronts:
    def __init__(
        self, url: str, api_keys: list[str], control: Callable[..., Any], *, orders: int, seed: int, buyers_leave: bool
    ) -> None:
        """`control` gives orders to the sandbox, through which some buyers dispute and some refunds come back."""
        self.told, self.planted, self.finished, self._control = ClientRecord(), Planted(), 0, control
        self._url, self._keys, self._orders, self._seed = f"{url}/api/v1", api_keys, orders, seed
        self._waiting: PriorityQueue[tuple[float, int, Iterator[None]]] = PriorityQueue()
        self._numbers, self._lock = iter(range(orders)), threading.Lock()
        self._stopping = threading.Event()
        self.takes_orders = True
        self._buyers_tries = round(PATIENCE_SECONDS / POLL_SECONDS) if buyers_leave else sys.maxsize

    def start(self) -> None:
        for _ in range(ORDERS_AT_ONCE):
            self._begin_order()
        for _ in range(THREADS):
            threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _begin_order(self) -> None:
        if (number := next(self._numbers, None)) is not None:
            self._waiting.put((0, number, self._order(number)))

    def _work(self) -> None:
        while not self._stopping.is_set():
            due, number, order = self._waiting.get()
            time.sleep(max(0, due - time.monotonic()))
            if next(order, True) is None:
                self._waiting.put((time.monotonic() + POLL_SECONDS, number, order))
                continue
            with self._lock:
                self.finished += 1
                self._begin_order()

    def _order(self, number: int) -> Iterator[None]:
        while not self.takes_orders:
            yield
        random = Random(f"{self._seed} {number}")
        key, amount = random.choice(self._keys), random.randrange(1_000, 50_000)
        fate = random.choices(list(FATES), list(FATES.values()))[0]
        if fate in ("page", "twice", "renewal"):
            method = {"twice": "ideal", "renewal": random.choice(["card", "sepa_debit"])}.get(fate)
            yield from self._on_the_page(key, number, amount, method or random.choice(list(ON_THE_PAGE)), fate)
            return
        body = {
            "order_id": f"order-{number}",
            "amount": amount,
            "currency": random.choice(["EUR", "USD"]),
            "payment_method": "pm_card_visa_chargeDeclined" if fate == "decline" else "pm_card_visa",
            "capture": "manual" if fate in ("capture", "cancel", "decline") else "automatic",
        }
        for _ in range(random.choice([1, 1, 1, 2])):
            payment = yield from self._post(key, "/payments", body, f"pay-{number}", self.told.payments)
        path, told = f"/payments/{payment['id']}", self.told.operations
        if fate == "cancel":
            yield from self._post(key, f"{path}/cancel", {}, f"cancel-{number}", told)
        elif fate == "capture" and (yield from self._until_allowed(key, path, "capture")):
            yield from self._post(key, f"{path}/capture", {"amount": amount - 100}, f"capture-{number}", told)
        elif fate == "refund" and (yield from self._until_allowed(key, path, "refund")):
            for part in range(3):  # The third asks for more than is left.
                yield from self._post(
                    key, f"{path}/refunds", {"amount": amount * 2 // 5}, f"refund-{number}-{part}", told
                )
        elif fate in ("dispute", "return") and (yield from self._until_allowed(key, path, "refund")):
            yield from (self._dispute if fate == "dispute" else self._return)(key, payment, number, random)

    def _on_the_page(self, key: str, number: int, amount: int, method: str, fate: str) -> Iterator[None]:
        """Then the shop refunds a part, or the buyer pays the page again, or the shop charges what was saved."""
        terms = {"amount": amount, "currency": "EUR", "capture": "automatic", "customer_id": f"buyer-{number}"}
        body = terms | {
            "order_id": f"order-{number}",
            "payment_method_types": [method] if fate == "renewal" else [method, "card"],
            "order_lines": [{"name": "Tea", "quantity": 1, "unit_amount": amount}],
            "customer_email": "buyer@example.com",
            "customer_country": "NL",
            "save_method": fate == "renewal",
        }
        payment = yield from self._post(key, "/payments", body, f"pay-{number}", self.told.payments)
        path = f"/payments/{payment['id']}"
        if not (page := (yield from self._redirected(payment["checkout_url"]))):
            return
        back = http.request("POST", page, body=f"payment_method={ON_THE_PAGE[method]}", redirect=False)
        yield from self._redirected(back.headers["Location"])
        paid = yield from self._until(key, path, lambda now: bool(now["captured_amount"]))
        if paid and fate == "twice":
            self._in_dashboard("authorize", payment, token=ON_THE_PAGE[method])
        elif paid and fate == "renewal":
            renewal = {"order_id": f"renewal-{number}", "saved_method_id": paid["saved_method_id"]}
            body = terms | renewal | {"usage": "subscription"}
            if "id" not in (
                answer := (yield from self._post(key, "/payments", body, f"renew-{number}", self.told.payments))
            ):
                self.told.contradictions.append(f"The method of {payment['id']} cannot be charged: {answer}")
        elif paid:
            yield from self._post(key, f"{path}/refunds", {"amount": 300}, f"refund-{number}", self.told.operations)

    def _redirected(self, url: str) -> Generator[None, None, str]:
        """Where a buyer's link leads, once it leads anywhere. Nothing if the buyer leaves first."""
        for _ in range(self._buyers_tries):
            with suppress(urllib3.exceptions.HTTPError):
                if location := http.request("GET", url, redirect=False).headers.get("Location"):
                    return location
            yield
        return ""

    def _dispute(self, key: str, payment: Json, number: int, random: Random) -> Iterator[None]:
        """One or two chargebacks, and then the shop asks for every refund that would repay the buyer too much."""
        path, part = f"/payments/{payment['id']}", payment["amount"] * 3 // 10
        count = sum(self._in_dashboard("dispute", payment, amount=part) for _ in range(random.choice([1, 2])))
        yield from self._until(key, path, lambda now: now["disputed_amount"] >= part * count)
        ending = random.choice(["reversed", "reversed", "won", "lost"])
        has_ended = self._in_dashboard("close_dispute", payment, status=ending)
        self.planted.chargebacks[payment["id"]] = Chargebacks(part, count, won=has_ended and ending == "won")
        yield
        for name, body in {
            "all": {"amount": payment["amount"]},
            "most": {"amount": payment["amount"] - part},
            "rest": {},
        }.items():
            yield from self._post(key, f"{path}/refunds", body, f"refund-{number}-{name}", self.told.operations)
        if has_ended and ending == "reversed":
            self._in_dashboard("close_dispute", payment, status="lost")

    def _return(self, key: str, payment: Json, number: int, random: Random) -> Iterator[None]:
        """A refund comes back, and half of the time the shop refunds again."""
        path, body = f"/payments/{payment['id']}/refunds", {"amount": payment["amount"] * 2 // 5}
        refund = yield from self._post(key, path, body, f"refund-{number}", self.told.operations)
        if "id" not in refund:
            return
        own_path = f"/refunds/{refund['id']}"
        yield from self._until(key, own_path, lambda now: now["status"] != "pending", seconds=10)
        if self._in_dashboard("fail_refund", payment):
            self.planted.returned_refunds[payment["id"]] = body["amount"]
            if random.random() < 0.5 and (yield from self._until(key, own_path, lambda now: now["reversed"])):
                yield from self._post(key, path, body, f"refund-{number}-again", self.told.operations)

    def _in_dashboard(self, action: str, payment: Json, **details: object) -> bool:
        """False if the provider has no such thing, as Stripe has no reversal that is not final."""
        try:
            self._control("dashboard", action=action, payment_id=payment["id"], **details)
        except RuntimeError:
            return False
        return True

    def _until_allowed(self, key: str, path: str, action: str) -> Generator[None, None, bool]:
        payment = yield from self._until(
            key, path, lambda now: action in now["allowed_actions"] or not now["processing"]
        )
        return bool(payment and action in payment["allowed_actions"])

    def _until(
        self, key: str, path: str, is_so: Callable[[Json], bool], *, seconds: float = PATIENCE_SECONDS
    ) -> Generator[None, None, Json | None]:
        for _ in range(round(seconds / POLL_SECONDS)):
            yield
            if is_so(found := (yield from self._ask("GET", key, path, None, ""))):
                return found
        return None

    def _post(self, key: str, path: str, body: Json, idempotency_key: str, told: dict[str, str]) -> Steps:
        answer = yield from self._ask("POST", key, path, body, idempotency_key)
        if "id" in answer and told.setdefault(idempotency_key, answer["id"]) != answer["id"]:
            self.told.contradictions.append(f"The key {idempotency_key} was answered with two ids.")
        return answer

    def _ask(self, method: str, key: str, path: str, body: Json | None, idempotency_key: str) -> Steps:
        headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": idempotency_key}
        while True:
            try:
                response = http.request(
                    method, self._url + path, body=None if body is None else json.dumps(body), headers=headers
                )
                if response.status < 500 and response.status != 429:
                    return dict(response.json())
            except urllib3.exceptions.HTTPError:
                pass
            yield

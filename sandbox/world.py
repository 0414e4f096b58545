"""The parts that every provider shares, and what a provider must offer in return."""

import json
import threading
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from sandbox.bank import Bank
from sandbox.clock import Clock
from sandbox.deliveries import Deliveries
from sandbox.endpoints import Endpoint, Endpoints
from sandbox.faults import Faults
from sandbox.movements import Movements
from sandbox.objects import Objects
from sandbox.plants import Plant
from sandbox.pricing import Money
from sandbox.sender import Sender
from sandbox.store import Store
from sandbox.timers import Timers
from sandbox.wire import HangUp, Json, Request, Response

REMEMBERED_EXCHANGES = 1000


class World:
    def __init__(self, data_dir: Path, url: str) -> None:
        self.url = url
        self.stopping = threading.Event()
        self.store = Store(data_dir)
        self.clock = Clock(self.store)
        self.faults = Faults()
        self.objects = Objects(self.store)
        self.movements = Movements(self.store)
        self.bank = Bank(self.store, self.clock)
        self.timers = Timers(self.store, self.clock)
        self.endpoints = Endpoints(self.store)
        self.deliveries = Deliveries(self.store, self.clock, self.faults)
        self.sender = Sender(self.deliveries, self.endpoints, self.clock)
        self.exchanges: deque[Json] = deque(maxlen=REMEMBERED_EXCHANGES)

    def record(self, request: Request, params: Json, response: Response | None) -> None:
        self.exchanges.append(
            {
                "method": request.method,
                "path": request.path,
                "params": params,
                "idempotency_key": request.headers.get("idempotency-key") or request.headers.get("paypal-request-id"),
                "status": response.status if response else None,
                "reply": json.loads(response.body) if response and response.body else None,
            }
        )

    def tick(self) -> int:
        """Fire the timers and send the webhooks that are due. Returns how many were tried."""
        self.timers.fire_due()
        return self.sender.send_due()

    def pause(self, seconds: float) -> None:
        """Hold a request up, but never past the sandbox's own end."""
        if seconds and self.stopping.wait(seconds):
            raise HangUp


class Provider(Protocol):
    name: str
    path_prefixes: Collection[str]
    event_types: Collection[str]
    dashboard_actions: Collection[str]
    name_at_bank: str
    report_layouts: Sequence[str]  # The first is the default.

    def respond(self, request: Request) -> Response: ...

    def account_for(self, api_key: str) -> str | None:
        """The account that this key opens, or None if the provider would refuse the key."""

    def check_endpoint(self, endpoint: Endpoint) -> None:
        """Raise `BadControl` if the provider could not sign for this endpoint."""

    def sell(self, account: str, money: Money, order: str) -> str:
        """Take a payment as a shop's own plug-in would, and return the `payment_id` that the dashboard knows it by."""

    def act_in_dashboard(self, order: Json) -> Json | None:
        """Do what a person would, or return None if the payment is not this provider's."""

    def settle(self, account: str) -> list[Json]:
        """Send all that is available to the bank, in one payout for each currency."""

    def pay_out(self, account: str, money: Money) -> Json:
        """Send a chosen amount to the bank, with no list of what it is made of."""

    def report(self, account: str, layout: str, created: Mapping[str, int]) -> str:
        """CSV of what was created within these bounds, whose keys are as in `objects.COMPARISONS`."""

    def plant(self, account: str, plant: Plant) -> Json:
        """Make a discrepancy of any kind that is not the bank's, and return the object that shows it."""

"""A storefront that takes whole payments, and checks that each is finished and each event has arrived."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import urllib3

from bench.receiver import Receiver
from bench.rig import Rig, http
from bench.speed import orders
from bench.speed.load import Outcome, offer
from bench.speed.orders import Flow

# Longer than a lease, so that only work which has really stopped is given up.
STALLED_SECONDS = 90
POLL_SECONDS = 0.1
LIVE_PER_SECOND = 2
BACKLOG_CONNECTIONS = 8
WHILE_BUSY = urllib3.Retry(total=10, status_forcelist=[503], allowed_methods=None, backoff_factor=0.1)

# The daily reconciliation is first due five minutes after the start. No payment waits for it.
JOBS_DUE = "SELECT count(*) FROM core_job WHERE due_at <= now() AND topic <> 'reconciliation.run'"
# Ids follow time, so these read only what the shop has made, however much else the database holds.
PAYMENTS_SINCE = "SELECT id, status FROM payments_payment WHERE id >= %(first)s"
EVENTS_SINCE = "SELECT id FROM payments_event WHERE payment_id >= %(first)s"
PROVIDER_CALL = re.compile(r"\b((?:GET|POST|DELETE) /(?!_control/)\S*) \d{3}$", re.MULTILINE)


class Shop:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.accepted = rig, 0
        # By order id.
        self.ordered_at: dict[str, float] = {}
        self.shipped_at: dict[str, float] = {}
        self._flow, self._api_key = orders.AUTOMATIC, ""
        self._captures = ThreadPoolExecutor(16)
        self.receiver = Receiver(rig, list(rig.api_keys), self._hear)

    def sell(self, flow: Flow, per_second: float, seconds: float, **more: Any) -> Outcome:
        """What was sold before must have finished, since this flow decides what is captured."""
        self._flow, self._api_key = flow, orders.api_key(self.rig, flow)
        creating = orders.creating(self.rig, flow, self._note_order)
        outcome = offer(self.rig.url, creating, per_second=per_second, seconds=seconds, **more)
        self.accepted += outcome.accepted
        return outcome

    def sell_at_once(self, flow: Flow, payments: int) -> None:
        outcome = self.sell(flow, math.inf, math.inf, connections=BACKLOG_CONNECTIONS, most=payments)
        if outcome.refused:
            raise RuntimeError(f"{self.rig.name}: creates were answered with {dict(outcome.statuses)}.")

    def live_waits(self, *, seconds: float) -> list[float]:
        """Of a few payments a second, beside other work."""
        self.forget_times()
        self.sell(orders.AUTOMATIC, LIVE_PER_SECOND, seconds)
        self.await_none("payments are not shipped", lambda: self.accepted - self.receiver.shipped.total())
        return self.waits()

    def forget_times(self) -> None:
        self.ordered_at.clear()
        self.shipped_at.clear()

    def waits(self) -> list[float]:
        """Seconds from each create to the arrival of its `payment.captured`, in the order of the creates."""
        return [self.shipped_at[order] - at for order, at in self.ordered_at.items() if order in self.shipped_at]

    def finish(self) -> None:
        """Wait until all is shipped, the provider has no webhook to send, and no job is due."""
        self.await_none("payments are not shipped", lambda: self.accepted - self.receiver.shipped.total())
        self.await_none("webhooks and jobs are due", lambda: self.send_webhooks() + self.rig.count(JOBS_DUE))

    def send_webhooks(self) -> int:
        return int(self.rig.control("tick")["delivered"])

    def await_none(self, what: str, count: Callable[[], int]) -> None:
        least, fell_at = math.inf, time.monotonic()
        while (left := count()) > 0:
            if left < least:
                least, fell_at = left, time.monotonic()
            elif time.monotonic() > fell_at + STALLED_SECONDS:
                errors = self.rig.query("SELECT DISTINCT topic, last_error FROM core_job WHERE last_error <> ''")
                raise RuntimeError(f"{self.rig.name}: {left} {what} after {STALLED_SECONDS} s. Job errors: {errors}")
            time.sleep(POLL_SECONDS)

    def check(self) -> None:
        shipped = self.receiver.shipped
        first = min(shipped, default="")
        payments = dict(self.rig.query(PAYMENTS_SINCE, first=first))
        events = {pk for (pk,) in self.rig.query(EVENTS_SINCE, first=first)}
        moved = Counter(m["payment_id"] for m in self.rig.control("movements", "GET") if m["kind"] == "capture")
        faults = {
            "payments more or fewer than were accepted": abs(len(payments) - self.accepted),
            "payments not captured": sum(status != "captured" for status in payments.values()),
            "payments not shipped exactly once": sum(shipped[pk] != 1 for pk in payments),
            "payments not charged exactly once": sum(moved[pk] != 1 for pk in payments),
            "events that never arrived": len(events - self.receiver.events.keys()),
        }
        if found := [f"{count} {fault}" for fault, count in faults.items() if count]:
            raise RuntimeError(f"{self.rig.name}: {', '.join(found)}.")

    def provider_calls(self) -> Counter[str]:
        """By method and path, from the sandbox's log."""
        return Counter(PROVIDER_CALL.findall((self.rig.folder / "logs" / "sandbox.log").read_text()))

    def _note_order(self, order_id: str) -> None:
        self.ordered_at[order_id] = time.monotonic()

    def _hear(self, event: Any) -> None:
        payment = event["data"]["payment"]
        if event["type"] == "payment.captured":
            self.shipped_at[payment["order_id"]] = time.monotonic()
        elif event["type"] == "payment.authorized" and self._flow.capture == "manual":
            self._captures.submit(self._capture, payment["id"])

    def _capture(self, payment_id: str) -> None:
        """One that fails leaves its payment unshipped, which `finish` reports."""
        headers = {"Authorization": f"Bearer {self._api_key}", "Idempotency-Key": f"capture-{payment_id}"}
        url = f"{self.rig.url}{orders.PAYMENTS}/{payment_id}/capture"
        http.request("POST", url, json={}, headers=headers, retries=WHILE_BUSY)

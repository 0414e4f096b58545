"""Failures ordered in advance. They live in memory, so a restart gives a healthy provider."""

import threading
from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum


class Call(StrEnum):
    CREATE = "create"
    AUTHORIZE = "authorize"
    CAPTURE = "capture"
    CANCEL = "cancel"
    REFUND = "refund"
    LOOKUP = "lookup"
    ANY = "any"
    WEBHOOK = "webhook"


class Fault(StrEnum):
    LOSE_REQUEST = "lose_request"
    UNAVAILABLE = "unavailable"
    RATE_LIMIT = "rate_limit"
    UNAUTHORIZED = "unauthorized"
    BAD_REQUEST = "bad_request"
    MISCONFIGURED = "misconfigured"
    LOSE_RESPONSE = "lose_response"
    MISSHAPEN_RESPONSE = "misshapen_response"
    ERROR_BEFORE_EFFECT = "error_before_effect"
    ERROR_AFTER_EFFECT = "error_after_effect"
    DELAY = "delay"
    DROP = "drop"
    DUPLICATE = "duplicate"
    REORDER = "reorder"
    EARLY = "early"


# These strike before the idempotency layer, so they hit a replay as readily as a first attempt.
EDGE_FAULTS = frozenset(
    {
        Fault.LOSE_REQUEST,
        Fault.UNAVAILABLE,
        Fault.RATE_LIMIT,
        Fault.UNAUTHORIZED,
        Fault.BAD_REQUEST,
        Fault.MISCONFIGURED,
    }
)
REPLAY_FAULTS = EDGE_FAULTS | {Fault.LOSE_RESPONSE, Fault.MISSHAPEN_RESPONSE}
# What something between the client and the provider might answer with a 200.
MISSHAPEN = {"ok": True}
API_FAULTS = REPLAY_FAULTS | {Fault.ERROR_BEFORE_EFFECT, Fault.ERROR_AFTER_EFFECT, Fault.DELAY}
WEBHOOK_FAULTS = frozenset({Fault.DROP, Fault.DUPLICATE, Fault.REORDER, Fault.EARLY, Fault.DELAY})


@dataclass
class Order:
    call: Call
    fault: Fault
    times: int
    seconds: float
    event: str | None = None

    def covers(self, call: Call, event: str | None) -> bool:
        if self.call is Call.ANY:
            return call is not Call.WEBHOOK
        return self.call is call and self.event in (None, event)


class Faults:
    def __init__(self) -> None:
        self.latency_seconds = 0.0
        self._orders: list[Order] = []
        self._lock = threading.Lock()

    def add(self, order: Order) -> None:
        with self._lock:
            self._orders.append(order)

    def clear(self) -> None:
        with self._lock:
            self._orders.clear()

    def pending(self) -> list[Order]:
        with self._lock:
            return list(self._orders)

    def take(self, call: Call, possible: Container[Fault], *, event: str | None = None) -> Order | None:
        """Use up one turn of the oldest order that can strike here."""
        with self._lock:
            for position, order in enumerate(self._orders):
                if order.fault in possible and order.covers(call, event):
                    order.times -= 1
                    if not order.times:
                        del self._orders[position]
                    return order
        return None

"""The queue of webhooks still to be sent. Webhook faults act here, by deciding what is queued and for when."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.clock import Clock
from sandbox.faults import WEBHOOK_FAULTS, Call, Fault, Faults
from sandbox.store import Store

# Quick at first, so that a restarted receiver catches up while someone watches; about three days in all, as Stripe.
RETRY_WAITS_SECONDS = (1, 2, 4, 8, 15, 30, 60, 120, 300, 900, 3600, 3 * 3600, 8 * 3600, *[12 * 3600] * 5)
# How long a reordered event waits for another to overtake it.
HOLD_SECONDS = 3
# An early event is sent by its request's own thread. The queue takes it over only if that thread died.
EARLY_LEASE_SECONDS = 60
# Not the present time, which a test may later turn back.
AT_ONCE = 0.0

SCHEMA = """
CREATE TABLE IF NOT EXISTS deliveries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL,
    body BLOB NOT NULL,
    due REAL NOT NULL,
    held INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS deliveries_by_due ON deliveries (account, due);
CREATE INDEX IF NOT EXISTS deliveries_held ON deliveries (account) WHERE held
"""

ACCOUNTS_DUE = """
SELECT account FROM endpoints
WHERE EXISTS (SELECT 1 FROM deliveries WHERE deliveries.account = endpoints.account AND due <= ?)
"""


@dataclass(frozen=True)
class WebhookEvent:
    type: str
    body: bytes


@dataclass(frozen=True)
class Delivery:
    seq: int
    account: str
    body: bytes
    attempts: int = 0


class Deliveries:
    def __init__(self, store: Store, clock: Clock, faults: Faults) -> None:
        store.define(SCHEMA)
        self._store = store
        self._clock = clock
        self._faults = faults

    def enqueue(self, account: str, notices: Sequence[WebhookEvent], *, may_be_early: bool) -> list[Delivery]:
        """Queue the events of one action. Returns those that the caller must send before it replies."""
        now = self._clock.now()
        if may_be_early and any(self._faults.take(Call.WEBHOOK, {Fault.EARLY}, event=n.type) for n in notices):
            return [self._add(account, notice.body, now + EARLY_LEASE_SECONDS) for notice in notices]
        overtaker = 0
        for notice in notices:
            order = self._faults.take(Call.WEBHOOK, WEBHOOK_FAULTS - {Fault.EARLY}, event=notice.type)
            if order is None:
                overtaker = self._add(account, notice.body, AT_ONCE).seq
            elif order.fault is Fault.DUPLICATE:
                self._add(account, notice.body, AT_ONCE)
                overtaker = self._add(account, notice.body, AT_ONCE).seq
            elif order.fault is Fault.DELAY:
                self._add(account, notice.body, now + order.seconds)
            elif order.fault is Fault.REORDER:
                self._add(account, notice.body, now + HOLD_SECONDS, held=True)
        self._release_held(account, before=overtaker)
        return []

    def accounts_due(self, now: float) -> list[str]:
        return [account for (account,) in self._store.run(ACCOUNTS_DUE, now)]

    def due(self, account: str, now: float, limit: int) -> list[Delivery]:
        rows = self._store.run(
            "SELECT seq, account, body, attempts FROM deliveries"
            " WHERE account = ? AND due <= ? ORDER BY due, seq LIMIT ?",
            *(account, now, limit),
        )
        return [Delivery(*row) for row in rows]

    def finish(self, delivery: Delivery, *, accepted: bool) -> None:
        if accepted or delivery.attempts >= len(RETRY_WAITS_SECONDS):
            self._store.run("DELETE FROM deliveries WHERE seq = ?", delivery.seq)
        else:
            self._store.run(
                "UPDATE deliveries SET attempts = attempts + 1, held = 0, due = ? WHERE seq = ?",
                *(self._clock.now() + RETRY_WAITS_SECONDS[delivery.attempts], delivery.seq),
            )

    def _add(self, account: str, body: bytes, due: float, *, held: bool = False) -> Delivery:
        [(seq,)] = self._store.run(
            "INSERT INTO deliveries (account, body, due, held) VALUES (?, ?, ?, ?) RETURNING seq",
            *(account, body, due, held),
        )
        return Delivery(seq, account, body)

    def _release_held(self, account: str, *, before: int) -> None:
        rows = self._store.run(
            "DELETE FROM deliveries INDEXED BY deliveries_held"
            " WHERE account = ? AND held AND seq < ? RETURNING seq, body",
            *(account, before),
        )
        for _, body in sorted(rows, reverse=True):
            self._add(account, body, AT_ONCE)

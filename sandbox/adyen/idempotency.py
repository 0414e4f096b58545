"""Idempotency keys as Adyen keeps them. Every method but `unclaim` is called inside a transaction.

Nothing compares the two requests: a key that is used again gets the old reply, whatever its path and body.
"""

from dataclasses import dataclass

from sandbox.adyen.errors import AdyenError
from sandbox.clock import Clock
from sandbox.days import DAY_SECONDS
from sandbox.store import Store
from sandbox.wire import Response

RETENTION_SECONDS = 7 * DAY_SECONDS
MAX_KEY_LENGTH = 64
IN_PROGRESS = AdyenError("704", "request already processed or in progress", status=409).response(transient=True)

SCHEMA = """
CREATE TABLE IF NOT EXISTS adyen_replies (
    account TEXT NOT NULL,
    key TEXT NOT NULL,
    created REAL NOT NULL,
    status INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (account, key)
);
CREATE INDEX IF NOT EXISTS adyen_replies_by_age ON adyen_replies (created)
"""

# A few rows with each write, so that the first request after a leap of the clock does not pay for a whole week.
PRUNE = "DELETE FROM adyen_replies WHERE rowid IN (SELECT rowid FROM adyen_replies WHERE created <= ? LIMIT 10)"


@dataclass(frozen=True)
class Key:
    account: str
    value: str

    def __post_init__(self) -> None:
        if len(self.value) > MAX_KEY_LENGTH:
            raise AdyenError("702", f"An idempotency key can have up to {MAX_KEY_LENGTH} characters.", status=400)


class Keys:
    def __init__(self, store: Store, clock: Clock) -> None:
        store.define(SCHEMA)
        self._store = store
        self._clock = clock
        # In memory, because a request that dies with the process has had no effect and must not block its retry.
        self._in_use: set[Key] = set()

    def replay(self, key: Key) -> Response | None:
        if key in self._in_use:
            return IN_PROGRESS
        rows = self._store.run(
            "SELECT status, body FROM adyen_replies WHERE account = ? AND key = ? AND created > ?",
            *(key.account, key.value, self._clock.now() - RETENTION_SECONDS),
        )
        return Response(rows[0][0], rows[0][1], {"Content-Type": "application/json"}) if rows else None

    def claim(self, key: Key) -> None:
        self._in_use.add(key)

    def unclaim(self, key: Key) -> None:
        self._in_use.discard(key)

    def remember(self, key: Key, response: Response) -> None:
        now = self._clock.now()
        self._store.run(PRUNE, now - RETENTION_SECONDS)
        self._store.run(
            "INSERT OR REPLACE INTO adyen_replies VALUES (?, ?, ?, ?, ?)",
            *(key.account, key.value, now, response.status, response.body),
        )

"""Idempotency keys as Stripe keeps them. Every method but `unclaim` is called inside a transaction."""

import hashlib
import json
from dataclasses import dataclass

from sandbox.clock import Clock
from sandbox.store import Store
from sandbox.stripe.errors import StripeError
from sandbox.wire import Json, Response

RETENTION_SECONDS = 24 * 3600
MAX_KEY_LENGTH = 255

SCHEMA = """
CREATE TABLE IF NOT EXISTS stripe_replies (
    account TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    created REAL NOT NULL,
    request_id TEXT NOT NULL,
    status INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (account, key)
);
CREATE INDEX IF NOT EXISTS stripe_replies_by_age ON stripe_replies (created)
"""

# A few rows with each write, so that the first request after a leap of the clock does not pay for a whole day.
PRUNE = "DELETE FROM stripe_replies WHERE rowid IN (SELECT rowid FROM stripe_replies WHERE created <= ? LIMIT 10)"


@dataclass(frozen=True)
class Key:
    account: str
    value: str
    fingerprint: str

    @classmethod
    def of(cls, account: str, value: str, path: str, form: Json) -> "Key":
        if len(value) > MAX_KEY_LENGTH:
            raise StripeError(f"An idempotency key can have up to {MAX_KEY_LENGTH} characters.")
        return cls(account, value, hashlib.sha256(json.dumps([path, form], sort_keys=True).encode()).hexdigest())


class Keys:
    def __init__(self, store: Store, clock: Clock) -> None:
        store.define(SCHEMA)
        self._store = store
        self._clock = clock
        # In memory, because a request that dies with the process has had no effect and must not block its retry.
        self._in_use: set[tuple[str, str]] = set()

    def replay(self, key: Key) -> Response | None:
        if (key.account, key.value) in self._in_use:
            raise StripeError(
                "There is currently another in-progress request using this idempotency key. Try again later.",
                status=409,
                code="idempotency_key_in_use",
            )
        rows = self._store.run(
            "SELECT fingerprint, request_id, status, body FROM stripe_replies"
            " WHERE account = ? AND key = ? AND created > ?",
            *(key.account, key.value, self._clock.now() - RETENTION_SECONDS),
        )
        if not rows:
            return None
        fingerprint, request_id, status, body = rows[0]
        if fingerprint != key.fingerprint:
            raise StripeError(
                "Keys for idempotent requests can only be used with the same parameters they were first used with.",
                type="idempotency_error",
            )
        headers = {"Content-Type": "application/json", "Idempotent-Replayed": "true", "Original-Request": request_id}
        return Response(status, body, headers)

    def claim(self, key: Key) -> None:
        self._in_use.add((key.account, key.value))

    def unclaim(self, key: Key) -> None:
        self._in_use.discard((key.account, key.value))

    def remember(self, key: Key, request_id: str, response: Response) -> None:
        now = self._clock.now()
        self._store.run(PRUNE, now - RETENTION_SECONDS)
        self._store.run(
            "INSERT OR REPLACE INTO stripe_replies VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(key.account, key.value, key.fingerprint, now, request_id, response.status, response.body),
        )

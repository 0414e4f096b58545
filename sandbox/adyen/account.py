"""One account's view of the sandbox, for the length of one transaction."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from string import ascii_uppercase, digits

from sandbox.deliveries import Delivery, WebhookEvent
from sandbox.movements import Kind, Movement
from sandbox.objects import PAYMENT_TAG, Selection
from sandbox.wire import READ_ONLY, Json
from sandbox.world import World

PAYMENT = "adyen.payment"
SESSION = "adyen.session"
CAPTURE = "adyen.capture"
REFUND = "adyen.refund"
DISPUTE = "adyen.dispute"
ENTRY = "adyen.entry"
BATCH = "adyen.batch"
PAYOUT = "adyen.payout"

REFERENCE_TAG = "adyen_reference"
UNNAMED_MERCHANT = "SandboxMerchant"
# Not UTC, so that a receiver which drops the offset is an hour out.
EVENT_ZONE = timezone(timedelta(hours=1))

SCHEMA = """
CREATE TABLE IF NOT EXISTS adyen_merchants (account TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS adyen_event_dates (
    account TEXT NOT NULL, reference TEXT NOT NULL, latest INTEGER NOT NULL, PRIMARY KEY (account, reference)
)
"""

NEXT_EVENT_DATE = """
INSERT INTO adyen_event_dates VALUES (?, ?, ?)
ON CONFLICT (account, reference) DO UPDATE SET latest = max(latest + 1, excluded.latest)
RETURNING latest
"""


def account_for(api_key: str) -> str | None:
    """Name the account by a digest, so that no key is ever stored."""
    api_key = api_key.removesuffix(READ_ONLY)
    if not api_key.startswith("adyen_test_") or "revoked" in api_key:
        return None
    return "adyen_" + hashlib.sha256(api_key.encode()).hexdigest()[:16]


def new_psp_reference() -> str:
    return secrets.choice(ascii_uppercase) + "".join(secrets.choice(ascii_uppercase + digits) for _ in range(15))


def timestamp(moment: int) -> str:
    return datetime.fromtimestamp(moment, EVENT_ZONE).isoformat()


class Account:
    def __init__(self, world: World, account_id: str) -> None:
        self.world = world
        self.id = account_id
        self.now = int(world.clock.now())
        self.notices: list[WebhookEvent] = []
        self.early: list[Delivery] = []

    @property
    def merchant(self) -> str:
        """The merchant account that the latest call named."""
        rows = self.world.store.run("SELECT name FROM adyen_merchants WHERE account = ?", self.id)
        return rows[0][0] if rows else UNNAMED_MERCHANT

    def name_merchant(self, name: str) -> None:
        self.world.store.run("INSERT OR REPLACE INTO adyen_merchants VALUES (?, ?)", self.id, name)

    def find(self, kind: str, object_id: str) -> Json | None:
        return self.world.objects.get(self.id, kind, object_id)

    def get(self, kind: str, object_id: str) -> Json:
        found = self.find(kind, object_id)
        assert found, f"No {kind} that another object or a timer names is ever removed."
        return found

    def all(self, kind: str, *, parent: str | None = None, **equal: str | None) -> list[Json]:
        """Oldest first."""
        return self.world.objects.all(Selection(self.id, kind, parent=parent, equal=equal))

    def with_reference(self, kind: str, reference: str) -> list[Json]:
        """Oldest first. Adyen does not require a reference to be unique."""
        return self.world.objects.all(Selection(self.id, kind, tags=[(REFERENCE_TAG, reference)]))

    def add(self, kind: str, fields: Json, *, parent: str | None = None) -> Json:
        body = {"id": new_psp_reference(), "object": kind, "created": self.now, **fields}
        self.world.objects.add(self.id, body, parent=parent)
        if kind in (PAYMENT, SESSION):
            self.world.objects.set_tags(body["id"], dict.fromkeys([REFERENCE_TAG, PAYMENT_TAG], body["reference"]))
        return body

    def save(self, body: Json, **changes: object) -> None:
        body.update(changes)
        self.world.objects.save(body)

    def schedule(self, action: str, body: Json, *, after_seconds: int) -> None:
        self.world.timers.set(action, self.id, body["id"], due=self.now + after_seconds)

    def move(self, kind: Kind, payment: Json, subject: Json) -> None:
        amount = subject["amount"]
        movement = Movement(kind, payment["reference"], amount["value"], amount["currency"], subject["id"])
        self.world.movements.record(self.id, movement)

    def emit(self, code: str, item: Json, *, about: str) -> None:
        """Dates are in whole seconds, so quick events about one reference run ahead of the clock to stay in order."""
        [(moment,)] = self.world.store.run(NEXT_EVENT_DATE, self.id, about, self.now)
        endpoint = self.world.endpoints.get(self.id)
        if endpoint and endpoint.wants(code):
            item = {"eventCode": code, "eventDate": timestamp(moment), **item}
            body = {"live": "false", "notificationItems": [{"NotificationRequestItem": item}]}
            self.notices.append(WebhookEvent(code, json.dumps(body).encode()))


@contextmanager
def acting(world: World, account_id: str, *, may_be_early: bool = False) -> Iterator[Account]:
    """Queue webhooks last, so that work which is refused halfway sends none and uses up no webhook fault."""
    with world.store.transaction():
        account = Account(world, account_id)
        yield account
        if account.notices:
            account.early = world.deliveries.enqueue(account_id, account.notices, may_be_early=may_be_early)

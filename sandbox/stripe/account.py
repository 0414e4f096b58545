"""One account's view of the sandbox, for the length of one transaction."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.deliveries import Delivery, WebhookEvent
from sandbox.movements import Kind, Movement
from sandbox.objects import PAYMENT_TAG
from sandbox.stripe import API_VERSION
from sandbox.stripe.errors import no_such
from sandbox.wire import READ_ONLY, Json
from sandbox.world import World


def account_for(api_key: str) -> str | None:
    """Name the account by a digest, so that no key is ever stored. `rk_test_X` is a restricted key of `sk_test_X`."""
    api_key = re.sub("^rk_", "sk_", api_key.removesuffix(READ_ONLY))
    if not api_key.startswith("sk_test_") or "revoked" in api_key:
        return None
    return "acct_" + hashlib.sha256(api_key.encode()).hexdigest()[:16]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def public(stored: Json) -> Json:
    """Fields that start with an underscore are the sandbox's own notes, and never go on the wire."""
    return {name: value for name, value in stored.items() if not name.startswith("_")}


class Account:
    def __init__(self, world: World, account_id: str, request_id: str | None, idempotency_key: str | None) -> None:
        self.world = world
        self.id = account_id
        self.now = int(world.clock.now())
        self.endpoint = world.endpoints.get(account_id)
        self.notices: list[WebhookEvent] = []
        self.early: list[Delivery] = []
        self._request = {"id": request_id, "idempotency_key": idempotency_key}

    def get(self, kind: str, object_id: str, *, param: str | None = None) -> Json:
        found = self.world.objects.get(self.id, kind, object_id)
        if found is None:
            raise no_such(kind, object_id, param or "id", status=400 if param else 404)
        return found

    def add(self, body: Json, *, parent: str | None = None) -> None:
        self.world.objects.add(self.id, body, parent=parent)

    def save(self, body: Json, **changes: object) -> None:
        body.update(changes)
        self.world.objects.save(body)

    def schedule(self, action: str, body: Json, *, due: float) -> None:
        self.world.timers.set(action, self.id, body["id"], due=due)

    def move(self, kind: Kind, intent: Json, amount: int, *, reference: str | None = None) -> None:
        payment_id = intent["metadata"].get(PAYMENT_TAG)
        movement = Movement(kind, payment_id, amount, intent["currency"].upper(), reference or intent["id"])
        self.world.movements.record(self.id, movement)

    def emit(self, event_type: str, subject: Json) -> None:
        wanted = self.endpoint is not None and self.endpoint.wants(event_type)
        event = {
            "id": new_id("evt"),
            "object": "event",
            "api_version": API_VERSION,
            "created": self.now,
            "data": {"object": public(subject)},
            "livemode": False,
            "pending_webhooks": int(wanted),
            "request": self._request,
            "type": event_type,
        }
        self.add(event)
        if wanted:
            self.notices.append(WebhookEvent(event_type, json.dumps(event).encode()))


@contextmanager
def acting(
    world: World,
    account_id: str,
    *,
    request_id: str | None = None,
    idempotency_key: str | None = None,
    may_be_early: bool = False,
) -> Iterator[Account]:
    """Queue webhooks last, so that work which is refused halfway sends none and uses up no webhook fault."""
    with world.store.transaction():
        account = Account(world, account_id, request_id, idempotency_key)
        yield account
        if account.notices:
            account.early = world.deliveries.enqueue(account_id, account.notices, may_be_early=may_be_early)

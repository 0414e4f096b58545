"""One account's view of the sandbox, for the length of one transaction."""

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

from sandbox.deliveries import Delivery, WebhookEvent
from sandbox.objects import Selection
from sandbox.pricing import Money, major_units
from sandbox.wire import READ_ONLY, Json, Response, json_response
from sandbox.world import World

CAPTURE, REFUND, DISPUTE, TRANSACTION, REQUEST = (
    f"paypal_{kind}" for kind in ("capture", "refund", "dispute", "transaction", "request")
)
ID_ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
WITHOUT_DECIMALS = ("HUF", "JPY", "TWD")


class PayPalError(Exception):
    def __init__(self, status: int, name: str, issue: str = "", message: str = "") -> None:
        super().__init__(message or issue or name)
        self._status, self._name, self._issue = status, name, issue

    def response(self) -> Response:
        details = [{"issue": self._issue, "description": str(self)}] if self._issue else []
        body = {"name": self._name, "message": str(self), "debug_id": secrets.token_hex(6), "details": details}
        return json_response(body, self._status)


def unprocessable(issue: str, message: str) -> PayPalError:
    return PayPalError(422, "UNPROCESSABLE_ENTITY", issue, message)


def account_for(secret: str) -> str | None:
    """Name the account by a digest, so that no secret is ever stored."""
    if not secret.startswith("paypal_test_") or "revoked" in secret:
        return None
    digest = hashlib.sha256(secret.removesuffix(READ_ONLY).encode()).digest()
    return "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in digest[:13])


def new_id() -> str:
    return "".join(secrets.choice(ID_ALPHABET) for _ in range(17))


def written(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def exponent_of(currency: str) -> int:
    return 0 if currency in WITHOUT_DECIMALS else 2


def money_json(amount: int, currency: str) -> Json:
    return {"currency_code": currency, "value": major_units(amount, exponent_of(currency))}


def read_money(given: Json) -> Money:
    try:
        amount = Decimal(given["value"]).scaleb(exponent_of(given["currency_code"]))
        if amount == int(amount) and amount > 0:
            return Money(int(amount), given["currency_code"])
    except (KeyError, TypeError, ValueError, OverflowError, InvalidOperation):
        raise PayPalError(400, "INVALID_REQUEST", "INVALID_PARAMETER_SYNTAX", "The amount is malformed.") from None
    raise unprocessable("DECIMAL_PRECISION", "The amount is not positive, or has too many decimals.")


class Account:
    """An object's `resource` is what goes on the wire. The rest of it is the sandbox's own notes."""

    def __init__(self, world: World, account_id: str) -> None:
        self.world, self.id, self.now = world, account_id, int(world.clock.now())
        self.endpoint = world.endpoints.get(account_id)
        self.notices: list[WebhookEvent] = []
        self.early: list[Delivery] = []

    def get(self, kind: str, object_id: str) -> Json:
        if found := self.world.objects.get(self.id, kind, object_id):
            return found
        raise PayPalError(404, "RESOURCE_NOT_FOUND", "INVALID_RESOURCE_ID", "The resource does not exist.")

    def all(self, kind: str, *, parent: str | None = None, **created: int) -> list[Json]:
        return self.world.objects.all(Selection(self.id, kind, parent=parent, created=created))

    def add(self, kind: str, object_id: str, resource: Json, *, parent: str | None = None, **notes: object) -> Json:
        body = {"id": object_id, "object": kind, "created": self.now, "resource": resource, **notes}
        self.world.objects.add(self.id, body, parent=parent)
        return body

    def change(self, body: Json, **changes: object) -> None:
        body["resource"] |= {**changes, "update_time": written(self.now)}
        self.world.objects.save(body)

    def book(self, code: str, money: Money, *, fee: int = 0, id: str = "", parent: str = "", **more: str) -> Json:
        """A movement of the balance. `fee` is what is charged."""
        info = {
            "transaction_id": id or new_id(),
            "transaction_event_code": code,
            "transaction_initiation_date": written(self.now),
            "transaction_updated_date": written(self.now),
            "transaction_amount": money_json(money.amount, money.currency),
            "transaction_status": "S",
            **({"fee_amount": money_json(-fee, money.currency)} if fee else {}),
            **({"paypal_reference_id": parent, "paypal_reference_id_type": "TXN"} if parent else {}),
            **{name: value for name, value in more.items() if value},
        }
        return self.add(TRANSACTION, new_id(), info, gross=money.amount, fee=fee, currency=money.currency)

    def balances(self, until: int) -> tuple[Counter[str], Counter[str]]:
        """What is available, and what is withheld."""
        available, withheld = Counter[str](), Counter[str]()
        for one in self.all(TRANSACTION, lte=until):
            available[one["currency"]] += one["gross"] - one["fee"]
            if one["resource"]["transaction_event_code"] in ("T1110", "T1111", "T2103", "T2104"):
                withheld[one["currency"]] -= one["gross"]
        return available, withheld

    def emit(self, event_type: str, resource_type: str, resource: Json) -> None:
        if self.endpoint and self.endpoint.wants(event_type):
            event = {
                "id": f"WH-{new_id()}-{new_id()}",
                "event_version": "1.0",
                "create_time": written(self.now),
                "resource_type": resource_type,
                "event_type": event_type,
                "summary": event_type.replace(".", " ").capitalize(),
                "resource": resource,
            }
            self.notices.append(WebhookEvent(event_type, json.dumps(event).encode()))


@contextmanager
def acting(world: World, account_id: str, *, may_be_early: bool = False) -> Iterator[Account]:
    with world.store.transaction():
        account = Account(world, account_id)
        yield account
        if account.notices:
            account.early = world.deliveries.enqueue(account_id, account.notices, may_be_early=may_be_early)

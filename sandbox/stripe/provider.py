"""Plugs Stripe into the sandbox's shared parts."""

import hmac
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from sandbox.control_input import BadControl
from sandbox.endpoints import Endpoint
from sandbox.plants import Plant
from sandbox.pricing import Money
from sandbox.stripe import (
    EVENT_TYPES,
    buyer,
    checkout,
    dashboard,
    debits,
    disputes,
    expansion,
    intents,
    payouts,
    plants,
    refunds,
    reports,
)
from sandbox.stripe.account import Account, account_for, acting
from sandbox.stripe.errors import StripeError
from sandbox.stripe.gateway import Gateway
from sandbox.wire import Json, Request, Response
from sandbox.world import World

API_PREFIX = "/v1/"

Step = Callable[[Account, Json], object]

# Whatever makes one of these pointless clears its timer, so none meets an object in the wrong state.
TIMED_STEPS: dict[str, tuple[str, Step]] = {
    intents.LAPSE: ("payment_intent", intents.lapse),
    debits.END: ("payment_intent", debits.end),
    disputes.OPEN: ("payment_intent", disputes.open_for),
    refunds.SETTLE: ("refund", refunds.settle),
    refunds.FAIL: ("refund", refunds.fail),
    checkout.EXPIRE: ("checkout.session", checkout.expire),
}


class Stripe:
    name = "stripe"
    path_prefixes: Collection[str] = (API_PREFIX, *buyer.PAGES)
    event_types: Collection[str] = EVENT_TYPES
    dashboard_actions: Collection[str] = tuple(dashboard.ACTIONS)
    name_at_bank = payouts.NAME_AT_BANK
    report_layouts: Sequence[str] = tuple(reports.LAYOUTS)

    def __init__(self, world: World) -> None:
        self._world = world
        self._gateway = Gateway(world)
        world.sender.register(self.name, sign)
        for timer, (kind, step) in TIMED_STEPS.items():
            world.timers.register(timer, partial(self._take_step, kind, step))

    def respond(self, request: Request) -> Response:
        if request.path.startswith(API_PREFIX):
            return self._gateway.respond(request)
        return buyer.respond(self._world, request)

    def account_for(self, api_key: str) -> str | None:
        return account_for(api_key)

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if endpoint.login:
            raise BadControl("Stripe's webhooks take no 'username' or 'password'.")

    def sell(self, account: str, money: Money, order: str) -> str:
        """As WooCommerce's plug-in does it."""
        named = {
            "description": f"Shop - Order {order}",
            "metadata": {"order_id": order, "site_url": "https://shop.example"},
        }
        with self._on_order(account) as view:
            terms = {"amount": money.amount, "currency": money.currency.lower(), "payment_method": "pm_card_visa"}
            intent = intents.create(view, terms | (named if order else {}))
            intents.confirm(view, intent, {})
        return str(intent["id"])

    def act_in_dashboard(self, order: Json) -> Json | None:
        return dashboard.act(self._world, order)

    def settle(self, account: str) -> list[Json]:
        with self._on_order(account) as view:
            return payouts.pay_automatically(view)

    def pay_out(self, account: str, money: Money) -> Json:
        with self._on_order(account) as view:
            return payouts.pay_manually(view, money)

    def report(self, account: str, layout: str, created: Mapping[str, int]) -> str:
        with self._on_order(account) as view:
            return reports.write(view, layout, created)

    def plant(self, account: str, plant: Plant) -> Json:
        with self._on_order(account) as view:
            return expansion.render(view, plants.make(view, plant), [])

    @contextmanager
    def _on_order(self, account_id: str) -> Iterator[Account]:
        try:
            with acting(self._world, account_id) as account:
                yield account
        except StripeError as error:
            raise BadControl(str(error)) from None

    def _take_step(self, kind: str, step: Step, account_id: str, object_id: str) -> None:
        with acting(self._world, account_id) as account:
            step(account, account.get(kind, object_id))


def sign(body: bytes, endpoint: Endpoint) -> tuple[bytes, Mapping[str, str]]:
    """Stamp with the machine's time, not the sandbox's: the receiver judges freshness by its own clock."""
    timestamp = int(time.time())
    signed = f"{timestamp}.".encode() + body
    signatures = [f"v1={hmac.digest(secret.encode(), signed, 'sha256').hex()}" for secret in endpoint.secrets]
    return body, {
        "Content-Type": "application/json; charset=utf-8",
        "Stripe-Signature": ",".join([f"t={timestamp}", *signatures]),
    }

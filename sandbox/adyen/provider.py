"""Plugs Adyen into the sandbox's shared parts."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from sandbox.adyen import (
    API_PREFIX,
    EVENT_CODES,
    batches,
    buyer,
    dashboard,
    disputes,
    downloads,
    holds,
    notifications,
    payments,
    plants,
    refunds,
)
from sandbox.adyen.account import PAYMENT, REFUND, SCHEMA, Account, account_for, acting, new_psp_reference
from sandbox.adyen.gateway import Gateway
from sandbox.control_input import BadControl
from sandbox.endpoints import Endpoint
from sandbox.plants import Plant
from sandbox.pricing import Money
from sandbox.wire import Json, Request, Response
from sandbox.world import World

Step = Callable[[Account, Json], None]

# Whatever makes one of these pointless clears its timer, so none meets an object in the wrong state.
TIMED_STEPS: dict[str, tuple[str, Step]] = {
    holds.LAPSE: (PAYMENT, holds.lapse),
    disputes.OPEN: (PAYMENT, disputes.open_for),
    refunds.SUCCEED: (REFUND, refunds.succeed),
    refunds.FAIL: (REFUND, refunds.fail),
}


class Adyen:
    name = "adyen"
    path_prefixes: Collection[str] = (API_PREFIX, downloads.PREFIX, *buyer.PAGES)
    event_types: Collection[str] = EVENT_CODES
    dashboard_actions: Collection[str] = tuple(dashboard.ACTIONS)
    name_at_bank = batches.NAME_AT_BANK
    report_layouts: Sequence[str] = tuple(downloads.LAYOUTS)

    def __init__(self, world: World) -> None:
        world.store.define(SCHEMA)
        self._world = world
        self._gateway = Gateway(world)
        world.sender.register(self.name, notifications.sign)
        for timer, (kind, step) in TIMED_STEPS.items():
            world.timers.register(timer, partial(self._take_step, kind, step))

    def respond(self, request: Request) -> Response:
        if request.path.startswith(API_PREFIX):
            return self._gateway.call(request)
        if request.path.startswith(downloads.PREFIX):
            return self._gateway.download(request)
        return buyer.respond(self._world, request)

    def account_for(self, api_key: str) -> str | None:
        return account_for(api_key)

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if not all(re.fullmatch("([0-9A-Fa-f]{2})+", secret) for secret in endpoint.secrets):
            raise BadControl("For Adyen, 'secrets' must be HMAC keys in hexadecimal.")

    def sell(self, account: str, money: Money, order: str) -> str:
        """With automatic capture, of which no webhook tells. Adyen requires a reference."""
        with acting(self._world, account) as view:
            request = {
                "amount": {"value": money.amount, "currency": money.currency},
                "merchantAccount": view.merchant,
                "reference": order or new_psp_reference(),
            }
            return str(payments.start(view, payments.terms_of(request), "pm_card_visa")["reference"])

    def act_in_dashboard(self, order: Json) -> Json | None:
        return dashboard.act(self._world, order)

    def settle(self, account: str) -> list[Json]:
        with acting(self._world, account) as view:
            return batches.close(view)

    def pay_out(self, account: str, money: Money) -> Json:
        raise BadControl("Adyen pays out whole batches only. Leave out 'manual'.")

    def report(self, account: str, layout: str, created: Mapping[str, int]) -> str:
        with acting(self._world, account) as view:
            return downloads.export(view, layout, created)

    def plant(self, account: str, plant: Plant) -> Json:
        with acting(self._world, account) as view:
            return plants.make(view, plant)

    def _take_step(self, kind: str, step: Step, account_id: str, object_id: str) -> None:
        with acting(self._world, account_id) as account:
            step(account, account.get(kind, object_id))

"""The routes under /_control, through which a test or a demo plays fate."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from urllib.parse import parse_qsl

from sandbox.control_input import (
    BadControl,
    choice,
    count,
    currency_code,
    flag,
    read_object,
    read_order,
    seconds,
    text,
    texts,
)
from sandbox.control_settlement import SettlementControl, find_account
from sandbox.endpoints import ALL_EVENTS, Endpoint, is_loopback_url
from sandbox.faults import API_FAULTS, WEBHOOK_FAULTS, Call, Fault, Order
from sandbox.pricing import HELD, HOME, Money
from sandbox.rates import UNITS_PER_EURO
from sandbox.wire import Request, Response, json_response
from sandbox.world import Provider, World

PREFIX = "/_control/"
DEFAULT_DELAY_SECONDS = 2
MAX_LATENCY_SECONDS = 3600
MOST_SALES = 10_000
MAX_LEAP_SECONDS = 10 * 365 * 24 * 3600
DASHBOARD_FIELDS = [
    *("action", "payment_intent", "payment_id", "refund"),
    *("amount", "status", "inquiry", "bare", "api_version", "token"),
]


class Control:
    def __init__(self, world: World, providers: Sequence[Provider]) -> None:
        self._world = world
        self._providers = providers
        settlement = SettlementControl(world, providers)
        self._routes: dict[tuple[str, str], Callable[[Request], object]] = {
            ("GET", "health"): lambda _: {"status": "ok"},
            ("GET", "requests"): lambda _: list(world.exchanges.copy()),
            ("GET", "movements"): self._movements,
            ("GET", "faults"): self._faults,
            ("POST", "faults"): self._add_fault,
            ("DELETE", "faults"): self._clear_faults,
            ("POST", "latency"): self._set_latency,
            ("POST", "clock"): self._move_clock,
            ("POST", "tick"): self._tick,
            ("POST", "webhooks"): self._set_endpoint,
            ("POST", "dashboard"): self._dashboard,
            ("POST", "sell"): self._sell,
            ("POST", "settle"): settlement.settle,
            ("GET", "report"): settlement.report,
            ("GET", "statement"): settlement.statement,
            ("POST", "plant"): settlement.plant,
        }

    def respond(self, request: Request) -> Response:
        route = self._routes.get((request.method, request.path.removeprefix(PREFIX)))
        if route is None:
            known = ", ".join(f"{method} {PREFIX}{name}" for method, name in self._routes)
            return json_response({"error": f"No such control route. There are: {known}."}, 404)
        try:
            result = route(request)
        except BadControl as error:
            return json_response({"error": str(error)}, 400)
        return result if isinstance(result, Response) else json_response(result)

    def _movements(self, request: Request) -> object:
        filters = dict(parse_qsl(request.query, keep_blank_values=True))
        if filters.keys() - {"payment_id"}:
            raise BadControl("The only filter is 'payment_id'.")
        return [vars(movement) for movement in self._world.movements.history(filters.get("payment_id"))]

    def _faults(self, request: Request) -> object:
        return [asdict(order) for order in self._world.faults.pending()]

    def _add_fault(self, request: Request) -> object:
        body = read_object(request.body, ["call", "fault", "times", "seconds", "event"])
        call = Call(choice(body, "call", list(Call)))
        fault = Fault(choice(body, "fault", WEBHOOK_FAULTS if call is Call.WEBHOOK else API_FAULTS))
        if "event" in body and call is not Call.WEBHOOK:
            raise BadControl("'event' goes only with the call 'webhook'.")
        event_types = {name for provider in self._providers for name in provider.event_types}
        order = Order(
            call,
            fault,
            times=count(body, "times", default=1),
            seconds=seconds(body, "seconds", default=DEFAULT_DELAY_SECONDS, most=MAX_LEAP_SECONDS),
            event=choice(body, "event", event_types) if "event" in body else None,
        )
        self._world.faults.add(order)
        return self._faults(request)

    def _clear_faults(self, request: Request) -> object:
        self._world.faults.clear()
        return []

    def _set_latency(self, request: Request) -> object:
        latency = seconds(read_object(request.body, ["seconds"]), "seconds", most=MAX_LATENCY_SECONDS)
        self._world.faults.latency_seconds = latency
        return {"seconds": latency}

    def _move_clock(self, request: Request) -> object:
        """All accounts share the clock, so a key is allowed and changes nothing."""
        clock = self._world.clock
        order = read_order(request, ["advance_seconds", "offset_seconds", "api_key"])
        if "offset_seconds" not in order:
            clock.advance(seconds(order, "advance_seconds", most=MAX_LEAP_SECONDS))
        elif "advance_seconds" in order:
            raise BadControl("Give 'advance_seconds' or 'offset_seconds', not both.")
        else:
            clock.set_offset(seconds(order, "offset_seconds", least=-MAX_LEAP_SECONDS, most=MAX_LEAP_SECONDS))
        return {"now": clock.now(), "offset_seconds": clock.offset_seconds}

    def _tick(self, request: Request) -> object:
        return {"delivered": self._world.tick()}

    def _set_endpoint(self, request: Request) -> object:
        order = read_order(request, ["api_key", "url", "secrets", "events", "username", "password", "unpinned"])
        url = text(order, "url")
        if not is_loopback_url(url):
            raise BadControl("'url' must be an http:// URL on localhost or a loopback address.")
        secrets = texts(order, "secrets")
        events = texts(order, "events") if "events" in order else (ALL_EVENTS,)
        provider, account = find_account(self._providers, order)
        login = (
            f"{text(order, 'username')}:{text(order, 'password')}" if order.keys() & {"username", "password"} else ""
        )
        endpoint = Endpoint(
            provider.name, url, secrets, int(self._world.clock.now()), events, login, flag(order, "unpinned")
        )
        provider.check_endpoint(endpoint)
        self._world.endpoints.set(account, endpoint)
        return {"account": account, "url": url}

    def _sell(self, request: Request) -> object:
        order = read_order(request, ["api_key", "amount", "currency", "order", "times"])
        provider, account = find_account(self._providers, order)
        money = Money(count(order, "amount"), currency_code(order, "currency") if "currency" in order else HOME)
        if money.currency not in {*HELD, *UNITS_PER_EURO}:
            raise BadControl(f"The sandbox has no rate for {money.currency}.")
        name, times = text(order, "order") if "order" in order else "", count(order, "times", default=1)
        if times > MOST_SALES:
            raise BadControl(f"'times' must be {MOST_SALES} at most.")
        orders = [f"{name}-{number}" for number in range(1, times + 1)] if "times" in order and name else [name] * times
        with self._world.store.transaction():
            return [provider.sell(account, money, one) for one in orders]

    def _dashboard(self, request: Request) -> object:
        body = read_object(request.body, DASHBOARD_FIELDS)
        action = choice(body, "action", {name for provider in self._providers for name in provider.dashboard_actions})
        for provider in self._providers:
            if action in provider.dashboard_actions and (result := provider.act_in_dashboard(body)) is not None:
                return result
        raise BadControl(
            f"No such payment at a provider with {action!r}. Name one by 'payment_intent', 'payment_id' or 'refund'."
        )

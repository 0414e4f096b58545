"""Plugs PayPal into the sandbox's shared parts."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from sandbox.control_input import BadControl, choice, count, flag, text
from sandbox.endpoints import Endpoint
from sandbox.paypal import EVENT_TYPES, NAME_AT_BANK, gateway, reporting, signing, trading
from sandbox.paypal.account import CAPTURE, DISPUTE, Account, PayPalError, account_for, acting
from sandbox.plants import Plant, PlantKind
from sandbox.pricing import HELD, Money
from sandbox.wire import Json, Request, Response
from sandbox.world import World


class PayPal:
    name = "paypal"
    path_prefixes: Collection[str] = ("/v1/oauth2/", "/v1/reporting/", "/v1/notifications/", "/v1/customer/", "/v2/")
    event_types: Collection[str] = EVENT_TYPES
    dashboard_actions: Collection[str] = ("refund", "fail_capture", "dispute", "answer_dispute", "close_dispute")
    name_at_bank = NAME_AT_BANK
    report_layouts: Sequence[str] = tuple(reporting.TITLES)

    def __init__(self, world: World) -> None:
        self._world = world
        world.sender.register(self.name, partial(signing.sign, world.url))

    def respond(self, request: Request) -> Response:
        return gateway.respond(self._world, request)

    def account_for(self, api_key: str) -> str | None:
        return account_for(api_key)

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if endpoint.login:
            raise BadControl("PayPal's webhooks take no 'username' or 'password'.")

    def sell(self, account: str, money: Money, order: str) -> str:
        with acting(self._world, account) as view:
            return str(trading.sell(view, money, order)["id"])

    def act_in_dashboard(self, order: Json) -> Json | None:
        capture_id = text(order, "payment_id") if "payment_id" in order else ""
        if not (account_id := self._world.objects.owner(CAPTURE, capture_id)):
            return None
        try:
            with acting(self._world, account_id) as account:
                return dict(_act(account, account.get(CAPTURE, capture_id), order)["resource"])
        except PayPalError as error:
            raise BadControl(str(error)) from None

    def settle(self, account: str) -> list[Json]:
        with acting(self._world, account) as view:
            held = sorted(view.balances(view.now)[0].items())
            return [trading.withdraw(view, Money(amount, code)) for code, amount in held if amount > 0 and code in HELD]

    def pay_out(self, account: str, money: Money) -> Json:
        with acting(self._world, account) as view:
            if money.amount > view.balances(view.now)[0][money.currency]:
                raise BadControl("The balance is less than that.")
            return trading.withdraw(view, money)

    def report(self, account: str, layout: str, created: Mapping[str, int]) -> str:
        with acting(self._world, account) as view:
            return reporting.download(view, layout, created)

    def plant(self, account: str, plant: Plant) -> Json:
        if plant.kind is not PlantKind.MOVEMENT:
            raise BadControl("At PayPal, plant a 'movement', whose 'type' is an event code such as T2103.")
        with acting(self._world, account) as view:
            if plant.named_type().startswith("T03"):
                self._world.bank.fund(account, plant.held_money(), provider=NAME_AT_BANK)
            return dict(view.book(plant.named_type(), plant.held_money())["resource"])


def _act(account: Account, capture: Json, order: Json) -> Json:
    amount = None if order.get("amount") is None else count(order, "amount")
    match order["action"]:
        case "refund":
            return trading.refund(account, capture, Money(amount, capture["currency"]) if amount else None)
        case "dispute":
            return trading.open_dispute(account, capture, amount, inquiry=flag(order, "inquiry"))
        case "fail_capture":
            trading.reverse(account, capture)
            return capture
    undecided = [one for one in account.all(DISPUTE, parent=capture["id"]) if one["resource"]["status"] != "RESOLVED"]
    if not undecided:
        raise BadControl(f"The capture {capture['id']} has no open dispute.")
    if order["action"] == "answer_dispute":
        trading.answer_dispute(account, undecided[-1])
    else:
        trading.close_dispute(account, capture, undecided[-1], choice(order, "status", trading.OUTCOMES))
    return undecided[-1]

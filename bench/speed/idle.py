"""An instance with next to nothing to do: its memory, its CPU time, and how soon a lone payment is through."""

import random
import time
from collections.abc import Sequence

from bench.rig import http
from bench.speed import orders, sides, usage
from bench.speed.load import quantiles
from bench.speed.shop import STALLED_SECONDS, Shop
from bench.versions import Version

WARM_PAYMENTS = 5
REST_SECONDS = 0.3
POLL_SECONDS = 0.01
# By the product's own clocks, so without the wait for a poll.
SECONDS_TO_AUTHORIZE = """
    SELECT extract(epoch FROM finished_at - created_at)::float FROM payments_operation
    WHERE kind = 'authorize' ORDER BY created_at DESC LIMIT %(payments)s
"""


def measure(versions: Sequence[Version], payments: int, seconds: float) -> None:
    with sides.running(versions) as rigs:
        shops = [Shop(rig) for rig in rigs]
        memory = {shop: _memory_when_alone(shop) for shop in shops}
        for shop in shops:
            _start_warm(shop)
        for shop in sides.in_turns(shops, payments):
            _sell_one(shop)
        shipping = {shop: shop.waits() for shop in shops}
        authorizing: dict[Shop, list[float]] = {shop: [] for shop in shops}
        for shop in sides.in_turns(shops, payments):
            authorizing[shop].append(_time_authorization(shop))
        recorded = {shop: shop.rig.query(SECONDS_TO_AUTHORIZE, payments=payments) for shop in shops}
        before = {shop: usage.cpu_milliseconds(shop.rig.folder) for shop in shops}
        time.sleep(seconds)
        used = {shop: usage.cpu_milliseconds(shop.rig.folder) - before[shop] for shop in shops}
        for shop in shops:
            shop.check()
    sides.print_table(
        f"Idle: {payments} payments, one at a time, with a provider that answers at once",
        {
            shop.rig.name: quantiles("Create to `payment.captured` delivered", shipping[shop])
            | quantiles("Create to a status read of `authorized`", authorizing[shop])
            | quantiles("Accepted to `authorized` recorded", [seconds for (seconds,) in recorded[shop]])
            for shop in shops
        },
    )
    sides.print_table("Idle: memory", {shop.rig.name: memory[shop] for shop in shops})
    sides.print_table(
        f"Idle: {seconds:g} s without a request",
        {shop.rig.name: usage.rows("CPU ms a second", used[shop], seconds) for shop in shops},
    )


def _memory_when_alone(shop: Shop) -> sides.Figures:
    """PSS divides a library's pages among all who use it, so the other side's processes must not be running."""
    _start_warm(shop)
    memory = usage.rows("PSS without PostgreSQL, MB", usage.pss_megabytes(shop.rig.folder))
    for name in ("web", *shop.rig.celery_processes):
        shop.rig.kill(name)
    return memory


def _start_warm(shop: Shop) -> None:
    shop.rig.start("web", *shop.rig.celery_processes)
    for _ in range(WARM_PAYMENTS):
        _sell_one(shop)
    shop.forget_times()


def _sell_one(shop: Shop) -> None:
    shop.sell_at_once(orders.AUTOMATIC, 1)
    shop.finish()
    time.sleep(REST_SECONDS)


def _time_authorization(shop: Shop) -> float:
    """As a storefront that polls sees it. The shop captures the payment meanwhile, so a later status counts too."""
    headers = {"Authorization": f"Bearer {orders.api_key(shop.rig, orders.MANUAL)}"}
    shop.forget_times()
    shop.sell_at_once(orders.MANUAL, 1)
    [(order_id, began)] = shop.ordered_at.items()
    [(payment_id,)] = shop.rig.query("SELECT max(id) FROM payments_payment")
    url = f"{shop.rig.url}{orders.PAYMENTS}/{payment_id}"
    while http.request("GET", url, headers=headers).json()["status"] == "created":
        if time.monotonic() > began + STALLED_SECONDS:
            raise RuntimeError(f"{shop.rig.name}: the order {order_id} was not authorized in {STALLED_SECONDS} s.")
        # At a fixed pace, the result would be that of whichever poll happens to fall just after the commit.
        time.sleep(random.uniform(0, 2 * POLL_SECONDS))
    waited = time.monotonic() - began
    shop.finish()
    time.sleep(REST_SECONDS)
    return waited

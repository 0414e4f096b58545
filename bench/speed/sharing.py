"""Several worker processes share a backlog, beside one that has it to itself."""

import re
import time
from collections import Counter
from collections.abc import Mapping

from bench.speed import database, orders, sides, usage
from bench.speed.shop import Shop
from bench.versions import Version

WARM_PAYMENTS_PER_WORKER = 10
# For a worker to finish what beat last asked of it, so that it is not frozen with a lock in hand.
QUIET_SECONDS = 1
# A provider's id in a path has a digit or a capital, and is longer than a version such as `v71`.
PROVIDER_ID = re.compile(r"/(?=\w*[0-9A-Z])\w{12,}")


def measure(version: Version, workers: int, payments: int, provider_seconds: float) -> None:
    with sides.running([version]) as [rig]:
        shop, names = Shop(rig), [f"worker-{number + 1}" for number in range(workers)]
        for name in names:
            rig.add_worker(name)
        database.log_lock_waits(rig)
        rig.control("latency", seconds=provider_seconds)
        rig.start("web", "beat", names[0])
        alone = _work_off(shop, names[:1], payments)
        rig.start(*names[1:])
        together = _work_off(shop, names, payments)
        shop.check()
    sides.print_table(
        f"A backlog of {payments:,} payments on {version.name}, with a provider that takes "
        f"{1000 * provider_seconds:g} ms. Each worker takes every queue.",
        {"1 worker": alone, f"{workers} together": together},
    )
    if any(figures[label] for figures in (alone, together) for label in ("Calls repeated", "Events repeated")):
        raise RuntimeError(f"{version.name}: a job was run twice.")


def repeated_calls(calls: Mapping[str, int], payments: int) -> int:
    """Where nothing fails, a payment asks each endpoint once at most, and so each path that names it."""
    most = {call: 1 if PROVIDER_ID.search(call) else payments for call in calls}
    return sum(max(0, count - most[call]) for call, count in calls.items())


def _work_off(shop: Shop, workers: list[str], payments: int) -> sides.Figures:
    """The workers are frozen while the backlog is made, so that they all come to it at once."""
    rig = shop.rig
    shop.sell_at_once(orders.AUTOMATIC, WARM_PAYMENTS_PER_WORKER * len(workers))
    shop.finish()
    calls, events, repeats = shop.provider_calls(), len(shop.receiver.events), shop.receiver.repeats
    with rig.frozen("beat"):
        time.sleep(QUIET_SECONDS)
        with rig.frozen(*workers):
            shop.sell_at_once(orders.AUTOMATIC, payments)
            earlier_waits, cpu = len(database.lock_waits(rig)), usage.cpu_milliseconds(rig.folder)
    began = time.monotonic()
    shop.finish()
    seconds, used = time.monotonic() - began, usage.cpu_milliseconds(rig.folder) - cpu
    calls, waits = shop.provider_calls() - calls, database.lock_waits(rig)[earlier_waits:]
    return {
        "Provider calls": calls.total(),
        "Calls repeated": repeated_calls(calls, payments),
        "Events": len(shop.receiver.events) - events,
        "Events repeated": shop.receiver.repeats - repeats,
        "Lock waits of 1 ms or more, a payment": len(waits) / payments,
        **{f"  {target}": count / payments for target, count in Counter(target for target, _ in waits).items()},
        "Their ms, a payment": sum(milliseconds for _, milliseconds in waits) / payments,
        "Payments a second": payments / seconds,
        **usage.rows("CPU ms a payment, without its create", used, payments),
        "Each worker's CPU ms a payment": " ".join(f"{used[name] / payments:.1f}" for name in workers),
    }

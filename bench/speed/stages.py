"""CPU time and SQL for each payment, one stage at a time: the processes of the other stages are stopped."""

from collections.abc import Callable, Iterator, Sequence

from bench.speed import database, orders, sides, usage
from bench.speed.shop import JOBS_DUE, Shop
from bench.versions import Version

HELD_BACK_SECONDS = 3600
MOST_WEBHOOKS_PER_PAYMENT = 10


def measure(versions: Sequence[Version], payments: int) -> None:
    with sides.running(versions) as rigs:
        for stage in zip(*(_stages(Shop(rig), payments) for rig in rigs), strict=True):
            columns = {rig.name: figures for rig, (_, figures) in zip(rigs, stage, strict=True)}
            sides.print_table(f"{stage[0][0]}: each of {payments:,} payments, as fast as it goes", columns)


def _stages(shop: Shop, payments: int) -> Iterator[tuple[str, sides.Figures]]:
    rig = shop.rig
    database.start_counting(rig)
    rig.start("web", "beat")
    held_back = payments * MOST_WEBHOOKS_PER_PAYMENT
    rig.control("faults", call="webhook", fault="delay", seconds=HELD_BACK_SECONDS, times=held_back)

    def timed(run: Callable[[], None], *workers: str) -> sides.Figures:
        """Counts from when the workers are ready, so that their start is not charged."""
        counts = database.counts(rig)
        rig.start(*workers)
        cpu = usage.cpu_milliseconds(rig.folder)
        run()
        used = usage.cpu_milliseconds(rig.folder) - cpu
        for name in workers:
            rig.kill(name)
        return {**usage.rows("CPU ms", used, payments), **(database.counts(rig) - counts).rows(payments)}

    def take_in_webhooks() -> None:
        rig.control("clock", advance_seconds=HELD_BACK_SECONDS)
        shop.await_none("webhooks are not taken in", shop.send_webhooks)

    def until_none(what: str, query: str) -> Callable[[], None]:
        return lambda: shop.await_none(what, lambda: rig.count(query))

    yield "Create", timed(lambda: shop.sell_at_once(orders.AUTOMATIC, payments))
    workers = ("worker-calls", "worker-background")
    yield "Authorize, capture, journal and deliver", timed(until_none("jobs are due", JOBS_DUE), *workers)
    yield "Take in webhooks", timed(take_in_webhooks)
    yield "Apply webhooks", timed(shop.finish, *workers)
    shop.check()

"""Whole payments at a steady rate, and whether that rate is held."""

import statistics
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench.speed import database, orders, sides, usage
from bench.speed.load import offer, quantiles
from bench.speed.shop import JOBS_DUE, Shop
from bench.versions import Version

WARM_SECONDS = 3
WARM_PER_SECOND = 10
READS_PER_SECOND = 5
SAMPLE_SECONDS = 0.5
PERIODS = 5
# A rate is given up once the payments of this many seconds are waiting.
HOPELESS_SECONDS = 10
# A held rate may swing. The last period may be worse than the first by this factor, plus this many seconds of work.
MOST_GROWTH = 1.25
SLACK_SECONDS = 0.5
# Work that is put off, such as webhooks that the provider still has to send, shows in the time to finish.
LONGEST_FINISH_SECONDS = 5


@dataclass(frozen=True)
class Trial:
    """Each list has a median for each period."""

    per_second: float
    not_accepted: int
    unshipped: list[float]
    waits: list[float]
    finish_seconds: float

    def faults(self) -> Iterator[str]:
        if self.not_accepted:
            yield "not all accepted"
        if self.unshipped[-1] > MOST_GROWTH * self.unshipped[0] + SLACK_SECONDS * self.per_second:
            yield "backlog grew"
        if self.waits[-1] > MOST_GROWTH * self.waits[0] + SLACK_SECONDS:
            yield "latency grew"
        if self.finish_seconds > LONGEST_FINISH_SECONDS:
            yield "work was left over"


def measure(versions: Sequence[Version], rates: Sequence[float], seconds: float, provider_seconds: float) -> None:
    """Highest first, since a rate that is too high shows it early. Each has a new database, and the machine."""
    highest: dict[str, sides.Figures] = {}
    for version in versions:
        highest[version.name] = {"Payments a second": "none"}
        for rate in sorted(rates, reverse=True):
            with sides.running([version]) as [rig]:
                shop = Shop(rig)
                rig.start("web", *rig.celery_processes)
                rig.control("latency", seconds=provider_seconds)
                shop.sell(orders.AUTOMATIC, WARM_PER_SECOND, WARM_SECONDS)
                shop.finish()
                trial, figures = _try(shop, rate, seconds)
            verdict = ", ".join(trial.faults())
            title = f"{rate:g} whole payments a second, with a provider that takes {1000 * provider_seconds:g} ms"
            sides.print_table(f"{title}: {f'not held ({verdict})' if verdict else 'held'}", {rig.name: figures})
            if not verdict:
                highest[version.name] = {"Payments a second": rate}
                break
    sides.print_table(f"The highest of {', '.join(f'{rate:g}' for rate in rates)} held for {seconds:g} s", highest)


def _try(shop: Shop, per_second: float, seconds: float) -> tuple[Trial, sides.Figures]:
    rig, has_ended = shop.rig, threading.Event()
    shop.forget_times()
    reading, size, cpu = orders.reading(rig), database.size_in_bytes(rig), usage.cpu_milliseconds(rig.folder)

    def unshipped() -> int:
        return len(shop.ordered_at) - len(shop.shipped_at)

    def sample() -> list[tuple[int, int]]:
        samples = []
        while not has_ended.wait(SAMPLE_SECONDS):
            samples.append((unshipped(), rig.count(JOBS_DUE)))
        return samples or [(unshipped(), rig.count(JOBS_DUE))]

    with ThreadPoolExecutor() as beside:
        samples = beside.submit(sample)
        reads = beside.submit(
            offer, rig.url, reading, per_second=READS_PER_SECOND, seconds=seconds, gives_up=has_ended.is_set
        )
        try:
            creates = shop.sell(
                orders.AUTOMATIC, per_second, seconds, gives_up=lambda: unshipped() > HOPELESS_SECONDS * per_second
            )
        finally:
            has_ended.set()
        ended, shipped, memory = time.monotonic(), len(shop.shipped_at), usage.pss_megabytes(rig.folder)
    shop.finish()
    finish_seconds, used = time.monotonic() - ended, usage.cpu_milliseconds(rig.folder) - cpu
    shop.check()
    backlog, jobs = zip(*samples.result(), strict=True)
    not_accepted = int(per_second * seconds) - creates.accepted
    trial = Trial(per_second, not_accepted, _medians(backlog), _medians(shop.waits()), finish_seconds)
    return trial, {
        "Seconds": round(creates.seconds),
        "Shipped a second": shipped / creates.seconds,
        "Refused, or never sent": not_accepted,
        "Unshipped, in each fifth": " ".join(f"{count:.0f}" for count in trial.unshipped),
        "Jobs due, in each fifth": " ".join(f"{count:.0f}" for count in _medians(jobs)),
        "Create to shipped, s, in each fifth": " ".join(f"{wait:.1f}" for wait in trial.waits),
        "Seconds to finish after the end": finish_seconds,
        **quantiles("Create to shipped", shop.waits()),
        **quantiles("Create", creates.latencies),
        **quantiles("Status read", reads.result().latencies),
        **usage.rows("CPU ms each", used, creates.accepted),
        "Besides: sandbox and load generator": (used["sandbox"] + used["load generator"]) / creates.accepted,
        "Database growth each, kB": (database.size_in_bytes(rig) - size) / creates.accepted / 1000,
        "PSS at the end without PostgreSQL, MB": memory.total(),
    }


def _medians(values: Sequence[float]) -> list[float]:
    count = len(values)
    periods = (values[number * count // PERIODS : (number + 1) * count // PERIODS] for number in range(PERIODS))
    return [statistics.median(period) for period in periods if period]

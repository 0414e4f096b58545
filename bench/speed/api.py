"""The API alone, with the workers paused, and beside a plain Django REST framework view."""

import math
from collections.abc import Callable

from bench.rig import Rig
from bench.speed import orders, usage
from bench.speed.load import Outcome, offer
from ops.launcher.interpreter import python_module
from ops.launcher.ports import LOOPBACK, choose_port, local_url

WARM_SECONDS = 3
CAPACITY_SECONDS = 10
# Enough to keep every process busy, and too few to be refused.
CAPACITY_CONNECTIONS = 32
# What is offered in place of a rate beyond capacity, where latency would measure only the queue.
MOST_OF_CAPACITY = 0.8
# Gunicorn's own advice for two cores.
BASELINE_WORKERS = 5


def measure(rig: Rig, rate: float, seconds: float) -> None:
    rig.start("web")
    ours = _capacity(rig, "Create, capacity", rig.url, lambda: orders.creating(rig))
    reads = _capacity(rig, "Status read, capacity", rig.url, lambda: orders.reading(rig))
    for title, make, capacity in ("Create", orders.creating(rig), ours), ("Status read", orders.reading(rig), reads):
        offered = rate if capacity > rate else round(MOST_OF_CAPACITY * capacity, -1)
        _run(rig, f"{title}, {offered:g}/s offered", rig.url, make, offered, seconds)
    _run(rig, "Create, twice the capacity offered", rig.url, orders.creating(rig), 2 * ours, CAPACITY_SECONDS)
    rig.kill("web")
    plain = _capacity(rig, "Baseline create, capacity", _start_baseline(rig), lambda: orders.creating(rig))
    print(f"Capacity is {ours / plain:.1f} times the baseline's.")


def _capacity(rig: Rig, title: str, url: str, requests: Callable[[], Callable[[int], bytes]]) -> float:
    offer(url, requests(), per_second=math.inf, seconds=WARM_SECONDS, connections=CAPACITY_CONNECTIONS)
    outcome = _run(rig, title, url, requests(), math.inf, CAPACITY_SECONDS, connections=CAPACITY_CONNECTIONS)
    return outcome.accepted / outcome.seconds


def _run(
    rig: Rig, title: str, url: str, make: Callable[[int], bytes], rate: float, seconds: float, **more: int
) -> Outcome:
    before = usage.cpu_milliseconds(rig.folder)
    outcome = offer(url, make, per_second=rate, seconds=seconds, **more)
    print(f"{title}, {seconds:g} s: {outcome}")
    print(f"  CPU ms each: {usage.cpu_each(rig.folder, before, outcome.accepted)}", flush=True)
    return outcome


def _start_baseline(rig: Rig) -> str:
    port = choose_port()
    options = [f"--bind={LOOPBACK}:{port}", f"--workers={BASELINE_WORKERS}", "--preload"]
    url = local_url(LOOPBACK, port)
    rig.start_other("baseline", python_module("gunicorn", *options, "bench.speed.baseline.wsgi"), f"{url}/healthz")
    return url

"""The API alone, with no workers, and beside a plain Django REST framework view."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from bench.rig import Rig
from bench.speed import orders, sides, usage
from bench.speed.load import CONNECTIONS, Outcome, offer, quantiles
from bench.versions import Version
from ops.launcher.interpreter import python_module
from ops.launcher.ports import LOOPBACK, choose_port, local_url

PARTS = ("capacity", "latency", "overload", "api")
WARM_SECONDS = 3
# Enough to keep every process busy, and too few to be refused.
CAPACITY_CONNECTIONS = 32
# Nearer to capacity than this, latency would measure only the queue.
MOST_OF_CAPACITY = 0.8
# Gunicorn's own advice for two cores.
BASELINE_WORKERS = 5

Requests = Callable[[Rig], Callable[[int], bytes]]
Rates = Mapping[Rig, float]


@dataclass(frozen=True)
class Plan:
    turns: int
    turn_seconds: float
    latency_seconds: float
    per_second: float


def measure(versions: Sequence[Version], parts: Collection[str], plan: Plan) -> None:
    """Each side is offered shares of its own capacity."""
    wanted = set(PARTS if "api" in parts else parts)
    with sides.running(versions, web_workers=2) as rigs:
        for rig in rigs:
            rig.start("web")
        urls = {rig: rig.url for rig in rigs}
        creates = _capacity("Create", urls, orders.creating, plan)
        kinds: list[tuple[str, Requests, Rates]] = [("Create", orders.creating, creates)]
        if wanted & {"capacity", "latency"}:
            kinds.append(("Status read", orders.reading, _capacity("Status read", urls, orders.reading, plan)))
        for title, requests, capacity in kinds:
            if "latency" in wanted:
                _offer_share(title, requests, rigs, MOST_OF_CAPACITY, plan.turns, plan.latency_seconds)
            if "api" in wanted and plan.per_second < min(capacity.values()):
                rates = dict.fromkeys(rigs, plan.per_second)
                runs = _run(urls, requests, rates, plan.turns, plan.latency_seconds / plan.turns)
                _print(f"{title}, {plan.per_second:g} a second offered", runs, lambda *_: {})
        if "overload" in wanted:
            _offer_share("Create", orders.creating, rigs, 2, plan.turns, plan.turns * plan.turn_seconds)
        if "capacity" in wanted:
            plain = _capacity("Baseline create", {rig: _start_baseline(rig) for rig in rigs}, orders.creating, plan)
            times = {rig.name: {"Times the baseline's": creates[rig] / plain[rig]} for rig in rigs}
            sides.print_table("Create, capacity", times)


Runs = dict[Rig, tuple[Outcome, Counter[str]]]


def _capacity(title: str, urls: Mapping[Rig, str], requests: Requests, plan: Plan) -> Rates:
    unlimited = dict.fromkeys(urls, math.inf)
    _run(urls, requests, unlimited, 1, WARM_SECONDS, CAPACITY_CONNECTIONS)
    runs = _run(urls, requests, unlimited, plan.turns, plan.turn_seconds, CAPACITY_CONNECTIONS)
    _print(f"{title}, capacity with {CAPACITY_CONNECTIONS} connections", runs, lambda *_: {})
    return {rig: outcome.per_second for rig, (outcome, _) in runs.items()}


def _offer_share(title: str, requests: Requests, rigs: list[Rig], share: float, turns: int, seconds: float) -> None:
    """Capacity is taken again just before each turn, because the machine's speed drifts."""
    runs = {rig: (Outcome(), Counter[str]()) for rig in rigs}
    capacities: dict[Rig, list[float]] = {rig: [] for rig in rigs}
    for rig in sides.in_turns(rigs, turns):
        [(most, _)] = _run({rig: rig.url}, requests, {rig: math.inf}, 1, WARM_SECONDS, CAPACITY_CONNECTIONS).values()
        [(outcome, used)] = _run({rig: rig.url}, requests, {rig: share * most.per_second}, 1, seconds / turns).values()
        runs[rig] = runs[rig][0] + outcome, runs[rig][1] + used
        capacities[rig].append(most.per_second)

    def shares(rig: Rig, outcome: Outcome) -> sides.Figures:
        capacity = statistics.mean(capacities[rig])
        return {
            "Offered a second": share * capacity,
            "Sent a second": outcome.statuses.total() / outcome.seconds,
            "Accepted, % of capacity": 100 * outcome.per_second / capacity,
        }

    _print(f"{title}, {share:.0%} of capacity offered", runs, shares)


def _run(
    urls: Mapping[Rig, str],
    requests: Requests,
    rates: Rates,
    turns: int,
    turn_seconds: float,
    connections: int = CONNECTIONS,
) -> Runs:
    runs = {rig: (Outcome(), Counter[str]()) for rig in urls}
    for rig in sides.in_turns(list(urls), turns):
        make, before = requests(rig), usage.cpu_milliseconds(rig.folder)
        outcome = offer(urls[rig], make, per_second=rates[rig], seconds=turn_seconds, connections=connections)
        if not outcome.accepted or any(status >= 300 and status != 503 for status in outcome.statuses):
            raise RuntimeError(f"{rig.name}: requests were answered with {dict(outcome.statuses)}.")
        runs[rig] = runs[rig][0] + outcome, runs[rig][1] + (usage.cpu_milliseconds(rig.folder) - before)
    return runs


def _print(title: str, runs: Runs, more: Callable[[Rig, Outcome], sides.Figures]) -> None:
    columns = {
        rig.name: {
            **more(rig, outcome),
            "Accepted a second": outcome.per_second,
            **quantiles("Accepted", outcome.latencies),
            "Refused with 503": outcome.refused,
            **quantiles("Refused", outcome.refusal_latencies),
            "CPU ms for each accepted, web": (used["web"] + used["baseline"]) / outcome.accepted,
            "  PostgreSQL": used["postgres"] / outcome.accepted,
            "  load generator": used["load generator"] / outcome.accepted,
            "Seconds": round(outcome.seconds),
        }
        for rig, (outcome, used) in runs.items()
    }
    sides.print_table(title, columns)


def _start_baseline(rig: Rig) -> str:
    """Each side's own, since it writes to that side's tables."""
    rig.kill("web")
    port = choose_port()
    options = [f"--bind={LOOPBACK}:{port}", f"--workers={BASELINE_WORKERS}", "--preload"]
    url = local_url(LOOPBACK, port)
    rig.start_other("baseline", python_module("gunicorn", *options, "bench.speed.baseline.wsgi"), f"{url}/healthz")
    return url

"""What a whole payment costs: its create, the provider calls, the webhooks in and the events out."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from bench.speed import database, sides, usage
from bench.speed.database import Counts
from bench.speed.load import Outcome, quantiles
from bench.speed.orders import Flow
from bench.speed.shop import Shop
from bench.versions import Version

WARM_SECONDS = 3
STATEMENT_WIDTH = 220


@dataclass(frozen=True)
class Plan:
    per_second: float
    turns: int
    turn_seconds: float
    provider_seconds: float
    lists_statements: bool
    lists_tables: bool


class Meter:
    """Counts through the other side's turns too, so that what is put off, such as a vacuum, is still charged."""

    def __init__(self, shop: Shop) -> None:
        self.shop, self._creates, self._by_turn = shop, Outcome(), list[float]()
        shop.forget_times()
        self._traffic, self._counts = self._read_traffic(), database.counts(shop.rig)
        self._first_cpu = self._cpu = usage.cpu_milliseconds(shop.rig.folder)

    @property
    def payments(self) -> int:
        return self._creates.accepted

    def add_turn(self, creates: Outcome) -> None:
        if not creates.accepted:
            raise RuntimeError(f"{self.shop.rig.name}: no payment was accepted. Answers: {dict(creates.statuses)}")
        before, self._cpu = self._cpu, usage.cpu_milliseconds(self.shop.rig.folder)
        self._by_turn.append(usage.total(self._cpu - before) / creates.accepted)
        self._creates += creates

    def counts(self) -> Counts:
        return database.counts(self.shop.rig) - self._counts

    def figures(self) -> sides.Figures:
        traffic = self._read_traffic()
        return {
            **usage.rows("CPU ms", self._cpu - self._first_cpu, self.payments),
            "CPU ms in each turn": " ".join(f"{each:.0f}" for each in self._by_turn),
            **self.counts().rows(self.payments),
            **{label: (count - self._traffic[label]) / self.payments for label, count in traffic.items()},
            **quantiles("Create to shipped", self.shop.waits()),
            "Payments, all finished": self.payments,
            "Creates refused": self._creates.refused,
        }

    def _read_traffic(self) -> dict[str, int]:
        return {
            "Provider calls": self.shop.provider_calls().total(),
            "Webhooks in": self.shop.rig.count("SELECT count(*) FROM webhooks_receipt"),
            "Events out": len(self.shop.receiver.events),
            "Jobs left for later": self.shop.rig.count("SELECT count(*) FROM core_job"),
        }


def measure(versions: Sequence[Version], flows: Sequence[Flow], plan: Plan) -> None:
    with sides.running(versions) as rigs:
        shops = [Shop(rig) for rig in rigs]
        for rig in rigs:
            database.start_counting(rig)
            rig.start("web", *rig.celery_processes)
        for flow in flows:
            compare(shops, flow, plan)


def compare(shops: Sequence[Shop], flow: Flow, plan: Plan) -> None:
    """A side's beat is frozen between its turns. Its periodic work thus falls in its own, and is counted."""
    with ExitStack() as stack:
        resting = {shop: stack.enter_context(ExitStack()) for shop in shops}

        def take_turn(shop: Shop, seconds: float) -> Outcome:
            resting[shop].close()
            creates = shop.sell(flow, plan.per_second, seconds)
            shop.finish()
            resting[shop].enter_context(shop.rig.frozen("beat"))
            return creates

        for shop in shops:
            shop.rig.control("latency", seconds=plan.provider_seconds)
            take_turn(shop, WARM_SECONDS)
        time.sleep(database.STATISTICS_LAG_SECONDS if plan.lists_tables else 0)
        meters = [Meter(shop) for shop in shops]
        for meter in sides.in_turns(meters, plan.turns):
            meter.add_turn(take_turn(meter.shop, plan.turn_seconds))
        time.sleep(database.STATISTICS_LAG_SECONDS if plan.lists_tables else 0)
        for shop in shops:
            shop.check()
        _print(meters, flow, plan)


def _print(meters: Sequence[Meter], flow: Flow, plan: Plan) -> None:
    sides.print_table(
        f"{flow.title}: each payment, at {plan.per_second:g} a second, in {plan.turns} turns of "
        f"{plan.turn_seconds:g} s, with a provider that takes {1000 * plan.provider_seconds:g} ms",
        {meter.shop.rig.name: meter.figures() for meter in meters},
    )
    for meter in meters:
        if plan.lists_statements:
            _print_statements(meter.shop.rig.name, meter.counts(), meter.payments)
        if plan.lists_tables:
            _print_tables(meter.shop.rig.name, meter.counts(), meter.payments)


def _print_statements(name: str, counts: Counts, payments: int) -> None:
    print(f"\nStatements of {name}, for each payment. The time is that of execution, with waits and without planning.")
    for kind in database.StatementKind:
        print(f"{'Calls':>7}{'ms':>8}  {kind}")
        for statement, calls in counts.calls.most_common():
            if database.kind_of(statement) is kind:
                milliseconds = counts.microseconds[statement] / 1000
                print(f"{calls / payments:7.2f}{milliseconds / payments:8.3f}  {_abridged(statement)}")


def _abridged(statement: str) -> str:
    """Without the long lists of columns, which would hide the table and the conditions."""
    text = re.sub(r"([\w.]+, )(?:[\w.]+, ){3,}", r"\1..., ", statement.replace('"', ""))
    return text[:STATEMENT_WIDTH]


def _print_tables(name: str, counts: Counts, payments: int) -> None:
    print(f"\nTables and indexes of {name}, for each payment\n{'kB':>7}{'Updates':>9}{'HOT':>6}")
    totals = Counter(dict.fromkeys(counts.updates, 0))
    for (table, _), size in counts.sizes.items():
        totals[table] += size
    for table, total in totals.most_common():
        updates = counts.updates[table]
        hot = f"{counts.hot_updates[table] / updates:.0%}" if updates else ""
        print(f"{total / payments / 1000:7.2f}{updates / payments:9.2f}{hot:>6}  {table}")
        for (owner, index), size in counts.sizes.most_common():
            if owner == table:
                print(f"{size / payments / 1000:7.2f}{'':19}{index or '(rows)'}")

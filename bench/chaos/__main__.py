"""Take payments on both providers while everything is killed and frozen in turn. Then let it settle, and audit."""

import argparse
import sys
import time
from collections import Counter
from random import Random

from bench.chaos.auditor import Observations, audit
from bench.chaos.outages import FROZEN, SECOND_WORKER, Outages
from bench.chaos.sabotage import SABOTAGES
from bench.chaos.storefronts import Storefronts
from bench.receiver import Receiver
from bench.rig import Rig, running_rig, unwind_on_sigterm

CALL_FAULTS = [
    "lose_response",
    "lose_request",
    "error_after_effect",
    "error_before_effect",
    "rate_limit",
    "unavailable",
]
# Adyen tells the outcome of a cancel by webhook alone, so one that is dropped for good would need a person.
DROPPABLE = [
    "payment_intent.succeeded",
    "payment_intent.amount_capturable_updated",
    "refund.created",
    "CAPTURE",
    "REFUND",
]
ORDERS_PER_FAULT = 8
DAY_SECONDS = 86_400
# Each kind twice. Some stop all work, so more would mostly add waiting.
MOST_FREEZES = 2 * len(FROZEN)
# Behind a longer one, storefronts would give up waiting, and never ask for their captures and refunds.
MOST_BACKLOG = 400

BACKLOG = "SELECT count(*) FROM core_job WHERE due_at <= now() AND lease IS NULL"
UNSETTLED = """
    SELECT (SELECT count(*) FROM payments_operation WHERE status IN ('pending', 'unknown') AND NOT alerted
              AND NOT (%(reports_to_come)s AND progress = 'accepted' AND kind IN ('capture', 'refund')))
         + (SELECT count(*) FROM core_job WHERE topic IN
              ('receipt.process', 'endpoint.resume', 'event.deliver', 'report.announced', 'reconciliation.import'))
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
    parser.add_argument("--payments", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument(
        "--freezes",
        type=int,
        help="SIGSTOPs, each with a later SIGCONT, and some longer than a lease "
        f"(default: 3 for every 5 kills, up to {MOST_FREEZES})",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=60, help="the longest that the workload may take")
    parser.add_argument("--settle-seconds", type=float, default=1800, help="the longest that each settling may take")
    parser.add_argument("--sabotage", choices=SABOTAGES, default="", help="patch in a fault, which the audit must find")
    options = parser.parse_args()
    if options.freezes is None:
        options.freezes = min(options.kills * 3 // 5, MOST_FREEZES)
    unwind_on_sigterm()
    began = time.monotonic()
    with running_rig(sabotage=options.sabotage) as rig:
        receiver = Receiver(rig, list(rig.api_keys))
        rig.add_worker(SECOND_WORKER)
        rig.start("web", *rig.celery_processes, SECOND_WORKER)
        shops = Storefronts(
            rig.url,
            list(rig.api_keys.values()),
            rig.control,
            orders=options.payments,
            seed=options.seed,
            buyers_leave=bool(options.sabotage),  # Their page may never open.
        )
        outages, storm_began = Outages(rig, Random(options.seed)), time.monotonic()
        with outages.under_way():
            _storm(rig, shops, outages, options)
        storm_seconds = time.monotonic() - storm_began
        rig.control("faults", "DELETE")
        _settle(rig, options.settle_seconds, reports_to_come=True)
        faults = [] if options.sabotage else _reconcile(rig, options.settle_seconds)
        told = shops.told
        observations = Observations(
            [*told.payments.values()],
            [*told.operations.values()],
            rig.control("movements", "GET"),
            receiver.events,
            receiver.shipped,
            shops.planted,
        )
        faults += [*told.contradictions, *audit(rig.database_url, observations)]
        faults += [f"verify: {line}" for line in rig.tillbook("verify", check=False).splitlines() if line[:2] != "ok"]
        faults += [f"unfinished: {options.payments - shops.finished} orders"] * (shops.finished < options.payments)
        methods = dict(
            rig.query("SELECT method, count(*) FROM payments_payment WHERE method <> '' GROUP BY 1 ORDER BY 1")
        )
        surplus, renewals = rig.query("SELECT count(surplus_of_id), count(nullif(usage, '')) FROM payments_payment")[0]
        waiting = rig.count("SELECT count(*) FROM payments_operation WHERE status = 'unknown' AND alerted")
    print(
        f"Payments: {len(told.payments):,}. Other requests: {len(told.operations):,}. Events: {len(receiver.events):,}."
    )
    chargebacks = sum(planted.count for planted in shops.planted.chargebacks.values())
    print(f"Chargebacks: {chargebacks:,}. Refunds that came back: {len(shops.planted.returned_refunds):,}.")
    print(f"Methods: {methods}. Second payments: {surplus:,}. Renewals: {renewals:,}.")
    print(f"Kills: {dict(outages.kills)}.")
    print(f"Freezes: {dict(outages.freezes)}. Longer than a lease: {outages.long_freezes}.")
    print(f"Unknown, and waiting for a person: {waiting}.")
    print(f"Seconds: {time.monotonic() - began:.0f}, of which {storm_seconds:.0f} under load.")
    kinds = Counter(fault.partition(":")[0] for fault in faults)
    print(f"Faults: {dict(kinds) or 'none'}", *faults[:30], sep="\n  ")
    return int(SABOTAGES[options.sabotage] not in kinds if options.sabotage else bool(faults))


def _storm(rig: Rig, shops: Storefronts, outages: Outages, options: argparse.Namespace) -> None:
    """Kills, freezes and faults are spread over the orders, not over time, so a slower machine gets as many."""
    random, faults = Random(options.seed), 0
    for call in ("authorize", "capture", "refund"):
        # A sabotage shows only in some kinds of payment, so it needs more chances.
        rig.control("faults", call=call, fault="lose_response", times=40 if options.sabotage else 6)
    if options.sabotage:  # Or Adyen's webhook would tell the outcome before the request is repeated.
        rig.control("faults", call="webhook", fault="delay", event="AUTHORISATION", seconds=30, times=50)
    ends_at = time.monotonic() + options.minutes * 60
    shops.start()
    while time.monotonic() < ends_at:
        done = shops.finished / options.payments
        if done == 1 and outages.kills.total() >= options.kills and outages.freezes.total() >= options.freezes:
            break
        while faults * ORDERS_PER_FAULT < shops.finished:
            faults += 1
            rig.control(
                "faults",
                call=random.choice(["authorize", "capture", "cancel", "refund"]),
                fault=random.choice(CALL_FAULTS),
            )
            rig.control("faults", call="webhook", fault=random.choice(["duplicate", "reorder", "early", "delay"]))
            rig.control("faults", call="webhook", fault="drop", event=random.choice(DROPPABLE))
        if outages.freezes.total() < options.freezes * done:
            outages.freeze_next()
        if outages.kills.total() < options.kills * done:
            outages.kill_next()
        shops.takes_orders = rig.count(BACKLOG) < MOST_BACKLOG
        time.sleep(random.uniform(0.2, 1))
    shops.stop()


def _settle(rig: Rig, seconds: float, *, reports_to_come: bool) -> None:
    ends_at, calm = time.monotonic() + seconds, 0
    while calm < 6 and time.monotonic() < ends_at:
        delivered = rig.control("tick")["delivered"]
        calm = 0 if delivered or rig.count(UNSETTLED, reports_to_come=reports_to_come) else calm + 1
        time.sleep(0.5)


def _reconcile(rig: Rig, seconds: float) -> list[str]:
    keys = rig.provider_keys()
    rig.control("clock", advance_seconds=3 * DAY_SECONDS)
    for key in keys.values():
        rig.control("settle", api_key=key)
    rig.control("clock", advance_seconds=DAY_SECONDS)
    _settle(rig, seconds, reports_to_come=True)
    for merchant, key in keys.items():
        statement = rig.folder / "statement.xml"
        statement.write_bytes(rig.control("statement", "GET", api_key=key))
        rig.tillbook("import", str(statement), "--account", f"Sandbox bank ({merchant})")
    _settle(rig, seconds, reports_to_come=False)
    found = rig.query("SELECT summary FROM reconciliation_discrepancy WHERE status = 'open'")
    return [f"discrepancy: {summary}" for (summary,) in found]


if __name__ == "__main__":
    sys.exit(main())

"""Measure the API and whole payments on the real processes, with authentication on and provider rate limits off."""

import argparse
from contextlib import ExitStack

from bench.rig import unwind_on_sigterm
from bench.speed import api, bulk, cost, following, history, idle, lifecycle, sharing, stages, usage
from bench.speed.orders import FLOWS
from bench.versions import THIS_TREE, Version, exported

PARTS = {
    "cost": "CPU time, SQL statements and database growth for a whole payment",
    "stages": "the same for each stage of a payment by itself",
    "history": "the same with --history-payments in the database, beside an empty one",
    "capacity": "creates and status reads a second, and a plain baseline's creates",
    "latency": "p50 and p99 of creates and status reads at 80% of capacity",
    "overload": "the share that is accepted when twice the capacity is offered",
    "api": "those three, and latency at --api-rate",
    "idle": "memory, CPU time and the latency of a lone payment",
    "life": "whole payments at --life-rate, and whether that rate is held",
    "sustain": "the highest of --rates that is held: all accepted, and neither backlog nor latency growing",
    "sharing": "--workers processes on one backlog, beside one: jobs run twice, and lock waits",
    "bulk": "a live payment's latency while --bulk-refunds are being sent, in this tree",
    "following": "the load of --followed-payments from a followed account, and a live payment's latency meanwhile",
}
DEFAULT_PARTS = ["cost", "api", "idle", "life", "stages"]


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    unwind_on_sigterm()
    with ExitStack() as stack:
        earlier = [stack.enter_context(exported(options.against))] if options.against else []
        print(usage.machine(), flush=True)
        _measure([*earlier, THIS_TREE], options)


def _measure(versions: list[Version], options: argparse.Namespace) -> None:
    parts = options.parts
    plan = cost.Plan(
        options.rate, options.turns, options.turn_seconds, options.provider_seconds, options.statements, options.tables
    )
    if "cost" in parts:
        cost.measure(versions, [FLOWS[name] for name in options.flows], plan)
    if "stages" in parts:
        stages.measure(versions, options.stage_payments)
    if set(parts) & set(api.PARTS):
        api.measure(
            versions, parts, api.Plan(options.turns, options.turn_seconds, options.api_seconds, options.api_rate)
        )
    if "idle" in parts:
        idle.measure(versions, options.idle_payments, options.idle_seconds)
    if "life" in parts:
        lifecycle.measure(versions, [options.life_rate], options.life_seconds, options.provider_seconds)
    if "sustain" in parts:
        lifecycle.measure(versions, options.rates, options.life_seconds, options.provider_seconds)
    if "bulk" in parts:
        bulk.measure(THIS_TREE, options.bulk_refunds, options.provider_seconds)
    if "following" in parts:
        following.measure(THIS_TREE, options.followed_payments)
    for version in versions:
        if "history" in parts:
            history.measure(version, options.history_payments, plan)
        if "sharing" in parts:
            sharing.measure(version, options.workers, options.backlog, options.provider_seconds)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench.speed",
        description="\n".join([str(__doc__), "", "parts:", *(f"  {name:10}{text}" for name, text in PARTS.items())]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", default=DEFAULT_PARTS, help=f"(default: {' '.join(DEFAULT_PARTS)})")
    parser.add_argument(
        "--against",
        metavar="REV",
        help="measure this git revision too, in the same venv and with this tree's sandbox and load",
    )
    sizes: dict[str, list[tuple[str, type, float, str]]] = {
        "turns, which the sides take alternately": [
            ("--turns", int, 4, "for each side"),
            ("--turn-seconds", float, 15, "for cost, history, capacity and overload"),
        ],
        "whole payments": [
            ("--provider-seconds", float, 0.3, "that a provider call takes"),
            ("--rate", float, 15, "payments a second for cost and history, on both sides"),
            ("--stage-payments", int, 1000, "for stages"),
            ("--history-payments", int, 1_000_000, "for history, in a temporary folder, at up to 25 kB each"),
            ("--workers", int, 4, "processes for sharing"),
            ("--backlog", int, 1000, "payments for sharing"),
            ("--bulk-refunds", int, 5000, "for bulk"),
            ("--followed-payments", int, 100_000, "for following"),
            ("--life-rate", float, 58, "payments a second for life"),
            ("--life-seconds", float, 300, "for which life and sustain must hold a rate"),
        ],
        "the API": [
            ("--api-rate", float, 500, "requests a second, if capacity allows"),
            ("--api-seconds", float, 60, "of each latency run, over all its turns"),
        ],
        "idle": [
            ("--idle-payments", int, 50, "that are timed"),
            ("--idle-seconds", float, 60, "over which CPU time is counted"),
        ],
    }
    groups = {title: parser.add_argument_group(title) for title in sizes}
    for title, flags in sizes.items():
        for flag, kind, default, text in flags:
            groups[title].add_argument(
                flag, type=kind, default=default, metavar="N", help=f"{text} (default: {default})"
            )
    whole = groups["whole payments"]
    whole.add_argument(
        "--rates",
        type=float,
        nargs="+",
        default=[70, 58, 50, 45, 40, 35, 30, 25, 20, 17, 14, 10],
        metavar="N",
        help="payments a second for sustain, tried from the highest down (default: %(default)s)",
    )
    whole.add_argument("--flows", nargs="+", choices=FLOWS, default=list(FLOWS), help="for cost (default: all)")
    whole.add_argument("--statements", action="store_true", help="list each statement's calls and time")
    whole.add_argument("--tables", action="store_true", help="list growth by table and index, and HOT updates")
    return parser


if __name__ == "__main__":
    main()

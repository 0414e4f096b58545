"""Time the import, reconciliation and withdrawal of a Stripe report: `python -m bench.reconcile [LINES ...]`."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg

from bench.versions import THIS_TREE, Version, exported
from ops.launcher.instance import new_secrets
from ops.launcher.ports import choose_port
from ops.launcher.postgres_server import PostgresServer
from ops.launcher.redis_server import RedisServer
from ops.launcher.supervisor import supervise

NEXT_DAY_LINES = 1_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.reconcile", description=__doc__)
    parser.add_argument("lines", type=int, nargs="*", default=[100_000, 1_000_000], help="the sizes of report to time")
    parser.add_argument("--against", metavar="REV", help="time this git revision too, in turns with this tree")
    parser.add_argument("--turns", type=int, default=1, help="how often each is timed")
    options = parser.parse_args()
    if min(options.lines) < NEXT_DAY_LINES:
        parser.error(f"a report has at least {NEXT_DAY_LINES} lines")
    if options.turns < 1:
        parser.error("there is at least one turn")
    times = f"{'Import s':>10}{'Reconcile s':>13}{'Total s':>9}{'µs a line':>11}"
    print(f"{'Report':<32}{times}{'Peak MB':>9}", flush=True)
    with ExitStack() as stack:
        earlier = [stack.enter_context(exported(options.against))] if options.against else []
        for lines in options.lines:
            _measure([*earlier, THIS_TREE], lines, options.turns)


@dataclass(frozen=True)
class Side:
    version: Version
    report: Path
    environment: dict[str, str]

    def step(self, name: str, lines: int) -> str:
        """Each step is a process of its own, so that the peak memory is that step's alone."""
        command = [sys.executable, "-m", "bench.reconcile.steps", name, str(self.report), str(lines)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, cwd=self.version.root)
        if done.returncode:
            raise SystemExit(f"{done.stderr}The step “{name}” failed.")
        return done.stdout

    @contextmanager
    def copy(self) -> Iterator["Side"]:
        """On a copy of its database, which is then dropped, so that no vacuum of it runs in the other side's turn."""
        server = self.environment["DATABASE_URL"].rpartition("/")[0]
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute("CREATE DATABASE turn TEMPLATE tillbook STRATEGY file_copy")
            yield replace(self, environment=self.environment | {"DATABASE_URL": f"{server}/turn"})
            connection.execute("DROP DATABASE turn WITH (FORCE)")


def _measure(versions: list[Version], lines: int, turns: int) -> None:
    with ExitStack() as stack:
        sides = [stack.enter_context(_instance(version)) for version in versions]
        with ThreadPoolExecutor() as side_by_side:
            list(side_by_side.map(lambda side: side.step("history", lines), sides))
        for turn, side in enumerate(sides * turns, 1):
            with side.copy() as fresh:
                _show(f"{lines:,} lines, {side.version.name}", lines, fresh.step("measure", lines))
                if turn == len(sides) * turns:
                    fresh.step("next_day", NEXT_DAY_LINES)
                    _show(f"  then {NEXT_DAY_LINES:,} more", NEXT_DAY_LINES, fresh.step("measure", NEXT_DAY_LINES))
                    _show("  first withdrawn", lines, fresh.step("withdraw", lines))


@contextmanager
def _instance(version: Version) -> Iterator[Side]:
    """PostgreSQL runs as `tillbook up` starts it, with fsync on."""
    with tempfile.TemporaryDirectory(prefix="tillbook-bench-") as name, supervise(Path(name)) as supervisor:
        postgres = PostgresServer(Path(name) / "postgres", choose_port(), secrets.token_hex(16))
        redis = RedisServer(choose_port(taken=[postgres.port]), secrets.token_hex(16))
        redis.start(supervisor)
        postgres.start(supervisor)
        supervisor.await_ready()
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("TILLBOOK_")}
        own = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "DJANGO_SETTINGS_MODULE": "config.settings"}
        yield Side(version, Path(name) / "report.csv", inherited | new_secrets() | own)


def _show(label: str, lines: int, output: str) -> None:
    importing, reconciling, peak_bytes = json.loads(output.splitlines()[-1])
    total = importing + reconciling
    figures = f"{importing:>10.1f}{reconciling:>13.1f}{total:>9.1f}{total / lines * 1e6:>11.0f}{peak_bytes / 1e6:>9.0f}"
    print(f"{label:<32}{figures}", flush=True)


if __name__ == "__main__":
    main()

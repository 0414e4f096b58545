"""Tillbook's ledger beside django-hordak's, on one PostgreSQL with fsync on and the same Django and psycopg.

Both hold the same sales, and take turns. A posting is two entries, committed by itself on one connection. Tillbook's
time includes sealing them afterwards, and its balance is read while the latest journals are not yet sealed. Of
hordak's two ways to read a balance, the faster counts.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psycopg

from ops.launcher.instance import new_secrets
from ops.launcher.interpreter import python_environment, python_module
from ops.launcher.ports import LOOPBACK, choose_port
from ops.launcher.postgres_server import PostgresServer
from ops.launcher.supervisor import supervise

HORDAK = "django-hordak==2.0.0"
# What is posted between two seals, at five million payments a day.
POSTINGS_PER_ROUND = 580


@dataclass(frozen=True)
class Side:
    process: subprocess.Popen[str]

    def do(self, action: str, number: int = 0) -> tuple[float, object]:
        assert self.process.stdin
        assert self.process.stdout
        print(action, number, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise SystemExit(f"A ledger stopped during “{action}”. Its error is above.")
        seconds, result = json.loads(answer)
        return seconds, result


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.speed.ledger", description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000, help="in the account whose balance is read")
    parser.add_argument("--rounds", type=int, default=5, help="for each median")
    options = parser.parse_args()
    entries, rounds = options.entries, options.rounds
    with tempfile.TemporaryDirectory(prefix="tillbook-bench-") as name, supervise(Path(name)) as supervisor:
        server = PostgresServer(Path(name) / "postgres", choose_port(), secrets.token_hex(24))
        server.start(supervisor)
        python = _install_hordak(Path(name) / "venv")
        supervisor.await_ready()
        with (
            psycopg.connect(server.url, autocommit=True) as database,
            _tillbook(server.url) as tillbook,
            _hordak(python, database, server.url) as hordak,
        ):
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda side: side.do("seed", entries), [tillbook, hordak]))
            database.execute("CHECKPOINT")
            [settings] = database.execute("SELECT current_setting('server_version'), current_setting('fsync')")
            print("PostgreSQL {}, fsync {};".format(*settings), f"{HORDAK}; medians of {rounds} rounds")
            _report(_compare(tillbook, hordak, rounds), entries)


def _compare(tillbook: Side, hordak: Side, rounds: int) -> dict[str, float]:
    """The first round only warms up."""
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(rounds + 1):
        times["hordak"].append(hordak.do("post", POSTINGS_PER_ROUND)[0])
        times["tillbook"].append(tillbook.do("post", POSTINGS_PER_ROUND)[0])
        read = {name: hordak.do(name) for name in ("get_balance", "with_balances")}
        read["balances"] = tillbook.do("balances")
        if len({balance for _, balance in read.values()}) != 1:
            raise SystemExit(f"The ledgers disagree about the balance: {read}")
        for name, (seconds, _) in (read | {"seal": tillbook.do("seal")}).items():
            times[name].append(seconds)
    return {name: 1000 * statistics.median(seconds[1:]) for name, seconds in times.items()}


def _report(ms: dict[str, float], entries: int) -> None:
    theirs, post, seal = (ms[name] / POSTINGS_PER_ROUND for name in ("hordak", "tillbook", "seal"))
    print(
        f"Posting: Tillbook {post + seal:.2f} ms ({post:.2f} to post, {seal:.2f} to seal), hordak {theirs:.2f} ms: "
        f"{theirs / (post + seal):.1f} times as fast"
    )
    print(
        f"Balance over {entries:,} entries: Tillbook {ms['balances']:.1f} ms, hordak {ms['get_balance']:.0f} ms by "
        f"get_balance and {ms['with_balances']:.0f} ms by with_balances: "
        f"{min(ms['get_balance'], ms['with_balances']) / ms['balances']:.0f} times as fast"
    )


def _install_hordak(venv: Path) -> str:
    python = str(venv / "bin" / "python")
    shared = [f"django=={version('django')}", f"psycopg[binary]=={version('psycopg')}"]
    for command in ([sys.executable, "-m", "venv", str(venv)], [python, "-m", "pip", "install", HORDAK, *shared]):
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{HORDAK} could not be installed: {done.stdout}{done.stderr}")
    return python


@contextmanager
def _tillbook(url: str) -> Iterator[Side]:
    command = python_module("manage", "shell", "-v0", "-c", "from bench.speed.ledger.with_tillbook import main; main()")
    # Posting needs no Redis, but the settings want an address.
    settings = {"REDIS_URL": f"redis://{LOOPBACK}:{choose_port()}", "TILLBOOK_LOG_LEVEL": "ERROR"}
    with _running(command, new_secrets() | settings | {"DATABASE_URL": url}) as side:
        yield side


@contextmanager
def _hordak(python: str, database: psycopg.Connection, url: str) -> Iterator[Side]:
    database.execute("CREATE DATABASE hordak")
    command = [python, "-P", "-m", "bench.speed.ledger.with_hordak"]
    with _running(command, {"DATABASE_URL": f"{url.rpartition('/')[0]}/hordak"}) as side:
        yield side


@contextmanager
def _running(command: list[str], settings: dict[str, str]) -> Iterator[Side]:
    environment = python_environment({**os.environ, **settings})
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield Side(child)
        finally:
            child.kill()


if __name__ == "__main__":
    main()

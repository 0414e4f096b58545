"""The real processes on loopback, with fsync on, each of which can be frozen, or killed and started again."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
import urllib3

from bench import processes
from bench.migrated import migrating_once
from bench.versions import THIS_TREE, Version
from ops.launcher.children import Children, answers
from ops.launcher.instance import Instance
from ops.launcher.interpreter import python_environment, python_module
from ops.launcher.ports import LOOPBACK, choose_port, local_url
from ops.launcher.postgres_server import PostgresServer
from ops.launcher.supervisor import Child, Supervisor, supervise

READ_CELERY_PROCESSES = "import json, ops.launcher.children as c; print(json.dumps(c.CELERY_PROCESSES))"
# The demo's merchant that only follows has two accounts.
TAKING_PAYMENTS = """
    SELECT merchant.name FROM access_merchant merchant JOIN providers_provideraccount ON merchant_id = merchant.id
    GROUP BY 1 HAVING count(*) = 1 ORDER BY 1
"""
# What the bench itself asks is left out of the statements that it counts.
OWN_SESSION = "-c pg_stat_statements.track=none"

http = urllib3.PoolManager(maxsize=64, retries=False, timeout=20)


class Rig:
    """Tillbook runs from `version`, with that one's own workers. The sandbox and the servers are this tree's."""

    def __init__(
        self, folder: Path, supervisor: Supervisor, *, web_workers: int, sabotage: str, version: Version = THIS_TREE
    ) -> None:
        self.name = version.name
        self._connection: psycopg.Connection[Any] | None = None
        self.folder, self._supervisor, self._sabotage = folder, supervisor, sabotage
        self._port, self._web_workers = choose_port(), web_workers
        self.url = local_url(LOOPBACK, self._port)
        instance = Instance(folder, taken_ports=[self._port])
        instance.mark_as_demo()
        instance.ensure_secrets()
        instance.choose_url(self.url)
        servers = instance.choose_servers()
        self._servers = {"postgres" if isinstance(server, PostgresServer) else "redis": server for server in servers}
        self.database_url = instance.settings()["DATABASE_URL"]
        for name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]  # The launcher exports them, and the next rig would take them for the operator's own.
        ours = python_environment(instance.settings())
        self._environment = ours | {"PYTHONPATH": f"{version.root}{os.pathsep}{ours['PYTHONPATH']}"}
        self._celery: dict[str, list[str]] = json.loads(
            subprocess.check_output([sys.executable, "-P", "-c", READ_CELERY_PROCESSES], env=self._environment)
        )
        self.celery_processes = list(self._celery)
        sandbox_port = instance.choose_port("sandbox")
        self.sandbox_url = local_url(LOOPBACK, sandbox_port)
        sandbox = Children(folder, ours).sandbox(sandbox_port)
        supervisor.start(replace(sandbox, command=[*sandbox.command, "--verbose"]))  # Its log counts the calls.
        self.start("postgres", "redis")
        with migrating_once(self.database_url, version.root):
            self.tillbook("migrate")
        credentials = self.tillbook(
            "prepare_demo", "--empty", f"--sandbox-url={self.sandbox_url}", f"--shop-url={self.sandbox_url}"
        )
        keys = json.loads(credentials.splitlines()[-1])["api_keys"]
        self.api_keys: dict[str, str] = {name: keys[name] for (name,) in self.query(TAKING_PAYMENTS)}
        # The demo's shop does not run here.
        self.tillbook("shell", "-c", "Endpoint.objects.filter(active=True).delete()")

    def start(self, *names: str) -> None:
        for name in names:
            if name in self._servers:
                self._servers[name].start(self._supervisor)
            else:
                self._supervisor.start(self._child(name))
        self._supervisor.await_ready()

    def add_worker(self, name: str) -> None:
        """Name one more worker, which takes every queue once it is started."""
        self._celery[name] = ["worker"]

    def start_other(self, name: str, command: list[str], health_url: str) -> None:
        self._supervisor.start(Child(name, command, self._environment, is_ready=partial(answers, health_url)))
        self._supervisor.await_ready()

    def query(self, text: str, **values: object) -> list[tuple[Any, ...]]:
        """On one kept connection, since making one costs PostgreSQL more than a payment does."""
        self._connection = self._connection or psycopg.connect(self.database_url, autocommit=True, options=OWN_SESSION)
        cursor = self._connection.execute(text, values or None)
        return cursor.fetchall() if cursor.description else []

    def count(self, text: str, **values: object) -> int:
        [(count,)] = self.query(text, **values)
        return int(count)

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def restart_postgres(self, settings: dict[str, str]) -> None:
        for name, value in settings.items():
            self.query(f"ALTER SYSTEM SET {name} = {value}")
        self.disconnect()
        self._supervisor.crash("postgres", signal.SIGINT)  # Its orderly shutdown.
        self.start("postgres")

    def frozen(self, *names: str) -> AbstractContextManager[None]:
        return processes.frozen(self.folder, *names)

    def kill(self, name: str) -> None:
        """PostgreSQL's immediate shutdown writes nothing more, and it has to recover from its log."""
        if name == "postgres":
            self.disconnect()
        self._supervisor.crash(name, signal.SIGQUIT if name == "postgres" else signal.SIGKILL)

    def tillbook(self, *arguments: str, check: bool = True) -> str:
        done = subprocess.run(
            python_module("manage", *arguments), env=self._environment, capture_output=True, text=True
        )
        if check and done.returncode:
            raise RuntimeError(f"tillbook {arguments[0]} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def provider_keys(self) -> dict[str, str]:
        """By merchant's name."""
        script = "for a in ProviderAccount.objects.all(): print(a.api_key.reveal(), a.merchant)"
        lines = self.tillbook("shell", "-v0", "-c", script).splitlines()
        return {
            merchant: key for key, _, merchant in (line.partition(" ") for line in lines) if merchant in self.api_keys
        }

    def control(self, route: str, method: str = "POST", **order: Any) -> Any:
        return control(self.sandbox_url, route, method, **order)

    def _child(self, name: str) -> Child:
        if name == "web":
            child = Children(self.folder, self._environment).web(LOOPBACK, self._port, self._web_workers)
        else:
            ready_file = self.folder / "run" / f"{name}.ready"
            ready_file.unlink(missing_ok=True)
            command = python_module("manage", *self._celery[name], f"--ready-file={ready_file}")
            child = Child(name, command, self._environment, is_ready=ready_file.exists)
        if not self._sabotage:
            return child
        arguments = child.command[list(child.command).index("manage") + 1 :]
        return replace(child, command=python_module("bench.chaos.sabotage", self._sabotage, *arguments))


@contextmanager
def running_rig(*, web_workers: int = 1, sabotage: str = "", version: Version = THIS_TREE) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="tillbook-bench-") as name, supervise(Path(name)) as supervisor:
        rig = Rig(Path(name), supervisor, web_workers=web_workers, sabotage=sabotage, version=version)
        try:
            yield rig
        finally:
            rig.disconnect()


def unwind_on_sigterm() -> None:
    """Python's default would skip the `finally` blocks, and leave a frozen process frozen."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def control(sandbox_url: str, route: str, method: str = "POST", **order: object) -> Any:
    response = http.request(method, f"{sandbox_url}/_control/{route}", body=json.dumps(order), timeout=300)
    if response.status != 200:
        raise RuntimeError(f"The sandbox refused {route}: {response.data.decode()}")
    return response.json() if "json" in response.headers["Content-Type"] else response.data

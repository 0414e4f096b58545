"""The real processes on loopback, with fsync on, each of which can be killed and started again."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
import urllib3

from ops.launcher.children import Children, answers
from ops.launcher.instance import Instance
from ops.launcher.interpreter import python_environment, python_module
from ops.launcher.ports import LOOPBACK, choose_port, local_url
from ops.launcher.postgres_server import PostgresServer
from ops.launcher.supervisor import Child, Supervisor, supervise

WORKERS = ("worker-calls", "worker-background", "beat")

http = urllib3.PoolManager(maxsize=64, retries=False, timeout=20)


class Rig:
    def __init__(self, folder: Path, supervisor: Supervisor, *, web_workers: int, sabotage: str) -> None:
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
        self._environment = python_environment(instance.settings())
        self._children = Children(folder, self._environment)
        sandbox_port = instance.choose_port("sandbox")
        self.sandbox_url = local_url(LOOPBACK, sandbox_port)
        supervisor.start(self._children.sandbox(sandbox_port))
        self.start("postgres", "redis")
        self.tillbook("migrate")
        credentials = self.tillbook(
            "prepare_demo", "--empty", f"--sandbox-url={self.sandbox_url}", f"--shop-url={self.sandbox_url}"
        )
        self.api_keys: dict[str, str] = json.loads(credentials.splitlines()[-1])["api_keys"]
        self.tillbook("shell", "-c", "Endpoint.objects.update(active=False)")  # The demo's shop does not run here.

    def start(self, *names: str) -> None:
        for name in names:
            if name in self._servers:
                self._servers[name].start(self._supervisor)
            else:
                self._supervisor.start(self._child(name))
        self._supervisor.await_ready()

    def start_other(self, name: str, command: list[str], health_url: str) -> None:
        self._supervisor.start(Child(name, command, self._environment, is_ready=partial(answers, health_url)))
        self._supervisor.await_ready()

    def query(self, text: str, **values: object) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database_url, autocommit=True) as database:
            cursor = database.execute(text, values or None)
            return cursor.fetchall() if cursor.description else []

    def kill(self, name: str) -> None:
        """PostgreSQL's immediate shutdown writes nothing more, and it has to recover from its log."""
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
        return {merchant: key for key, _, merchant in (line.partition(" ") for line in lines)}

    def control(self, route: str, method: str = "POST", **order: object) -> Any:
        response = http.request(method, f"{self.sandbox_url}/_control/{route}", body=json.dumps(order), timeout=300)
        if response.status != 200:
            raise RuntimeError(f"The sandbox refused {route}: {response.data.decode()}")
        return response.json() if "json" in response.headers["Content-Type"] else response.data

    def _child(self, name: str) -> Child:
        web = self._children.web(LOOPBACK, self._port, self._web_workers)
        child = web if name == "web" else self._children.celery_process(name)
        if not self._sabotage:
            return child
        arguments = child.command[list(child.command).index("manage") + 1 :]
        return replace(child, command=python_module("bench.chaos.sabotage", self._sabotage, *arguments))


@contextmanager
def running_rig(*, web_workers: int = 1, sabotage: str = "") -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="tillbook-bench-") as name, supervise(Path(name)) as supervisor:
        yield Rig(Path(name), supervisor, web_workers=web_workers, sabotage=sabotage)

"""The processes that make up an instance."""

import http.client
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from ops.launcher.interpreter import python_module
from ops.launcher.pid_files import StopOrder
from ops.launcher.ports import LOOPBACK, local_url
from ops.launcher.secret_files import OUR_SETTINGS
from ops.launcher.supervisor import Child

PROBE_SECONDS = 15  # Longer than the web process waits for a database connection.

# Two workers, so that no live payment waits for an interpreter that is busy with an import or a history.
CELERY_PROCESSES = {
    "worker-calls": ("worker", "--queues=relay,calls", "--threads=160"),
    "worker-background": ("worker", "--queues=background", "--threads=80"),
    "beat": ("beat",),
}
# `tillbook run NAME` starts these too, so a deployment repeats no command line.
PROCESSES = {"web": ("serve",), **CELERY_PROCESSES}


@dataclass(frozen=True)
class Children:
    directory: Path
    environment: Mapping[str, str]

    def step(self, command: str, *arguments: str) -> Child:
        return Child(command, python_module("manage", command, *arguments), self.environment)

    def restart_alert(self, name: str, ending: str) -> Child:
        return replace(self.step("report_restart", name, ending), name=f"report_restart-{name}")

    def web(self, host: str, port: int, workers: int) -> Child:
        command = python_module("manage", *PROCESSES["web"], f"--host={host}", f"--port={port}", f"--workers={workers}")
        return Child("web", command, self.environment, is_ready=partial(answers, f"{local_url(host, port)}/readyz"))

    def celery(self) -> list[Child]:
        return [self.celery_process(name) for name in CELERY_PROCESSES]

    def celery_process(self, name: str) -> Child:
        ready_file = self.directory / "run" / f"{name}.ready"
        ready_file.unlink(missing_ok=True)
        command = python_module("manage", *CELERY_PROCESSES[name], f"--ready-file={ready_file}")
        return Child(name, command, self.environment, is_ready=ready_file.exists)

    def sandbox(self, port: int) -> Child:
        command = python_module("sandbox", "--port", str(port), "--data-dir", str(self.directory / "sandbox"))
        health = f"{local_url(LOOPBACK, port)}/_control/health"
        return Child("sandbox", command, self.environment, StopOrder.PROVIDER, partial(answers, health))

    def shop(self, port: int, tillbook_url: str, *, api_key: str, event_secret: str) -> Child:
        """Like any storefront, it gets a key and a signing secret, and none of the instance's settings."""
        data = self.directory / "shop"
        command = python_module(
            "sandbox.shop", f"--port={port}", f"--data-dir={data}", f"--tillbook-url={tillbook_url}"
        )
        environment = {name: value for name, value in self.environment.items() if not name.startswith(OUR_SETTINGS)}
        environment |= {"SHOP_API_KEY": api_key, "SHOP_EVENT_SECRET": event_secret}
        return Child(
            "shop", command, environment, StopOrder.PROVIDER, partial(answers, f"{local_url(LOOPBACK, port)}/")
        )


def answers(url: str) -> bool:
    """With `http.client`, which unlike the higher libraries never takes a proxy from the environment."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PROBE_SECONDS)
    try:
        connection.request("GET", parts.path, headers={"Host": LOOPBACK})
        return connection.getresponse().status == http.HTTPStatus.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()

"""Record this version for later ones to be tested against: its OpenAPI file, and a small database."""

import gzip
import json
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from ops.launcher.children import Children
from ops.launcher.interpreter import CODE_ROOT
from ops.launcher.ports import LOOPBACK, choose_port, local_url
from ops.launcher.programs import postgres_folder
from ops.launcher.supervisor import supervise
from tests.launcher.running import environment, http_session
from tests.support.services import private_services
from tests.upgrade import sample

SHORTEST_HISTORY = """
import json
from ops.demo.history import FEWEST_DAYS, prepare_demo
print(json.dumps(prepare_demo("{sandbox_url}", empty=False, days=FEWEST_DAYS)))
"""
# Lines of a new pg_dump that an older psql or server would refuse.
NOT_PORTABLE = re.compile(rb"^(\\(un)?restrict |SET transaction_timeout ).*\n", re.MULTILINE)


def freeze(into: Path) -> None:
    with tempfile.TemporaryDirectory() as name, private_services() as services, supervise(Path(name)) as supervisor:
        port = choose_port()
        sandbox_port = choose_port(taken=[port])
        url = local_url(LOOPBACK, port)
        addresses = {"DATABASE_URL": services.database_url, "REDIS_URL": services.redis_url, "TILLBOOK_URL": url}
        children = Children(Path(name), environment(**sample.SETTINGS, **addresses))
        supervisor.run(children.step("migrate"))
        supervisor.start(children.sandbox(sandbox_port), children.web(LOOPBACK, port, 1))
        supervisor.await_ready()
        history = SHORTEST_HISTORY.format(sandbox_url=local_url(LOOPBACK, sandbox_port))
        credentials = json.loads(supervisor.output_of(children.step("shell", "-c", history)).splitlines()[-1])
        exchange = _last_request(url, next(iter(credentials["api_keys"].values())))
        supervisor.run(children.step("verify"))
        pg_dump = postgres_folder(major=None, account=None) / "pg_dump"
        dump = subprocess.check_output([pg_dump, "--no-owner", "--no-privileges", services.database_url])
    into.mkdir(parents=True, exist_ok=True)
    (into / sample.DUMP).write_bytes(gzip.compress(NOT_PORTABLE.sub(b"", dump), mtime=0))
    (into / sample.LAST_EXCHANGE).write_text(json.dumps(exchange, indent=2) + "\n")
    shutil.copy(CODE_ROOT / "docs" / "openapi.yaml", into)


def _last_request(url: str, api_key: str) -> dict[str, str]:
    request = sample.LAST_REQUEST
    headers = request["headers"] | {"Authorization": f"Bearer {api_key}"}
    response = http_session().post(url + request["path"], headers=headers, json=request["json"])
    response.raise_for_status()
    return {"api_key": api_key, "payment_id": response.json()["id"]}


if __name__ == "__main__":
    folder = sample.RELEASED / tomllib.loads((CODE_ROOT / "pyproject.toml").read_text())["project"]["version"]
    freeze(folder)
    print(f"Wrote {folder.relative_to(CODE_ROOT)}")

"""The deployment files and the list of settings keep up with the code."""

import re
import subprocess
import tomllib

from config.topics import HANDLERS
from core import http
from ops.launcher.children import PROCESSES
from ops.launcher.interpreter import CODE_ROOT
from ops.launcher.pid_files import GRACE_SECONDS, StopOrder
from payments.topics import DRIVE_OPERATION
from tests.deploy.deployment import COMPOSE, DEPLOY

PROJECT = tomllib.loads((CODE_ROOT / "pyproject.toml").read_text())
SHIPPED = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]


def test_every_setting_is_listed_once():
    sources = (path.read_text() for name in SHIPPED for path in (CODE_ROOT / name).rglob("*.py"))
    read = {name for source in sources for name in re.findall(r'"(TILLBOOK_\w+|DATABASE_URL|REDIS_URL)"', source)}

    listed = re.findall(r"^\| `(\w+)`", (CODE_ROOT / "docs" / "settings.md").read_text(), re.MULTILINE)

    assert sorted(listed) == sorted(read)


def test_compose_runs_every_process_that_the_launcher_does():
    commands = [service["command"] for service in COMPOSE["services"].values()]

    assert sorted(command[1] for command in commands if command[0] == "run") == sorted(PROCESSES)


def test_a_stopping_worker_is_given_longer_than_a_provider_call_can_take():
    grace = GRACE_SECONDS[StopOrder.APPLICATION]

    assert grace > HANDLERS[DRIVE_OPERATION].time_limit.total_seconds() >= http.TOTAL_SECONDS
    assert {COMPOSE["services"][name]["stop_grace_period"] for name in PROCESSES} == {f"{grace}s"}


def test_only_migrate_is_given_the_owners_login():
    holders = [name for name, service in COMPOSE["services"].items() if "owner_database_url" in service["secrets"]]

    assert holders == ["migrate"]


def test_the_image_is_built_from_what_the_wheel_needs_and_nothing_else():
    rules = (CODE_ROOT / ".dockerignore").read_text().splitlines()

    assert "*" in rules
    admitted = {rule[1:] for rule in rules if rule.startswith("!")}
    assert admitted == {*SHIPPED, "LICENSE", "README.md", "constraints.txt", "pyproject.toml"}


def test_making_secrets_gives_compose_all_of_its_own_and_replaces_none(tmp_path):
    def make():
        subprocess.run([DEPLOY / "make-secrets", tmp_path], check=True, capture_output=True)
        return {f"deploy/secrets/{path.name}": path.read_text() for path in tmp_path.iterdir()}

    first = make()

    assert {secret["file"] for secret in COMPOSE["secrets"].values()} <= first.keys()
    assert len(set(first.values())) == len(first)
    assert tmp_path.stat().st_mode & 0o077 == 0
    assert make() == first

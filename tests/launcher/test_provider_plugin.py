"""Follows `docs/adding-a-provider.md`: the example package is installed, and takes a payment in a real instance."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from ops.launcher.interpreter import CODE_ROOT
from ops.launcher.ports import choose_port
from tests.launcher.running import environment, eventually, http_session, launched, tillbook

EXAMPLE = CODE_ROOT / "docs" / "example-provider"
SETTINGS = """
import sys
from pathlib import Path

from config.settings import *

(Path(__file__).parent / f"{sys.argv[1]}.loaded").touch()
"""


@pytest.fixture(scope="module")
def python_path(tmp_path_factory):
    """With the example installed in a folder of its own, from no index."""
    target = tmp_path_factory.mktemp("packages")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, EXAMPLE], check=True)
    return os.pathsep.join(filter(None, [str(target), str(CODE_ROOT), os.environ.get("PYTHONPATH")]))


@contextmanager
def tinypay(port, webhook_url, python_path):
    command = [sys.executable, "-m", "tinypay.server", str(port), webhook_url]
    with subprocess.Popen(command, env=environment(PYTHONPATH=python_path), stdout=subprocess.PIPE) as server:
        try:
            assert b"ready" in server.stdout.readline()
            yield
        finally:
            server.terminate()


def test_installed_provider_takes_a_payment_under_the_users_settings(tmp_path, python_path, own_database):
    (tmp_path / "my_settings.py").write_text(SETTINGS)
    (data := tmp_path / "data").mkdir()
    (data / "tillbook.env").write_text("DJANGO_SETTINGS_MODULE=my_settings\n")
    python_path, port = f".{os.pathsep}{python_path}", choose_port()

    def run(*arguments, **settings):
        done = tillbook(*arguments, cwd=tmp_path, TILLBOOK_DATA_DIR=str(data), PYTHONPATH=python_path, **settings)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    with launched(
        "up", data, "--workers=1", cwd=tmp_path, PYTHONPATH=python_path, DATABASE_URL=own_database
    ) as instance:
        run("create_merchant", "Tiny shop")
        secrets = {"PROVIDER_API_KEY": "tiny-key", "PROVIDER_WEBHOOK_SECRET": "tiny-secret"}
        account = run("create_account", "Tiny shop", "tinypay", f"--sandbox-url=http://127.0.0.1:{port}", **secrets)
        api, payments = http_session(), f"{instance.url}/api/v1/payments"
        api.headers["Authorization"] = f"Bearer {run('create_key', 'Tiny shop')}"

        def pay(order, token, **fields):
            body = {"order_id": order, "amount": 2500, "currency": "EUR", "payment_method": token, **fields}
            created = api.post(payments, json=body, headers={"Idempotency-Key": order})
            assert created.status_code == 201, created.text
            return f"{payments}/{created.json()['id']}"

        def outcome(url):
            payment = api.get(url).json()
            is_settled = all(operation["status"] in ("succeeded", "failed") for operation in payment["operations"])
            return is_settled and payment["status"]

        with tinypay(port, f"{instance.url}/api/v1/provider/webhooks/{account}", python_path):
            paid, declined = pay("1", "tiny_approved", capture="automatic"), pay("2", "tiny_declined")
            held = pay("3", "tiny_approved", capture="manual")
            assert eventually(lambda: outcome(held)) == "authorized"
            assert api.post(f"{held}/cancel", json={}, headers={"Idempotency-Key": "cancel"}).status_code == 202

            outcomes = [eventually(lambda url=url: outcome(url)) for url in (paid, declined, held)]
            assert outcomes == ["captured", "failed", "canceled"]
            checked = run("check_provider", account)
        assert "The test refund succeeded." in checked
        assert "A signed webhook arrived" in checked
        run("verify")

    assert {path.stem for path in tmp_path.glob("*.loaded")} >= {"migrate", "serve", "worker", "beat", "create_account"}


def test_installed_providers_report_is_read_without_settings(python_path):
    done = tillbook("inspect", EXAMPLE / "report.csv", "--json", PYTHONPATH=python_path)

    found = json.loads(done.stdout)
    assert (found["format"], found["lines"], found["net"]) == ("tinypay", 2, {"EUR": 1950})


def test_settings_module_that_cannot_be_found_is_one_line():
    done = tillbook("check", DJANGO_SETTINGS_MODULE="no_such_settings")

    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "no_such_settings" in line
    assert "PYTHONPATH" in line

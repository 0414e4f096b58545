"""The demo as a newcomer meets it."""

import json
import re
import shutil
import stat
import subprocess

import pytest

from ops.launcher.ports import choose_port
from tests.launcher.running import environment, http_session, tillbook
from tests.launcher.storefront import Storefront

ROLES = {"support", "finance", "approver", "auditor", "administrator"}


def home_of(running):
    return running.directory.parent.parent


def logged_in(demo, role):
    session, login = http_session(), f"{demo['url']}/admin/login/"
    session.get(login)
    session.post(login, data={**demo["staff"][role], "csrfmiddlewaretoken": session.cookies["csrftoken"]})
    return session


def test_a_payment_is_authorized_captured_partly_refunded_and_shown_in_the_admin(running):
    demo = running.demo
    shop = Storefront(demo)

    payment_id = shop.post("/payments", order_id="walk", amount=10_000, currency="EUR", payment_method="pm_card_visa")[
        "id"
    ]
    shop.once(payment_id, "authorized")
    shop.post(f"/payments/{payment_id}/capture")
    shop.once(payment_id, "captured")
    refund = shop.post(f"/payments/{payment_id}/refunds", amount=2_500)
    payment = shop.once(payment_id, "partially_refunded")

    assert (payment["captured_amount"], payment["refunded_amount"]) == (10_000, 2_500)
    movements = http_session().get(f"{demo['sandbox_url']}/_control/movements").json()
    assert [(each["kind"], each["amount"]) for each in movements if each["payment_id"] == payment_id] == [
        ("authorize", 10_000),
        ("capture", 10_000),
        ("refund", 2_500),
    ]
    admin = logged_in(demo, "finance")
    page = admin.get(f"{demo['url']}/admin/payments/payment/{payment_id}/change/")
    assert page.status_code == 200
    assert refund["id"] in page.text
    stylesheet = re.search(r'href="(/static/[^"]+\.css)', page.text)[1]
    assert admin.get(demo["url"] + stylesheet).headers["Content-Type"].startswith("text/css")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_printed_curl_line_takes_a_payment(running):
    line = re.search(r"^  (curl .*?')$", running.output, re.MULTILINE | re.DOTALL)[1]

    answer = subprocess.run(line, shell=True, env=environment(no_proxy="*"), capture_output=True, check=True)

    assert Storefront(running.demo).once(json.loads(answer.stdout)["id"], "authorized")["amount"] == 2_500


def test_logins_are_printed_and_kept_from_other_users(running):
    demo = running.demo

    assert demo.keys() == {"url", "shop_url", "sandbox_url", "database_url", "api_keys", "provider_keys", "staff"}
    assert demo["staff"].keys() == ROLES
    assert all(login["password"] in running.output for login in demo["staff"].values())
    for name in ("demo.json", "tillbook.env", "launcher.json"):
        assert stat.S_IMODE((running.directory / name).stat().st_mode) == 0o600
    logs = "".join(log.read_text() for log in (running.directory / "logs").iterdir())
    assert not any(key in logs for key in demo["api_keys"].values())


def test_the_users_own_directory_is_left_as_it_was(running):
    home = home_of(running)

    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert {path.name for path in home.iterdir()} == {"config", "core", "sandbox", running.directory.parent.name}


def test_a_command_works_on_the_running_instance(running):
    result = tillbook("verify", cwd=home_of(running), TILLBOOK_DATA_DIR=str(running.directory))

    assert result.returncode == 0, result.stderr


def test_a_second_launcher_is_refused_and_disturbs_nothing(running):
    result = tillbook("demo", "--data-dir", running.directory, "--port", choose_port())

    assert result.returncode == 1
    assert f"is in use by `tillbook demo` (process {running.process.pid})" in result.stderr
    assert http_session().get(f"{running.demo['url']}/readyz").status_code == 200


@pytest.mark.parametrize("command", ["up", "serve"])
def test_a_port_that_another_tillbook_holds_is_reported(running, tmp_path, command):
    directory = tmp_path if command == "up" else running.directory

    result = tillbook(command, "--port", running.port, TILLBOOK_DATA_DIR=str(directory))

    assert result.returncode == 1
    assert (
        result.stderr
        == f"tillbook: Port {running.port} is already in use. Stop what uses it, or choose another --port.\n"
    )

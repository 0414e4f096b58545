"""Each way in which an instance or one of its processes ends, and what comes after."""

import os
import signal
import socket
from urllib.parse import urlsplit

import psycopg
import pytest
import redis

from ops.launcher.children import answers
from ops.launcher.env_file import read_settings
from tests.launcher.running import eventually, http_session, launched, living_processes, survivors, tillbook
from tests.launcher.storefront import Storefront
from tests.shop.demo import Demo


def test_a_killed_demo_leaves_nothing_running_and_restarts_with_its_data_and_secrets(tmp_path):
    settings = tmp_path / "tillbook.env"
    with launched("demo", tmp_path, "--empty") as first:
        demo, shop = first.demo, Storefront(first.demo)
        payment = shop.post("/payments", order_id="kept", amount=700, currency="EUR", payment_method="pm_card_visa")
        shop.once(payment["id"], "authorized")
        form = Demo(first).add_to_cart("novel")
        processes = first.descendants()
        first.process.kill()
    assert eventually(lambda: not survivors(processes))
    written = settings.read_text() + "# Ours.\nTILLBOOK_CHECKOUT_MINUTES=30\n"
    settings.write_text(written)

    shops_old_port = socket.create_server(("127.0.0.1", urlsplit(demo["shop_url"]).port))

    with shops_old_port, launched("demo", tmp_path, "--empty", port=first.port) as second:
        moved = Demo(second)
        assert moved.shop_url != demo["shop_url"]
        moved.pay(moved.provider_page(moved.check_out(form).headers["Location"]))
        moved.assert_outcome(form["order"], statuses=["captured"], charged=[1250], shipped=[{"novel": 1}])
        assert (second.demo["api_keys"], second.demo["staff"]) == (demo["api_keys"], demo["staff"])
        shop.post(f"/payments/{payment['id']}/capture")
        assert shop.once(payment["id"], "captured")["captured_amount"] == 700
        processes = second.descendants()
        second.process.send_signal(signal.SIGINT)
        assert second.wait() == 0
    assert not survivors(processes)
    assert without_addresses(settings.read_text()) == without_addresses(written)

    verified = tillbook("verify", TILLBOOK_DATA_DIR=str(tmp_path))
    assert verified.returncode == 0, verified.stderr
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(read_settings(settings)["DATABASE_URL"])


def without_addresses(settings):
    """A private server's port changes if something else took it in between."""
    return [line.partition("@127.0.0.1")[0] for line in settings.splitlines()]


def test_dead_children_are_started_again_with_alerts_and_a_stop_spares_the_users_own_servers(
    tmp_path, own_database, services
):
    redis_url = f"{services.redis_url.rpartition('/')[0]}/1"
    with (
        psycopg.connect(own_database, autocommit=True) as database,
        launched("up", tmp_path, DATABASE_URL=own_database, REDIS_URL=redis_url) as launcher,
    ):
        assert http_session().get(f"{launcher.url}/readyz").status_code == 200
        assert "create_staff" in launcher.output
        processes = launcher.descendants()
        spared = {launcher.child("worker-calls"), launcher.child("beat")}
        webs_workers = {pid for pid, parent in living_processes().items() if parent == launcher.child("web")}

        for name in ("web", "worker-background"):
            os.kill(launcher.child(name), signal.SIGKILL)
        database.execute(
            "INSERT INTO core_job (topic, subject, lane, created_at, due_at) "
            "VALUES ('alert.send_chat', 'alr_gone', 'alerts:chat', now(), now())"
        )

        alerts = "SELECT title FROM core_alert WHERE kind = 'process_restarted' ORDER BY 1"
        eventually(lambda: database.execute(alerts).rowcount == 2)
        eventually(lambda: not survivors(webs_workers) and answers(f"{launcher.url}/readyz"))
        eventually(
            lambda: not database.execute("SELECT FROM core_job WHERE subject = 'alr_gone' AND runs = 0").rowcount
        )
        assert database.execute(alerts).fetchall() == [
            (f"The process {name} was killed by signal 9 (Killed)",) for name in ("web", "worker-background")
        ]
        assert survivors(spared) == spared
        assert "web was killed by signal 9" in launcher.output
        assert "Listening at" in launcher.output
        assert "Traceback" not in launcher.output
        processes |= launcher.descendants()

    assert (launcher.wait(), survivors(processes)) == (0, set())
    assert not {"postgres.log", "redis.log"} & {log.name for log in (tmp_path / "logs").iterdir()}
    with psycopg.connect(read_settings(tmp_path / "tillbook.env")["DATABASE_URL"]) as connection:
        assert connection.execute("SELECT count(*) FROM django_migrations").fetchone()[0] > 0
    with redis.from_url(redis_url) as queue:
        assert queue.flushdb()

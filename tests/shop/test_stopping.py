"""The end of the demo that this folder's tests share. They run in the order of their files, so this one's is last."""

import signal
import socket
from urllib.parse import urlsplit

import psycopg
import pytest

from ops.launcher.env_file import read_settings
from tests.launcher.running import eventually, launched, survivors, tillbook
from tests.launcher.storefront import Storefront
from tests.shop.demo import Demo


def test_a_killed_demo_leaves_nothing_running_and_restarts_with_its_data_and_secrets(running):
    settings = running.directory / "tillbook.env"
    demo, shop = running.demo, Storefront(running.demo)
    payment = shop.post("/payments", order_id="kept", amount=700, currency="EUR", payment_method="pm_card_visa")
    shop.once(payment["id"], "authorized")
    form = Demo(running).add_to_cart("novel")
    processes = running.descendants()
    running.process.kill()
    assert eventually(lambda: not survivors(processes))
    written = settings.read_text() + "# Ours.\nTILLBOOK_CHECKOUT_MINUTES=30\n"
    settings.write_text(written)

    shops_old_port = socket.create_server(("127.0.0.1", urlsplit(demo["shop_url"]).port))

    with shops_old_port, launched("demo", running.directory, "--empty", port=running.port) as second:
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

    verified = tillbook("verify", TILLBOOK_DATA_DIR=str(running.directory))
    assert verified.returncode == 0, verified.stderr
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(read_settings(settings)["DATABASE_URL"])


def without_addresses(settings):
    """A private server's port changes if something else took it in between."""
    return [line.partition("@127.0.0.1")[0] for line in settings.splitlines()]

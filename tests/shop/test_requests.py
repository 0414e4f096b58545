"""What a browser cannot be made to do on cue: requests at the same instant, and events of our own making."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
from cryptography.fernet import Fernet
from standardwebhooks import Webhook

from ops.launcher.env_file import read_settings
from tests.launcher.running import eventually, tillbook
from tests.shop.demo import Demo


@pytest.fixture
def secret(running, demo):
    with psycopg.connect(running.demo["database_url"]) as database:
        query = "SELECT secret FROM webhooks_endpoint WHERE url = %s"
        [(stored,)] = database.execute(query, [f"{demo.shop_url}/events"])
    key = read_settings(running.directory / "tillbook.env")["TILLBOOK_ENCRYPTION_KEYS"]
    return Fernet(key).decrypt(stored).decode()


def send_captured(demo, payment, secret):
    body, now = json.dumps({"type": "payment.captured", "data": {"payment": payment}}), datetime.now(UTC)
    headers = {"webhook-id": "evt_1", "webhook-timestamp": str(int(now.timestamp()))}
    headers["webhook-signature"] = Webhook(secret).sign("evt_1", now, body)
    return demo.http.post(f"{demo.shop_url}/events", data=body, headers=headers).status_code


def start_paying(demo, book):
    form = demo.add_to_cart(book)
    return form["order"], demo.provider_page(demo.check_out(form).headers["Location"])


def hold(running, order, is_held=True):
    """As when a provider that was given up turns out to hold money too."""
    with psycopg.connect(running.demo["database_url"]) as database:
        database.execute("UPDATE payments_payment SET fulfillment_hold = %s WHERE order_id = %s", [is_held, order])


def held_after_capture_began(running, demo, book):
    order, page = start_paying(demo, book)
    demo.fault("capture", "unavailable", times=1000)
    demo.pay(page)
    eventually(lambda: "capture" in [each["kind"] for each in demo.payments(order)[0]["operations"]])
    hold(running, order)
    demo.http.delete(f"{demo.sandbox_url}/_control/faults")
    return demo.once(order, "captured")


def test_simultaneous_checkouts_and_repeated_events_charge_and_ship_once(running, demo, secret):
    form = demo.add_to_cart("atlas")

    with ThreadPoolExecutor(4) as pool:
        [link] = set(pool.map(lambda _: Demo(running).check_out(form).headers["Location"], range(4)))
        demo.pay(demo.provider_page(link))
        payment = demo.once(form["order"], "captured")
        assert set(pool.map(lambda _: send_captured(Demo(running), payment, secret), range(4))) == {200}

    demo.assert_outcome(form["order"], statuses=["captured"], charged=[9500], shipped=[{"atlas": 1}])


def test_forged_event_ships_nothing(demo, secret):
    form = demo.add_to_cart("atlas")
    demo.check_out(form)
    claim = demo.payments(form["order"])[0] | {"status": "captured", "captured_amount": 9500}

    unsigned = demo.http.post(f"{demo.shop_url}/events", json={"type": "payment.captured", "data": {"payment": claim}})

    assert (unsigned.status_code, send_captured(demo, claim, "whsec_" + "A" * 32)) == (400, 400)
    assert send_captured(demo, claim, secret) == 200  # Well signed, but Tillbook itself says otherwise.
    assert demo.store.shipments(form["order"]) == []


def test_order_of_another_channel_is_left_alone(demo, secret):
    body = {"order_id": "by-phone", "amount": 900, "currency": "EUR", "payment_method": "pm_card_visa"}
    demo.api("POST", "/payments", body)
    payment = demo.once("by-phone", "authorized")

    assert send_captured(demo, payment, secret) == 200
    demo.assert_outcome("by-phone", statuses=["authorized"], charged=[], shipped=[])


def test_old_total_authorized_before_any_cancel_is_not_captured(demo):
    order, old_page = start_paying(demo, "novel")
    demo.store.change_cart(order, "atlas", 1)  # As when Tillbook was out of reach at that moment.

    demo.pay(old_page)

    demo.once(order, "canceled")
    demo.assert_outcome(order, statuses=["canceled"], charged=[], shipped=[])


def test_form_that_shows_an_old_total_starts_no_payment(demo):
    form = demo.add_to_cart("novel")
    demo.add_to_cart("atlas")

    assert demo.check_out(form).status_code == 409
    assert demo.payments(form["order"]) == []


def test_held_payment_ships_only_when_it_is_released(running, demo, secret):
    payment = held_after_capture_began(running, demo, "atlas")
    order = payment["order_id"]

    assert send_captured(demo, payment, secret) == 200
    assert demo.store.shipments(order) == []
    assert "Payment under review" in demo.order_page(order)

    lift_hold = f"from payments.follow_up.fulfillment_holds import lift_hold; lift_hold({payment['id']!r})"
    assert tillbook("shell", "-c", lift_hold, TILLBOOK_DATA_DIR=str(running.directory)).returncode == 0

    demo.assert_outcome(order, statuses=["captured"], charged=[9500], shipped=[{"atlas": 1}])


def test_refund_before_shipping_puts_the_books_back_and_closes_the_order(running, demo):
    copies = demo.store.stock()["novel"]
    payment = held_after_capture_began(running, demo, "novel")
    order = payment["order_id"]
    assert demo.store.stock()["novel"] == copies - 1

    demo.api("POST", f"/payments/{payment['id']}/refunds", {})

    eventually(lambda: demo.store.order(order).state == "closed")
    assert (demo.store.stock()["novel"], demo.store.shipments(order)) == (copies, [])
    assert "Refunded" in demo.order_page(order)


def test_refused_capture_cancels_the_hold_and_puts_the_books_back(demo):
    copies = demo.store.stock()["novel"]
    order, page = start_paying(demo, "novel")
    demo.fault("capture", "bad_request")

    demo.pay(page)

    payment = demo.once(order, "canceled")
    assert [(each["kind"], each["status"], each["reason"]) for each in payment["operations"][1:]] == [
        ("capture", "failed", None),
        ("cancel", "succeeded", "capture failed"),
    ]
    eventually(lambda: demo.store.stock()["novel"] == copies)
    demo.assert_outcome(order, statuses=["canceled"], charged=[], shipped=[])
    assert "You have not been charged" in demo.order_page(order)


def test_old_total_that_staff_captured_is_refunded(running, demo, secret):
    order, page = start_paying(demo, "novel")
    demo.store.change_cart(order, "atlas", 1)
    hold(running, order)  # Or the shop would cancel before staff can capture.
    demo.pay(page)
    payment = demo.once(order, "authorized")
    demo.http.post(f"{demo.sandbox_url}/_control/dashboard", json={"action": "capture", "payment_id": payment["id"]})
    demo.once(order, "captured")

    hold(running, order, False)
    assert send_captured(demo, payment, secret) == 200

    assert demo.once(order, "refunded")["operations"][-1]["reason"] == "cart changed"
    assert demo.store.shipments(order) == []

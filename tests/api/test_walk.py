import pytest
import requests

from tests.api.answers import ORDER, refusal
from tests.support.verification import find_faults

TOTALS = ("authorized", "captured", "refunded", "pending_refund", "refundable")


def state(shop, payment):
    now = shop.read(payment)
    return now["status"], now["processing"], [now[f"{name}_amount"] for name in TOTALS], now["allowed_actions"]


def test_creation_answers_before_any_provider_is_called(shop, provider):
    extras = {"customer_id": "c1", "customer_email": "a@shop.test", "description": " Tea ☕ ", "metadata": {"a": [1]}}

    payment = shop.create(1050, "eur", return_url="https://shop.test?mail=a@b.test", **extras)

    expected = extras | {"amount": 1050, "currency": "EUR", "livemode": False, "version": 1, "disputed_amount": 0}
    expected |= dict.fromkeys(["next_action", "capture_before", "card", "failure"]) | {"fulfillment_hold": False}
    assert {name: payment[name] for name in expected} == expected
    assert shop.read(payment) == payment
    [operation] = payment["operations"]
    assert (operation["kind"], operation["status"], operation["payment_id"]) == ("authorize", "pending", payment["id"])
    assert shop.get(f"/operations/{operation['id']}").json() == operation
    assert "pm_card_visa" not in str(payment)
    assert provider.requests() == []


@pytest.mark.parametrize(("body", "taken"), [({}, 100_00), ({"amount": 70_00}, 70_00)])
def test_capture_and_several_refunds(shop, provider, workers, body, taken):
    payment = shop.create(100_00)
    assert state(shop, payment) == ("created", True, [0, 0, 0, 0, 0], ["cancel"])
    workers.drain()
    assert state(shop, payment) == ("authorized", False, [100_00, 0, 0, 0, 0], ["capture", "cancel"])
    assert shop.capture(payment, **body)["amount"] == taken
    assert state(shop, payment) == ("authorized", True, [100_00, 0, 0, 0, 0], [])
    workers.drain()
    assert state(shop, payment) == ("captured", False, [100_00, taken, 0, 0, taken], ["refund"])

    shop.refund(payment, amount=10_00, reason="Dented")
    shop.refund(payment, amount=20_00)
    rest = taken - 30_00
    assert state(shop, payment) == ("captured", True, [100_00, taken, 0, 30_00, rest], ["refund"])
    workers.drain()
    assert state(shop, payment) == ("partially_refunded", False, [100_00, taken, 30_00, 0, rest], ["refund"])
    assert shop.refund(payment)["amount"] == rest
    workers.drain()

    assert state(shop, payment) == ("refunded", False, [100_00, taken, taken, 0, 0], [])
    assert sorted(provider.movements(payment, "refund")) == [10_00, 20_00, rest]
    assert shop.heard(payment) == ["payment.authorized", "payment.captured", *["refund.succeeded"] * 3]
    assert find_faults() == []


def test_automatic_capture(shop):
    shop.assert_outcome(
        shop.captured_payment(500),
        status="captured",
        operations=["authorize succeeded", "capture succeeded"],
        journals=1,
        shipped=1,
        alerts=[],
        movements=[("authorize", 500), ("capture", 500)],
    )


def test_cancel_frees_the_order_once_it_is_done(shop, workers):
    payment = shop.authorized_payment(order_id="A-1")
    shop.cancel(payment, reason="Sold out")
    again = shop.post("/payments", ORDER)
    assert (refusal(again), again.json()["payment_id"]) == ((409, "order_already_has_payment"), payment["id"])

    workers.drain()
    second = shop.create(order_id="A-1")
    shop.create(order_id="A-10")

    assert state(shop, payment) == ("canceled", False, [10_000, 0, 0, 0, 0], [])
    found = shop.get("/payments", order_id="A-1").json()
    assert ([one["id"] for one in found["results"]], found["next"]) == ([second["id"], payment["id"]], None)


def test_payment_without_a_token_sends_the_buyer_to_a_page(shop, workers):
    payment = shop.create(token=None)
    workers.drain()

    now = shop.read(payment)
    assert (now["status"], now["next_action"]["url"]) == ("requires_action", payment["checkout_url"])


@pytest.mark.parametrize("path", ["/payments", "/events"])
def test_pages_hold_each_item_once_and_keep_the_filter(shop, workers, path):
    for _ in range(4):
        shop.create(capture="automatic")
    shop.create(token="pm_card_visa_chargeDeclined")
    workers.drain()
    wanted = {"status": "captured"} if path == "/payments" else {"type": "payment.captured"}

    first = shop.get(path, limit=2, **wanted).json()
    last = requests.get(first["next"], headers={"Authorization": f"Bearer {shop.key}"}, timeout=30).json()

    assert (len(first["results"]), len(last["results"]), last["next"]) == (2, 2, None)
    assert first["results"] + last["results"] == shop.get(path, **wanted).json()["results"]


def test_payments_by_time_and_customer(shop):
    shop.create(customer_id="c1")
    queries = [
        ({"created_from": "0001-01-01T00:00:00Z", "created_before": "9999-12-31T23:59:59Z", "customer_id": "c1"}, 1),
        ({"created_from": "9999-01-01"}, 0),
        ({"created_before": "2000-01-01T00:00:00+02:00"}, 0),
        ({"customer_id": "c2"}, 0),
    ]

    assert [(query, len(shop.get("/payments", **query).json()["results"])) for query, _ in queries] == queries


def test_balances_count_only_what_has_moved(shop, workers):
    euros = shop.captured_payment(10_000)
    shop.captured_payment(700, "JPY")
    shop.authorized_payment(999, "USD")
    shop.refund(euros, amount=2_500)
    workers.drain()
    shop.refund(euros, amount=100)

    assert shop.get("/balances").json()["results"] == [
        {"currency": "EUR", "payable": 7_500, "held": 0, "releasable": 7_500},
        {"currency": "JPY", "payable": 700, "held": 0, "releasable": 700},
    ]
    assert [row["payable"] for row in shop.get("/balances", as_of="2000-01-01").json()["results"]] == [0, 0]

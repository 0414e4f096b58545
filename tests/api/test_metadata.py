import json

from core import sql


def test_large_numbers_are_stored_and_answered_about_as_they_were_sent(shop, workers):
    numbers = ",".join(["1e308"] * 900 + ["-1.5e300", "1e-300", "10000000000000000000", "1234567890123456789012345"])
    order = json.dumps({"order_id": "1", "amount": 500, "currency": "EUR", "payment_method": "pm_card_visa"})
    body = order.replace("}", ', "metadata": {"n": [' + numbers + "]}}")

    created = shop.post("/payments", body.encode())
    workers.drain()

    read, events = shop.get(f"/payments/{created.json()['id']}"), shop.get("/events")
    [(stored,)] = sql.rows("SELECT pg_column_size(metadata) FROM payments_payment")
    assert max(len(created.content), len(read.content), len(events.content), stored) < 1.5 * len(body)
    assert repr(read.json()["metadata"]) == repr(json.loads(body)["metadata"])

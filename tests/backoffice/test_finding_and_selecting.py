import lxml.html

from access.models import AuditEntry
from payments.models import Event
from tests.backoffice.staff_client import on, text_of
from tests.support.factories import EventFactory
from webhooks.models import Delivery


def found(staff_client, text):
    return {row["Order"] for row in staff_client.csv("payments/payment/", q=text)}


def test_partial_capture_shows_and_is_found_by_what_was_captured(shop, workers, finance):
    payment = shop.authorized_payment(order_id="A-1")
    shop.capture(payment, amount=6_000)
    workers.drain()

    [row] = finance.csv("payments/payment/")

    assert (row["Amount"], row["Captured"]) == ("100.00", "60.00")
    assert "A-1 60.00 EUR of 100.00 EUR Captured" in finance.read("payments/payment/")
    assert "60.00 EUR of 100.00 EUR" in finance.read(on(payment))
    assert found(finance, "60") == found(finance, "60.00 EUR") == found(finance, "100") == {"A-1"}


def test_export_of_payments_keeps_its_first_columns(shop, finance):
    shop.captured_payment()

    assert list(finance.csv("payments/payment/")[0])[:11] == [
        *("Order", "Amount", "Amount currency", "Status", "Refunded", "Refunded currency"),
        *("Customer", "Card", "Merchant", "Created", "Id"),
    ]


def test_search_takes_several_terms_and_any_case(shop, finance):
    shop.captured_payment(2_500, order_id="Web Order 7", customer_email="ada@shop.test")
    shop.captured_payment(4_000, order_id="BK-10Ä", customer_email="Ada@shop.test", customer_id="CUS-9")
    shop.captured_payment(2_500, order_id="c", customer_email="bob@shop.test")

    for text in ["ada@shop.test 25.00", "25,00 EUR, ADA@shop.test", "€ 25 ada@ 4242", "web order 7", "WEB ORD"]:
        assert found(finance, text) == {"Web Order 7"}, text
    for text in ["bk-10Ä", "bk-10ä", "#bk-10ä", "cus-9", "ada@shop.test bk-10"]:
        assert found(finance, text) == {"BK-10Ä"}, text
    assert (found(finance, "C"), found(finance, "bob@shop.test 40")) == ({"c"}, set())


def test_all_of_a_long_selection_is_sent_again(shop, workers, finance):
    payment = shop.captured_payment()
    data = Event.objects.earliest("created_at").data
    events = EventFactory.build_batch(237, merchant=shop.merchant, payment_id=payment["id"], data=data)
    Event.objects.bulk_create(events)
    Delivery.objects.filter(event__in=events).update(status="failed")
    everything = {
        "action": "replay",
        "select_across": "1",
        "index": "0",
        "_selected_action": Delivery.objects.latest("pk").pk,
    }

    asked = finance.client.post("/admin/webhooks/delivery/?status__exact=failed", everything, follow=True)
    [form] = lxml.html.fromstring(asked.content.decode()).find_class("tb-form")
    done = finance.client.post(
        asked.redirect_chain[-1][0], dict(form.form_values()) | {"reason": "Mended."}, follow=True
    )

    assert ("Events to send again: 237" in text_of(asked), "same event id: 237" in text_of(done)) == (True, True)
    assert Delivery.objects.filter(status="pending").count() == 237
    assert AuditEntry.objects.filter(action="event.replayed").count() == 237

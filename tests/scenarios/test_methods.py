"""Each payment method at each provider, by what the capability table says of it."""

from datetime import timedelta

import pytest

from core.models import Alert
from payments.models import Dispute, Operation, Payment
from tests.backoffice.staff_client import StaffClient, on
from tests.support import adyen_spec, stripe_spec
from tests.support.provider import methods_with, only_with
from tests.support.verification import find_faults

PAID = ["authorize succeeded", "capture succeeded"]
SHIPPED = {
    "status": "captured",
    "operations": PAID,
    "journals": 1,
    "shipped": 1,
    "alerts": [],
    "movements": [("authorize", 10_000), ("capture", 10_000)],
}


def test_each_is_paid_refunded_in_part_and_reconciled_to_the_bank(shop, provider, workers, books):
    methods, payments = provider.capabilities.methods, []
    for method in provider.capabilities.payment_methods:
        payments.append(payment := shop.paid_on_page(method.value))
        workers.wait(days=1, steps=6 * bool(methods[method].result_takes))

        assert shop.assert_outcome(payment, **SHIPPED)["payment_method_type"] == method
        assert shop.heard(payment)[-2:] == ["payment.authorized", "payment.captured"], method
        shop.refund(payment, amount=1_500)

    books.close_cycle()

    books.assert_explained()
    for payment in payments:
        assert (provider.movements(payment, "refund"), shop.read(payment)["fee"] > 0) == ([1_500], True), payment
    for exchange in provider.requests() if stripe_spec.SPECS.is_dir() else ():
        {"stripe": stripe_spec, "adyen": adyen_spec}[provider.NAME].assert_conforms(exchange)


@methods_with(lambda method: method.partial_capture)
def test_a_hold_is_captured_in_part_or_canceled(shop, provider, workers, method):
    captured, canceled = (shop.paid_on_page(method, capture="manual") for _ in range(2))
    assert (captured["status"], captured["allowed_actions"]) == ("authorized", ["capture", "cancel"])

    shop.capture(captured, amount=6_000), shop.cancel(canceled)
    workers.drain()

    assert [provider.movements(one)[1:] for one in (captured, canceled)] == [[("capture", 6_000)], [("cancel", 10_000)]]
    assert [shop.read(one)["status"] for one in (captured, canceled)] == ["captured", "canceled"]


@pytest.mark.parametrize("token", ["pm_card_visa", "pm_ideal", "pm_klarna"])
@pytest.mark.parametrize("is_heard", [True, False])
def test_a_mixed_page_holds_what_can_be_held(shop, provider, workers, token, is_heard):
    payment = shop.create_on_page("card", "ideal", "klarna")
    provider.fail_next("webhook", "duplicate" if is_heard else "delay", times=100, seconds=600)

    provider.pay_on_page(payment, token)
    workers.wait(minutes=6, steps=5)

    shop.assert_outcome(payment, **SHIPPED)
    assert len(provider.keys_sent("capture")) == (token != "pm_ideal")


def test_after_a_refusal_the_buyer_can_pay_another_way(shop, provider, workers):
    payment = shop.create_on_page("ideal", "card")
    provider.pay_on_page(payment, "pm_ideal_declined")
    workers.drain()
    provider.pay_on_page(payment, provider.GOOD)
    workers.drain()

    assert shop.assert_outcome(payment, **SHIPPED)["payment_method_type"] == "card"


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"capture": "manual"}, "capture", "cannot capture later"),
        ({"currency": "USD"}, "currency", "takes only EUR"),
        ({"save_method": True, "customer_id": "c"}, "save_method", "cannot be saved"),
        ({"payment_method_types": ["card", "klarna"]}, "order_lines", "needs it"),
        ({"order_lines": [{"name": "Tea", "quantity": 3, "unit_amount": 333}]}, "order_lines", "add up to 999"),
        ({"payment_method": "pm_card_visa"}, "payment_method_types", "for the provider's page"),
        ({"payment_method_types": ["bancontact"]}, "payment_method_types", "does not offer Bancontact"),
        ({"payment_method_types": []}, "payment_method_types", "at least 1"),
        ({"payment_method_types": "ideal"}, "payment_method_types", "JSON array"),
        ({"usage": "subscription"}, "usage", "needs a saved_method_id"),
    ],
)
def test_what_a_method_cannot_honour_is_refused_before_any_call(shop, provider, fields, field, cause):
    provider.configure(methods=["card", "ideal", "klarna"])
    body = {"order_id": "1", "amount": 1_000, "currency": "EUR", "capture": "automatic"}

    response = shop.post("/payments", body | {"payment_method_types": ["ideal"]} | fields)

    assert (response.status_code, cause in str(response.json()["fields"][field])) == (400, True), response.text
    assert (Payment.objects.count(), provider.requests()) == (0, [])


@methods_with(lambda method: not method.delayed_capture and not method.result_takes)
def test_money_that_comes_while_a_cancel_is_on_its_way_pays_the_order(shop, provider, workers, method):
    payment = shop.create_on_page(method)
    page = provider.page_of(payment)
    shop.cancel(payment)

    def pay():
        provider.pay_on_page(payment, f"pm_{method}", page=page)
        workers.deliver_webhooks()

    with workers.at_call("void", before=pay):
        workers.drain()
    workers.wait(minutes=1)

    surplus = Payment.objects.exclude(surplus_of=None)
    assert (shop.shipped.total(), surplus.count()) in [(1, 0), (0, 1)]
    assert provider.movements(payment, "refund") == [10_000] * surplus.count()
    assert find_faults() == []


@only_with(lookup=False)
@pytest.mark.parametrize("method", ["ideal", "bancontact"])
@pytest.mark.parametrize("is_late", [True, False])
def test_a_late_or_second_payment_is_booked_and_refunded_and_ships_nothing(
    shop, provider, workers, books, method, is_late
):
    payment = shop.create_on_page(method) if is_late else shop.paid_on_page(method)
    workers.wait(minutes=31, steps=2)
    before, heard = shop.read(payment), dict(shop.events)
    provider.fail_next("webhook", "duplicate", times=10)
    provider.fail_next("refund", "lose_response")

    provider.in_dashboard("authorize", payment)
    workers.wait(minutes=1, steps=3)

    assert before["status"] == ("canceled" if is_late else "captured")
    assert (shop.read(payment), shop.events) == (before, heard)
    assert list(Payment.objects.get(pk=payment["id"]).surplus_payments.values_list("status", "method")) == [
        ("refunded", method)
    ]
    assert provider.movements(payment, "refund") == [10_000]
    assert ("after its checkout had ended" if is_late else "a second time") in Alert.objects.get().title
    shop.captured_payment()  # It pays the fee.
    books.close_cycle()
    books.assert_explained(alerts=["surplus_payment"])


@only_with(lookup=False)
@pytest.mark.parametrize("is_late", [True, False])
def test_such_a_payment_whose_webhook_is_lost_is_refunded_when_its_report_comes(
    shop, provider, workers, books, is_late
):
    payment = shop.create_on_page("ideal") if is_late else shop.paid_on_page("ideal")
    workers.wait(minutes=31, steps=2)
    provider.lose_webhooks()
    provider.in_dashboard("authorize", payment)
    workers.drain()
    provider.recover()

    books.close_cycle()
    shop.captured_payment(20_000)  # It pays for the refund.
    books.close_cycle()

    assert (provider.movements(payment, "refund"), shop.shipped[payment["id"]]) == ([10_000], 0 if is_late else 1)
    books.assert_explained(alerts=["surplus_payment"])


@methods_with(lambda method: method.result_takes)
@pytest.mark.parametrize("is_heard", [True, False])
def test_a_debit_stays_processing_for_days_and_ships_only_when_confirmed(
    shop, provider, workers, books, method, is_heard
):
    if not is_heard:
        provider.lose_webhooks()
    payment = shop.paid_on_page(method)
    workers.wait(minutes=40, steps=3)
    workers.wait(days=1, steps=4)
    assert books.reconcile() == []

    waiting = shop.assert_outcome(
        payment,
        status="requires_action",
        operations=["authorize pending"],
        journals=1,
        shipped=0,
        alerts=[],
        movements=[],
    )
    assert (waiting["processing"], waiting["next_action"], waiting["allowed_actions"]) == (True, None, [])
    assert (shop.heard(payment)[-1], books.open_discrepancies()) == ("payment.processing", [])
    assert "cannot be stopped" in shop.post(f"/payments/{payment['id']}/cancel").text

    workers.wait(hours=12, steps=3)
    assert (shop.read(payment)["result_expected_by"], shop.shipped[payment["id"]]) == (None, 1)
    books.close_cycle()
    books.assert_explained()


@methods_with(lambda method: method.result_takes)
@pytest.mark.parametrize("is_seen_under_way", [True, False])
def test_a_debit_that_bounces_fails_and_its_lines_cancel_out(shop, provider, workers, books, method, is_seen_under_way):
    payment = shop.create_on_page(method)
    if not is_seen_under_way:
        provider.lose_webhooks()
    provider.pay_on_page(payment, f"pm_{method}_bounces")
    if is_seen_under_way:
        workers.wait(days=1)
        books.reconcile()
    workers.clock.advance(days=6)
    workers.deliver_webhooks()
    workers.wait(minutes=10, steps=2)

    failed = shop.read(payment)
    assert (failed["status"], failed["failure"]["code"], shop.shipped.total()) == ("failed", "insufficient_funds", 0)
    provider.recover()
    shop.captured_payment(order_id=payment["order_id"])
    books.close_cycle()
    books.assert_explained()
    assert shop.read(payment)["net"] == -35


@methods_with(lambda method: method.result_takes)
def test_a_cancel_that_a_debit_overtakes_fails(shop, provider, workers, method):
    payment = shop.create_on_page(method)
    page = provider.page_of(payment)
    provider.lose_webhooks()
    provider.pay_on_page(payment, f"pm_{method}", page=page)

    shop.cancel(payment)
    workers.wait(days=1, steps=7)

    assert shop.heard(payment)[1:] == ["cancel.failed", "payment.processing", "payment.authorized", "payment.captured"]


@methods_with(lambda method: method.result_takes)
def test_a_debit_without_a_result_past_its_time_needs_a_person(shop, workers, running_sandbox, method, monkeypatch):
    payment = shop.paid_on_page(method)
    monkeypatch.setattr(workers, "deliver_webhooks", lambda: 0)  # So the sandbox's timers stand still too.

    workers.wait(days=19)
    assert not Alert.objects.exists()
    workers.wait(days=2)

    assert (Alert.objects.get().kind, shop.read(payment)["processing"]) == ("operation_unresolved", True)


@methods_with(lambda method: method.returnable_for)
def test_a_debit_that_comes_back_weeks_later_is_booked_and_shown(shop, provider, workers, books, method):
    payment = shop.paid_on_page(method, f"pm_{method}_returned")
    workers.wait(days=6)
    paid = shop.read(payment)
    assert paid["confirmed_before_funds"] == provider.capabilities.methods[method].confirms_before_funds
    assert (paid["status"], paid["card"], paid["returnable_until"] is None) == ("captured", None, False)
    books.close_cycle()

    workers.wait(days=14)
    shop.captured_payment(20_000)
    books.close_cycle()

    assert (Dispute.objects.get().status, shop.read(payment)["refundable_amount"]) == ("lost", 0)
    assert shop.heard(payment)[-2:] == ["dispute.opened", "dispute.closed"]
    assert Alert.objects.get(resolved_at=None).title.endswith(f"on order {payment['order_id']} came back")
    assert "Debit returned" in StaffClient("support").read(on(payment))
    assert books.ledger()["chargebacks", "EUR"] == 10_000
    books.assert_explained(alerts=["dispute_lost"])


@methods_with(lambda method: method.refund_window and not method.result_takes)
def test_a_refund_after_its_window_is_not_offered(shop, provider, workers, method):
    payment = shop.paid_on_page(method)
    workers.clock.advance(days=(provider.capabilities.methods[method].refund_window - timedelta(days=1)).days)
    assert shop.read(payment)["allowed_actions"] == ["refund"]

    workers.clock.advance(days=2)

    assert shop.read(payment)["allowed_actions"] == []
    assert "can be refunded for 180 days" in shop.post(f"/payments/{payment['id']}/refunds").text
    assert not Operation.objects.filter(kind="refund").exists()


def test_a_payment_goes_to_the_first_account_that_offers_its_methods(shop, provider, running_sandbox, workers):
    other = type(provider)(shop.merchant, running_sandbox, priority=2, name="Second")
    other.offer_every_method()

    by_card, by_ideal = (
        shop.create(token=None),
        shop.create(token=None, payment_method_types=["ideal"], capture="automatic"),
    )

    accounts = [Payment.objects.get(pk=one["id"]).account_id for one in (by_card, by_ideal)]
    assert accounts == [provider.account.pk, other.account.pk]

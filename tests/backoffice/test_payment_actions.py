import pytest
from django.core.exceptions import ValidationError

from access.models import ApiKey, AuditEntry
from backoffice.ui.fields import parse_amount
from payments.models import Operation, Payment
from tests.backoffice.staff_client import StaffClient, on, text_of
from tests.support.races import at_once
from webhooks.models import Receipt


@pytest.mark.parametrize(
    ("typed", "currency", "amount"),
    [
        ("12.5", "EUR", 1_250),
        ("12,50 eur ", "EUR", 1_250),
        ("1,234.50", "EUR", 123_450),
        ("1 234,50", "EUR", 123_450),
        ("1,234", "JPY", 1_234),
        ("1.234", "KWD", 1_234),
    ],
)
def test_amounts_are_typed_in_major_units(typed, currency, amount):
    assert parse_amount(typed, currency) == amount


@pytest.mark.parametrize(
    "typed",
    [
        "1,234 EUR",
        "1.000 EUR",
        "1.000 JPY",
        "1,234 KWD",
        "12 50 EUR",
        "1.5 JPY",
        "1.2345 KWD",
        "0 EUR",
        "-5 EUR",
        "1e3 EUR",
        "NaN EUR",
        "5 USD EUR",
        "99999999999 EUR",
    ],
)
def test_an_amount_that_is_wrong_or_can_be_misread_is_refused(typed):
    with pytest.raises(ValidationError):
        parse_amount(typed, typed[-3:])


def test_refunds_move_what_was_typed_for_0_2_and_3_decimals(shop, provider, workers, support):
    for currency, whole, typed, amount in [
        ("JPY", "10000", "250", 250),
        ("EUR", "100.00", "2.50", 250),
        ("KWD", "10.000", "2.500", 2_500),
    ]:
        payment = shop.captured_payment(10_000, currency)
        assert support.open(on(payment, "refund"))["amount"] == whole

        assert f"Refund of {typed} {currency} requested" in support.do(on(payment, "refund"), amount=typed)
        workers.drain()

        assert provider.movements(payment, "refund") == [amount]


def test_capture_cancel_and_check_need_a_reason_which_is_audited(shop, workers, support):
    kept, dropped = shop.authorized_payment(), shop.authorized_payment()

    for payment, action, data in [(kept, "capture", {"amount": "60"}), (dropped, "cancel", {}), (kept, "check", {})]:
        assert "This field is required" in support.do(on(payment, action), reason=" ", **data)
        support.do(on(payment, action), reason=f"To {action}", **data)
        workers.drain()

    assert (shop.read(kept)["captured_amount"], shop.read(dropped)["status"]) == (6_000, "canceled")
    reasons = AuditEntry.objects.filter(actor="support").exclude(reason="").order_by("pk")
    assert [entry.reason for entry in reasons] == ["To capture", "To cancel", "To check"]


def test_a_double_click_refunds_once_and_both_clicks_hear_so(shop, provider, workers, support):
    payment = shop.captured_payment()
    form = support.open(on(payment, "refund")) | {"amount": "10"}
    tabs = [support.another_tab(), support.another_tab()]

    answers = at_once(
        *(lambda tab=tab: tab.post(f"/admin/{on(payment, 'refund')}", form, follow=True) for tab in tabs),
        behind="SELECT FROM payments_payment FOR UPDATE",
    )
    workers.drain()

    assert ["Refund of 10.00 EUR requested" in text_of(answer) for answer in answers] == [True, True]
    assert provider.movements(payment, "refund") == [1_000]


@pytest.mark.parametrize("action", ["refund", "capture", "cancel"])
def test_a_form_opened_before_a_colleague_acted_is_refused(shop, support, finance, action):
    payment = shop.captured_payment() if action == "refund" else shop.authorized_payment()
    stale = support.open(on(payment, action))
    finance.do(on(payment, action), amount="10")

    assert "has changed since the form was opened" in support.send(on(payment, action), stale, amount="10")
    assert Operation.objects.filter(kind=action).count() == 1


def test_a_second_click_on_a_new_key_says_why_it_is_not_shown(shop):
    staff_client, path = StaffClient("administrator"), "access/apikey/add/"
    form = staff_client.open(path) | {"merchant": shop.merchant.pk, "name": "Till"}

    assert "Copy it now" in staff_client.send(path, form)
    assert "shown only once" in staff_client.send(path, form)
    assert ApiKey.objects.filter(name="Till").count() == 1


def test_every_view_of_a_payload_takes_a_reason_and_is_audited(shop):
    shop.captured_payment()
    auditor, receipt = StaffClient("auditor"), Receipt.objects.earliest("received_at")
    path = f"webhooks/receipt/{receipt.pk}/payload/"
    form = auditor.open(path)

    assert '"livemode"' not in auditor.read(f"webhooks/receipt/{receipt.pk}/change/") + auditor.read(path)
    assert '"livemode"' not in auditor.send(path, form, reason="")
    assert ['"livemode"' in auditor.send(path, form, reason="A dispute") for _ in range(2)] == [True, True]
    views = AuditEntry.objects.filter(action="payload.viewed").values_list("actor", "subject", "merchant", "reason")
    assert list(views) == [("auditor", receipt.pk, shop.merchant.pk, "A dispute")] * 2


def test_search_finds_a_payment_by_each_key(shop, workers, finance):
    other = shop.captured_payment(999, order_id="B-2")
    wanted = shop.captured_payment(123_450, order_id="A-10077", customer_id="cus-7", customer_email="Ada@example.com")
    shop.refund(wanted, amount=100)
    workers.drain()
    Payment.objects.filter(pk=wanted["id"]).update(card_last4="0341")
    row, operation = Payment.objects.get(pk=wanted["id"]), Operation.objects.get(kind="refund")
    today = row.created_at.date().isoformat()

    def found(**query):
        return {line["Id"] for line in finance.csv("payments/payment/", **query)}

    keys = ["A-10077", "#A-10077", "A-100", row.pk, row.provider_reference, operation.pk, operation.reference, "cus-7"]
    keys += [" ada@EXAMPLE.com ", "ada@", "1234.50", "1,234.50 EUR", "€1234,50", "0341", "•••• 0341"]
    assert [key for key in keys if found(q=key) != {row.pk}] == []
    assert found(q="1234.50 USD") == found(q="nobody") == found(to="2020-01-01") == set()
    assert found(**{"from": today, "to": today}) == {row.pk, other["id"]}


def test_the_timeline_tells_the_story_and_keeps_the_books_from_support(
    shop, provider, workers, books, support, finance
):
    payment, declined = shop.captured_payment(), shop.create(token=provider.DECLINED)
    books.close_cycle()

    story = ["Capture of 100.00 EUR succeeded", "The provider sent the webhook", "Event payment.captured"]
    accounting = ["Booked in Journal", "Part of a payout", "The payout reached the bank"]
    theirs, ours = support.read(on(payment)), finance.read(on(payment))
    assert [line for line in story + accounting if line in ours] == story + accounting
    assert [line for line in story + accounting if line in theirs] == story
    assert "declined" in support.read(on(declined))
    assert "generic_decline" not in support.read(on(declined))


def test_a_card_number_in_a_reason_is_refused_and_not_repeated(shop):
    payment, staff_client = shop.captured_payment(), StaffClient("support")
    path = f"payments/payment/{payment['id']}/refund/"

    response = staff_client.client.post(
        f"/admin/{path}", staff_client.open(path) | {"reason": "Card 4242 4242 4242 4242 was lost"}
    )

    assert ("looks like card data" in response.text, "4242 4242" in response.text) == (True, False)
    assert not Operation.objects.filter(kind="refund").exists()


def test_a_void_is_offered_for_an_unknown_capture_until_one_is_under_way(shop, provider, workers, support):
    payment = shop.authorized_payment()
    assert "Void at the provider" not in support.buttons(on(payment))
    provider.fail_next("capture", "error_before_effect")
    shop.capture(payment)
    workers.wait(seconds=5, steps=3)
    assert "Void at the provider" in support.buttons(on(payment))

    support.do(on(payment, "void"))

    assert "Void at the provider" not in support.buttons(on(payment))
    workers.drain()
    assert shop.read(payment)["status"] == "canceled"

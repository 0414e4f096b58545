from unittest import mock

import pytest

from core.secrets import Secret
from providers.adyen.webhooks import signature
from reconciliation.models import Import
from tests.scenarios.outcomes import AUTHORIZED, CAPTURED, open_alerts
from webhooks.models import Receipt

REPORT = "settlement_detail_report_batch_1.csv"


@pytest.fixture
def shop(open_shop):
    return open_shop("Corner Shop", provider="adyen")


@pytest.fixture
def payment(shop):
    return shop.authorized_payment()


def test_signature_is_that_of_adyens_published_example():
    item = {
        "pspReference": "7914073381342284",
        "merchantAccountCode": "TestMerchant",
        "merchantReference": "TestPayment-1407325143704",
        "amount": {"value": 1130, "currency": "EUR"},
        "eventCode": "AUTHORISATION",
        "success": "true",
    }
    key = Secret("44782DEF547AAA06C910C43932B1EB0C71FC68D9D0C057550C48EC2ACF6BA056")

    assert signature(item, key) == "coqCmt/IZ4E3CzPvMY8zTjQVL5hYJUiBRg8UU+iCWo0="


def test_only_the_current_and_the_previous_key_are_accepted(provider):
    keys = [provider.webhook_secret, provider.rotate_webhook_secret(), provider.rotate_webhook_secret()]

    answers = [provider.notify(provider.item("NOVELTY", secret=key)) for key in keys]

    assert [answer.status_code for answer in answers] == [400, 200, 200]
    assert answers[-1].text == "[accepted]"


def test_signed_item_needs_the_login_too(provider):
    user, password = provider.LOGIN
    logins = [None, (user, "wrong"), ("wrong", password), (user, "")]

    assert {provider.notify(provider.item("NOVELTY"), login=login).status_code for login in logins} == {400}
    provider.configure(secret_options=None)
    assert provider.notify(provider.item("NOVELTY"), login=(user, "")).status_code == 400
    assert not Receipt.objects.exists()


def test_forged_second_item_refuses_the_whole_batch(shop, provider, workers, payment):
    before = Receipt.objects.count()
    forged = provider.item("CAPTURE", payment, success="false") | {"success": "true"}

    answer = provider.notify(provider.item("NOVELTY"), forged)
    workers.drain()

    assert (answer.status_code, Receipt.objects.count()) == (400, before)
    shop.assert_outcome(payment, **AUTHORIZED)


def test_every_item_of_a_batch_is_applied(shop, provider, workers, payment):
    provider.notify(provider.item("NOVELTY"), provider.item("CAPTURE", payment))
    workers.drain()

    shop.assert_outcome(payment, **CAPTURED | {"movements": AUTHORIZED["movements"]})


def test_body_that_is_no_notification_is_refused(provider):
    bodies = [b"", b"[]", b"\xff", b'{"notificationItems": []}', b'{"notificationItems": [{}]}']

    assert {provider.post_webhook(body).status_code for body in bodies} == {400}


def test_item_without_a_usable_date_is_refused(provider, payment):
    dates = [None, "yesterday", "2026-01-01T10:00:00"]

    assert {provider.notify(provider.item("CAPTURE", payment, eventDate=date)).status_code for date in dates} == {400}


@pytest.mark.parametrize(
    ("fields", "live"),
    [
        ({"merchantAccountCode": "AnotherShop"}, "false"),
        ({"amount": {"value": 10_000, "currency": "USD"}}, "false"),
        ({"originalReference": "ANOTHERPAYMENT01"}, "false"),
        ({}, "true"),
    ],
)
def test_capture_that_does_not_match_books_nothing(shop, provider, workers, payment, fields, live):
    provider.notify(provider.item("CAPTURE", payment, **fields), live=live)
    workers.drain()

    shop.assert_outcome(payment, **AUTHORIZED | {"alerts": ["evidence_mismatch"]})


def test_payments_of_another_system_are_left_alone(provider, workers):
    provider.serve_another_system()
    workers.drain()

    assert (set(Receipt.objects.values_list("status", flat=True)), open_alerts()) == ({"foreign"}, [])


@pytest.mark.parametrize(
    "address", ["https://reports.invalid/reports/a", "{own}@reports.invalid/reports/a", "{own}0/reports/a", ""]
)
def test_report_announced_on_another_host_is_not_fetched(provider, workers, address):
    provider.notify(
        provider.item("REPORT_AVAILABLE", pspReference=REPORT, reason=address.format(own=provider.sandbox.url))
    )

    with mock.patch("providers.adyen.reports.http.send") as send:
        workers.drain()

    assert (send.call_count, Import.objects.count(), open_alerts()) == (0, 0, ["report_not_fetched"])


def test_report_of_another_merchant_account_is_not_fetched(provider, workers):
    about = {"pspReference": REPORT, "reason": f"{provider.sandbox.url}/reports/download/a"}
    provider.notify(provider.item("REPORT_AVAILABLE", merchantAccountCode="AnotherShop", **about))

    workers.drain()

    assert (Receipt.objects.get().status, Import.objects.count()) == ("ignored", 0)


def test_report_that_cannot_be_fetched_alerts_and_is_tried_until_it_can(shop, provider, workers, books):
    shop.captured_payment()
    books.pay_out()
    provider.go_down()

    workers.wait(hours=1, steps=7)
    assert open_alerts() == ["report_not_fetched"]
    provider.recover()
    workers.wait(hours=2)

    assert (list(Import.objects.values_list("name", "status")), open_alerts()) == ([(REPORT, "imported")], [])

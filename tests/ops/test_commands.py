from io import StringIO

import pytest
import requests
from django.core.management import CommandError, call_command
from django.db import connection

from access.audit import SYSTEM
from access.models import ApiKey, Merchant
from core.secrets import Secret
from ops import provider_checks
from payments.models import Payment
from providers.models import ProviderAccount
from providers.registry import adapter_class


def tillbook(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue().strip()


def test_a_merchant_made_by_commands_takes_a_payment(db, site_url, running_sandbox, workers, monkeypatch):
    monkeypatch.setenv("PROVIDER_API_KEY", "sk_test_commands")
    tillbook("create_merchant", "Kiosk", "--time-zone", "Asia/Tokyo")
    tillbook("create_account", "Kiosk", "stripe", "--sandbox-url", running_sandbox.url)
    headers = {"Authorization": f"Bearer {tillbook('create_key', 'Kiosk')}", "Idempotency-Key": "1"}
    order = {"order_id": "1", "amount": 500, "currency": "JPY", "payment_method": "pm_card_visa"}

    requests.post(f"{site_url}/api/v1/payments", json=order, headers=headers)
    workers.drain()

    assert Payment.objects.get().status == "authorized"
    with connection.cursor() as cursor:
        cursor.execute("SELECT api_key FROM providers_provideraccount")
        assert "sk_test" not in cursor.fetchone()[0]
    tillbook("revoke_key", ApiKey.objects.get().pk, "--reason", "It leaked.")
    assert requests.get(f"{site_url}/api/v1/payments", headers=headers).status_code == 401


def test_an_account_is_named_after_its_providers_label(db, monkeypatch):
    monkeypatch.setenv("PROVIDER_API_KEY", "sk_test_commands")
    monkeypatch.setattr(adapter_class("stripe"), "label", "TinyPay")
    tillbook("create_merchant", "Kiosk")

    tillbook("create_account", "Kiosk", "stripe")

    assert ProviderAccount.objects.get().name == "TinyPay (Kiosk)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["create_merchant", "Live"], "already exists"),
        (["create_merchant", "Other", "--time-zone", "Mars/Base"], "not a time zone"),
        (["create_key", "Nobody"], "Merchants: Live"),
        (["create_account", "Live", "stripe"], "starts with sk_live_"),
        (["create_account", "Live", "stripe", "--sandbox-url", "http://127.0.0.1:1"], "Only a test account"),
        (["create_endpoint", "Live", "http://shop.test/events"], "needs https"),
        (["check_provider", "none"], "does not name exactly one"),
    ],
)
def test_a_refused_command_names_the_cause_and_stores_nothing(db, monkeypatch, arguments, message):
    monkeypatch.setenv("PROVIDER_API_KEY", "sk_test_commands")
    tillbook("create_merchant", "Live", "--live")

    with pytest.raises(CommandError, match=message):
        tillbook(*arguments)

    assert (Merchant.objects.count(), ProviderAccount.objects.count(), ApiKey.objects.count()) == (1, 0, 0)


def test_verify_names_the_first_fault(shop):
    payment = shop.captured_payment()
    assert "FAULT" not in tillbook("verify")

    Payment.objects.update(captured_amount=1)

    with pytest.raises(CommandError, match=payment["id"]):
        tillbook("verify")


def checked(provider, workers):
    check = provider_checks.start_check(provider.account, actor=SYSTEM, in_background=True)
    workers.wait(seconds=5, steps=10)
    check.refresh_from_db()
    assert check.finished_at
    return check


def test_a_provider_check_walks_a_payment_on_a_test_account(provider, workers):
    check = checked(provider, workers)

    assert check.passed, check.findings
    moved = provider.movements({"id": check.payment_id})
    assert moved == [("authorize", 20_000), ("capture", 20_000), ("refund", 20_000)]


def test_a_provider_check_finds_a_wrong_webhook_secret(provider, workers):
    provider.sign_webhooks_with("whsec_other")

    ok, text = checked(provider, workers).findings[-1]

    assert (ok, "No webhook was accepted" in text) == (False, True)


def test_a_provider_check_stops_at_a_wrong_key(provider, workers):
    ProviderAccount.objects.update(api_key=Secret("sk_test_revoked"))

    check = checked(provider, workers)

    assert (check.passed, check.payment_id) == (False, None)

"""Changing a provider account cannot cut it off by accident."""

import pytest
from django.utils import timezone

from access.models import AuditEntry
from core.models import Alert
from core.secrets import Secret, encrypt
from payments.follow_up import refused_keys
from providers.health import health_of
from providers.models import ProviderAccount
from tests.backoffice.staff_client import StaffClient, form_on, text_of
from tests.support.provider import AdyenProvider, Provider

ADD = "providers/provideraccount/add/"


@pytest.fixture
def admin(db):
    return StaffClient("administrator")


def on(provider, action="edit"):
    return f"providers/provideraccount/{provider.account.pk}/{action}/"


def stored(provider):
    return ProviderAccount.objects.get(pk=provider.account.pk)


def open_alerts():
    return list(Alert.objects.filter(resolved_at=None).values_list("kind", flat=True))


def test_a_wrong_key_is_not_saved_and_the_providers_answer_is_shown(admin, provider):
    new = {"name": "Second", "api_url": provider.sandbox.url}

    assert "Stripe refused: Invalid API Key provided" in admin.do(ADD, api_key="sk_test_revoked", **new)
    assert "Stripe refused: Invalid API Key provided" in admin.do(on(provider), api_key="sk_test_revoked")
    assert (ProviderAccount.objects.count(), stored(provider).api_key) == (1, Secret(provider.api_key))

    page = admin.do(ADD, api_key="sk_test_second", **new)
    assert "Saved Second. Stripe accepts the key." in page
    assert "Calls Working" in page
    assert "Failed Add the webhook endpoint" in page
    assert ProviderAccount.objects.get(name="Second").identity.startswith("acct_")


@pytest.mark.parametrize("known", ["recorded", "from the old key", "from a payment"])
def test_a_key_of_another_account_is_refused_and_another_key_of_the_same_is_not(admin, shop, provider, workers, known):
    payment, restricted = shop.captured_payment(), provider.api_key.replace("sk_", "rk_")
    if known == "recorded":
        admin.do(on(provider), api_key=provider.api_key)
    if known != "from the old key":
        provider.use_wrong_key()

    assert "could no longer be captured or refunded" in admin.do(on(provider), api_key="sk_test_another")
    assert "Saved" in admin.do(on(provider), api_key=restricted)

    shop.refund(payment)
    workers.drain()
    assert shop.read(payment)["status"] == "refunded"
    summary = AuditEntry.objects.filter(action="account.changed").latest("pk").summary
    assert ("API key: changed." in summary, restricted[8:] in summary) == (True, False)


def test_an_account_that_was_left_with_another_accounts_key_gets_its_own_back(admin, shop, provider):
    shop.captured_payment()
    provider.configure(api_key=Secret("sk_test_another"), identity="")

    assert "Saved" in admin.do(on(provider), api_key=provider.api_key)


def test_an_account_without_payments_can_move_to_another_after_a_warning(admin, provider):
    warning, done = admin.go_ahead(on(provider), api_key="sk_test_another")

    assert ("has no payments yet" in warning, "Saved" in done) == (True, True)
    assert stored(provider).api_key == Secret("sk_test_another")


def test_another_merchant_account_at_adyen_is_refused(admin, open_shop, workers):
    shop = open_shop(provider="adyen")
    shop.captured_payment()

    assert "leads to OtherECOM at Adyen" in admin.do(on(shop.provider), adyen_merchant_account="OtherECOM")


def test_only_a_call_that_succeeds_resolves_the_credentials_alert(admin, shop, provider, workers):
    provider.use_wrong_key()
    payment = shop.create()
    workers.drain()
    assert "Calls Failing" in admin.read(on(provider, "change"))
    assert "Stripe does not know this key." in admin.read(on(provider, "change"))

    assert "Saved" in admin.do(on(provider), name="Renamed")
    shop.cancel(payment)
    workers.wait(minutes=2)
    refused_keys.resolve_if_working()
    assert (shop.read(payment)["status"], open_alerts()) == ("canceled", ["provider_credentials"])

    admin.do(on(provider), api_key=provider.api_key)
    assert open_alerts() == []


def test_the_alert_ends_by_itself_when_a_later_payment_works(shop, provider, workers):
    provider.use_wrong_key()
    payment = shop.create()
    workers.drain()
    shop.cancel(payment)
    workers.wait(minutes=2)
    provider.use_right_key()
    shop.captured_payment()

    refused_keys.resolve_if_working()

    assert open_alerts() == []


@pytest.mark.parametrize("name", ["stripe", "adyen"])
def test_rotating_twice_warns_and_keeps_the_secret_that_is_in_use(admin, open_shop, workers, name):
    shop = open_shop(provider=name)
    provider, in_use = shop.provider, Secret(shop.provider.webhook_secret)
    typo, new = provider.new_webhook_secret(), provider.new_webhook_secret()
    assert "Saved" in admin.do(on(provider), webhook_secret=typo)
    shop.captured_payment()

    warning, done = admin.go_ahead(on(provider), webhook_secret=new)

    assert "The current one, not known to have been used, stops working at once." in warning
    assert f"The old one, last used on {timezone.now():%d %b %Y}" in warning
    assert (stored(provider).webhook_secret, stored(provider).previous_webhook_secret) == (Secret(new), in_use)
    assert "Webhooks None seen Webhooks under the old secret Working" in done
    assert "The old secret, last used on" in admin.read(on(provider, "retire"))
    admin.do(on(provider, "retire"))
    shop.create()
    workers.drain()
    assert health_of(stored(provider)).webhooks.is_failing


def test_a_secret_is_not_retired_or_replaced_by_a_form_that_has_not_seen_it(admin, provider):
    admin.do(on(provider), webhook_secret="whsec_second")
    retiring, editing = admin.open(on(provider, "retire")), admin.open(on(provider))
    admin.go_ahead(on(provider), webhook_secret="whsec_third")

    assert "Webhook secret Changed" in admin.send(on(provider, "retire"), retiring)
    refused = admin.post(on(provider), editing, webhook_secret="whsec_fourth")
    assert ("Webhook secret Changed" in text_of(refused), "webhook_secret_kept" in form_on(refused)) == (True, True)
    assert (stored(provider).webhook_secret, bool(stored(provider).previous_webhook_secret)) == (
        Secret("whsec_third"),
        True,
    )


def test_secrets_survive_a_mistake_elsewhere_on_the_form_and_are_not_in_the_page(admin, provider):
    path, secrets = f"{ADD}?provider=adyen", {"api_key": "adyen_test_1", "adyen_webhook_password": "open sesame"}
    typed = {"name": "Adyen", "api_url": provider.sandbox.url, "adyen_merchant_account": "ShopECOM", **secrets}

    refused = admin.post(path, admin.open(path), currencies="EURO", **typed)
    assert "EURO is not a currency code." in text_of(refused)
    assert [secret for secret in secrets.values() if secret in refused.text] == []
    admin.send(path, form_on(refused), currencies="EUR")

    account = ProviderAccount.objects.get(provider="adyen")
    assert (account.api_key, account.secret_option("webhook_password")) == tuple(map(Secret, secrets.values()))
    passed_off = {"api_key": "", "api_key_kept": encrypt(Secret("adyen_test_1")), "name": "Third"}
    assert "This field is required" in admin.do(path, **typed | passed_off)


def test_the_form_has_only_its_providers_fields(admin, provider):
    assert "Merchant account" in admin.read(ADD, provider="adyen")
    for path in (ADD, f"{ADD}?provider=stripe", on(provider)):
        assert [name for name in admin.open(path) if name.startswith("adyen")] == []


@pytest.mark.parametrize(
    ("other", "change", "warning"),
    [
        (None, {"active": ""}, "All new payments of Corner Shop will be refused"),
        (None, {"currencies": "eur"}, "New payments in any currency but EUR will be refused"),
        ((Provider, ["EUR"]), {"active": ""}, "New payments in any currency but EUR will be refused"),
        ((AdyenProvider, []), {"active": ""}, "New payments with a token of Stripe will be refused."),
    ],
)
def test_it_says_which_payments_will_be_refused(admin, shop, provider, other, change, warning):
    if other:
        provider.configure(name="First")
        other[0](shop.merchant, provider.sandbox, currencies=other[1])

    assert warning in admin.do(on(provider), **change)
    assert (stored(provider).active, stored(provider).currencies) == (True, [])
    assert "Saved" in admin.go_ahead(on(provider), **change)[1]


def test_only_the_currencies_that_no_other_account_takes_are_named(admin, shop, provider):
    provider.configure(name="First", currencies=["EUR", "USD"])
    other = Provider(shop.merchant, provider.sandbox, currencies=["EUR", "GBP"])

    assert "New payments in USD will be refused" in admin.do(on(provider), active="")
    other.configure(currencies=[])
    assert "Saved" in admin.do(on(provider), active="")

"""Save a method on the hosted page, and charge it with the buyer present or absent."""

import pytest
import requests

from access.audit import SYSTEM
from core.models import Alert
from ops.buyers import erasure
from ops.buyers.finding import Buyer
from payments.models import Payment, SavedMethod
from providers.adyen.results import method_of
from tests.support import adyen_spec
from tests.support.everything_stored import tables_with
from tests.support.provider import methods_with, only_with
from tests.support.verification import find_faults


def save(shop, method="card", token="", **fields):
    return shop.paid_on_page(method, token, save_method=True, **fields)["saved_method_id"]


def charge(shop, saved, **fields):
    return shop.create(
        token=None, **{"saved_method_id": saved, "customer_id": "buyer-1", "capture": "automatic"} | fields
    )


def listed(shop, customer_id="buyer-1"):
    return shop.get("/saved_methods", customer_id=customer_id).json()["results"]


def authorizations(provider):
    return [one["params"] for one in provider.requests() if one["path"].endswith(("/confirm", "/payments"))]


def removals(provider):
    return [one for one in provider.requests() if one["method"] == "DELETE" or one["path"].endswith("/detach")]


@methods_with(lambda method: method.can_be_saved)
def test_it_is_saved_listed_and_charged_without_the_buyer(shop, provider, workers, books, method):
    first = shop.paid_on_page(method, save_method=True)
    workers.wait(days=6)
    [saved] = listed(shop)
    assert (saved["id"], saved["type"], len(saved["last4"])) == (shop.read(first)["saved_method_id"], method, 4)
    provider.fail_next("authorize", "lose_response")

    renewal = charge(shop, saved["id"], usage="subscription")
    workers.wait(minutes=1, steps=2)
    assert books.reconcile() == []
    assert shop.read(renewal)["processing"] == bool(provider.capabilities.methods[method].result_takes)
    assert "unknown" not in str(shop.read(renewal)["operations"])
    workers.wait(days=6)

    assert (shop.shipped[renewal["id"]], provider.movements(renewal, "capture")) == (1, [10_000])
    books.close_cycle()
    books.assert_explained()


@pytest.mark.parametrize(
    ("usage", "off_session", "model"),
    [
        ("buyer_present", None, "CardOnFile"),
        ("subscription", "true", "Subscription"),
        ("unscheduled", "true", "UnscheduledCardOnFile"),
    ],
)
def test_a_charge_is_marked_as_its_provider_wants(shop, provider, workers, usage, off_session, model):
    charge(shop, save(shop), usage=usage)
    workers.drain()

    [sent] = authorizations(provider)
    if provider.NAME == "stripe":
        assert sent.get("off_session") == off_session
    else:
        marks = (sent["shopperInteraction"], sent["recurringProcessingModel"], "browserInfo" in sent)
        assert marks == ("ContAuth", model, not off_session)


@pytest.fixture
def challenged(shop, provider, workers):
    """A renewal whose bank insists on a challenge."""
    first = shop.create_on_page("card", save_method=True)
    provider.pass_challenge(first, page=provider.pay_on_page(first, provider.CHALLENGED))
    workers.drain()
    provider.fail_next(
        "webhook", "delay", seconds=39.5 * 3600
    )  # So the refusal is heard of again, after the buyer came.
    renewal = charge(shop, shop.read(first)["saved_method_id"], usage="subscription")
    workers.drain()
    return shop.read(renewal)


def test_a_challenge_gives_a_link_and_nothing_is_sent_until_the_buyer_presses_its_button(
    shop, provider, workers, challenged
):
    url = challenged["next_action"]["url"]
    assert shop.heard(challenged) == ["payment.requires_action"]
    workers.wait(hours=13, steps=3)
    assert "Confirm and pay 100.00 EUR" in requests.get(url, timeout=30).text
    workers.drain()
    assert len(authorizations(provider)) == 1

    for _ in range(2):
        requests.post(f"{url}/confirm", timeout=30)
    workers.wait(minutes=20, steps=2)
    provider.pass_challenge(challenged)
    workers.drain()

    assert shop.heard(challenged) == ["payment.requires_action", "payment.authorized", "payment.captured"]
    assert (len(authorizations(provider)), provider.movements(challenged, "capture")) == (2, [10_000])
    assert (Alert.objects.count(), find_faults()) == (0, [])


@pytest.mark.parametrize("is_canceled", [True, False])
def test_a_challenge_that_nobody_answers_ends_without_a_charge(shop, provider, workers, challenged, is_canceled):
    if is_canceled:
        shop.cancel(challenged)
    workers.wait(hours=25, steps=3)

    requests.post(f"{challenged['checkout_url']}/confirm", timeout=30)
    workers.drain()

    assert (shop.read(challenged)["status"], provider.movements(challenged)) == ("canceled", [])
    assert (Alert.objects.count(), find_faults()) == (0, [])


def test_it_is_one_customers_one_merchants_and_one_accounts(shop, provider, open_shop, running_sandbox, workers):
    saved, other = save(shop), open_shop()
    type(provider)(shop.merchant, running_sandbox, priority=0, name="Preferred")
    body = {"order_id": "1", "amount": 1_000, "currency": "EUR", "saved_method_id": saved}

    refused = [shop.post("/payments", body | {"customer_id": "buyer-2"}), shop.post("/payments", body)]
    refused += [
        other.post("/payments", body | {"customer_id": "buyer-1"}),
        other.post(f"/saved_methods/{saved}/remove"),
    ]

    assert [one.status_code for one in refused] == [400, 400, 400, 404]
    assert listed(shop, "buyer-2") == listed(other) == []
    assert Payment.objects.get(pk=charge(shop, saved)["id"]).account_id == provider.account.pk
    provider.configure(active=False)
    assert "takes no new payments" in shop.post("/payments", body | {"customer_id": "buyer-1"}).text


def test_removing_it_stops_charges_at_once_and_reaches_the_provider_after_an_outage(shop, provider, workers):
    saved = save(shop)
    accepted = charge(shop, saved)
    provider.fail_next("cancel", "unavailable", times=2)

    assert shop.post(f"/saved_methods/{saved}/remove").json()["removed"]
    body = {"order_id": "1", "amount": 1_000, "currency": "EUR", "saved_method_id": saved, "customer_id": "buyer-1"}
    assert (shop.post("/payments", body).status_code, listed(shop)) == (400, [])
    workers.wait(minutes=1, steps=5)

    assert shop.read(accepted)["status"] == "captured"
    assert [one["status"] < 300 for one in removals(provider)] == [False, False, True]
    assert list(SavedMethod.objects.values_list("token", "provider_customer_id", "card_last4")) == [(None, "", "")]
    if provider.NAME == "adyen" and adyen_spec.SPECS.is_dir():
        adyen_spec.assert_conforms(removals(provider)[-1])


def test_erasing_a_buyer_removes_theirs_and_retention_spares_one_in_use(shop, provider, workers):
    saved = save(shop, customer_id="the-buyer-to-forget")
    first = Payment.objects.get()
    charge(shop, saved, customer_id="the-buyer-to-forget")
    workers.drain()
    erasure.erase_payments(shop.merchant.pk, [first.pk])
    assert len(listed(shop, "the-buyer-to-forget")) == 1

    erasure.erase_buyer(Buyer(shop.merchant, "the-buyer-to-forget"), actor=SYSTEM, reason="They asked.")
    workers.drain()

    assert len(removals(provider)) == 1
    assert tables_with("the-buyer-to-forget") == set()


@only_with(lookup=False)
def test_a_token_that_is_saved_again_while_it_is_being_removed_is_spared(shop, provider, workers):
    provider.fail_next("cancel", "unavailable")
    shop.post(f"/saved_methods/{save(shop)}/remove")
    again = save(shop)
    workers.wait(minutes=1, steps=2)

    renewal = charge(shop, again)
    workers.drain()

    assert shop.read(renewal)["status"] == "captured"


@only_with(lookup=False)
def test_a_provider_that_sends_no_token_raises_an_alert(shop, monkeypatch):
    monkeypatch.setattr("sandbox.adyen.methods.store", lambda account, payment: {})

    assert (save(shop), Alert.objects.get().kind) == (None, "method_not_saved")


@pytest.mark.parametrize("is_pressed_at_once", [True, False])
def test_a_charge_that_waits_for_its_buyer_ends_when_the_method_is_removed(
    shop, provider, workers, challenged, is_pressed_at_once
):
    shop.post(f"/saved_methods/{challenged['saved_method_id']}/remove")
    if not is_pressed_at_once:
        workers.drain()
    requests.post(f"{challenged['checkout_url']}/confirm", timeout=30)
    workers.wait(minutes=1, steps=3)

    assert (shop.read(challenged)["status"], len(authorizations(provider))) == ("canceled", 1)
    assert len(removals(provider)) == 1


def test_a_key_that_may_not_remove_it_raises_an_alert_until_it_may(shop, provider, workers):
    saved = save(shop)
    provider.fail_next("cancel", "unauthorized")
    shop.post(f"/saved_methods/{saved}/remove")
    workers.drain()
    still_open = Alert.objects.filter(kind="method_not_removed", resolved_at=None)
    assert still_open.exists()

    workers.wait(minutes=1)

    assert (still_open.exists(), SavedMethod.objects.get().token) == (False, None)


@only_with(lookup=True)
def test_it_is_saved_though_the_lookup_behind_the_webhook_fails(shop, provider, workers):
    payment = shop.paid_on_page("sepa_debit", save_method=True)
    provider.fail_next("lookup", "unavailable", times=4)
    workers.wait(days=6)
    workers.wait(minutes=5, steps=5)

    assert (shop.read(payment)["status"], [one["type"] for one in listed(shop)]) == ("captured", ["sepa_debit"])


def test_adyens_card_is_known_without_its_last_digits():
    assert method_of({}, "visa") == {"method": "card", "card_brand": "visa", "card_last4": ""}

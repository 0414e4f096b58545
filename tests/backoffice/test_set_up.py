"""The guide on the home page, and an endpoint's health and secrets."""

import json
import re

import pytest
import requests
from standardwebhooks import Webhook, WebhookVerificationError

from access.models import AuditEntry
from payments.models import Event
from tests.backoffice.browsing import press, sees
from tests.backoffice.staff_client import PASSWORD, StaffClient
from tests.support.servers import serving
from webhooks.models import Endpoint


@pytest.fixture
def admin(db):
    return StaffClient("administrator")


def steps(admin):
    guides = [table for table in admin.tables("") if table[0][1] == "Provider's key"]
    return [{title: state for state, title, _ in guide} for guide in guides]


def done(admin):
    return [title for title, state in steps(admin)[0].items() if state == "Done"]


def on(shop, action):
    return f"webhooks/endpoint/{shop.endpoint.pk}/{action}/"


def test_each_step_is_ticked_by_what_happened_and_not_by_a_saved_form(admin, shop, provider, workers, books):
    assert (len(steps(admin)[0]), done(admin)) == (6, [])
    assert "Webhook URL http://127.0.0.1" in admin.read("")
    assert re.search(r"API version 2026\S+ Copy Events payment_intent.amount_capturable_updated ", admin.read(""))

    admin.do(on(shop, "test"))
    assert done(admin) == ["Event endpoint"]
    shop.get("/payments")
    assert done(admin) == ["Storefront's key", "Event endpoint"]
    books.upload("Date,Amount,Currency,Description\n2026-03-02,-5,EUR,Fee\n", books.bank)
    admin.do(f"providers/provideraccount/{provider.account.pk}/check/")
    workers.wait(seconds=1, steps=6)
    assert [title for title, state in steps(admin)[0].items() if state != "Done"] == ["First payment"]

    shop.create(token=provider.DECLINED)
    workers.drain()
    assert steps(admin)[0]["First payment"] == "Failed"
    shop.captured_payment()
    assert steps(admin) == []


def test_the_guide_stays_for_each_merchant_until_its_event_is_delivered(admin, shop, open_shop, workers):
    other = open_shop("Other Shop")
    other.close()
    shop.captured_payment(), other.captured_payment()

    home = admin.read("")
    assert ("Set up Corner Shop" in home, "Set up Other Shop" in home) == (False, True)
    assert "is captured, and no endpoint has accepted its payment.captured" in home
    assert steps(admin)[0]["Event endpoint"] == "Failed"
    assert "Set up" not in StaffClient("support").read("")
    admin.do(f"access/merchant/{other.merchant.pk}/hide-guide/")
    assert steps(admin) == []


def test_a_test_event_is_signed_shows_the_answer_and_is_in_no_feed(admin, shop):
    assert "The test event was delivered. Answered 200." in admin.do(on(shop, "test"))
    [event] = shop.events.values()
    assert (event["type"], event["data"], Event.objects.count()) == ("endpoint.test", {"payment": None}, 0)

    with serving(lambda headers, body: 404) as url:
        assert "Events None seen" in admin.do(on(shop, "edit"), url=f"{url}/events?token=hush")
        page = admin.do(on(shop, "test"))
    assert ("The test event failed. Answered 404." in page, "Events Failing" in page) == (True, True)
    assert "The URL's query: set." in AuditEntry.objects.get(action="endpoint.changed").summary
    assert not AuditEntry.objects.filter(summary__contains="hush").exists()


def test_rotating_an_endpoints_secret_twice_warns_and_the_old_one_can_be_retired(admin, shop):
    first = shop.endpoint.secret
    admin.do(on(shop, "rotate"))
    assert "delivered" in admin.do(on(shop, "test"))

    warning = admin.do(on(shop, "rotate"))
    assert ("A storefront that still has it will refuse every event" in warning, "last used on" in warning) == (
        True,
        True,
    )
    assert Endpoint.objects.get().previous_secret == first

    admin.do(on(shop, "retire"))
    assert "The test event failed" in admin.do(on(shop, "test"))
    assert "whsec_" in admin.do(on(shop, "rotate"))


def test_from_an_empty_install_to_a_delivered_event_with_a_mistake_at_each_step(
    page, admin, site_url, running_sandbox, workers
):
    secret, events = [""], []

    def storefront(headers, body):
        try:
            events.append(Webhook(secret[0] or "whsec_AAAA").verify(body, headers)["type"])
        except WebhookVerificationError:
            return 401
        return 200

    def home():
        page.goto("/admin/")

    def to_copy(label):
        return page.locator(f".tb-copy dt:text-is('{label}') + dd code").last.inner_text()

    home()
    page.fill("[name=username]", admin.staff.username)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    press(page, "Add a merchant")
    page.get_by_label("Name").fill("New Shop")
    page.get_by_label("Time zone").fill("Berlin")
    press(page, "Add merchant")
    sees(page, "Use a name such as Europe/Berlin")
    page.get_by_label("Time zone").fill("Europe/Berlin")
    press(page, "Add merchant")

    home()
    press(page, "Take payments")
    page.get_by_label("Name").fill("Stripe")
    page.get_by_label("API key").fill("sk_test_revoked")
    page.get_by_label("Webhook secret").fill("whsec_wrong")
    page.get_by_label("Sandbox URL").fill(running_sandbox.url)
    press(page, "Add provider account")
    sees(page, "Invalid API Key provided")
    page.get_by_label("API key").fill("sk_test_new")
    press(page, "Add provider account")
    sees(page, "Stripe accepts the key")

    home()
    webhook = {"api_key": "sk_test_new", "url": to_copy("Webhook URL"), "secrets": ["whsec_right"]}
    assert requests.post(f"{running_sandbox.url}/_control/webhooks", json=webhook, timeout=30).ok
    press(page, "Check the set-up")
    press(page, "Check the set-up")
    workers.wait(seconds=1, steps=5)
    home()
    sees(page, "arrived, and was refused. The signature is wrong")
    press(page, "Change account")
    page.get_by_label("Webhook secret").fill("whsec_right")
    press(page, "Change account")

    home()
    press(page, "Add API key")
    page.get_by_label("Name").fill("web shop")
    press(page, "Issue a key")
    key = page.locator("pre.tb-verbatim").inner_text()

    with serving(storefront) as url:
        home()
        press(page, "Add event endpoint")
        page.get_by_label("URL").fill(url)
        press(page, "Add endpoint")
        shown = page.locator("pre.tb-verbatim").inner_text()
        home()
        press(page, "Send a test event")
        press(page, "Send a test event")
        sees(page, "The test event failed. Answered 401.")
        secret[0] = shown

        home()
        body = json.loads(re.search(r"-d '(.*)'", to_copy("Try it"))[1])
        headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": "first"}
        assert requests.post(f"{site_url}/api/v1/payments", json=body, headers=headers, timeout=30).status_code == 201
        workers.drain()

    assert events == ["payment.authorized", "payment.captured"]
    home()
    assert page.locator(".tb-guide").count() == 0

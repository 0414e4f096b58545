import uuid

import lxml.html
import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from access.audit import Actor
from access.models import AuditEntry, Staff
from backoffice.login import accounts, devices, throttle
from backoffice.login.models import Device
from core.errors import Refusal
from tests.support.factories import MerchantFactory, StaffFactory

pytestmark = pytest.mark.usefixtures("db")

PASSWORD = "a long enough phrase"
LIST = "/admin/access/staff/"
ACTIONS = ["access", "password", "reset-two-factor", "unlock"]


def role(name):
    return Group.objects.get(name=name).pk


def hire(username, role_name="administrator", **fields):
    staff = StaffFactory(username=username, password="their first phrase", **fields)
    staff.groups.add(role(role_name))
    return staff


def browser_of(staff):
    browser = Client()
    browser.force_login(staff)
    return browser


def submit(staff, path, **data):
    browser, url = browser_of(staff), f"{LIST}{path}/"
    seen = lxml.html.fromstring(browser.get(url, follow=True).text).xpath("//input[@name='seen']/@value")
    return browser.post(url, {"form_token": uuid.uuid4(), "seen": seen, "reason": "Asked for", **data})


def trail():
    return list(AuditEntry.objects.order_by("pk").values_list("actor", "action", "reason"))


def lock_out(staff):
    for _ in range(4):
        throttle.guess(staff.username, "192.0.2.1", lambda: False)
    with pytest.raises(throttle.LockedOut):
        throttle.guess(staff.username, "192.0.2.1", lambda: False)


@pytest.fixture
def ada(db):
    return hire("ada")


@pytest.fixture
def bob(db):
    return hire("bob", "support")


def test_added_staff_can_log_in_with_their_role_and_merchants(ada):
    shop = MerchantFactory(name="Corner Shop")
    submit(ada, "add", username="cy", password=PASSWORD, again=PASSWORD, roles=role("finance"), merchants=shop.pk)

    cy = Staff.objects.get(username="cy")
    assert (cy.all_merchants, list(cy.merchants.all()), cy.is_superuser) == (False, [shop], False)
    assert cy.has_perm("ledger.view_journal")
    assert trail() == [("ada", "staff.created", "Asked for")]
    assert Client().post("/admin/login/", {"username": "cy", "password": PASSWORD}).status_code == 302


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"username": "ADA"}, "is taken"),
        ({"username": "c y"}, "Enter a valid username"),
        ({"password": "short", "again": "short"}, "too short"),
        ({"again": "something else"}, "passwords differ"),
        ({"all_merchants": ""}, "Choose at least one merchant"),
        ({"roles": "x"}, "not a valid value"),
        ({"reason": ""}, "required"),
    ],
)
def test_a_wrong_form_adds_nobody(ada, wrong, message):
    data = {"username": "cy", "password": PASSWORD, "again": PASSWORD, "all_merchants": "on"} | wrong
    page = submit(ada, "add", **data).text
    assert message in page
    assert PASSWORD not in page
    assert (Staff.objects.count(), trail()) == (1, [])


def test_a_change_of_access_is_shown_and_audited_with_what_it_was(ada, bob):
    payloads = Permission.objects.get(codename="view_payload").pk
    submit(ada, f"{bob.pk}/access", roles=role("approver"), permissions=payloads, all_merchants="on", active="on")

    assert bob.has_perms(["access.decide_approval", "webhooks.view_payload"])
    assert not bob.has_perm("payments.refund_payment")
    assert "See raw payloads" in browser_of(ada).get(f"{LIST}{bob.pk}/change/").text
    assert AuditEntry.objects.get().summary == (
        "Changed the access of bob. Roles: approver (was support). Extra permissions: See raw payloads (was none)."
    )


@pytest.mark.parametrize(
    ("action", "data"), [("access", {"all_merchants": "on"}), ("password", {"password": PASSWORD, "again": PASSWORD})]
)
def test_deactivating_or_setting_a_password_ends_sessions(ada, bob, action, data):
    browser = browser_of(bob)
    submit(ada, f"{bob.pk}/{action}", **data)
    assert browser.get("/admin/payments/payment/")["Location"].startswith("/admin/login/")
    assert [(actor, reason) for actor, _, reason in trail()] == [("ada", "Asked for")]


@pytest.mark.parametrize(
    ("action", "audited", "devices_left"), [("unlock", "login.unlocked", 1), ("reset-two-factor", "login.reset", 0)]
)
def test_unlock_keeps_the_device_and_reset_does_not(ada, bob, action, audited, devices_left):
    devices.begin_enrolment(bob)
    lock_out(bob)
    assert "Locked out" in browser_of(ada).get(f"{LIST}{bob.pk}/change/").text

    submit(ada, f"{bob.pk}/{action}")

    assert (throttle.locked_until(bob), Device.objects.count()) == (None, devices_left)
    assert trail()[-1] == ("ada", audited, "Asked for")


@pytest.mark.parametrize("action", ACTIONS)
def test_who_may_not_manage_whom(ada, bob, action):
    root, limited = hire("root", is_superuser=True), hire("limited", all_merchants=False)
    pairs = [(ada, ada), (root, root), (ada, root), (hire("auditor", "auditor"), bob), (bob, ada), (limited, bob)]
    assert [submit(one, f"{other.pk}/{action}").status_code for one, other in pairs] == [403] * 5 + [404]
    assert trail() == []


def test_the_rules_hold_without_the_screens(ada, bob):
    root, limited = hire("root", is_superuser=True), hire("limited", all_merchants=False)
    for manager, staff in [(ada, ada), (ada, root), (limited, bob)]:
        with pytest.raises(Refusal):
            accounts.unlock(staff, actor=Actor.of_staff(manager), reason="Asked for")
    accounts.unlock(hire("other", is_superuser=True), actor=Actor.of_staff(root), reason="Asked for")
    assert trail() == [("root", "login.unlocked", "Asked for")]


def test_limited_staff_neither_see_nor_add_staff(bob):
    limited = hire("limited", all_merchants=False)
    assert f"{LIST}{bob.pk}/" not in browser_of(limited).get(LIST).text
    assert submit(limited, "add", username="cy", password=PASSWORD, again=PASSWORD).status_code == 403


def test_the_list_takes_no_more_queries_for_more_staff(ada):
    browser = browser_of(ada)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert browser.get(LIST).status_code == 200
        return len(captured)

    few = queries()
    for number in range(5):
        devices.begin_enrolment(hire(f"clerk{number}", all_merchants=False))
    assert queries() == few


def test_commands_add_staff_and_give_a_new_password(monkeypatch):
    shop = MerchantFactory(name="Corner Shop")
    monkeypatch.setenv("TILLBOOK_PASSWORD", PASSWORD)
    call_command("create_staff", "cy", "--role", "finance", "approver", "--merchant", shop.name)
    monkeypatch.setenv("TILLBOOK_PASSWORD", "another long phrase")
    call_command("reset_login", "cy", "--new-password", "--unlock-only")

    cy = Staff.objects.get()
    assert cy.check_password("another long phrase")
    assert (cy.groups.count(), cy.all_merchants, list(cy.merchants.all())) == (2, False, [shop])
    assert [action for _, action, _ in trail()] == ["staff.created", "staff.password_set", "login.unlocked"]


@pytest.mark.parametrize(
    ("command", "password", "message"),
    [
        ("create_staff cy", PASSWORD, "at least one --role"),
        ("create_staff cy --role boss", PASSWORD, "no role “boss”"),
        ("create_staff cy --role finance", "short", "too short"),
        ("create_staff cy --role finance", "", "TILLBOOK_PASSWORD"),
        ("reset_login cy", "", "no staff member “cy”"),
    ],
)
def test_commands_say_what_is_wrong(monkeypatch, command, password, message):
    monkeypatch.setenv("TILLBOOK_PASSWORD", password)
    with pytest.raises(CommandError, match=message):
        call_command(*command.split())
    assert not Staff.objects.exists()

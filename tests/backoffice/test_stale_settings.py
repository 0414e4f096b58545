"""A form saves what its user changed, on what its user saw."""

from datetime import timedelta

from django.contrib.auth.models import Group, Permission
from django.test import Client
from django.utils import timezone

from access.models import AuditEntry, Staff
from backoffice.ui.settings_forms import EditForm
from reconciliation.models import Setup
from tests.backoffice.staff_client import StaffClient, form_on, text_of
from tests.support.races import at_once

# The form, a colleague's change and one's own, how theirs is shown, and what the audit trail says of one's own.
CHANGES = [
    (
        "access/merchant/*/edit",
        {"name": "Theirs"},
        {"time_zone": "Asia/Tokyo"},
        "Name Shop <zebra> Theirs",
        "Time zone: “Asia/Tokyo” (was “UTC”).",
    ),
    (
        "access/merchant/*/thresholds",
        {"refund": "5.00 EUR"},
        {"journal": "7.00 EUR"},
        "Refunds 10.00 EUR 5.00 EUR",
        "Journal: “7.00 EUR” (was “no limit”).",
    ),
    (
        "access/staff/*/access",
        {"email": "theirs@shop.test"},
        {"active": ""},
        "Email Empty theirs@shop.test",
        "Active: no (was yes).",
    ),
    (
        "providers/provideraccount/*/edit",
        {"priority": "7"},
        {"name": "Mine"},
        "Priority 1 7",
        "Name: “Mine” (was “Stripe of Shop <zebra>”).",
    ),
    (
        "providers/provideraccount/*/follow",
        {"order_field": "description"},
        {"order_pattern": "* {order}"},
        "description",
        "“* {order}” (was empty).",
    ),
    ("reconciliation/bankaccount/*/edit", {"name": "Theirs"}, {"date_order": "dmy"}, "Theirs", "“dmy” (was empty)."),
    ("reconciliation/setup/*/edit", {"payout_days": "9"}, {"bank_name": "Mine"}, " 9", "“Mine” (was empty)."),
    (
        "reconciliation/layout/*/edit",
        {"name": "Theirs"},
        {"date_order": "dmy"},
        "Name <zebra> Theirs",
        "Date order: “dmy” (was empty).",
    ),
    (
        "webhooks/endpoint/*/edit",
        {"event_types": ["payment.captured", "payment.failed"]},
        {"active": ""},
        "Empty payment.captured, payment.failed",
        "Active: no (was yes).",
    ),
    ("month/codes", {"bank": "1200"}, {"bank_fees": "6855"}, "Empty 1200", "“6855” (was empty)."),
    ("month/settings", {"currency": "USD"}, {"datev_client": "77"}, "Empty USD", "“77” (was empty)."),
    ("preferences", {"time_zone": "Asia/Tokyo"}, {"daily_email": "on"}, "UTC Asia/Tokyo", "yes (was no)."),
]
# These add a record, or have a test of their own below.
OTHERS = {"add", "rotate", "retire", "start"}


def subclasses(base):
    return {found for child in base.__subclasses__() for found in (child, *subclasses(child))}


def test_every_settings_form_opened_twice_and_saved_twice_loses_neither_change(sample):
    me = StaffClient("me", "superuser")
    Staff.objects.filter(username="me").update(email="me@shop.test")
    sample.shop.provider.configure(follows=True)
    Setup.objects.update(start_date=timezone.now().date() - timedelta(days=60))
    forms = {getattr(form, "url_path", "add") for form in subclasses(EditForm)}
    assert forms - OTHERS == {route.rpartition("/")[2] for route, *_ in CHANGES}

    for route, theirs, mine, shown, audited in CHANGES:
        path = sample.path(route.replace("*", "<path:object_id>") + "/")
        first, second = me.open(path), me.open(path)
        me.send(path, first, **theirs)
        entries = AuditEntry.objects.count()

        refused = me.post(path, second, **mine)

        conflicts = text_of(refused).partition("Someone has changed this since you opened it. What Was Is now")[2]
        assert shown in conflicts.partition("Below is")[0], path
        assert AuditEntry.objects.count() == entries, path
        wanted = {name: value or None for name, value in (theirs | mine).items()}
        assert {name: form_on(refused).get(name) for name in wanted} == wanted, path
        me.send(path, form_on(refused))
        assert {name: me.open(path).get(name) for name in wanted} == wanted, path
        assert AuditEntry.objects.latest("pk").summary.endswith(audited), path


def test_a_removed_permission_is_not_given_back_by_an_older_form(db):
    me, clerk = StaffClient("me", "administrator"), StaffClient("clerk", "support").staff
    clerk.user_permissions.add(Permission.objects.get(codename="close_month"))
    path = f"access/staff/{clerk.pk}/access/"
    older = me.open(path)
    me.do(path, permissions=[])

    me.send(path, form_on(me.post(path, older, email="clerk@shop.test")))

    assert list(Staff.objects.filter(pk=clerk.pk).values_list("email", "user_permissions")) == [
        ("clerk@shop.test", None)
    ]


def test_ticking_one_role_does_not_give_back_another_that_was_removed_meanwhile(db):
    me, clerk = StaffClient("me", "administrator"), StaffClient("clerk", "support").staff
    roles, path = dict(Group.objects.values_list("name", "pk")), f"access/staff/{clerk.pk}/access/"
    clerk.groups.add(roles["approver"])
    older = me.open(path)
    me.do(path, roles=[roles["support"]])

    me.send(path, form_on(me.post(path, older, roles=[*older["roles"], roles["auditor"]])))

    assert sorted(clerk.groups.values_list("name", flat=True)) == ["auditor", "support"]


def test_of_two_forms_saved_at_the_same_moment_one_is_refused(shop):
    one, other = StaffClient("one", "administrator"), StaffClient("other", "administrator")
    path = f"access/merchant/{shop.merchant.pk}/edit/"
    first, second = one.open(path), other.open(path)

    answers = at_once(
        lambda: one.send(path, first, name="One"),
        lambda: other.send(path, second, name="Other"),
        behind="SELECT FROM access_merchant FOR NO KEY UPDATE",
    )

    assert sorted("Someone has changed this" in answer for answer in answers) == [False, True]


def test_a_start_that_a_colleague_has_set_meanwhile_is_shown_and_not_replaced(sample):
    me, path = StaffClient("me", "finance"), sample.path("reconciliation/setup/<path:object_id>/start/")
    mine = form_on(me.post(path, me.open(path), day="2020-02-02"))
    me.send(path, form_on(me.post(path, me.open(path), day="2020-01-01")))

    previewed_again = form_on(me.post(path, mine))

    assert "Start date Empty 2020-01-01" in me.send(path, previewed_again)
    assert str(sample.row("reconciliation/setup").start_date) == "2020-01-01"


def test_sessions_do_not_come_back_with_a_person(db):
    me, clerk = StaffClient("me", "administrator"), StaffClient("clerk", "support")
    path, untouched = f"access/staff/{clerk.staff.pk}/access/", Client()
    untouched.force_login(clerk.staff)

    me.do(path, active="")
    me.do(path, active="on")

    assert untouched.get("/admin/")["Location"].startswith("/admin/login/")
    assert clerk.another_tab().get("/admin/").status_code == 200


def test_a_return_host_is_reduced_to_a_host_or_refused(shop):
    me, path = StaffClient("me", "administrator"), f"access/merchant/{shop.merchant.pk}/edit/"

    for wrong in ["*.shop.test", "shop test", "https://", "/thanks", "me@shop.test"]:
        assert "is not a host" in me.do(path, return_hosts=wrong), wrong
    me.do(path, return_hosts="https://Shop.test/thanks?a=1, shop.test:8443, www.shop.test/, localhost:3000, ::1")

    assert me.open(path)["return_hosts"] == "shop.test,www.shop.test,localhost,::1"
    assert shop.create(return_url="https://shop.test/thanks")["status"] == "created"

"""Every route under /admin/, against a table that is written out here and not derived from the roles."""

import re
import uuid
from contextlib import contextmanager, nullcontext
from functools import cache
from unittest import mock

import pytest
from django.contrib import admin
from django.contrib.auth.backends import ModelBackend
from django.db import transaction
from django.template.response import SimpleTemplateResponse
from django.test import Client
from unfold.sites import UnfoldAdminSite

from access.models import AuditEntry
from backoffice.ui.admin import BackofficeAdmin
from tests.backoffice.sample_data import MARKUP, routes
from tests.backoffice.staff_client import StaffClient

ALL = {"support", "finance", "approver", "auditor", "administrator"}
LEDGER = ALL - {"support"}
SETTINGS = {"auditor", "administrator"}
FINANCE, ADMIN = {"finance"}, {"administrator"}

# Who sees the list and a record's page, and who may do each action. `*` is on a selection and `+` on no record.
SCREENS = {
    "payments/payment": (
        ALL,
        {
            "refund settle capture cancel void check": {"support", "finance"},
            "set-aside was-canceled": FINANCE,
            "*refund": {"support", "finance"},
            "erase-buyer export-buyer +erase-buyer +export-buyer": ADMIN,
        },
    ),
    "payments/operation": (ALL, {"resolve release": FINANCE}),
    "payments/refund": (ALL, {"resolve release": FINANCE}),
    "payments/refundbatch": (ALL, {"+add send stop": {"support", "finance"}}),
    "payments/paymentlink": (ALL, {"+add cancel": {"support", "finance"}}),
    "payments/savedmethod": (ALL, {"remove": {"support", "finance"}}),
    "payments/dispute": (ALL, {"assign note *assign": {"support", "finance"}, "outcome": FINANCE}),
    "access/approval": (ALL, {"approve *approve": {"approver"}, "reject": ALL}),
    "core/alert": (ALL, {"resolve *resolve": FINANCE | ADMIN}),
    "webhooks/receipt": (ALL, {"reprocess *reprocess": FINANCE | ADMIN, "payload": SETTINGS}),
    "webhooks/delivery": (ALL, {"replay *replay": FINANCE | ADMIN}),
    "ledger/account": (LEDGER, {}),
    "ledger/journal": (LEDGER, {"+add reverse": FINANCE}),
    "ledger/hold": (LEDGER, {}),
    "accounting/exchangerate": (LEDGER, {"+add +import": FINANCE}),
    "reconciliation/discrepancy": (
        LEDGER,
        {"repair dismiss reverse reopen assign note *repair *dismiss *assign": FINANCE},
    ),
    "reconciliation/import": (LEDGER, {"+add look answers discard again withdraw": FINANCE, "original": SETTINGS}),
    "reconciliation/bankaccount": (LEDGER, {"+add edit": FINANCE | ADMIN}),
    "reconciliation/layout": (LEDGER, {"edit remove": FINANCE}),
    "reconciliation/payout": (LEDGER, {"match return": FINANCE}),
    "reconciliation/reportline": (LEDGER, {}),
    "reconciliation/bankline": (LEDGER, {"match unmatch classify unclassify *classify": FINANCE}),
    "reconciliation/bankrule": (LEDGER, {"+add remove": FINANCE}),
    "reconciliation/setup": (LEDGER, {"+run run edit start adopt rule rerule unrule": FINANCE}),
    "core/job": (SETTINGS, {"retry *retry": ADMIN}),
    "access/auditentry": (SETTINGS, {}),
    "access/merchant": (SETTINGS, {"+add edit thresholds hide-guide": ADMIN}),
    "access/apikey": (SETTINGS, {"+add revoke": ADMIN}),
    "access/staff": (SETTINGS, {"+add access password reset-two-factor unlock": ADMIN}),
    "webhooks/endpoint": (SETTINGS, {"+add edit rotate retire test": ADMIN}),
    "providers/provideraccount": (SETTINGS, {"+add check edit follow retire": ADMIN}),
}
MONTH_FORMS = [f"month/{name}/" for name in ("close", "codes", "settings", "revise")]
REPORTS = ["month/", "reports/", "reports/rows/"]
OWN_PAGES = dict.fromkeys(["", "preferences/"], ALL | {"nobody"})
OWN_PAGES |= dict.fromkeys(REPORTS, LEDGER) | dict.fromkeys(MONTH_FORMS, FINANCE)
SWITCHED_OFF = {
    "search/": "search/?s=a",
    "autocomplete/": "autocomplete/?app_label=access&model_name=approval&field_name=requested_by",
    "r/<path:content_type_id>/<path:object_id>/": "r/1/1/",
    "(?P<url>.*)$": "no/such/page/",
}
# They show no merchant's data. test_login.py has the rules of the first six.
PERSONAL = [
    "login/",
    "logout/",
    "login/code/",
    "recovery-codes/",
    "password_change/",
    "password_change/done/",
    "jsi18n/",
]
ODD_QUERIES = [
    "q=%00", "q=%22'%25%5C", "q=" + "9" * 40, "p=-1", "p=x", "o=99.x.-1", "all=&_popup=1&_facets=1", "_to_field=x",
    "id=x", "id=" + "9" * 40, "export=pdf", "export=csv&p=x", "merchant=x", "merchant__id__exact=x&merchant__isnull=x",
    "status__exact=x", "risk__exact=x", "risk__gte=" + "9" * 40, "created_at__gte=x", "created_at__isnull=x",
    "resolved_at__isempty=x", "is_active__exact=x", "from=0001-01-01&to=9999-12-31", "as_of=0001-01-01",
    "first=9999-12-31&last=x", "first=1990-01-01&last=2200-01-01&by=x&account=x", "revision=x&object=x&action=x",
    "month=0000-13", "payout=x&state=x", "queue=x", "outcome=x", "%ff=%ff",
]  # fmt: skip


def allowed_by_route():
    table = dict(OWN_PAGES)
    for prefix, (viewers, actions) in SCREENS.items():
        table |= {f"{prefix}/": viewers, f"{prefix}/<path:object_id>/change/": viewers}
        for names, roles in actions.items():
            for name in names.split():
                where = {"*": "selected/", "+": ""}.get(name[0], "<path:object_id>/")
                table[f"{prefix}/{where}{name.lstrip('*+')}/"] = roles
    return table


def undrawn():
    """Drawing a page is most of its cost, and comes after the view has decided on its status."""
    return mock.patch.object(SimpleTemplateResponse, "rendered_content", "")


def without_menu():
    """A role's menu is the same on every page, so it is made once for each role and once for each page."""
    return mock.patch.object(UnfoldAdminSite, "each_context", side_effect=lambda *_: {})


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def both(client, path, *, draw=True):
    with nullcontext() if draw else undrawn():
        got = client.get(f"/admin/{path}")
        got = client.get(got.url) if "form=" in got.get("Location", "") and "login" not in got.url else got
    with undrawn():
        return [got, client.post(f"/admin/{path}")]


@pytest.fixture(autouse=True)
def logins_are_remembered(monkeypatch, settings):
    """A session, its person and their permissions are read once, and not for each of thousands of requests."""
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.cache"
    monkeypatch.setattr(ModelBackend, "get_user", staticmethod(cache(ModelBackend().get_user)))


def test_the_table_knows_every_route():
    [app_index] = [route for route in routes() if "app_label" in route]

    assert set(routes()) == {*allowed_by_route(), *SWITCHED_OFF, *PERSONAL, app_index}
    assert all(isinstance(screen, BackofficeAdmin) for screen in admin.site._registry.values())


def test_each_role_gets_what_the_table_says_with_users_text_escaped(sample):
    staff_clients = {name: StaffClient(name) for name in [*ALL, "nobody"]}
    anonymous, entries, wrong = Client(), AuditEntry.objects.count(), []

    for route, allowed in allowed_by_route().items():
        path = sample.path(route)
        for name, staff_client in staff_clients.items():
            draw = name == max(allowed)
            with nullcontext() if draw or not route else without_menu():
                responses = both(staff_client.client, path, draw=draw)
            for response in responses:
                is_stock_write = route.endswith("/change/") and response.request["REQUEST_METHOD"] == "POST"
                is_allowed = name in allowed and not (is_stock_write and not route.startswith("ledger/account/"))
                if response.status_code != (200 if is_allowed else 403) or MARKUP.encode() in response.content:
                    wrong.append((route, name, response.request["REQUEST_METHOD"], response.status_code))
        for response in both(anonymous, path):
            assert response.headers["Location"].startswith("/admin/login/"), route

    assert wrong == []
    assert AuditEntry.objects.count() == entries


def test_staff_of_another_merchant_find_nothing_of_this_one(sample, open_shop):
    other = open_shop("Other Shop")
    paths = {route: sample.path(route) for route in allowed_by_route()}
    other.captured_payment(700, "JPY")
    stranger = StaffClient("stranger", "superuser", only=other.merchant)
    secrets = [
        "zebra",
        sample.shop.merchant.pk,
        sample.payment["id"],
        sample.shop.provider.account.pk,
        "100.00",
        "97.00",
    ]
    installation_wide = {"access/merchant/add/", "access/staff/add/"}

    for route, path in paths.items():
        expected = 404 if path != route else 403 if route in installation_wide else 200
        for response in both(stranger.client, path):
            assert response.status_code == expected, route
            page = response.content.decode().replace("100.00%", "")  # A rate of their own.
            assert [secret for secret in secrets if secret in page] == [], route

    for screen in admin.site._registry.values():
        if screen.exportable:
            path = f"{screen.opts.app_label}/{screen.opts.model_name}/"
            assert sample.row(path[:-1]).pk not in [row["Id"] for row in stranger.csv(path)]
            assert b"zebra" not in stranger.download(path, export="csv"), path
    for query in [
        {"q": sample.payment["id"]},
        {"q": "100.00 EUR"},
        {"merchant__id__exact": sample.shop.merchant.pk},
    ]:
        assert stranger.csv("payments/payment/", **query) == []
    assert stranger.csv("reconciliation/reportline/", payout=sample.row("reconciliation/payout").pk) == []
    for path in ["", "ledger/account/", *REPORTS, *MONTH_FORMS]:
        for export in ["", "&export=csv"]:
            responses = both(stranger.client, f"{path}?merchant={sample.shop.merchant.pk}{export}")
            assert [response.status_code for response in responses] == [404, 404], path
    assert "Select a valid choice" in stranger.do("access/apikey/add/", merchant=sample.shop.merchant.pk, name="Mine")
    assert "Select a valid choice" in stranger.do("reconciliation/import/add/", account=sample.books.bank.pk)
    bulk = {"action": "approve", "_selected_action": sample.row("access/approval").pk}
    assert stranger.client.post("/admin/access/approval/", bulk).status_code == 404


def test_a_superuser_has_no_stock_views_and_no_action_crashes_where_it_does_not_fit(sample):
    root = StaffClient("superuser")
    for prefix in SCREENS:
        pk = sample.row(prefix).pk
        stock = [f"{prefix}/{pk}/delete/", f"{prefix}/{pk}/history/"]
        stock += [] if f"{prefix}/add/" in allowed_by_route() else [f"{prefix}/add/"]
        assert {response.status_code for path in stock for response in both(root.client, path)} == {404}, prefix
        root.client.post(f"/admin/{prefix}/", {"action": "delete_selected", "_selected_action": pk, "post": "yes"})
        assert sample.row(prefix).pk == pk
    for path in [*SWITCHED_OFF.values(), "auth/group/"]:
        assert [response.status_code for response in both(root.client, path)] == [404, 404], path
    for app in {prefix.split("/")[0] for prefix in SCREENS}:
        assert "zebra" not in root.read(f"{app}/")

    for route in allowed_by_route():
        if route and route not in REPORTS and not re.fullmatch(r"\w+/\w+/(<path:object_id>/change/)?", route):
            path = sample.path(route)
            calls_out = route.endswith(("/test/", "/follow/"))  # No call is made in a transaction.
            with nullcontext() if calls_out else rolled_back():
                form = root.open(path) | {"reason": MARKUP, "form_token": uuid.uuid4()}
                response = root.client.post(f"/admin/{path}", form, follow=True)
                content = response.content if response["Content-Type"].startswith("text/html") else b""
                assert (response.status_code, MARKUP.encode() in content) == (200, False), route


def test_odd_requests_are_answered_without_a_crash(sample):
    client = StaffClient("superuser").client
    client.raise_request_exception = False
    pages = ["", *REPORTS, sample.path("ledger/account/<path:object_id>/change/"), "core/job/selected/retry/"]
    everywhere = {"q=%00", "p=x", "id=x", "merchant__id__exact=x&merchant__isnull=x"}
    with_most_filters = ["payments/payment/", "reconciliation/discrepancy/", "access/auditentry/", "ledger/account/"]
    paths = [f"{path}?{query}" for path in pages + with_most_filters for query in ODD_QUERIES]
    paths += [f"{prefix}/?{query}" for prefix in SCREENS for query in everywhere]
    paths += [f"{prefix}/{pk}/change/" for prefix in SCREENS for pk in ("x", "9" * 40, "_00")]
    paths += [
        "core/alert/?resolved_at__isempty=x",
        "access/staff/?is_active__exact=x",
        "access/staff/?is_active__isnull=x",
    ]

    drawn = [path for path in paths if path.startswith("access/auditentry/")]

    assert [path for path in drawn if client.get(f"/admin/{path}").status_code >= 500] == []
    with undrawn():
        assert [path for path in paths if client.get(f"/admin/{path}").status_code >= 500] == []
    for selected in ["x", "\0", "9" * 40]:
        assert client.post("/admin/core/job/", {"action": "retry", "_selected_action": selected}).status_code < 500


def test_a_list_cannot_be_filtered_by_a_column_that_it_does_not_offer(db):
    client = StaffClient("auditor").client

    for path in [
        "access/staff/?password__startswith=md5",
        "access/staff/?password__gte=m",
        "access/apikey/?digest__lt=8",
    ]:
        assert client.get(f"/admin/{path}").status_code == 400, path


def test_every_link_on_the_home_page_and_every_filter_leads_somewhere(sample, open_shop):
    open_shop("Other Shop")
    root = StaffClient("superuser")

    for path in ["", "reports/", *(f"{prefix}/" for prefix in SCREENS)]:
        links = re.findall(r'href="((?:/admin/[\w/]*)?\?[^"]+)"', root.get(path).content.decode())
        for link in {re.sub(r"=[^&]*", "", link): link.replace("&amp;", "&") for link in links}.values():
            url = f"/admin/{path}{link}" if link.startswith("?") else link
            with undrawn():
                response = root.client.get(url, follow="/add/" in url)
            assert response.status_code == 200, url
            assert not response.streaming or response.getvalue()

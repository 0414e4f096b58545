"""A staff member at the back office, without a browser: opens a form, fills it in and reads the answer."""

import csv
import io
import uuid

import lxml.html
from django.contrib.auth.models import Group
from django.test import Client

from access.audit import SYSTEM
from access.merchants import set_thresholds
from backoffice.ui.actions import TOKEN_PARAMETER
from tests.support.factories import StaffFactory

PASSWORD = "their first phrase"


class StaffClient:
    def __init__(self, name, role=None, *, only=None):
        """The role is the name, unless given. `only` limits them to one merchant."""
        role = role or name
        self.staff = StaffFactory(
            username=name, password=PASSWORD, is_superuser=role == "superuser", all_merchants=only is None
        )
        self.staff.groups.set(Group.objects.filter(name=role))
        self.staff.merchants.set([only] if only else [])
        self.client = self.another_tab()

    def another_tab(self):
        client = Client()
        client.force_login(self.staff)
        return client

    def get(self, path, **query):
        response = self.client.get(f"/admin/{path}", query or None, follow=True)
        assert response.status_code == 200, (path, response.status_code)
        return response

    def read(self, path, **query):
        return text_of(self.get(path, **query))

    def tables(self, path, **query):
        page = lxml.html.fromstring(self.get(path, **query).content.decode())
        return [[[_text(cell) for cell in row] for row in table.iter("tr")] for table in page.find_class("tb-table")]

    def buttons(self, path):
        """Of a record's page: where each leads, by its label."""
        page = lxml.html.fromstring(self.get(path).content.decode())
        links = [link for row in page.get_element_by_id("content").find_class("tb-buttons") for link in row.iter("a")]
        found = {link.text_content().strip(): link.get("href") for link in links}
        return {label: url for label, url in found.items() if not url.endswith(("#", "/change/"))}

    def open(self, path):
        """What the form would send untouched. It goes straight to the address that a browser is redirected to."""
        path, _, query = path.partition("?")
        return form_on(self.get(f"{path}?{TOKEN_PARAMETER}={uuid.uuid4()}&{query}")) | {"reason": "The buyer asked."}

    def post(self, path, form, **data):
        return self.client.post(f"/admin/{path}", form | data, follow=True)

    def send(self, path, form, **data):
        return text_of(self.post(path, form, **data))

    def do(self, path, **data):
        return self.send(path, self.open(path), **data)

    def go_ahead(self, path, **data):
        """Returns the warning that it is given, and then what it is told after ticking the box."""
        warned = self.post(path, self.open(path), **data)
        [box] = lxml.html.fromstring(warned.content.decode()).xpath("//input[@name='go_ahead']")
        return text_of(warned), self.send(path, form_on(warned), go_ahead=box.get("value"))

    def download(self, path, **query):
        return self.get(path, **query).getvalue()

    def csv(self, path, **query):
        return rows_of(self.download(path, export="csv", **query))


def form_on(response):
    [form] = lxml.html.fromstring(response.content.decode()).find_class("tb-form")
    values = {}
    for name, value in form.form_values():
        values.setdefault(name, []).append(value.removeprefix("\n"))
    return {name: found if len(found) > 1 else found[0] for name, found in values.items()}


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def text_of(response):
    assert response.status_code == 200, response.status_code
    return _text(lxml.html.fromstring(response.content.decode()).body)


def on(payment, action="change"):
    return f"payments/payment/{payment['id']}/{action}/"


def limit(shop, **euro_cents):
    thresholds = {action: {"EUR": amount} for action, amount in euro_cents.items()}
    set_thresholds(shop.merchant, thresholds, actor=SYSTEM, reason="Policy")
    shop.merchant.refresh_from_db()


def _text(element):
    return " ".join(" ".join(element.itertext()).split())

"""What a person does in the browser."""

from django.conf import settings
from django.test import Client
from playwright.sync_api import expect

from access.models import Staff
from tests.backoffice.staff_client import StaffClient


def log_in(page, role, to=""):
    """By a session's cookie. `test_set_up.py` goes through the login page."""
    staff = Staff.objects.filter(username=role).first() or StaffClient(role).staff
    (client := Client()).force_login(staff)
    page.context.clear_cookies()
    page.context.add_cookies(
        [{"name": name, "value": one.value, "url": settings.PUBLIC_URL} for name, one in client.cookies.items()]
    )
    page.goto(f"/admin/{to}")


def follow(page, name):
    page.locator("a:visible", has_text=name).first.click()


def press(page, name):
    page.locator(".tb-buttons, #header-inner ul").get_by_text(name, exact=True).first.click()


def sees(page, text):
    expect(page.locator("body")).to_contain_text(text)


def upload(page, workers, account, content):
    """Up to its preview."""
    page.goto("/admin/reconciliation/import/")
    press(page, "Upload a file")
    page.select_option("[name=account]", account.pk)
    page.set_input_files("[name=file]", {"name": "export.csv", "mimeType": "text/csv", "buffer": content})
    press(page, "Upload a file")
    read(page, workers)


def read(page, workers):
    sees(page, "Reading the file")
    assert not page.locator("body meta[http-equiv=refresh]").count(), "A reload would lose the next answer."
    workers.drain()
    expect(page.locator("body")).not_to_contain_text("Reading the file")
    expect(page.locator(".htmx-added")).to_have_count(0)  # Until it has settled, what htmx put in hears no event.


def confirm(page, name, reason="Checked."):
    press(page, name)
    page.get_by_label("Reason").fill(reason)
    press(page, name)


def refund(page, order, amount):
    page.get_by_label("Find a payment").fill(order)
    page.get_by_role("button", name="Search").click()
    follow(page, order)
    press(page, "Refund")
    page.get_by_label("Amount in EUR").fill(amount)
    page.get_by_label("Reason").fill("It arrived broken.")
    press(page, "Refund")

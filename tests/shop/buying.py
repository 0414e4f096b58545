"""What a buyer does in the shop."""

import pytest
from playwright.sync_api import expect

from tests.launcher.running import PATIENCE_SECONDS

NOVEL = {"statuses": ["captured"], "charged": [1250], "shipped": [{"novel": 1}]}


def add(page, title="Paperback novel"):
    page.goto("/")
    with page.expect_navigation():
        page.get_by_role("button", name=f"Add to cart: {title}").click()
    return page.locator("[name=order]").input_value()


def check_out(page):
    page.get_by_role("button", name="Check out").click()
    sees(page, "Pay ")


def pay(page, card="Visa"):
    page.get_by_label(f"{card}, ending").check()
    page.get_by_role("button", name="Pay", exact=True).click()


def sees(page, heading):
    expect(page.locator("h1")).to_contain_text(heading, timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture
def db():
    """The `page` fixture needs none here, as the demo has its own."""


@pytest.fixture
def site_url(demo):
    return demo.shop_url

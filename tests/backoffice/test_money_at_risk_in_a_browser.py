"""From the home page to the end of a dispute and of a returned refund, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.backoffice.browsing import follow, log_in, press, refund, sees
from tests.backoffice.sample_data import routes
from tests.support.provider import PROVIDERS

# The texts of the boxes that hold more than they show, and of those that reach past the window.
CUT_OFF = """() => [...document.querySelectorAll("#main, #main *:not(option, input, .material-symbols-outlined)")]
    .filter(box => box.checkVisibility() && box.innerText?.trim() && box.clientWidth > 1)
    .filter(box => box.getBoundingClientRect().right > innerWidth + 1
        || (box.scrollWidth > box.clientWidth + 1 && getComputedStyle(box).overflowX != "visible"))
    .map(box => box.innerText.trim().slice(0, 60))"""


@pytest.fixture(params=PROVIDERS)
def shop(request, open_shop):
    return open_shop(provider=request.param)


def test_a_dispute_is_seen_through(page, shop, provider, workers):
    payment = shop.captured_payment(order_id="A-1")
    provider.in_dashboard("dispute", payment, amount=4_000)
    workers.drain()
    log_in(page, "support")

    follow(page, "Open disputes")
    follow(page, "A-1")
    press(page, "Assign")
    press(page, "Assign")
    sees(page, "Assigned to support")
    with page.context.expect_page() as opened:
        follow(page, "Submit evidence at")
    for step, told in [("Submit evidence", "Nothing is needed from you"), ("Let the bank", "The money is yours again")]:
        workers.clock.advance(minutes=1)
        with opened.value.expect_navigation():
            opened.value.get_by_role("button", name=step).click()
        workers.drain()
        page.reload()
        sees(page, told)

    page.goto("/admin/")
    expect(page.locator(".tb-tile", has_text="Open disputes").locator("strong")).to_have_text("0")
    assert shop.read(payment)["refundable_amount"] == 10_000


def test_a_returned_refund_is_seen_through(page, shop, provider, workers):
    payment = shop.captured_payment(order_id="A-1")
    log_in(page, "finance")
    refund(page, "A-1", "30")
    sees(page, "Refund of 30.00 EUR requested")
    workers.wait(seconds=5)
    provider.in_dashboard("fail_refund", payment)
    workers.drain()

    page.goto("/admin/")
    follow(page, "Your refund of 30.00 EUR on order A-1 came back")
    sees(page, "The buyer is owed 30.00 EUR")
    if provider.capabilities.retries_reversals:
        follow(page, "Stop waiting for the provider")
        page.get_by_label("Reason").fill("The card is closed.")
        press(page, "Stop waiting for the provider")
        sees(page, "Waiting for a second person")
        log_in(page, "approver")
        for link in ("Approvals waiting", "Stop waiting"):
            follow(page, link)
        press(page, "Approve")
        sees(page, "Comment")
        press(page, "Approve")
        sees(page, "Approved and carried out")
        log_in(page, "finance")
        follow(page, "Order A-1")
    press(page, "Refund")
    expect(page.get_by_label("Amount in EUR")).to_have_value("30.00")
    page.get_by_label("Reason").fill("Again, to the new card.")
    press(page, "Refund")
    sees(page, "Refund of 30.00 EUR requested")
    workers.wait(seconds=5)

    page.goto("/admin/")
    expect(page.locator(".tb-tile", has_text="Buyers owed money").locator("strong")).to_have_text("0")
    assert (provider.movements(payment, "refund"), shop.read(payment)["refunded_amount"]) == ([3_000, 3_000], 3_000)


def test_nothing_is_cut_off_at_1280_pixels(page, sample, open_shop):
    email = "alexandra.featherstonehaugh@purchasing.example.com"
    long = sample.shop.captured_payment(
        12_345_678, order_id="8f14e45f-ceea-467f-a0e6-8d3f5b2c9a71", customer_email=email
    )
    sample.shop.refund(long, amount=1_000_000, reason="The parcel was returned to the warehouse unopened. " * 3)
    sample.workers.drain()
    sample.shop.provider.in_dashboard("dispute", long, amount=10_000_000)
    sample.books.close_cycle()
    open_shop("Another")
    page.set_viewport_size({"width": 1280, "height": 720})
    log_in(page, "superuser")
    records = [route for route in routes() if route.endswith("/change/")]
    lists = [route.removesuffix("<path:object_id>/change/") for route in records]

    cut = {}
    for path in ["", *lists, *map(sample.path, records), f"payments/payment/{long['id']}/change/"]:
        assert page.goto(f"/admin/{path}").ok
        cut[path] = page.evaluate(CUT_OFF)[:1]

    assert {path: texts for path, texts in cut.items() if texts} == {}

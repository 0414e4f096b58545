"""A buyer in Chromium, through the shop, Tillbook's page and the provider's."""

from playwright.sync_api import expect

from tests.launcher.running import eventually
from tests.shop.buying import NOVEL, add, check_out, db, pay, sees, site_url  # noqa: F401


def test_plain_card(page, demo):
    order = add(page)
    copies = demo.store.stock()["novel"]

    check_out(page)
    pay(page)

    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL)
    assert demo.store.stock()["novel"] == copies - 1


def test_challenge_passed(page, demo):
    order = add(page)
    check_out(page)

    pay(page, "Asks for 3D Secure")
    page.get_by_role("button", name="Confirm").click()

    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL)


def test_challenge_failed_then_a_decline_then_another_card(page, demo):
    order = add(page)
    check_out(page)

    pay(page, "Asks for 3D Secure")
    page.get_by_role("button", name="Fail the check").click()
    expect(page.get_by_role("alert")).to_be_visible()
    pay(page, "Declined")
    expect(page.get_by_role("alert")).to_contain_text("declined")
    pay(page, "Mastercard")

    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL)
    assert demo.payments(order)[0]["card"]["last4"] == "4444"


def test_double_clicks(page, demo):
    order = add(page)

    page.get_by_role("button", name="Check out").dblclick()
    page.get_by_role("button", name="Pay", exact=True).dblclick()

    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL)


def test_refreshing_and_checking_out_again(page, demo):
    order = add(page)
    stale = page.context.new_page()
    stale.goto("/")
    check_out(page)

    page.reload()
    page.get_by_role("link", name="Back to the shop").click()
    sees(page, "No payment confirmed yet")
    page.goto("/")
    check_out(page)
    pay(page)
    sees(page, "Shipped")
    page.reload()
    stale.get_by_role("button", name="Check out").click()

    sees(page, "Shipped")
    sees(stale, "Shipped")
    demo.assert_outcome(order, **NOVEL)


def test_tab_closed_after_paying(page, demo):
    order = add(page)
    check_out(page)

    def pay_and_never_return(route):
        route.fetch(max_redirects=0)
        route.fulfill(body="<h1>Gone</h1>", content_type="text/html")

    page.route(page.url, pay_and_never_return)
    pay(page)
    sees(page, "Gone")
    page.close()

    demo.assert_outcome(order, **NOVEL)


def test_forged_success_ships_nothing(page, demo):
    order = add(page)
    check_out(page)
    [payment] = demo.payments(order)
    forged = f"?payment_id={payment['id']}&status=captured&redirect_status=succeeded"

    for address in (f"{payment['checkout_url']}/return", f"{demo.shop_url}/orders/{order}"):
        page.goto(address + forged)
        sees(page, "No payment confirmed yet")

    assert (demo.payments(order)[0]["status"], demo.movements(payment)) == ("requires_action", [])
    assert demo.store.shipments(order) == []


def test_changed_cart_closes_the_old_page_and_charges_the_new_total(page, demo):
    order = add(page)
    check_out(page)
    second = page.context.new_page()

    add(second, "Cookbook")
    check_out(second)
    pay(page)
    pay(second)

    sees(page, "This page has expired")
    sees(second, "Shipped")
    demo.assert_outcome(order, statuses=["canceled", "captured"], charged=[5450], shipped=[{"novel": 1, "cookbook": 1}])


def test_old_page_paid_while_its_cancel_is_under_way(page, demo):
    order = add(page)
    check_out(page)
    demo.fault("cancel", "unavailable", times=1000)

    add(page.context.new_page(), "Cookbook")
    pay(page)
    old = demo.payments(order)[0]
    eventually(lambda: demo.movements(old))
    demo.http.delete(f"{demo.sandbox_url}/_control/faults")
    sees(page, "Your cart changed")
    check_out(page)
    pay(page)

    sees(page, "Shipped")
    assert [kind for kind, _ in demo.movements(old)] == ["authorize", "cancel"]
    demo.assert_outcome(order, statuses=["canceled", "captured"], charged=[5450], shipped=[{"novel": 1, "cookbook": 1}])


def test_out_of_stock_cancels(page, demo):
    add(page, "Signed first edition")
    order = add(page, "Signed first edition")
    check_out(page)

    pay(page)

    sees(page, "Out of stock")
    demo.assert_outcome(order, statuses=["canceled"], charged=[], shipped=[])
    assert demo.store.stock()["signed"] == 1

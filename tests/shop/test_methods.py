"""A buyer in Chromium who pays by iDEAL, by a debit that comes back, and with a card that the shop remembers."""

from tests.launcher.running import eventually
from tests.shop.buying import NOVEL, add, check_out, db, pay, sees, site_url  # noqa: F401


def choose(page, way):
    page.get_by_label(way).check()
    check_out(page)


def test_ideal_after_a_change_of_mind(page, demo):
    order = add(page)
    check_out(page)
    page.goto("/")

    choose(page, "iDEAL")
    page.get_by_role("button", name="Pay", exact=True).click()

    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL | {"statuses": ["canceled", "captured"]})


def test_a_debit_ships_when_it_is_confirmed_and_later_comes_back(page, demo):
    order = add(page)
    choose(page, "SEPA Direct Debit")

    pay(page, "Debit that takes seconds, and then comes back")

    sees(page, "Your debit is under way")
    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL)
    eventually(lambda: page.reload() and "Your debit came back" in page.content())


def test_a_card_is_remembered_charged_and_forgotten(page, demo):
    add(page)
    choose(page, "remember it")
    pay(page)
    sees(page, "Shipped")

    order = add(page)
    assert page.get_by_label("Visa ending 4242").is_checked()
    page.get_by_role("button", name="Check out").click()
    sees(page, "Shipped")
    demo.assert_outcome(order, **NOVEL)

    add(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Forget it").click()
    assert "4242" not in page.locator("section").inner_text()

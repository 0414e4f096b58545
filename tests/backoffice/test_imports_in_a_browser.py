"""Look first, take a mistake back, and match by hand, in Chromium."""

from playwright.sync_api import expect

from access.audit import SYSTEM
from reconciliation.accounts import save_bank_account
from reconciliation.models import BankAccount, BankLine, Layout
from tests.backoffice.browsing import confirm, log_in, press, read, sees, upload
from tests.reconciliation.test_matching_by_hand import arrive, pay_out


def answer(page, workers, label, choice):
    page.get_by_label(label, exact=True).select_option(label=choice)
    read(page, workers)


def test_a_file_with_inverted_signs_in_the_wrong_account_is_taken_back(page, shop, workers, books):
    [payout] = pay_out(shop, books, 10_000)
    savings = save_bank_account(BankAccount(merchant=shop.merchant, name="Savings"), actor=SYSTEM)
    before, day = books.ledger(), payout.created_at.date()
    content = f"Wann;Was;Wieviel;Stand\n{day};{payout.reference};98,25;Gebucht\n{day};Tea;-2,00;Pending\n".encode()
    log_in(page, "finance")

    upload(page, workers, savings, content)
    sees(page, "Name the columns in the lists above the table's columns.")
    answer(page, workers, "Wann", "Date")
    answer(page, workers, "Wieviel", "Amount")
    sees(page, "Give its code in the field “Currency”.")
    answer(page, workers, "Currency", "EUR")
    sees(page, "Not booked: Pending")
    page.route("**/answers/", lambda route: route.fulfill(status=503), times=1)
    page.get_by_label("Signs").select_option(label="Inverted")
    page.get_by_role("alert").filter(has_text="The server did not answer").get_by_role("link").click()
    page.wait_for_load_state()
    expect(page.get_by_text("The server did not answer")).to_be_hidden()
    expect(page.get_by_label("Signs").locator(":checked")).not_to_have_text("Inverted")
    answer(page, workers, "Signs", "Inverted")
    expect(page.locator(".tb-facts")).to_contain_text("Money out98.25 EUR")
    assert not BankLine.objects.exists()
    press(page, "Import")
    read(page, workers)
    assert (books.ledger()["bank", "EUR"], Layout.objects.count()) == (-9_825, 1)

    press(page, "Withdraw")
    sees(page, "is no longer matched")
    page.get_by_label("Reason").fill("The wrong account, and upside down.")
    press(page, "Withdraw")
    sees(page, "It is withdrawn.")
    workers.drain()
    assert (books.ledger(), books.open_discrepancies(), Layout.objects.count()) == (before, [], 0)

    press(page, "Read it again")
    press(page, "Read it again")
    read(page, workers)
    answer(page, workers, "Account", f"Bank: Bank, of {shop.merchant}")
    for label, choice in [("Wann", "Date"), ("Wieviel", "Amount"), ("Currency", "EUR")]:
        answer(page, workers, label, choice)
    press(page, "Import")
    read(page, workers)
    books.assert_explained()


def test_a_deposit_is_matched_from_its_own_page_with_the_difference_in_view(page, shop, workers, books):
    pay_out(shop, books, 10_000, 5_000)
    deposit, _ = arrive(books, ("147.25", "STRIPE"), ("-40.00", "Rent"))
    log_in(page, "finance", f"reconciliation/bankline/{deposit.pk}/change/")
    press(page, "Match by hand")
    difference, rent = page.locator("#difference"), page.get_by_role("checkbox", name="Rent")

    expect(difference).to_contain_text("Awaited: 147.25 EUR. At the bank: 147.25 EUR. They agree.")
    rent.check()
    expect(difference).to_contain_text("Difference: -40.00 EUR. A line goes the other way")
    rent.uncheck()
    page.get_by_label("Reason").fill("One transfer for both.")
    press(page, "Match by hand")
    sees(page, "Matched.")
    workers.drain()
    books.assert_explained()

    confirm(page, "Undo the match")
    sees(page, "Done.")
    assert books.ledger()["payouts_in_transit", "EUR"] == 14_725

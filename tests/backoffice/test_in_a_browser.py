"""The day's jobs, in Chromium, as the people who do them."""

from playwright.sync_api import expect

from reconciliation.models import Discrepancy
from tests.backoffice.browsing import confirm, follow, log_in, press, refund, sees
from tests.backoffice.staff_client import limit
from tests.support.verification import find_faults


def test_support_refunds_a_little_alone_and_a_lot_with_approval(page, shop, provider, workers):
    limit(shop, refund=5_000)
    small, payment = (shop.captured_payment(order_id=order) for order in ("A-1001", "A-1002"))
    log_in(page, "support")

    refund(page, "A-1001", "12.50")
    sees(page, "Refund of 12.50 EUR requested")
    page.go_back()
    sees(page, "This form was already used")
    expect(page.get_by_label("Amount in EUR")).to_have_count(0)
    workers.drain()
    page.goto(f"/admin/payments/payment/{small['id']}/change/")
    sees(page, "Refund of 12.50 EUR succeeded")
    assert provider.movements(small, "refund") == [1_250]

    page.goto("/admin/")
    refund(page, "A-1002", "80")
    sees(page, "Waiting for a second person")
    workers.drain()
    assert provider.movements(payment, "refund") == []

    log_in(page, "approver")
    follow(page, "Approvals waiting")
    follow(page, "Refund 80.00 EUR on order A-1002")
    press(page, "Approve")
    sees(page, "Comment")
    press(page, "Approve")
    sees(page, "Approved and carried out 1 request.")
    workers.drain()

    assert provider.movements(payment, "refund") == [8_000]


def test_finance_uploads_a_statement_and_repairs_or_dismisses_all_that_it_shows(page, shop, workers, books):
    shop.captured_payment()
    books.plant("external_charge", amount=700)
    books.plant("short_payout", amount=88, currency="EUR")
    books.pay_out()
    workers.wait(days=7)
    books.reconcile()
    log_in(page, "finance")

    follow(page, "Imports")
    press(page, "Upload a file")
    page.select_option("[name=account]", books.bank.pk)
    page.set_input_files(
        "[name=file]", {"name": "bank.csv", "mimeType": "text/csv", "buffer": books.download("statement")}
    )
    press(page, "Upload a file")
    sees(page, "Reading the file")
    workers.drain()
    press(page, "Import")
    sees(page, "Reading the file")
    workers.drain()
    assert books.open_discrepancies() == [("external_only", 700, "EUR"), ("payout_differs", -88, "EUR")]

    page.goto("/admin/reconciliation/discrepancy/")
    page.locator("#result_list tbody tr", has_text="arrived as").locator("a").first.click()
    expect(page.locator("mark").first).to_be_visible()
    press(page, "Assign")
    sees(page, "Assignee")
    press(page, "Assign")
    sees(page, "Assigned to finance.")
    press(page, "Add a note")
    page.get_by_label("Note", exact=True).fill("The bank took a fee.")
    press(page, "Add a note")
    sees(page, "The bank took a fee.")
    press(page, "Repair")
    page.get_by_label("Reason").fill("Confirmed by the bank.")
    sees(page, "would post")
    press(page, "Repair")
    sees(page, "Closed: 1.")

    page.goto(Discrepancy.objects.get(status="open").admin_link)
    confirm(page, "Dismiss")
    sees(page, "Closed: 1.")
    follow(page, "Discrepancies")

    expect(page.locator("#result_list")).to_have_count(0)
    assert (books.open_discrepancies(), books.ledger()["bank_fees", "EUR"], find_faults()) == ([], 88, [])

from datetime import timedelta

from django.utils import timezone

from access.models import Merchant
from payments.models import Payment
from reconciliation.models import BankAccount, BankLine, Discrepancy, Payout
from tests.backoffice.browsing import follow, log_in, press, sees, upload
from tests.support.followed import Followed


def test_from_an_empty_install_and_two_keys_to_books_that_reach_the_bank(page, running_sandbox, workers, today):
    log_in(page, "administrator")
    press(page, "Add a merchant")
    page.get_by_label("Name").fill("Pottery")
    press(page, "Add merchant")
    stripe, paypal = accounts = [
        Followed(name, Merchant.objects.get(), running_sandbox) for name in ("stripe", "paypal")
    ]
    for number, account in enumerate(accounts):
        account.sell(order=f"{number}00")
        workers.wait(days=1)
        account.in_dashboard("refund", account.sell(order=f"{number}01"), amount=2_500)
        account.sell(currency="CHF", order=f"{number}02")
    workers.wait(days=3)
    for account in accounts:
        account.own("settle")
    stripe.own("plant", kind="unrelated", text="Workshop rent")
    workers.wait(days=2)

    log_in(page, "administrator")
    press(page, "Follow my shop's payments")
    page.get_by_label("Name").fill("Stripe")
    page.get_by_label("API key").fill(f"{stripe.api_key.replace('sk_', 'rk_')}_readonly")
    page.get_by_label("Sandbox URL").fill(running_sandbox.url)
    press(page, "Add provider account")
    sees(page, "The key may only read")
    sees(page, "Shop - Order 002")
    page.get_by_label("As with WooCommerce").check()
    page.get_by_label("Book everything since").fill(str(today + timedelta(days=1)))
    press(page, "Save and load the history")
    sees(page, "is being loaded")

    page.goto("/admin/")
    press(page, "Follow another account")
    follow(page, "PayPal")
    page.get_by_label("Name").fill("PayPal")
    page.get_by_label("Client ID").fill("the-shop")
    page.get_by_label("Secret key").fill(paypal.api_key)
    page.get_by_label("Sandbox URL").fill(running_sandbox.url)
    press(page, "Add provider account")
    page.get_by_label("Book everything since").fill(str(today))
    press(page, "Save and load the history")
    workers.wait(minutes=1, steps=2)
    page.goto("/admin/")
    sees(page, "The reports of PayPal are booked.")

    log_in(page, "finance")
    for account in accounts:
        upload(page, workers, BankAccount.objects.get(pk=account.bank.pk), account.download("statement"))
        press(page, "Import")
        workers.wait(minutes=1)
    page.goto(f"/admin/reconciliation/bankline/{BankLine.objects.get(amount__lt=0).pk}/change/")
    press(page, "Classify")
    page.get_by_label("Not ours").check()
    press(page, "Classify")
    page.goto(f"/admin/month/?month={timezone.now():%Y-%m}")
    sees(page, "Bank lines that are neither a payout's nor classified: none.")
    page.goto("/admin/payments/payment/?q=002")
    follow(page, "002")
    sees(page, "no key that may refund")
    page.goto("/admin/")

    assert sorted(Payment.objects.values_list("order_id", flat=True)) == ["001", "002", "100", "101", "102"]
    assert (Discrepancy.objects.count(), page.locator(".tb-guide").count()) == (0, 0)
    assert set(Payout.objects.values_list("outstanding", flat=True)) == {0}

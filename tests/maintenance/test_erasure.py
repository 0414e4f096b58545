"""A buyer can be forgotten, and the books stay whole."""

import json
import time
from io import BytesIO

import pytest
from django.core.management import CommandError
from django.db import IntegrityError

from access.audit import SYSTEM
from access.models import Approval, AuditEntry, Merchant
from ops.buyers import finding, retention
from payments.models import Dispute, Payment, RefundBatch
from reconciliation.intake import held_files, originals
from reconciliation.models import Import
from tests.backoffice.staff_client import StaffClient, limit, on
from tests.maintenance.commands import tillbook
from tests.support.books import Books
from tests.support.everything_stored import tables_with
from tests.support.verification import find_faults

EMAIL = "Ada.Lovelace@example.org"
ADA = {"customer_id": "ada-1815", "customer_email": EMAIL, "metadata": {"street": "St James Square"}}
DETAILS = [EMAIL, "ada-1815", "St James Square", "for Augusta", "token-of-ada", "Byron"]
LISTED = "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,PaymentIntent ID,Customer Email\n"


def erase(shop, *who):
    return tillbook(
        "erase_customer", shop.merchant.name, *(who or ["--email", EMAIL.upper()]), "--reason", f"{EMAIL} asked."
    )


def email_of(payment):
    return Payment.objects.get(pk=payment["id"]).customer_email


@pytest.mark.parametrize("name", ["stripe", "adyen"])
@pytest.mark.parametrize("who", [("--email", EMAIL.lower()), ("--customer-id", "ada-1815")])
def test_nothing_of_the_buyer_is_left_anywhere_and_the_books_are_whole(open_shop, workers, name, who):
    shop, finance, approver = open_shop(provider=name), StaffClient("finance"), StaffClient("approver")
    books = Books(shop, workers)
    limit(shop, refund=500)
    order = ADA | {"order_id": "A-1", "amount": 9_000, "currency": "EUR", "payment_method": "pm_card_visa"}
    order |= {"capture": "automatic", "return_url": "https://shop.test/token-of-ada"}
    payment = shop.post("/payments", order, key="once").json()
    shop.create(token=shop.provider.DECLINED, description="Books for Augusta", **ADA)
    other = shop.captured_payment(customer_id="nada", customer_email=f"n{EMAIL}".replace("Lovelace", "L"))
    shop.refund(payment, amount=100, reason="Mrs Byron sent it back.")
    workers.drain()
    finance.do(on(payment, "refund"), amount="10.00", reason=f"{EMAIL} wrote, says boss@shop.test.")
    approver.do(f"access/approval/{Approval.objects.get().pk}/approve/")
    workers.drain()
    books.close_cycle()
    ledger, before = books.ledger(), shop.read(payment)
    assert {"payments_payment", "payments_idempotencyrecord", "access_quotedemail"} <= tables_with(EMAIL)
    assert "access_auditentry" not in tables_with(EMAIL)
    assert f"{EMAIL} wrote" in StaffClient("auditor").read("access/auditentry/")

    assert erase(shop, *who) == "Payments erased: 2."

    assert tables_with(*DETAILS) == set()
    gone = dict.fromkeys(["customer_id", "customer_email", "return_url", "card"]) | {"metadata": {}}
    assert shop.read(payment) | {"operations": []} == before | gone | {"operations": []}
    assert shop.post("/payments", order, key="once").json() == payment | gone
    events = shop.get("/events", payment_id=payment["id"]).json()["results"]
    assert [event for event in events if not event["data"]["payment"].items() >= gone.items()] == []
    assert (books.ledger(), find_faults(), email_of(other)) == (ledger, [], "nAda.L@example.org")
    assert "[erased] wrote, says boss@shop.test." in finance.read(on(payment))
    shop.refund(payment, amount=100)
    workers.check_with_provider(payment)
    assert (shop.read(payment)["refunded_amount"], shop.read(payment)["card"]) == (1_200, None)
    assert "No payment of" in erase(shop, *who)


def test_webhooks_that_belong_to_no_payment_and_lists_of_payments_go_too(shop, provider, books):
    reference = Payment.objects.get(pk=shop.captured_payment(**ADA)["id"]).provider_reference
    things = [
        {"payment_intent": reference, "name": "Byron"},
        {"email": EMAIL},
        {"email": "n" + EMAIL.lower().replace("lovelace", "l")},
    ]
    for number, thing in enumerate(things):
        event = {
            "id": f"evt_{number}",
            "object": "event",
            "type": "x.made",
            "created": int(time.time()),
            "livemode": False,
        }
        assert provider.post_webhook(json.dumps(event | {"data": {"object": thing}}).encode()).ok
    listed = books.upload(f"{LISTED}ch_1,2026-03-02 10:00:00,5.00,0.00,eur,Paid,pi_1,{EMAIL}\n")
    discarded = held_files.hold(BytesIO(EMAIL.encode()), "wrong.csv", books.bank, actor=SYSTEM, adopts=False)
    held_files.discard(discarded, actor=SYSTEM)
    books.close_cycle()
    assert {"webhooks_receipt", "reconciliation_importchunk"} <= tables_with(EMAIL)

    erase(shop)

    assert (tables_with(*DETAILS), tables_with("nada.l@example.org")) == (set(), {"webhooks_receipt"})
    assert "Original erased" in StaffClient("auditor").read(f"reconciliation/import/{listed.pk}/change/")
    statement = Import.objects.filter(bank_account=books.bank, status="imported")
    statement.update(lists_payments=True)
    with pytest.raises(IntegrityError, match="refuses DELETE"):
        originals.erase(statement)


@pytest.mark.parametrize("cause", ["an open operation", "an open dispute", "a refund that the buyer is owed"])
def test_it_waits_for_what_is_open_says_so_and_then_finishes_by_itself(shop, provider, workers, cause):
    settled, busy, finance = (
        shop.captured_payment(**ADA),
        shop.captured_payment(order_id="A-2", **ADA),
        StaffClient("finance"),
    )
    if cause == "an open dispute":
        provider.in_dashboard("dispute", busy)
        workers.drain()
        finance.do(f"payments/dispute/{Dispute.objects.get().pk}/note/", text=f"Wrote to {EMAIL}")
    elif cause == "an open operation":
        shop.refund(busy)
    else:
        provider.fail_next("refund", "bad_request")
        shop.refund(busy)
        workers.drain()

    assert f"Payments erased: 1.\nOrder A-2 waits for {cause}" in erase(shop)

    assert (email_of(settled), email_of(busy)) == ("", EMAIL)
    assert f"That waits for {cause}." in finance.read(on(busy))
    if cause == "an open dispute":
        provider.in_dashboard("close_dispute", busy, status="won")
    elif cause != "an open operation":
        shop.refund(busy)
    workers.wait(minutes=11, steps=2)
    assert tables_with(*DETAILS) == set()


def test_it_touches_no_other_merchant_and_names_payments_that_may_be_the_same_buyers(shop, open_shop):
    elsewhere, as_guest = open_shop().captured_payment(**ADA), shop.captured_payment(customer_email=EMAIL)
    shop.captured_payment(**ADA)

    assert "the same email address, which are left as they are: 1." in erase(shop, "--customer-id", "ada-1815")

    assert (email_of(elsewhere), email_of(as_guest)) == (EMAIL, EMAIL)
    with pytest.raises(CommandError, match="Give the buyer's"):
        erase(shop, "--email", " ")


def test_the_admin_shows_what_it_would_erase_first(shop):
    admin, payment = StaffClient("administrator"), shop.captured_payment(order_id="A-1", **ADA)
    guest = shop.captured_payment(description="Books for Augusta")

    assert "No payment has this" in admin.do("payments/payment/erase-buyer/", email="nobody@example.org")
    assert "Payments: 1, of the orders A-1." in admin.do("payments/payment/erase-buyer/", email=EMAIL)
    assert email_of(payment) == EMAIL
    for one in (payment, guest):
        assert "Personal details Erased" in admin.go_ahead(on(one, "erase-buyer"))[1]

    assert tables_with(*DETAILS) == set()


def test_the_export_has_all_of_one_buyer_and_nothing_of_another(shop, workers, books):
    payment, admin = shop.captured_payment(**ADA), StaffClient("administrator")
    other = shop.captured_payment(customer_email="charles@example.org")
    StaffClient("finance").do(on(payment, "refund"), amount="1.00", reason=f"{EMAIL} wrote.")
    books.close_cycle()

    path = on(payment, "export-buyer")
    downloaded = admin.post(path, admin.open(path)).json()
    printed = tillbook("export_customer", shop.merchant.pk, "--email", EMAIL, "--reason", "She asked.")

    [found] = downloaded["payments"]
    assert json.loads(printed)["payments"] == [found]
    assert found.items() >= shop.read(payment).items()
    assert [len(found[part]) for part in ("events", "report_lines")] == [3, 2]
    assert [answer["customer_email"] for answer in downloaded["stored_answers"]] == [EMAIL]
    assert {"payment_intent.succeeded"} <= {webhook["type"] for webhook in downloaded["provider_webhooks"]}
    assert f"{EMAIL} wrote." in [entry["why"] for entry in downloaded["audit_trail"]]
    assert ("charles" in printed, other["id"] in printed) == (False, False)
    assert AuditEntry.objects.filter(action="buyer.exported").count() == 2


def test_retention_is_off_until_it_is_set_and_then_erases_what_is_old_and_settled(shop, open_shop, provider, workers):
    old, disputed, elsewhere = (
        shop.captured_payment(**ADA),
        shop.captured_payment(**ADA),
        open_shop().captured_payment(**ADA),
    )
    provider.in_dashboard("dispute", disputed)
    workers.wait(days=20)
    young = shop.captured_payment(**ADA)
    workers.wait(days=11)

    def kept():
        retention.schedule()
        workers.drain()
        return [bool(email_of(payment)) for payment in (old, disputed, young, elsewhere)]

    assert kept() == [True] * 4
    warning, _ = StaffClient("administrator").go_ahead(
        f"access/merchant/{shop.merchant.pk}/edit/", personal_data_days=30
    )
    assert "Payments that are that old already: 2." in warning
    assert kept() == [False, True, True, True]
    provider.in_dashboard("close_dispute", disputed, status="won")
    workers.wait(days=1, steps=2)
    assert kept() == [False, False, True, True]
    Merchant.objects.update(personal_data_days=None)
    workers.wait(days=30)
    assert (kept(), find_faults()) == ([False, False, True, True], [])


def test_one_buyers_file_never_has_anothers_payments_unasked(shop):
    ada, _ = (shop.captured_payment(customer_id="guest", customer_email=one) for one in ("r&d@x.test", "d@x.test"))
    admin, path = StaffClient("administrator"), on(ada, "export-buyer")

    document = admin.post(path, admin.open(path)).json()

    assert [payment["id"] for payment in document["payments"]] == [ada["id"]]
    assert finding.addresses_of([Payment.objects.get(pk=ada["id"])]) == {"r&d@x.test"}
    assert "have 2 email addresses" in admin.do(path, customer_id="guest")


def test_an_address_in_a_bulk_refunds_approval_or_only_in_the_audit_trail_is_erased(shop, workers):
    shop.captured_payment(order_id="A-1", **ADA)
    limit(shop, refund=0)
    support, admin = StaffClient("support"), StaffClient("administrator")
    support.do("payments/refundbatch/add/", orders="A-1;5")
    support.do(f"payments/refundbatch/{RefundBatch.objects.get().pk}/send/", reason=f"{EMAIL} complained")

    erase(shop)
    assert tables_with(EMAIL) == set()

    support.do(f"payments/refundbatch/{RefundBatch.objects.get().pk}/stop/", reason=f"{EMAIL} rang again")
    warning, _ = admin.go_ahead("payments/payment/erase-buyer/", email=EMAIL)
    assert ("No payment has this" in warning, tables_with(EMAIL)) == (True, set())

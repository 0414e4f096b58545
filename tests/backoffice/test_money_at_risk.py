"""What support staff see and can do when a refund is in doubt or a buyer is owed money, on both providers."""

import pytest

from access.models import Approval
from core.models import Alert
from payments.models import Dispute, Operation, Payment
from tests.backoffice.staff_client import StaffClient, limit, on
from tests.support.provider import PROVIDERS, only_with


@pytest.fixture(params=PROVIDERS)
def shop(request, open_shop):
    return open_shop("Corner Shop", provider=request.param)


@pytest.fixture
def unknown_refund(shop, provider, workers):
    """30.00 of 100.00, which the provider did carry out. Neither its reply nor its webhook has come."""
    payment = shop.captured_payment(order_id="A-1")
    provider.fail_next("refund", "error_after_effect")
    provider.fail_next("lookup", "unavailable", times=1_000)
    provider.fail_next("webhook", "delay", times=1_000, seconds=3_600)
    refund = shop.refund(payment, amount=3_000, reason="Dented")
    workers.wait(seconds=5, steps=3)
    assert shop.get(f"/refunds/{refund['id']}").json()["status"] == "unknown"
    return payment, f"payments/operation/{refund['id']}/resolve/"


def test_second_refund_beside_an_unknown_one_takes_a_confirmation(shop, support, unknown_refund):
    payment, _ = unknown_refund
    [[_, shown]] = support.tables(on(payment, "refund"))
    assert (shown[:3], shown[-1]) == (["30.00 EUR", "Unknown", "The storefront"], "Dented")
    assert not support.open(on(payment, "refund")).get("amount")

    assert "may have it already" in support.do(on(payment, "refund"), amount="30")
    assert shop.read(payment)["pending_refund_amount"] == 3_000

    assert "Refund of 30.00 EUR requested" in support.do(on(payment, "refund"), amount="30", confirmed="on")


def test_approval_of_a_refund_is_refused_if_another_has_since_become_unknown(
    shop, provider, workers, support, approver
):
    limit(shop, refund=1_000)
    payment = shop.captured_payment()
    support.do(on(payment, "refund"), amount="30")
    provider.fail_next("refund", "error_before_effect")
    shop.refund(payment, amount=3_000)
    workers.wait(seconds=5, steps=2)

    assert "The requester did not know that" in approver.do(f"access/approval/{Approval.objects.get().pk}/approve/")
    assert Operation.objects.filter(kind="refund").count() == 1


def test_form_that_is_gone_back_to_says_that_it_was_used(shop, support):
    payment = shop.captured_payment()
    address = support.get(on(payment, "refund")).redirect_chain[-1][0].removeprefix("/admin/")
    form = support.open(address)
    support.send(address, form, amount="30")

    again = support.get(address)

    assert "This form was already used" in support.read(address)
    assert (b"Refund of 30.00 EUR requested" in again.content, b'name="amount"' in again.content) == (True, False)
    assert "nothing more was done" in support.send(address, form, amount="70")
    assert shop.read(payment)["pending_refund_amount"] == 3_000
    assert support.open(on(payment, "refund"))["amount"] == "70.00"


def test_owed_buyer_stays_on_the_home_page_until_a_person_settles_it(shop, provider, workers, support, finance):
    payment = shop.captured_payment(order_id="A-1", customer_email="ada@shop.test")
    provider.fail_next("refund", "bad_request")
    support.do(on(payment, "refund"), amount="30")
    workers.drain()
    finance.do(f"core/alert/{Alert.objects.get().pk}/resolve/")

    assert support.tables("")[0][1][:5] == ["Order A-1", "ada@shop.test", "Failed", "support", "30.00 EUR"]
    told = "Your refund of 30.00 EUR on order A-1 failed"
    assert (told in support.read(""), told in finance.read("")) == (True, False)
    assert [row["Owed to the buyer"] for row in finance.csv("payments/payment/", needs="refund")] == ["30.00"]
    assert support.open(on(payment, "refund"))["amount"] == "30.00"

    assert "Nothing more is owed" in support.do(on(payment, "settle"), method="paid", reason="Bank transfer")

    assert ("0 Buyers owed money" in support.read(""), told in support.read("")) == (True, False)
    assert "Paid another way" in support.read(on(payment))
    assert "was paid 30.00 EUR another way" in support.do(on(payment, "refund"), amount="30")


def test_refunds_that_came_back_read_returned_and_are_listed_and_exported(shop, provider, workers, support, finance):
    payment, long_reason = shop.captured_payment(order_id="A-1"), "=Because " + "very " * 40 + "late"
    support.do(on(payment, "refund"), amount="30", reason=long_reason)
    shop.refund(payment, amount=2_000)
    shop.refund(shop.captured_payment(order_id="B-2"), amount=500)
    workers.wait(seconds=5)
    for _ in range(2):
        provider.in_dashboard("fail_refund", payment)
    workers.drain()

    def listed(**query):
        rows = finance.csv("payments/refund/", **query)
        return [(row["Amount"], row["Status"], row["Requested by"]) for row in rows]

    both = [("30.00", "Returned", "support"), ("20.00", "Returned", "The storefront")]
    assert listed(outcome="returned") == listed(outcome="owed") == listed(q="a-1") == both
    assert (listed(by="staff"), listed(outcome="succeeded")) == (both[:1], [("5.00", "Succeeded", "The storefront")])
    assert finance.csv("payments/refund/", by="staff")[0]["Reason"] == f"'{long_reason}"
    assert [row[2] for row in support.tables(on(payment))[0][3:5]] == ["Returned", "Returned"]
    assert "The buyer is owed 50.00 EUR" in support.read(on(payment))


@only_with(lookup=False)
def test_provider_that_cannot_be_asked_has_no_check_and_the_page_says_how_the_answer_comes(support, unknown_refund):
    payment, _ = unknown_refund

    assert "Check with the provider" not in support.buttons(on(payment))
    assert "It answers by webhook, or else in its next report" in support.read(on(payment))
    assert "cannot be asked" in support.do(on(payment, "check"))


def test_resolution_takes_only_a_refunds_id_and_the_approver_sees_all_of_it(
    provider, finance, approver, unknown_refund
):
    payment, resolve = unknown_refund
    [reference] = provider.refund_references(payment)

    for wrong, says in [(Payment.objects.get().provider_reference, "the payment's reference"), ("pi_1", "of a refund")]:
        assert says in finance.do(resolve, outcome="succeeded", reference=wrong)
    assert not Approval.objects.exists()
    finance.do(resolve, outcome="succeeded", reference=reference, reason="Saw it there")

    for page in ("change", "approve"):
        shown = approver.read(f"access/approval/{Approval.objects.get().pk}/{page}/")
        assert all(
            text in shown for text in (reference, "30.00 EUR on order A-1 succeeded", "Saw it there", "Not checked")
        )


@only_with(lookup=True)
def test_resolution_is_looked_up_first(shop, provider, workers, finance, unknown_refund):
    payment, resolve = unknown_refund
    provider.recover()

    assert "The outcome has arrived: the refund of 30.00 EUR on order A-1 succeeded" in finance.do(
        resolve, outcome="failed"
    )

    provider.fail_next("refund", "error_before_effect")
    never_made = f"payments/operation/{shop.refund(payment, amount=100)['id']}/resolve/"
    workers.wait(seconds=5, steps=2)
    assert "shows no refund with this reference" in finance.do(never_made, outcome="succeeded", reference="re_1")
    assert not Approval.objects.exists()


def test_resolution_is_withdrawn_when_the_outcome_arrives(workers, finance, approver, unknown_refund):
    finance.do(unknown_refund[1], outcome="failed")
    page = f"access/approval/{Approval.objects.get().pk}/"
    form = approver.open(f"{page}approve/")

    workers.wait(hours=1)

    assert "0 Approvals waiting" in approver.read("")
    assert "Cause The outcome has arrived: the refund of 30.00 EUR on order A-1 succeeded" in approver.read(
        f"{page}change/"
    )
    assert "was withdrawn" in approver.send(f"{page}approve/", form)


def test_refund_that_no_longer_fits_leaves_the_approvers_queue(shop, provider, workers, support):
    limit(shop, refund=1_000)
    payment = shop.captured_payment()
    support.do(on(payment, "refund"), amount="80")

    provider.in_dashboard("dispute", payment, amount=5_000)
    workers.drain()

    assert Approval.objects.values_list("status", "decision_reason").get() == (
        "withdrawn",
        "After other refunds or a dispute, 50.00 EUR is left to refund.",
    )


def test_advice_comes_with_only_the_buttons_that_the_reader_has(provider, support, finance, unknown_refund):
    path, auditor = f"core/alert/{Alert.objects.get(kind='operation_unresolved').pk}/change/", StaffClient("auditor")
    check = ["Check with the provider"] * provider.capabilities.lookup

    assert list(finance.buttons(path)) == ["Mark as resolved", "Resolve with evidence", *check]
    assert (list(support.buttons(path)), list(auditor.buttons(path))) == (check, [])
    assert "Someone with the finance role can" in support.read(path)
    for staff_client in (support, finance):
        for url in staff_client.buttons(path).values():
            staff_client.open(url.removeprefix("/admin/"))


def test_disputes_are_listed_by_deadline_assigned_and_told_apart_when_lost(
    shop, provider, workers, books, support, finance
):
    payments = {order: shop.captured_payment(order_id=order) for order in ("lost", "early", "late")}
    for payment in payments.values():
        provider.in_dashboard("dispute", payment, amount=4_000)
        workers.wait(days=1)
    provider.in_dashboard("close_dispute", payments["lost"], status="lost")
    workers.drain()
    early = f"payments/dispute/{Dispute.objects.get(payment=payments['early']['id']).pk}/"

    support.do(f"{early}assign/", assignee=support.staff.pk)
    support.do(f"{early}note/", text="Asked the warehouse for the receipt.")

    assert "2 Open disputes" in support.read("")
    assert [row[0] for row in support.tables("")[0][1:]] == ["Chargeback on order early", "Chargeback on order late"]
    assert (
        "early" in support.read("payments/dispute/", queue="mine"),
        "late" in support.read("payments/dispute/", queue="mine"),
    ) == (True, False)
    assert [(row["Order"], row["Status"]) for row in finance.csv("payments/dispute/", queue="closed")] == [
        ("lost", "Lost")
    ]
    assert (
        "Dispute lost" in support.read(on(payments["lost"])),
        "Dispute open" in support.read(on(payments["late"])),
    ) == (True, True)
    assert "Asked the warehouse" in support.read(f"{early}change/")
    assert support.buttons(f"{early}change/")[f"Submit evidence at {provider.NAME.title()} ↗"].startswith(
        provider.sandbox.url
    )


def test_dispute_shows_the_money_taken_and_returned_with_its_fee(shop, provider, workers, books, support):
    payment = shop.captured_payment()
    provider.in_dashboard("dispute", payment, amount=4_000)
    workers.wait(days=3)
    provider.in_dashboard("close_dispute", payment, status="won")
    books.close_cycle()

    [[_, *rows]] = support.tables(f"payments/dispute/{Dispute.objects.get().pk}/change/")

    assert [[cell.replace("\N{MINUS SIGN}", "-") for cell in (row[0], *row[2:])] for row in rows] == [
        ["Taken", "-40.00 EUR", "-15.00 EUR", "-55.00 EUR"],
        ["Returned", "40.00 EUR", "0.00 EUR", "40.00 EUR"],
        ["In all", "0.00 EUR", "-15.00 EUR", "-15.00 EUR"],
    ]


def test_timeline_is_in_the_order_of_what_happened(shop, provider, workers, books, finance):
    payment = shop.captured_payment()
    shop.refund(payment, amount=1_000)
    workers.drain()
    workers.clock.advance(minutes=1)
    provider.in_dashboard("dispute", payment, amount=500)
    books.close_cycle()

    story = finance.read(on(payment)).partition("Timeline")[2]

    line = "In the provider's report: "
    capture, refund = ("charge", "refund") if provider.capabilities.lookup else ("Settled", "Refunded")
    steps = ["Authorization of 100.00 EUR succeeded", "Capture of 100.00 EUR succeeded", line + capture]
    steps += ["Refund of 10.00 EUR succeeded", line + refund, "The bank charged the payment back", "Part of a payout"]
    assert sorted(steps, key=story.index) == steps


@only_with(retries_reversals=True)
def test_refund_on_top_of_one_that_may_be_sent_again_leaves_that_one_owed(
    shop, provider, workers, support, finance, approver
):
    payment = shop.captured_payment()
    first = shop.refund(payment, amount=2_000)
    workers.wait(seconds=5)
    provider.in_dashboard("fail_refund", payment)
    workers.drain()
    assert "Refund" not in support.buttons(f"core/alert/{Alert.objects.get().pk}/change/")

    support.do(on(payment, "refund"), amount="20", confirmed="on")
    workers.wait(seconds=5)
    finance.do(f"payments/operation/{first['id']}/release/")
    approval = f"access/approval/{Approval.objects.get().pk}/approve/"
    assert "the money could move twice" in approver.read(approval)
    approver.do(approval)

    assert "The buyer is owed 20.00 EUR" in support.read(on(payment))


def test_refund_is_found_by_its_amount_and_says_what_became_of_the_buyer(shop, provider, workers, support, finance):
    payment = shop.captured_payment(order_id="A-1")
    provider.fail_next("refund", "bad_request")
    failed = shop.refund(payment, amount=2_000)
    workers.drain()
    shop.refund(shop.captured_payment(order_id="B-2"), amount=2_000)

    def found(text):
        return [(row["Order"], row["Since then"]) for row in finance.csv("payments/refund/", q=text)]

    assert found("20.00 EUR") == [("A-1", "Buyer is owed"), ("B-2", "")]
    assert (found("b-2 20"), found("Order B-2"), found("21")) == ([("B-2", "")], [("B-2", "")], [])
    assert b'name="outcome" value="owed"' in support.download("payments/refund/", outcome="owed")
    support.do(on(payment, "settle"), method="paid", reason="A voucher")
    assert found("a-1") == [("A-1", "Settled")]
    assert "20.00 EUR was settled without a refund" in support.read(f"payments/refund/{failed['id']}/change/")

"""Who did what, who approved it, and what each of them was shown."""

import lxml.html
from django.utils import timezone

from access.models import Approval
from payments.models import Operation
from tests.backoffice.staff_client import StaffClient, limit, on

LONG = "Because " * 40 + "of it."


def ask(shop, support):
    limit(shop, refund=1_000)
    payment = shop.captured_payment(description="A teapot")
    support.do(on(payment, "refund"), amount="40.00", reason=LONG)
    return payment, f"access/approval/{Approval.objects.latest('pk').pk}/"


def test_the_approver_sees_the_payment_and_the_trail_says_who_refunded_and_who_approved(shop, support, approver):
    payment, path = ask(shop, support)
    auditor, today = StaffClient("auditor"), timezone.now().date()

    for page in ("change/", "approve/"):
        shown = approver.read(path + page)
        for text in (
            "A teapot",
            "Left to refund 100.00 EUR , and after this 60.00 EUR",
            "The payment's history",
            "Receivable from the provider 40.00 EUR 100.00 EUR 60.00 EUR",
        ):
            assert text in shown
    approver.do(f"{path}approve/")

    asked = {"action": "refund.requested", "object": payment["id"], "from": today, "to": today}
    [row] = auditor.csv("access/auditentry/", **asked, merchant__id__exact=shop.merchant.pk)
    assert [row[name] for name in ("Who", "Approved by", "Amount", "Amount currency", "Why")] == [
        "support",
        "approver",
        "40.00",
        "EUR",
        LONG,
    ]
    assert auditor.csv("access/auditentry/", **asked | {"to": "2020-01-01"}) == []
    assert list(row)[:5] == ["Time", "Who", "What", "Why", "Id"]
    [request] = auditor.csv("access/approval/")
    assert (request["From"], request["Decided by"], request["Reason"]) == ("support", "approver", LONG)


def test_a_rejection_stays_on_the_requesters_home_page_until_they_open_it(shop, support, approver):
    _, path = ask(shop, support)

    approver.do(f"{path}reject/", reason="It was delivered.")

    assert "was rejected. It was delivered." in support.read("")
    assert "was rejected" not in approver.read("")
    support.read(f"{path}change/")
    assert "was rejected" not in support.read("")


def test_a_requester_who_has_lost_their_roles_is_not_approved(shop, support, approver):
    _, path = ask(shop, support)
    support.staff.groups.clear()

    assert "support may no longer do this" in approver.do(f"{path}approve/")
    assert (Approval.objects.get().status, Operation.objects.filter(kind="refund").count()) == ("waiting", 0)


def test_titles_and_refusals_are_in_our_own_words(shop, support, finance):
    assert "Provider balances" in lxml.html.fromstring(finance.get("reconciliation/setup/").content).findtext(
        ".//h1/span[@class='truncate']"
    )
    assert "Nothing here." in finance.read("reconciliation/payout/")
    for path, status, text in [
        ("/admin/month/", 403, "You may not do this"),
        ("/admin/payments/payment/x/change/", 404, "There is no such page"),
    ]:
        response = support.client.get(path)
        assert (response.status_code, text in (page := response.content.decode()), "nav-sidebar" in page) == (
            status,
            True,
            True,
        )
    outside = support.client.get("/nothing")
    assert (outside.status_code, b"There is no such page" in outside.content, b"nav-sidebar" in outside.content) == (
        404,
        True,
        False,
    )

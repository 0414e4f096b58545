import pytest

from access.models import Approval
from reconciliation.models import BankLine, Discrepancy, Payout, Repair
from tests.backoffice.staff_client import StaffClient, limit
from tests.support.books import Books
from tests.support.provider import PROVIDERS
from tests.support.verification import find_faults


def plant(books, *amounts):
    for amount in amounts:
        books.plant("external_charge", amount=amount)
    books.close_cycle()
    return list(Discrepancy.objects.order_by("amount"))


def test_a_stale_repair_is_refused_and_not_reported_as_done(books, finance):
    [found] = plant(books, 1_100)
    path, colleague = f"reconciliation/discrepancy/{found.pk}/repair/", StaffClient("colleague", "finance")
    stale = colleague.open(path)

    assert "Closed: 1." in finance.do(path)
    assert "has changed since the form was opened" in colleague.send(path, stale)
    assert Repair.objects.get().operator == "finance"


def test_a_bulk_repair_waits_only_for_what_is_over_the_threshold(shop, books, finance):
    small, large = plant(books, 1_100, 9_900)
    limit(shop, repair=5_000)

    answer = finance.do(f"reconciliation/discrepancy/selected/repair/?id={small.pk}&id={large.pk}")

    assert "Closed: 1. Waiting for approval: 1." in answer
    assert "Nobody else may approve" in answer
    assert books.open_discrepancies() == [("external_only", 9_900, "EUR")]
    StaffClient("approver").do(f"access/approval/{Approval.objects.get().pk}/approve/")
    assert (books.open_discrepancies(), find_faults()) == ([], [])


def test_a_payout_is_matched_by_hand_once_however_often_the_form_is_sent(shop, books, finance):
    shop.captured_payment()
    books.plant("lost_payout", currency="EUR")
    books.plant("stray_deposit", amount=5_000)
    books.close_cycle()
    path = f"reconciliation/payout/{Payout.objects.get().pk}/match/"
    form = finance.open(path) | {"lines": BankLine.objects.get(amount=5_000).pk}

    assert "The bank shows 50.00 EUR, and 98.25 EUR is awaited." in finance.send(path, form)
    form["is_sure"] = "on"
    assert ["Matched." in finance.send(path, form) for _ in range(2)] == [True, True]
    assert books.ledger()["bank", "EUR"] == 5_000


@pytest.mark.parametrize("name", PROVIDERS)
def test_all_that_the_sandbox_can_plant_is_brought_to_zero(open_shop, workers, name):
    books = Books(shop := open_shop(provider=name), workers)
    for kind in ("missing", "wrong_amount", "wrong_currency", "duplicate", "unsettled"):
        books.plant(kind, shop.captured_payment())
    for kind in ("external_charge", "fee", "reserve", "unknown_type", "unrelated"):
        books.plant(kind, amount=700)
    books.plant("movement", amount=-450, type={"stripe": "contribution", "adyen": "MiscCosts"}[name])
    if name == "adyen":
        books.plant("settled_externally", shop.captured_payment())
        shop.refund(refunded := shop.captured_payment(), amount=3_000)
        workers.drain()
        for kind in ("refund_not_cleared", "refund_cleared"):
            books.plant(kind, refunded)
    for fault in ("lost_payout", "short_payout", "bare_payout", "bare_payout"):
        shop.captured_payment(5_000)
        books.plant(fault, currency="EUR", **{"amount": 88} if fault == "short_payout" else {})
        books.pay_out()
    books.plant("failed_payout")
    books.plant("stray_deposit", amount=9_900)
    books.pay_out()
    workers.wait(days=9)
    shop.captured_payment()
    books.pay_out()
    workers.wait(days=7)
    books.upload_statement()
    books.reconcile()
    finance, kinds = StaffClient("finance"), set()

    while found := Discrepancy.objects.filter(status="open").order_by("created_at").first():
        assert len(kinds) < 10
        kinds.add(found.kind)
        buttons = finance.buttons(found.admin_link.removeprefix("/admin/"))
        way = "Match by hand" if found.kind == "ambiguous_deposit" else "Repair" if "Repair" in buttons else "Dismiss"
        answer = finance.do(buttons[way].removeprefix("/admin/"))
        assert ("Matched." if way == "Match by hand" else "Closed: 1.") in answer
        workers.drain()

    assert "Written off" in finance.read("reconciliation/payout/")
    assert b'id="result_list"' not in finance.get("reconciliation/discrepancy/").content
    assert kinds >= {"external_only", "missing_at_provider", "wrong_amount", "wrong_currency", "duplicate_reference"}
    assert kinds >= {"missing_settlement", "payout_differs", "stray_deposit"}
    assert ({"suspense", "payouts_in_transit"} & {kind for kind, _ in books.ledger()}, books.held()) == (set(), {})

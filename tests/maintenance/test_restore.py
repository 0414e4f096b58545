"""The database goes back in time, through pg_dump and pg_restore. The provider and the storefront do not."""

from collections import Counter

import pytest
from django.core.management import CommandError
from django.utils import timezone

from access import approvals
from access.models import Approval
from core.models import Alert
from ops.restoring import open_payments
from payments.commands import resolutions
from payments.models import Attempt, Operation, Payment
from providers.models import ProviderAccount
from reconciliation.discrepancies import repair_options
from tests.backoffice.staff_client import StaffClient, on
from tests.maintenance.commands import tillbook
from tests.support.books import Books
from tests.support.factories import SuperuserFactory
from tests.support.followed import Followed
from tests.support.verification import find_faults

ORDER = {"order_id": "lost", "amount": 7_000, "currency": "EUR", "payment_method": "pm_card_visa"}


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "tillbook.dump"


def movements(provider):
    return [(m["payment_id"], m["kind"], m["amount"]) for m in provider.control("movements", "GET")]


def writes(provider):
    return [request for request in provider.requests() if request["method"] == "POST"]


def resolve_as_failed(operation):
    asker, approver = (SuperuserFactory(username=name) for name in ("asker", "approver"))
    found = Operation.objects.get(pk=operation["id"])
    asked = resolutions.request_resolution(found, succeeded=False, reference="", staff=asker, reason="A retry.")
    approvals.approve(asked.pk, staff=approver)


def test_an_older_backup_moves_no_money_twice_and_reconciliation_finds_the_rest(shop, provider, workers, books, backup):
    refunded_later, being_refunded = shop.captured_payment(), shop.captured_payment()
    being_captured, captured_later = shop.authorized_payment(), shop.authorized_payment()
    shop.refund(being_refunded, amount=1_000)
    shop.capture(being_captured)
    being_made = shop.create(capture="automatic")
    tillbook("backup", backup)

    workers.drain()
    shop.capture(captured_later)
    shop.refund(refunded_later, amount=2_500)
    lost = shop.post("/payments", ORDER | {"capture": "automatic"}, key="lost").json()
    lost_hold = shop.authorized_payment(3_000)
    payments = [refunded_later, being_refunded, being_captured, captured_later, being_made, lost, lost_hold]
    before = [shop.read(payment) for payment in payments]
    moved, sent, ledger = movements(provider), writes(provider), books.ledger()

    assert "Operations now unknown: 3." in tillbook("restore", backup, "--replace")

    assert (shop.get(f"/payments/{lost['id']}").status_code, find_faults()) == (404, [])
    assert Counter(Operation.objects.values_list("status", flat=True)) == {"succeeded": 6, "unknown": 3}
    assert shop.get("/events", after=list(shop.events)[-1]).status_code == 400
    retry = shop.post("/payments", ORDER | {"capture": "automatic"}, key="lost").json()
    workers.wait(minutes=5, steps=2)
    assert books.reconcile() == []
    assert books.open_discrepancies() == [
        ("external_only", 7_000, "EUR"),
        ("stale_status", -2_500, "EUR"),
        ("stale_status", 10_000, "EUR"),
        ("stale_status", 10_000, "EUR"),
    ]
    assert writes(provider) == sent

    report = " ".join(tillbook("resume_sending").split())
    workers.drain()

    assert "sending 2 forgotten payments recovered 1 of them not captured" in report
    assert movements(provider) == moved
    for then in before:
        now = shop.read(then)
        for name in ("order_id", "status", "processing", "captured_amount", "refunded_amount"):
            assert now[name] == then[name], (name, then)
        assert now["version"] > then["version"]
    assert set(shop.shipped.values()) == {1}
    assert books.ledger()["merchant_payable", "EUR"] == ledger["merchant_payable", "EUR"]
    assert shop.read(retry)["failure"]["code"] == "order_already_has_payment"
    assert shop.post("/payments", ORDER).json()["payment_id"] == lost["id"]
    shop.capture(lost_hold)
    books.close_cycle()
    books.assert_explained()
    assert movements(provider) == [*moved, (lost_hold["id"], "capture", 3_000)]


@pytest.mark.parametrize("amount", [2_500, 10_000])
def test_the_retry_of_a_forgotten_refund_waits_for_people(shop, provider, workers, books, amount, backup):
    payment = shop.captured_payment()
    tillbook("backup", backup)
    path = f"/payments/{payment['id']}/refunds"
    shop.post(path, {"amount": amount}, key="refund")
    workers.drain()
    tillbook("restore", backup, "--replace")

    retry = shop.post(path, {"amount": amount}, key="refund").json()
    provider.fail_next("lookup", "error_before_effect", times=3)
    tillbook("resume_sending", "--force")
    workers.wait(minutes=2, steps=4)

    assert provider.movements(payment, "refund") == [amount]
    assert "operation_unresolved" in books.open_alerts()
    resolve_as_failed(retry)
    now = shop.read(payment)
    assert (now["refunded_amount"], now["processing"], books.open_alerts(), find_faults()) == (amount, False, [], [])
    if amount < 10_000:
        shop.refund(payment, amount=amount)
        workers.drain()
        assert provider.movements(payment, "refund") == [amount, amount]


@pytest.mark.parametrize("call", ["authorize", "capture", "refund", "cancel"])
@pytest.mark.parametrize("name", ["stripe", "adyen"])
def test_what_was_never_sent_waits_through_the_pause_and_is_then_sent_once(open_shop, workers, name, call):
    shop = open_shop(provider=name)
    if call == "authorize":
        payment = shop.create()
    else:
        payment = shop.captured_payment() if call == "refund" else shop.authorized_payment()
        getattr(shop, call)(payment)
    sent = writes(shop.provider)

    tillbook("after_restore")
    workers.wait(minutes=10)

    assert (shop.read(payment)["operations"][-1]["status"], writes(shop.provider)) == ("unknown", sent)
    tillbook("resume_sending", "--force")
    workers.drain()
    assert shop.read(payment)["operations"][-1]["status"] == "succeeded"
    assert (shop.provider.movements(payment, call), find_faults()) == ([10_000], [])


def test_a_provider_that_cannot_be_asked_tells_by_its_report_and_resumes_by_force(open_shop, workers, backup):
    shop = open_shop(provider="adyen")
    books, payment = Books(shop, workers), shop.captured_payment()
    shop.refund(payment, amount=1_000)
    tillbook("backup", backup)
    shop.refund(payment, amount=2_000)
    books.pay_out()
    tillbook("restore", backup, "--replace")

    with pytest.raises(CommandError, match="Still paused: Adyen"):
        tillbook("resume_sending")
    books.upload_report()
    books.reconcile()
    books.repair(repair_options.IMPORT, kind="stale_status")
    retry = shop.refund(payment, amount=2_000)
    tillbook("resume_sending", "--force")
    workers.drain()

    assert sorted(shop.provider.movements(payment, "refund")) == [1_000, 2_000]
    resolve_as_failed(retry)
    assert (shop.read(payment)["refunded_amount"], find_faults()) == (3_000, [])


def test_a_provider_that_lists_no_refunds_tells_of_a_forgotten_one_by_its_report(
    shop, running_sandbox, workers, books, backup
):
    paypal = Followed("paypal", shop.merchant, running_sandbox).connect(since=timezone.now().date())
    paypal.sell()
    workers.drain()
    payment = {"id": paypal.payments().get().pk}
    tillbook("backup", backup)
    shop.refund(payment, amount=2_000)
    workers.drain()
    tillbook("restore", backup, "--replace")
    retry = shop.refund(payment, amount=2_000)

    with pytest.raises(CommandError, match="Still paused: The shop's paypal"):
        tillbook("resume_sending")
    workers.wait(hours=4)
    books.reconcile()
    tillbook("resume_sending", "--force")
    workers.wait(minutes=1)

    assert paypal.refunds() == [2_000]
    held = Operation.objects.get(pk=retry["id"])
    assert resolutions.verify_resolution(held, succeeded=False, reference="").startswith("Not checked.")
    resolve_as_failed(retry)
    assert (shop.read(payment)["refunded_amount"], find_faults()) == (2_000, [])


def test_what_was_sent_since_is_sent_again_only_under_its_key(open_shop, workers):
    shop = open_shop(provider="adyen")
    payment = shop.captured_payment()
    refund = shop.refund(payment, amount=1_000)
    workers.die_sending("after")
    Attempt.objects.filter(operation=refund["id"]).delete()
    Operation.objects.filter(pk=refund["id"]).update(progress="unsent", first_sent_at=None, attempt_count=0)

    tillbook("after_restore")
    tillbook("resume_sending", "--force")
    workers.clock.advance(minutes=1)
    workers.run_jobs()

    assert shop.provider.keys_sent("refund") == [refund["id"]] * 2
    assert shop.provider.movements(payment, "refund") == [1_000]


def test_nothing_is_sent_once_the_provider_may_have_forgotten_its_key(open_shop, workers):
    shop = open_shop(provider="adyen")
    payment = shop.captured_payment()
    shop.refund(payment, amount=1_000)
    workers.clock.advance(days=8)

    tillbook("after_restore")
    tillbook("resume_sending", "--force")
    workers.drain()

    shop.assert_outcome(
        payment,
        status="captured",
        operations=["authorize succeeded", "capture succeeded", "refund unknown"],
        journals=1,
        shipped=1,
        alerts=["operation_unresolved"],
        movements=[("authorize", 10_000), ("capture", 10_000)],
    )


def test_an_outage_while_catching_up_leaves_the_pause_on(shop, provider, workers):
    tillbook("after_restore")
    provider.go_down()

    with pytest.raises(CommandError, match="Still paused"):
        tillbook("resume_sending")

    provider.recover()
    assert tillbook("resume_sending") == f"{provider.account}: sending"
    assert tillbook("resume_sending") == "No account is paused."


def test_a_restore_that_was_cut_off_cannot_be_resumed(shop, provider):
    provider.configure(sending_paused=True)

    with pytest.raises(CommandError, match="tillbook after_restore"):
        tillbook("resume_sending", "--force")


def test_staff_see_the_pause_until_it_is_lifted(shop, provider, workers, books):
    payment, staff_client = shop.authorized_payment(), StaffClient("superuser")
    pages = ["", on(payment), f"providers/provideraccount/{provider.account.pk}/change/"]

    tillbook("after_restore")
    assert ["Sending is paused" in staff_client.read(page) for page in pages] == [True] * 3
    assert books.open_alerts() == ["sending_paused"]

    tillbook("resume_sending")
    assert ["Sending is paused" in staff_client.read(page) for page in pages] == [False] * 3
    assert (books.open_alerts(), Payment.objects.get().status) == ([], "authorized")


@pytest.mark.parametrize("time", ["yesterday", "2026-01-01T10:00", "2999-01-01T10:00Z"])
def test_a_wrong_time_pauses_nothing(shop, time):
    with pytest.raises(CommandError, match="time"):
        tillbook("after_restore", "--restored-to", time)

    assert not ProviderAccount.objects.get().sending_paused


def test_a_payment_that_was_canceled_after_the_backup_is_read_back(shop, provider, workers, backup):
    canceled, still_open = shop.authorized_payment(order_id="A-1"), shop.authorized_payment()
    workers.wait(hours=3)
    shop.captured_payment()
    tillbook("backup", backup)
    shop.cancel(canceled)
    workers.drain()
    tillbook("restore", backup, "--replace")
    assert shop.read(canceled)["status"] == "authorized"

    assert "2  open payments being read back" in tillbook("resume_sending")
    workers.drain()

    assert [shop.read(payment)["status"] for payment in (canceled, still_open)] == ["canceled", "authorized"]
    assert shop.create(order_id="A-1")["status"] == "created"


def test_where_the_provider_cannot_be_asked_staff_get_a_list_to_clear(open_shop, workers, backup):
    shop = open_shop(provider="adyen")
    books, finance = Books(shop, workers), StaffClient("finance")
    canceled, captured, unchanged = (shop.authorized_payment(order_id=name) for name in ("gone", "taken", "same"))
    shop.captured_payment()
    tillbook("backup", backup)
    shop.cancel(canceled), shop.capture(captured)
    workers.drain()
    tillbook("restore", backup, "--replace")
    finance.client = finance.another_tab()

    def listed():
        open_payments.clear_those_heard_of()
        return sorted(row["Order"] for row in finance.csv("payments/payment/", needs="check"))

    assert "3  payments that may have changed" in tillbook("resume_sending", "--force")
    assert (listed(), "3 To check after the restore" in finance.read("")) == (["gone", "same", "taken"], True)
    assert "Adyen cannot be asked. Look the payment up there." in finance.read(on(canceled))
    finance.do(f"core/alert/{Alert.objects.get(subject=unchanged['id']).pk}/resolve/")
    assert listed() == ["gone", "taken"]
    books.pay_out()
    workers.drain()
    books.reconcile()
    assert listed() == ["gone"]
    finance.do(on(canceled, "was-canceled"))
    StaffClient("approver").do(f"access/approval/{Approval.objects.get().pk}/approve/")
    assert (shop.read(canceled)["status"], listed(), "To check after" in finance.read("")) == ("canceled", [], False)

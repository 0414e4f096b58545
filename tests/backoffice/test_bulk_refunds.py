"""Refunds in bulk: previewed, approved once, sent a few at a time, and never twice."""

from functools import partial
from unittest import mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from access.audit import SYSTEM
from access.models import Approval
from core.models import Alert, Job
from ops.restoring.pause import pause_after_restore
from payments.commands import refund_batches
from payments.models import Operation, RefundBatch, RefundBatchRow
from tests.backoffice.browsing import confirm, follow, log_in, press, sees
from tests.backoffice.staff_client import limit
from tests.support.races import at_once
from tests.support.verification import find_faults
from tests.support.workers import Killed

ADD = "payments/refundbatch/add/"


@pytest.fixture
def tickets(shop, workers):
    payments = [shop.create(5_000, order_id=f"T-{number}", capture="automatic") for number in range(1, 4)]
    workers.drain()
    return payments


def on(action="change", batch=None):
    return f"payments/refundbatch/{(batch or RefundBatch.objects.latest('pk')).pk}/{action}/"


def lines(staff_client):
    return [(row["Order"], row["Amount"], row["Outcome"], row["Cause"]) for row in staff_client.csv(on())]


def refunded(provider, payments):
    return [provider.movements(payment, "refund") for payment in payments]


def test_each_line_is_previewed_and_nothing_is_refunded_until_it_is_sent(shop, provider, workers, support, tickets):
    yen, _ = shop.captured_payment(900, "JPY", order_id="Y-1"), shop.authorized_payment(order_id="H-1")
    shop.refund(tickets[0], amount=1_000)

    page = support.do(ADD, orders=f"T-1\n\nT-2; 12,50\nT-3;60\nT-1\nT-9\nH-1\n{yen['id']}\nT-3;1;2\n4242424242424242")
    workers.wait(minutes=1)

    assert "Not sent yet 2 52.50 EUR Not sent yet 1 900 JPY" in page.replace("\xa0", " ")
    assert ("900 JPY Left out 6 " in page.replace("\xa0", " "), "had a refund already: 1" in page) == (True, True)
    assert [(order, amount, cause[:28]) for order, amount, _, cause in lines(support)] == [
        ("T-1", "40.00", ""),
        ("T-2", "12.50", ""),
        ("T-3", "60.00", "Only 50.00 EUR of this payme"),
        ("T-1", "", "This order is on line 1 too."),
        ("T-9", "", "This merchant has no payment"),
        ("H-1", "", "Only a captured payment can "),
        (yen["id"], "900", ""),
        ("T-3", "", "This line has more cells tha"),
        ("A card number", "", "This merchant has no payment"),
    ]
    assert refunded(provider, [*tickets, yen]) == [[1_000], [], [], []]
    support.do(on("send"))
    workers.drain()
    assert refunded(provider, [*tickets, yen]) == [[1_000, 4_000], [1_250], [], [900]]
    assert [outcome for _, _, outcome, _ in lines(support)].count("Refunded") == 3
    assert find_faults() == []


def test_a_file_as_people_save_it_gives_the_same_lines(support, tickets):
    for content in [
        b"T-1,12.50\r\nT-2\r\n",
        "\ufeffT-1;12,50\nT-2;\n".encode(),
        "Order\tAmount\r\nT-1\t12.50\r\nT-2\t\r\n".encode("utf-16"),
        'Rückruf\n\nName,Currency,"Order ID",Refund\n"Müller, A",EUR,T-1,"12,50"\nB,EUR,T-2,\n'.encode("cp1252"),
    ]:
        assert "Nothing is refunded yet" in support.do(ADD, file=SimpleUploadedFile("orders.csv", content)), content

        *above, first, second = lines(support)
        assert (first, second) == (("T-1", "12.50", "Not sent yet", ""), ("T-2", "50.00", "Not sent yet", "")), content
        assert {cause for *_, cause in above} <= {"This line is above the header."}, content


def test_what_is_no_list_is_refused_and_so_is_another_currency_or_merchant(support, tickets, open_shop, shop):
    open_shop().captured_payment(order_id="Theirs")
    add = partial(support.do, ADD, merchant=shop.merchant.pk)

    assert "Either paste the orders or choose a file" in add()
    assert "Save it as CSV" in add(file=SimpleUploadedFile("orders.xlsx", b"PK\x03\x04\x14\0\0\0\xff"))
    assert "over 10,000 orders" in add(orders="T-1\n" * 10_001)
    assert "No column has the title Amount" in add(orders="Order,Amount to pay back\nT-1,5.00")
    assert "No line names an order of Corner Shop" in add(orders="Date;Name;Total\n2026-01-01;Ada;5")
    assert not RefundBatch.objects.exists()
    add(orders="Order,Amount,Currency\nT-1,5.00,USD\nTheirs,,")
    assert [outcome for _, _, outcome, _ in lines(support)] == ["Left out"] * 2
    assert "No line of this list can be refunded" in support.do(on("send"))


def test_no_order_is_dropped_in_silence_and_no_email_address_is_kept(support, tickets):
    support.do(ADD, orders="T-1;5\nOrder;Amount\nT-2;5\nada@example.org;5")

    assert [(order, outcome) for order, _, outcome, _ in lines(support)] == [
        ("T-1", "Left out"),
        ("T-2", "Not sent yet"),
        ("An email address", "Left out"),
    ]


def test_a_restore_stops_what_is_unfinished(provider, workers, support, tickets):
    support.do(ADD, orders="T-1;5")
    support.do(on("send"))
    support.do(ADD, orders="T-2;5")

    pause_after_restore(actor=SYSTEM)
    provider.configure(sending_paused=False)
    workers.wait(minutes=1)

    assert ([batch.status for batch in RefundBatch.objects.all()], refunded(provider, tickets)) == (
        ["stopped"] * 2,
        [[]] * 3,
    )
    assert Alert.objects.filter(kind="bulk_refund_stopped", resolved_at=None).count() == 2


def test_one_approval_is_on_the_total(shop, provider, workers, support, approver, tickets):
    limit(shop, refund=10_000)
    support.do(ADD, orders="T-1\nT-2\nT-3")

    assert "Waiting for a second person: Refund 150.00 EUR on 3 payments" in support.do(on("send"))
    workers.wait(minutes=1)
    assert refunded(provider, tickets) == [[], [], []]
    approver.do(f"access/approval/{Approval.objects.get().pk}/approve/")
    workers.drain()

    assert refunded(provider, tickets) == [[5_000]] * 3
    assert "Approved by approver" in support.read(on())


def test_stopping_it_withdraws_its_approval(shop, workers, support, tickets):
    limit(shop, refund=0)
    support.do(ADD, orders="T-1")
    support.do(on("send"))

    support.do(on("stop"))
    workers.drain()

    assert (Approval.objects.get().status, lines(support)[0][2:]) == ("withdrawn", ("Left out", "Stopped by support."))


def test_sent_twice_it_refunds_once(provider, workers, support, finance, tickets):
    orders = "T-1;5\nT-2;5\nT-3;5"
    support.do(ADD, orders=orders), finance.do(ADD, orders=orders)
    first, second = RefundBatch.objects.order_by("pk")
    clicks = [partial(one.send, on("send", first), one.open(on("send", first))) for one in (support, finance)]

    answers = at_once(*clicks, behind="SELECT FROM payments_refundbatch FOR UPDATE")
    support.do(on("send", second))
    workers.wait(seconds=2, steps=2)
    support.do(ADD, orders=orders)

    assert sorted("nothing more was done" in answer for answer in answers) == [False, True]
    assert refunded(provider, tickets) == [[500]] * 3
    assert {cause[:22] for *_, cause in lines(support)} == {"An earlier bulk refund"}


def test_a_killed_worker_and_two_workers_refund_once(provider, workers, support, tickets):
    support.do(ADD, orders="T-1;5\nT-2;5\nT-3;5")
    support.do(on("send"))
    job = Job.objects.get(topic=refund_batches.RUN)

    with mock.patch.object(RefundBatchRow, "save", side_effect=Killed), pytest.raises(Killed):
        refund_batches.run(job)
    at_once(*[partial(refund_batches.run, job)] * 2, behind="SELECT FROM payments_refundbatchrow FOR UPDATE")
    workers.drain()

    assert refunded(provider, tickets) == [[500]] * 3


def test_only_a_few_ever_wait_before_a_live_payment_and_the_rest_can_be_stopped(
    shop, provider, workers, support, tickets, monkeypatch
):
    monkeypatch.setattr(refund_batches, "AT_ONCE", 2)
    support.do(ADD, orders="T-1\nT-2\nT-3")
    support.do(on("send"))
    provider.fail_next("refund", "rate_limit", times=1_000)

    workers.wait(seconds=2, steps=3)

    assert Operation.objects.filter(kind="refund").count() == 2
    assert shop.captured_payment()["status"] == "captured"
    assert "0 of 3 lines have ended" in support.read(on())
    support.do(on("stop"))
    provider.recover()
    workers.wait(minutes=5)
    assert refunded(provider, tickets) == [[5_000], [5_000], []]


def test_it_leaves_most_of_the_accounts_rate_limit_to_live_payments(provider, support, tickets):
    provider.configure(requests_per_second=8)
    support.do(ADD, orders="T-1\nT-2\nT-3")
    support.do(on("send"))

    refund_batches.run(Job.objects.get(topic=refund_batches.RUN))

    assert Operation.objects.filter(kind="refund").count() == 2


def test_from_a_selection_to_the_result(page, provider, workers, tickets):
    provider.fail_next("refund", "bad_request")
    log_in(page, "support", "payments/payment/")
    page.check("#action-toggle")
    page.select_option("[name=action]", "refund")
    page.locator("button[name=index]").click()
    press(page, "Preview refunds")
    sees(page, "Nothing is refunded yet")
    confirm(page, "Send the refunds")
    sees(page, "0 of 3 lines have ended")
    workers.drain()
    page.reload()

    with page.expect_download() as download:
        follow(page, "Download CSV")

    result = download.value.path().read_text()
    assert (result.count("Refunded"), result.count("Failed")) == (2, 1)

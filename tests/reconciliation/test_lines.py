from datetime import timedelta

from django.utils import timezone

from access.models import Merchant
from core import outbox
from ledger.models import Journal
from payments import topics
from payments.models import EvidenceRecord, Operation
from reconciliation.models import Discrepancy, Match, Setup
from tests.support.factories import SetupFactory


def test_lines_settle_an_unknown_capture_and_an_unknown_refund(shop, provider, workers, books):
    captured, refunded = shop.authorized_payment(4_000), shop.captured_payment(6_000)
    provider.lose_webhooks()
    provider.fail_next("capture", "lose_response")
    provider.fail_next("refund", "lose_response")
    provider.fail_next("lookup", "unavailable", times=1_000)
    shop.capture(captured)
    shop.refund(refunded, amount=1_000)
    workers.run_jobs()
    assert Operation.objects.filter(status="unknown").count() == 2

    books.upload_report()
    books.reconcile()

    assert (shop.read(captured)["status"], shop.read(refunded)["refunded_amount"]) == ("captured", 1_000)
    assert EvidenceRecord.objects.filter(source="report", disposition="applied").count() == 2
    provider.recover()
    books.close_cycle()
    assert shop.shipped[captured["id"]] == 1
    books.assert_explained()


def test_a_line_is_never_matched_by_its_amount(shop, books):
    books.plant("missing", shop.captured_payment(2_000))
    books.plant("external_charge", amount=2_000)

    books.close_cycle()

    assert books.open_discrepancies() == [("external_only", 2_000, "EUR"), ("missing_at_provider", -2_000, "EUR")]


def test_a_reversed_refund_that_we_never_heard_of_is_booked_by_its_repair(shop, provider, workers, books):
    payment = shop.captured_payment()
    shop.refund(payment, amount=3_000)
    workers.wait(minutes=1, steps=2)
    provider.lose_webhooks()
    provider.control("dashboard", action="fail_refund", refund=provider.refund_references(payment)[0])
    books.close_cycle()
    assert books.open_discrepancies() == [("stale_status", 3_000, "EUR")]

    books.repair("import_operation")
    books.reconcile()

    assert shop.read(payment)["refunded_amount"] == 0
    assert books.states() == {"matched": 3, "booked": 1}
    books.assert_explained(alerts=["refund_reversed"])


def test_won_chargebacks_reserves_and_unknown_types_are_booked(shop, provider, books):
    payment = shop.captured_payment(20_000)
    provider.in_dashboard("dispute", payment, amount=5_000)
    provider.in_dashboard("close_dispute", payment, status="won")
    books.plant("reserve", amount=3_000)
    books.plant("reserve", amount=-1_000)
    books.plant("unknown_type", amount=700)

    books.close_cycle()

    assert books.open_discrepancies() == [("external_only", -700, "EUR")]
    assert books.ledger() == {
        ("merchant_payable", "EUR"): -20_000,
        ("processor_fees", "EUR"): 325 + 1_500,
        ("processor_reserve", "EUR"): 2_000,
        ("suspense", "EUR"): 700,
        ("bank", "EUR"): 15_475,
    }
    books.repair("fee")
    books.assert_explained()


def test_a_line_that_payouts_pass_by_is_overdue_until_one_takes_it(shop, workers, books):
    books.plant("unsettled", shop.captured_payment(10_000))
    shop.captured_payment()
    books.pay_out()
    books.reconcile()
    assert books.open_discrepancies() == []
    workers.wait(days=3)
    shop.captured_payment()
    books.close_cycle()
    assert books.open_discrepancies() == [("missing_settlement", -9_825, "EUR")]

    shop.captured_payment()
    workers.wait(days=2)
    books.settle(manual={"amount": 100, "currency": "EUR"})
    books.reconcile()

    assert books.held() == {"EUR": 9_825}


def test_a_line_that_is_not_due_raises_nothing(shop, workers, books):
    books.plant("missing", shop.captured_payment(2_000))
    workers.wait(days=2, hours=23)
    books.reconcile()
    assert (books.open_discrepancies(), books.open_alerts()) == ([], [])

    workers.wait(hours=2)
    books.reconcile()

    assert books.open_discrepancies() == [("missing_at_provider", -2_000, "EUR")]


def test_a_file_in_local_time_is_booked_on_the_merchants_day(shop, workers, books, monkeypatch):
    books.by_files_alone(monkeypatch)
    Merchant.objects.update(time_zone="Pacific/Auckland")
    shop.merchant.refresh_from_db()
    SetupFactory(account=shop.provider.account, report_time_zone="America/Los_Angeles")
    workers.wait(hours=24 + 20 - timezone.now().hour)
    payment, now = shop.captured_payment(), timezone.now()
    local = now.astimezone(Merchant(time_zone="America/Los_Angeles").zone)
    books.upload(
        "balance_transaction_id,created,currency,gross,fee,net,reporting_category,payment_metadata[tillbook_payment]\n"
        f"txn_1,{local:%Y-%m-%d %H:%M:%S},eur,100.00,1.75,98.25,charge,{payment['id']}\n"
    )
    workers.wait(days=10)

    books.reconcile()

    assert (books.states(), books.open_discrepancies(), books.open_alerts()) == ({"matched": 1}, [], [])
    assert set(Journal.objects.values_list("effective_date", flat=True)) == {now.date() + timedelta(days=1)}


def test_a_period_without_a_report_is_an_alert_and_no_discrepancy(shop, workers, books, monkeypatch):
    books.by_files_alone(monkeypatch)
    days = []
    for _ in range(3):
        days.append(int(timezone.now().timestamp()))
        shop.captured_payment()
        workers.wait(days=1)
    books.pay_out()
    workers.wait(days=1)
    books.upload_report(to=days[1])
    books.upload_report(**{"from": days[2]})
    books.close_cycle()
    assert (books.open_discrepancies(), books.open_alerts()) == ([], ["report_missing"])

    books.upload_report()
    books.reconcile()

    books.assert_explained()


def test_late_data_closes_a_discrepancy_and_empties_suspense(shop, provider, workers, books):
    payment = shop.captured_payment()
    provider.lose_webhooks()
    provider.in_dashboard("refund", payment, amount=900)
    books.close_cycle()
    assert books.held() == {"EUR": 900}

    outbox.enqueue(topics.CHECK_PAYMENT, payment["id"], lane=topics.calls_lane(provider.account.pk))
    workers.drain()
    books.reconcile()

    assert Discrepancy.objects.get().status == "explained"
    books.assert_explained()


def test_lines_that_wait_do_not_explain_a_missing_capture(shop, provider, books):
    books.plant("missing", shop.captured_payment(2_000))
    books.workers.wait(days=4)
    books.reconcile()
    shop.captured_payment()
    books.upload_report(layout="default")
    provider.go_down()

    books.reconcile()

    assert Match.objects.get().state == "new"
    assert books.held() == {"EUR": 2_000}


def test_one_old_missing_capture_does_not_hold_back_the_search(shop, workers, books):
    books.plant("missing", shop.captured_payment(2_000))
    workers.wait(days=30)

    books.reconcile()
    books.reconcile()

    assert Setup.objects.get().reported_before > timezone.now() - timedelta(days=1)
    assert books.open_discrepancies() == [("missing_at_provider", -2_000, "EUR")]

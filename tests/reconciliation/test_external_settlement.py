"""Payments through Adyen whose acquirer pays the merchant itself."""

from datetime import date

from django.utils import timezone

from accounting.roll_forward import roll_forwards
from reconciliation.models import Coverage, Discrepancy, Match, Payout

PROVIDER = "adyen"
LAYOUT = "external_settlement_details"
HEADER = (
    "Merchant Account,Psp Reference,Merchant Reference,Creation Date,TimeZone,Type,Modification Reference,"
    "Gross Currency,Gross Debit,Gross Credit,Net Currency,Net Debit,Net Credit,Commission,Acquirer,MID\n"
)


def external_sale(shop, books, *money):
    payment = shop.captured_payment(*money)
    books.plant("settled_externally", payment)
    return payment


def upload(books, reference, *rows):
    start = f"CornerShopECOM,,{reference},{timezone.now():%Y-%m-%d %H:%M:%S},UTC"
    source = books.upload(HEADER + "".join(f"{start},{row},Amex,1\n" for row in rows))
    assert source.status == "imported", source.message
    books.reconcile()


def test_an_announced_report_moves_its_money_out_of_the_receivable(shop, provider, workers, books):
    payment = external_sale(shop, books, 20_000)
    shop.refund(payment, amount=1_000)
    workers.drain()
    provider.in_dashboard("dispute", payment, amount=5_000)
    provider.in_dashboard("close_dispute", payment, status="won")

    books.close_cycle()

    assert books.ledger() == {
        ("merchant_payable", "EUR"): -19_000,
        ("processor_fees", "EUR"): 325 + 1_500,
        ("external_receivable", "EUR"): 17_175,
    }
    assert (Payout.objects.count(), Coverage.objects.count()) == (0, 0)
    chargebacks = Match.objects.filter(line__category="chargeback").order_by("pk")
    assert list(chargebacks.values_list("payment", "line__gross")) == [(payment["id"], -5_000), (payment["id"], 5_000)]
    [steps] = roll_forwards(books.shop.merchant.pk, date(2020, 1, 1), date.max).values()
    moved = {step: amount for step, amount in steps.items() if amount}
    assert moved == {"Captures": 20_000, "Refunds": -1_000, "Fees": -1_825, "Settled externally": -17_175}
    books.assert_explained()


def test_a_converted_payment_is_owed_in_the_acquirers_currency(shop, books):
    external_sale(shop, books, 50_000, "SEK")

    books.close_cycle()

    assert books.ledger()["conversion", "SEK"] == 50_000
    assert books.ledger()["external_receivable", "EUR"] > 0
    books.assert_explained()


def test_a_capture_in_no_report_points_to_this_one_and_is_explained_by_it(shop, provider, workers, books):
    shop.captured_payment()
    workers.wait(minutes=1)
    external_sale(shop, books, 4_000)
    provider.lose_webhooks()
    books.pay_out()
    workers.wait(days=2)
    books.plant("movement", type="MiscCosts", amount=100)
    books.close_cycle()
    books.upload_report()
    books.reconcile()
    assert "External settlement detail report" in Discrepancy.objects.get(kind="missing_at_provider").summary

    books.upload_report(layout=LAYOUT)
    assert books.upload_report(layout=LAYOUT).new_lines == 0
    books.close_cycle()

    assert Discrepancy.objects.get(kind="missing_at_provider").status == "explained"
    books.assert_explained()


def test_a_row_without_the_acquirers_figures_counts_at_its_gross(shop, books):
    upload(books, shop.captured_payment()["id"], "SettledExternally,C1,EUR,,100.00,,,,")

    assert books.ledger()["external_receivable", "EUR"] == 10_000
    books.assert_explained()


def test_installments_match_their_capture_together(shop, books):
    installment = "SettledInstallmentExternallyWithInfo,C1,EUR,,50.00,EUR,,49.00,1.00"

    upload(books, shop.captured_payment()["id"], installment, installment)

    assert books.ledger()["external_receivable", "EUR"] == 9_800
    books.assert_explained()


def test_an_unmatched_row_is_in_suspense_and_no_debt_of_adyens(books):
    upload(books, "", "UnmatchedSettledExternallyWithInfo,,EUR,,7.00,EUR,,7.00,")

    assert books.ledger() == {("external_receivable", "EUR"): 700, ("suspense", "EUR"): -700}
    books.repair("other_system")
    books.reconcile()
    books.assert_explained()

import pytest

from core.models import Alert
from ledger.models import Journal
from reconciliation.models import BankLine, Discrepancy
from tests.support.provider import PROVIDERS


@pytest.fixture(params=PROVIDERS)
def shop(request, open_shop):
    return open_shop("Corner Shop", provider=request.param)


def test_several_days_reconcile_to_the_last_minor_unit(shop, provider, workers, books):
    refunded = shop.captured_payment(10_000)
    shop.captured_payment(4_000, "USD")
    books.pass_days(1)
    shop.refund(refunded, amount=2_500)
    disputed = shop.captured_payment(20_000)
    converted = shop.captured_payment(50_000, "SEK")
    books.pass_days(1)
    shop.refund(converted, amount=10_000)
    provider.in_dashboard("dispute", disputed, amount=6_000)
    workers.drain()
    provider.in_dashboard("close_dispute", disputed, status="lost")
    books.plant("unrelated", amount=90_000, text="Rent")
    books.reconcile()
    assert books.open_discrepancies() == []

    for _ in range(2):
        books.pay_out()
        workers.drain()
        books.upload_statement()
    books.close_cycle()

    books.assert_explained()
    ledger = books.ledger()
    assert not Discrepancy.objects.exists()
    assert list(Alert.objects.values_list("kind", flat=True)) == ["dispute_opened"]
    assert {kind for kind, _ in ledger} == {"bank", "merchant_payable", "processor_fees", "chargebacks", "conversion"}
    assert ledger["chargebacks", "EUR"] == 6_000
    assert ledger["conversion", "SEK"] == -ledger["merchant_payable", "SEK"] == 40_000
    deposited = BankLine.objects.exclude(text__contains="Rent").filter(currency="EUR")
    assert ledger["bank", "EUR"] == sum(line.amount for line in deposited)

    journals = Journal.objects.count()
    books.upload_statement()
    books.reconcile()
    assert Journal.objects.count() == journals

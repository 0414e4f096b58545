from access.audit import SYSTEM
from ledger import posting
from ledger.models import AccountKind
from reconciliation.discrepancies import repair_options, repairs
from reconciliation.models import Discrepancy


def plant_every_kind(shop, provider, workers, books):
    books.plant("external_charge", amount=1_100)
    books.plant("missing", shop.captured_payment(2_200))
    books.plant("wrong_amount", shop.captured_payment(3_300), amount=-300)
    books.plant("wrong_currency", shop.captured_payment(4_400))
    books.plant("duplicate", shop.captured_payment(5_500))
    shop.captured_payment(7_700, "GBP")
    shop.captured_payment(8_800, "JPY")
    books.plant("unrelated", currency="GBP")
    books.plant("lost_payout", currency="GBP")
    books.plant("short_payout", amount=88, currency="JPY")
    stale = shop.captured_payment(6_600)
    provider.lose_webhooks()
    provider.in_dashboard("refund", stale, amount=660)
    books.pass_days(1)
    books.plant("stray_deposit", amount=9_900)
    lines = posting.transfer(
        10, "EUR", debit=AccountKind.RECEIVABLE, credit=AccountKind.FEES, scope=provider.account.pk
    )
    posting.post(
        "manual:1", lines, merchant_id=shop.merchant.pk, description="A slip", effective=shop.merchant.created_at
    )
    books.close_cycle()


def test_every_planted_kind_is_found_once_and_its_proposed_repair_explains_it(shop, provider, workers, books):
    plant_every_kind(shop, provider, workers, books)
    books.reconcile()

    assert books.open_discrepancies() == [
        ("duplicate_reference", 5_500, "EUR"),
        ("external_only", 1_100, "EUR"),
        ("ledger_imbalance", -10, "EUR"),
        ("missing_at_provider", -2_200, "EUR"),
        ("missing_settlement", -7_559, "GBP"),
        ("payout_differs", -88, "JPY"),
        ("stale_status", -660, "EUR"),
        ("stray_deposit", 9_900, "EUR"),
        ("wrong_amount", -300, "EUR"),
        ("wrong_currency", 4_400, "USD"),
    ]
    assert Discrepancy.objects.count() == 10
    assert books.held() == {"EUR": 5_500 + 10 + 2_200 + 660 + 300, "GBP": 7_559, "JPY": 88, "USD": 4_400}
    assert books.open_alerts() == ["discrepancy"] * 8

    for found in Discrepancy.objects.all():
        proposed = repair_options.repair_options_for(found)[0]
        repairs.repair(found.pk, proposed.type, amount=found.amount, actor=SYSTEM, reason="Checked.")
    books.reconcile()

    books.assert_explained()

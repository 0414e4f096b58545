"""Money that comes back into an Adyen balance: returned payouts, pay-ins, and refunds that did not clear."""

import pytest

from reconciliation.models import Discrepancy, Match, Payout
from tests.backoffice.staff_client import StaffClient

PROVIDER = "adyen"
NO_REFERENCE = "Account closed"


def pay_out_a_sale(shop, books, amount=10_000):
    shop.captured_payment(amount)
    books.pay_out()
    books.workers.wait(days=1)


def failed():
    return list(Payout.objects.filter(has_failed=True).values_list("reference", flat=True))


@pytest.mark.parametrize(("earlier_sale", "said"), [(10_000, {}), (7_000, {"text": NO_REFERENCE})])
def test_a_returned_payout_is_found_by_its_text_or_else_its_amount(shop, books, earlier_sale, said):
    pay_out_a_sale(shop, books, earlier_sale)
    pay_out_a_sale(shop, books)
    books.plant("failed_payout", **said)

    books.close_cycle()

    assert failed() == ["CornerShopECOM batch 2"]
    books.assert_explained(alerts=["payout_failed"])


def test_a_return_that_names_an_unknown_payout_is_not_guessed(shop, books):
    pay_out_a_sale(shop, books)
    books.plant("failed_payout", text="TX1XT")

    books.close_cycle()

    assert (failed(), books.ledger()["suspense", "EUR"]) == ([], -9_825)


def test_a_return_that_fits_two_payouts_is_left_to_a_person(shop, workers, books):
    pay_out_a_sale(shop, books)
    pay_out_a_sale(shop, books)
    books.plant("failed_payout", text=NO_REFERENCE)
    books.close_cycle()
    found = Discrepancy.objects.get(kind="external_only")
    assert (failed(), "which payout" in found.summary) == ([], True)

    payout = Payout.objects.get(reference__endswith="batch 2")
    StaffClient("finance").do(f"reconciliation/payout/{payout.pk}/return/", line=found.line_id)
    workers.drain()

    assert failed() == [payout.reference]
    books.assert_explained(alerts=["payout_failed"])


def test_a_return_leaves_suspense_once_its_payout_is_known(shop, provider, workers, books):
    shop.captured_payment()
    provider.lose_webhooks()
    books.pay_out()
    workers.wait(days=1)
    provider.recover()
    books.plant("failed_payout")
    books.close_cycle()
    assert books.ledger()["suspense", "EUR"] == -9_825

    books.upload_report()
    books.reconcile()

    books.assert_explained(alerts=["payout_failed"])


def test_a_pay_in_goes_from_the_bank_to_the_reserve(shop, books):
    shop.captured_payment()
    books.plant("movement", type="MerchantPayin", amount=50_000)
    books.plant("movement", type="ReserveAdjustment", amount=-50_000)

    books.close_cycle()

    assert (books.ledger()["processor_reserve", "EUR"], books.ledger()["bank", "EUR"]) == (50_000, 9_825 - 50_000)
    books.assert_explained()


def test_a_reversed_pay_in_is_back_at_the_bank(shop, workers, books):
    shop.captured_payment()
    books.plant("movement", type="MerchantPayin", amount=5_000)
    books.close_cycle()
    shop.captured_payment()
    books.plant("movement", type="MerchantPayinReversed", amount=-5_000)

    books.close_cycle()

    assert books.ledger()["bank", "EUR"] == 2 * 9_825
    books.assert_explained(alerts=["payout_failed"])


def test_a_refund_that_did_not_clear_stands_and_may_be_taken_once_more(shop, workers, books):
    payment = shop.captured_payment()
    shop.refund(payment, amount=3_000)
    books.close_cycle()
    books.plant("refund_not_cleared", payment)
    books.close_cycle()
    assert (shop.read(payment)["refunded_amount"], books.ledger()["uncleared_refunds", "EUR"]) == (3_000, -3_000)
    books.assert_explained()

    shop.captured_payment()
    books.plant("refund_cleared", payment)
    books.close_cycle()
    assert ("uncleared_refunds", "EUR") not in books.ledger()
    books.assert_explained()

    shop.captured_payment()
    books.plant("refund_cleared", payment)
    books.close_cycle()
    assert books.open_discrepancies() == [("duplicate_reference", -3_000, "EUR")]


def test_one_credit_explains_one_repeat_of_a_refund_in_the_same_report(shop, workers, books):
    payment = shop.captured_payment()
    shop.refund(payment, amount=3_000)
    workers.drain()
    for kind in ("refund_not_cleared", "refund_cleared", "refund_cleared"):
        books.plant(kind, payment)

    books.close_cycle()

    assert books.open_discrepancies() == [("duplicate_reference", -3_000, "EUR")]
    assert Match.objects.filter(purpose="uncleared_refund").count() == 2

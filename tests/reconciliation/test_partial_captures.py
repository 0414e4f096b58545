"""Before Stripe's API version basil, a capture of 60 out of 100 is a charge of 100 and a reversal of 40."""

import pytest

from reconciliation.models import Match


def capture_in_part(shop, workers, currency="EUR", api_version="2024-06-20"):
    """We hear of the capture alone, so that nothing but the report tells of the rest."""
    payment = shop.authorized_payment(10_000, currency)
    shop.provider.lose_webhooks()
    shop.provider.in_dashboard("capture", payment, amount=6_000, api_version=api_version)
    shop.provider.post_webhook(shop.provider.capture_webhook())
    workers.drain()
    assert (shop.read(payment)["captured_amount"], shop.read(payment)["refunded_amount"]) == (6_000, 0)
    return payment


@pytest.mark.parametrize("currency", ["EUR", "SEK"])
@pytest.mark.parametrize("layout", [None, "full", "dashboard", "default"])
def test_the_two_lines_match_the_capture(shop, workers, books, currency, layout):
    capture_in_part(shop, workers, currency)
    if layout:
        books.upload_report(layout=layout)

    books.close_cycle()

    assert books.ledger()["merchant_payable", currency] == -6_000
    assert books.states() == {"matched": 1, "booked": 2}
    books.assert_explained()


@pytest.mark.parametrize("currency", ["EUR", "SEK"])
@pytest.mark.parametrize("step", [1, -1])
def test_either_line_waits_in_suspense_for_the_other(shop, workers, books, monkeypatch, currency, step):
    books.by_files_alone(monkeypatch)
    capture_in_part(shop, workers, currency)
    header, *rows = books.download("report").decode().splitlines()
    first, second = rows[::step]
    books.upload(f"{header}\n{first}\n")
    books.reconcile()
    assert books.states() == {"unexplained": 1}

    books.upload(f"{header}\n{second}\n")
    books.reconcile()

    assert books.open_discrepancies() == []
    books.pay_out()
    books.upload_report()
    books.close_cycle()
    books.assert_explained()


@pytest.mark.parametrize("currency", ["EUR", "SEK"])
def test_a_refund_that_happens_to_equal_the_rest_is_still_a_refund(shop, provider, workers, books, currency):
    payment = capture_in_part(shop, workers, currency, api_version="2025-03-31.basil")
    provider.lose_webhooks()
    provider.in_dashboard("refund", payment, amount=4_000)

    books.close_cycle()

    assert [kind for kind, _, _ in books.open_discrepancies()] == ["stale_status"]


def test_a_capture_that_we_never_heard_of_is_booked_with_its_rest_by_one_repair(shop, provider, workers, books):
    payment = shop.authorized_payment(10_000)
    provider.lose_webhooks()
    provider.in_dashboard("capture", payment, amount=6_000, api_version="2024-06-20")
    books.reconcile()

    books.repair("import_operation", line=Match.objects.get(line__category="capture").pk)

    assert (shop.read(payment)["captured_amount"], books.states()) == (6_000, {"matched": 1, "booked": 1})
    books.close_cycle()
    books.assert_explained()

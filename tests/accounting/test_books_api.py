from django.utils import timezone

from reconciliation.models import Payout
from tests.api.answers import refusal


def test_the_books_are_read_in_pages_and_by_id(shop, workers, books):
    payment = shop.captured_payment()
    began = timezone.now().date()
    books.plant("short_payout", amount=88)
    books.close_cycle()

    [payout], [found] = (shop.get(path).json()["results"] for path in ("/payouts", "/discrepancies"))
    pages = [shop.get("/journals", limit=3).json()]
    pages.append(shop.get(pages[0]["next"].removeprefix(shop.api)).json())

    assert (payout["status"], payout["amount"], payout["outstanding"]) == ("differs", 9_825, 88)
    assert ([part["amount"] for part in payout["deposits"]], payout["id"]) == ([9_737], Payout.objects.get().pk)
    assert (found["kind"], found["amount"], found["payout_id"]) == ("payout_differs", -88, payout["id"])
    assert ([len(page["results"]) for page in pages], pages[1]["next"]) == ([3, 1], None)
    [capture] = shop.get("/journals", payment_id=payment["id"], to=began).json()["results"]
    assert [(one["account"], one["amount"]) for one in capture["entries"]] == [
        ("processor_receivable", 10_000),
        ("merchant_payable", -10_000),
    ]
    for path, row in [("/payouts", payout), ("/discrepancies", found), ("/journals", capture)]:
        assert shop.get(f"{path}/{row['id']}").json() == row
    assert (
        shop.get("/payouts", to=began).json()["results"]
        == shop.get("/discrepancies", status="repaired").json()["results"]
        == []
    )
    for path in ("/journals/x", "/journals/" + "9" * 40):
        assert refusal(shop.get(path)) == (404, "not_found")
    for query in ({}, {"from": "2026-02-02", "to": "2026-02-01"}, {"from": "0001-01-01", "to": "2026-02-01"}):
        assert refusal(shop.get("/reports/summary", **query))[:2] == (400, "invalid_request")

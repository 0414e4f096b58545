from datetime import date

import pytest
from django.utils import timezone

from accounting.roll_forward import roll_forwards
from reconciliation.matching import purposes
from reconciliation.models import Payout
from tests.backoffice.staff_client import StaffClient

TYPES = {
    "processor_fees": "tax_fee",
    "processor_reserve": "issuing_authorization_hold issuing_authorization_release",
    "other_expenses": (
        "contribution climate_order_purchase climate_order_refund climate_reservation_purchase "
        "climate_reservation_refund"
    ),
    "provider_loans": (
        "financing_payout financing_payout_reversal financing_paydown financing_paydown_reversal anticipation_repayment"
    ),
    "card_spending": "issuing_transaction issuing_dispute issuing_dispute_provisional_credit issuing_disbursement",
    "platform_income": "application_fee application_fee_refund",
    "other_system": (
        "transfer recipient_transfer transfer_cancel transfer_failure transfer_refund recipient_transfer_cancel "
        "recipient_transfer_failure connect_collection_transfer"
    ),
    "customer_funds": "transferred_to_balance_transaction",
}


def plant_every_type(books):
    """Returns the balances that they should leave."""
    for names in TYPES.values():
        for name in names.split():
            books.plant("movement", type=name, amount=-100)
    books.plant("movement", type="advance", amount=900)
    books.plant("movement", type="advance_funding", amount=-900)
    books.plant("movement", type="topup", amount=20_000)
    costs = {(kind, "EUR"): 100 * len(names.split()) for kind, names in TYPES.items()}
    return costs | {("bank", "EUR"): -sum(costs.values())}


@pytest.mark.parametrize("layout", [None, "dashboard", "full"])
def test_a_line_is_booked_the_same_by_its_type_and_by_its_category(shop, books, monkeypatch, layout):
    expected = plant_every_type(books)
    if layout:
        books.by_files_alone(monkeypatch)
        books.pay_out()
        books.upload_report(layout=layout)

    books.close_cycle()

    assert books.ledger() == expected
    books.assert_explained()


def test_lines_in_suspense_are_booked_once_their_types_are_known(shop, books, monkeypatch):
    expected = plant_every_type(books)
    with monkeypatch.context() as earlier:
        earlier.setattr(purposes, "by_type", lambda provider: {})
        books.close_cycle()
    assert books.states()["unexplained"] > 20

    books.reconcile()

    assert books.ledger() == expected
    books.assert_explained()
    staff_client, payout = StaffClient("finance"), Payout.objects.get(is_top_up=False)
    breakdown = {row[0]: row[2] for row in staff_client.tables(f"reconciliation/payout/{payout.pk}/change/")[0]}
    assert ("200.00" in breakdown["Top-ups"], "5.00" in breakdown["Loans"]) == (True, True)
    assert not breakdown.keys() & {"Other lines", "Not itemized by the provider"}
    assert "Loans from the provider" in staff_client.read("ledger/account/")
    [steps] = roll_forwards(books.shop.merchant.pk, date(2020, 1, 1), date.max).values()
    assert (steps["Captures"], steps["Refunds"], sum(steps.values())) == (0, 0, 0)


@pytest.mark.parametrize("name", ["adjustment", "obligation_outbound", "novelty"])
def test_adjustments_and_unknown_names_are_for_a_person(books, name):
    books.plant("movement", type=name, amount=-700)

    books.close_cycle()

    assert books.open_discrepancies() == [("external_only", -700, "EUR")]


def test_a_top_up_may_leave_the_bank_days_before_the_provider_has_it(workers, books):
    books.upload("Date,Amount,Currency,Description\n" + f"{timezone.now().date()},-50.00,EUR,Stripe\n", books.bank)
    workers.wait(days=3)
    books.plant("movement", type="topup", amount=5_000)

    books.reconcile()

    assert books.ledger() == {("bank", "EUR"): -5_000, ("processor_receivable", "EUR"): 5_000}
    assert books.open_discrepancies() == []

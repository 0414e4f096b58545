"""Stripe names a movement twice, by reporting category and by balance type. A file may have either."""

from providers.reports import Category, Purpose

_NAMES = {
    Category.CAPTURE: "charge payment",
    Category.REFUND: "refund payment_refund",
    # Before the API of 2025-03-31, a partial capture was the whole authorization and a reversal of the rest.
    Category.CAPTURE_REVERSAL: "charge_failure partial_capture_reversal payment_failure_refund payment_reversal",
    Category.REFUND_REVERSAL: "refund_failure",
    Category.CHARGEBACK: "dispute dispute_reversal",
    Category.FEE: "fee network_cost stripe_fee stripe_fx_fee tax_fee",
    Category.RESERVE: (
        "risk_reserved_funds reserved_funds connect_reserved_funds reserve_transaction reserve_hold reserve_release "
        "payment_network_reserve_hold payment_network_reserve_release "
        "payout_minimum_balance_hold payout_minimum_balance_release"
    ),
    Category.PAYOUT: "payout",
    Category.PAYOUT_REVERSAL: "payout_reversal payout_cancel payout_failure",
}
_CATEGORIES = {name: category for category, names in _NAMES.items() for name in names.split()}
# Stripe's API gives a reporting category and its dashboard a balance type, so both names are here.
LINE_PURPOSES: dict[Purpose | Category, str] = {
    Category.FEE: "tax",
    Category.RESERVE: "issuing_authorization_hold issuing_authorization_release",
    Category.CARRY: "advance advance_funding",
    Purpose.EXPENSE: (
        "contribution climate_order_purchase climate_order_refund "
        "climate_reservation_purchase climate_reservation_refund"
    ),
    Purpose.LOAN: (
        "financing_payout financing_payout_reversal financing_paydown financing_paydown_reversal anticipation_repayment"
    ),
    Purpose.CARD_SPENDING: (
        "issuing_transaction issuing_disbursement issuing_dispute issuing_dispute_fraud_liability_debit "
        "issuing_dispute_provisional_credit issuing_dispute_provisional_credit_reversal"
    ),
    Purpose.PLATFORM_INCOME: "platform_earning platform_earning_refund application_fee application_fee_refund",
    Purpose.TRANSFER: (
        "transfer transfer_reversal transfer_cancel transfer_failure transfer_refund connect_collection_transfer "
        "recipient_transfer recipient_transfer_cancel recipient_transfer_failure"
    ),
    Purpose.CUSTOMER_FUNDS: "unreconciled_customer_funds transferred_to_balance_transaction payment_unreconciled",
    Purpose.TOP_UP: "topup",
    Purpose.TOP_UP_REVERSAL: "topup_reversal",
}
_DISPUTE_PREFIXES = ("du_", "dp_")


def category_of(name: str, gross: int, reference: str = "") -> Category:
    """`reference` is the row's source. A charge that takes money, or a refund that brings it, is a reversal."""
    name = name.strip().lower().replace(" ", "_")
    if name == "adjustment" and reference.startswith(_DISPUTE_PREFIXES):
        return Category.CHARGEBACK
    category = _CATEGORIES.get(name, Category.OTHER)
    if category is Category.CAPTURE and gross < 0:
        return Category.CAPTURE_REVERSAL
    if category is Category.REFUND and gross > 0:
        return Category.REFUND_REVERSAL
    return category

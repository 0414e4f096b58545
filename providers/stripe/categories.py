"""Stripe names a movement twice, by reporting category and by balance type. A file may have either."""

from providers.reports import Category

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

"""The reporting category of each balance type that has no object of its own in the sandbox."""

_TYPES = {
    "fee": "stripe_fee stripe_fx_fee",
    "tax": "tax_fee",
    "risk_reserved_funds": "reserved_funds",
    "connect_reserved_funds": "reserve_transaction",
    "platform_earning": "application_fee",
    "platform_earning_refund": "application_fee_refund",
    "transfer": "recipient_transfer",
    "transfer_reversal": (
        "transfer_cancel transfer_failure transfer_refund recipient_transfer_cancel recipient_transfer_failure"
    ),
    "climate_order_purchase": "climate_reservation_purchase",
    "climate_order_refund": "climate_reservation_refund",
    "unreconciled_customer_funds": "transferred_to_balance_transaction",
    "other_adjustment": "adjustment obligation_outbound obligation_reversal_inbound",
}
_CATEGORIES = {type: category for category, types in _TYPES.items() for type in types.split()}


def category_of(type: str) -> str:
    return _CATEGORIES.get(type, type)

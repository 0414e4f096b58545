"""What a line is booked as, where its category does not say.

A stored line never changes, so its type is looked up when it is booked and not when it is read. A type that is added
here thus also takes the earlier lines of that type out of suspense.
"""

from enum import StrEnum

from providers.reports import Category
from reconciliation.models import ReportLine


class Purpose(StrEnum):
    EXPENSE = "expense"
    LOAN = "loan"
    CARD_SPENDING = "card_spending"
    PLATFORM_INCOME = "platform_income"
    TRANSFER = "transfer"
    CUSTOMER_FUNDS = "customer_funds"
    TOP_UP = "top_up"
    TOP_UP_REVERSAL = "top_up_reversal"
    # The buyer has the money, and the provider has credited it back. Also the debit that may follow.
    UNCLEARED_REFUND = "uncleared_refund"
    # Tells of money that another line moves, or that only a bank statement can prove.
    NOTICE = "notice"
    # These two are part of an operation that another line is matched to.
    UNCAPTURED = "uncaptured"
    INSTALLMENT = "installment"


# Stripe's API gives a reporting category and its dashboard a balance type, so both names are here.
_TYPES: dict[str, dict[Purpose | Category, str]] = {
    "stripe": {
        Category.FEE: "tax",
        Category.RESERVE: "issuing_authorization_hold issuing_authorization_release",
        Category.CARRY: "advance advance_funding",
        Purpose.EXPENSE: (
            "contribution climate_order_purchase climate_order_refund "
            "climate_reservation_purchase climate_reservation_refund"
        ),
        Purpose.LOAN: (
            "financing_payout financing_payout_reversal financing_paydown financing_paydown_reversal "
            "anticipation_repayment"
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
    },
    "adyen": {
        Purpose.TOP_UP: "MerchantPayin",
        Purpose.TOP_UP_REVERSAL: "MerchantPayinReversed",
        Purpose.UNCLEARED_REFUND: "RefundNotCleared RefundNotProcessed",
        Purpose.NOTICE: "SentForSettle SentForRefund AcquirerPayout",
    },
}


def by_type(provider: str) -> dict[str, str]:
    """For lines of the category `other`. The keys are in lower case, without spaces or underscores."""
    types = _TYPES.get(provider, {})
    return {name.lower().replace("_", ""): purpose for purpose, names in types.items() for name in names.split()}


def of_line(line: ReportLine) -> str:
    """As matching works it out."""
    known = by_type(line.account.provider) if line.category == Category.OTHER else {}
    return known.get(line.type.lower().replace(" ", "").replace("_", ""), line.category)

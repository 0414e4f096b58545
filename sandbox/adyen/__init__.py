"""Adyen's wire protocol, as far as Tillbook needs it."""

API_PREFIX = "/checkout/v72/"

EVENT_CODES = frozenset(
    {
        "AUTHORISATION",
        "CANCELLATION",
        "CAPTURE",
        "CAPTURE_FAILED",
        "CHARGEBACK",
        "CHARGEBACK_REVERSED",
        "DISPUTE_DEFENSE_PERIOD_ENDED",
        "EXPIRE",
        "INFORMATION_SUPPLIED",
        "ISSUER_RESPONSE_TIMEFRAME_EXPIRED",
        "NOTIFICATION_OF_CHARGEBACK",
        "PREARBITRATION_LOST",
        "PREARBITRATION_OPEN",
        "PREARBITRATION_WON",
        "REFUND",
        "REFUND_FAILED",
        "REPORT_AVAILABLE",
        "REQUEST_FOR_INFORMATION",
        "SECOND_CHARGEBACK",
        "TECHNICAL_CANCEL",
    }
)

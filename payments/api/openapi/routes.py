"""What the schema says of each route beyond what its view declares. A route that is missing here fails the build."""

from dataclasses import dataclass, field

from payments.events.snapshots import Json


@dataclass(frozen=True)
class Route:
    name: str
    tag: str
    summary: str
    description: str
    answer: str
    conflicts: tuple[str, ...] = ()
    examples: Json = field(default_factory=dict)


ORDER = {"order_id": "A-1001", "amount": 1050, "currency": "EUR"}

ROUTES = {
    "POST /payments": Route(
        "createPayment",
        "Payments",
        "Create a payment",
        "Answers before the provider is called. Send the buyer to `checkout_url`, and ship on `payment.captured`.",
        "Payment",
        ("order_already_has_payment", "invalid_state"),
        {
            "With a token": ORDER | {"payment_method": "pm_card_visa", "capture": "automatic", "customer_id": "c-42"},
            "On the provider's page": ORDER | {"return_url": "https://shop.example.com/orders/A-1001"},
            "By card or iDEAL": ORDER | {"payment_method_types": ["card", "ideal"], "capture": "automatic"},
        },
    ),
    "GET /payments": Route("listPayments", "Payments", "List payments", "Newest first.", "PaymentPage"),
    "GET /payments/{id}": Route(
        "getPayment", "Payments", "Read a payment", "While `processing` is true, read it again.", "Payment"
    ),
    "POST /payments/{id}/capture": Route(
        "capturePayment",
        "Operations",
        "Capture a payment",
        "There is one capture, and what it leaves is released.",
        "Operation",
        ("invalid_state",),
        {"All": {}, "A part": {"amount": 700}},
    ),
    "POST /payments/{id}/cancel": Route(
        "cancelPayment",
        "Operations",
        "Cancel a payment",
        "Possible until it is captured. The order is free for a new payment once the status is `canceled`.",
        "Operation",
        ("invalid_state",),
        {"With a reason": {"reason": "Sold out"}},
    ),
    "POST /payments/{id}/refunds": Route(
        "refundPayment",
        "Operations",
        "Refund a payment",
        "The amount is reserved at once. One that is too high is refused, never lowered.",
        "Operation",
        ("amount_exceeds_refundable", "invalid_state"),
        {"A part": {"amount": 300, "reason": "Dented tin"}, "All that remains": {}},
    ),
    "GET /operations/{id}": Route(
        "getOperation", "Operations", "Read an operation", "It ends as `succeeded` or `failed`.", "Operation"
    ),
    "GET /refunds": Route(
        "listRefunds", "Operations", "List refunds", "Newest first. One that came back is `reversed`.", "RefundPage"
    ),
    "GET /refunds/{id}": Route("getRefund", "Operations", "Read a refund", "By its operation's id.", "Refund"),
    "GET /disputes": Route("listDisputes", "Disputes", "List disputes", "Newest first.", "DisputePage"),
    "GET /disputes/{id}": Route(
        "getDispute", "Disputes", "Read a dispute", "Evidence is submitted at the provider.", "Dispute"
    ),
    "GET /saved_methods": Route(
        "listSavedMethods", "Saved methods", "List a customer's saved methods", "Newest first.", "SavedMethodPage"
    ),
    "GET /saved_methods/{id}": Route(
        "getSavedMethod", "Saved methods", "Read a saved method", "Also one that is removed.", "SavedMethod"
    ),
    "POST /saved_methods/{id}/remove": Route(
        "removeSavedMethod",
        "Saved methods",
        "Remove a saved method",
        "It cannot be charged from now on, and the provider is told to forget it.",
        "SavedMethod",
    ),
    "GET /events": Route(
        "listEvents", "Events", "List events", "Oldest first. Resuming with `after` misses none.", "EventPage"
    ),
    "GET /balances": Route("listBalances", "Balances", "Read balances", "From the ledger, per currency.", "Balances"),
    "GET /payouts": Route("listPayouts", "Books", "List payouts", "With their deposits.", "PayoutPage"),
    "GET /payouts/{id}": Route("getPayout", "Books", "Read a payout", "With its deposits.", "Payout"),
    "GET /journals": Route("listJournals", "Books", "List journals", "Newest first.", "JournalPage"),
    "GET /journals/{id}": Route("getJournal", "Books", "Read a journal", "With its entries.", "Journal"),
    "GET /discrepancies": Route("listDiscrepancies", "Books", "List discrepancies", "Newest first.", "DiscrepancyPage"),
    "GET /discrepancies/{id}": Route(
        "getDiscrepancy", "Books", "Read a discrepancy", "Staff repair it in the admin.", "DiscrepancyRecord"
    ),
    "GET /reports/summary": Route(
        "getSummary", "Books", "Read a period's figures", "The same as the admin's reports show.", "Summary"
    ),
    "POST /customer_tokens": Route(
        "createCustomerToken",
        "Customer tokens",
        "Mint a customer token",
        "For a buyer's browser, which can then read that customer's payments and their operations from any origin.",
        "CustomerToken",
        examples={"For five minutes": {"customer_id": "c-42", "expires_in": 300}},
    ),
}

"""The JSON Schema of everything that the API answers. Tests hold real answers against it."""

from collections.abc import Iterable

from payments.events import feed
from payments.events.snapshots import Json
from payments.models import Dispute, Kind, Operation, Payment, PaymentAction
from payments.models.operation import Origin
from providers.evidence import Stage

PAYMENT_ID = "pay_01kd3v0q7e8xk2m5t9w4c6r1za"
SAVED_ID = "sm_01kd3v0r4c6w1h9q3z7e5m2bxn"
CHECKOUT_URL = f"https://pay.example.com/checkout/{PAYMENT_ID}.kX3v"


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def record(description: str, /, *, optional: Iterable[str] = (), **properties: Json) -> Json:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "description": description, "properties": properties, "required": required}


def text(description: str, example: str) -> Json:
    return {"type": "string", "description": description, "examples": [example]}


def integer(description: str, example: int) -> Json:
    return {"type": "integer", "format": "int64", "description": description, "examples": [example]}


def choice(description: str, values: Iterable[str]) -> Json:
    return {"type": "string", "description": description, "enum": list(values)}


def _flag(description: str) -> Json:
    return {"type": "boolean", "description": description, "examples": [False]}


def _moment(description: str) -> Json:
    return text(description, "2026-12-01T09:30:00.000Z") | {"format": "date-time"}


def _day(description: str) -> Json:
    return text(description, "2026-12-01") | {"format": "date"}


def _list(description: str, items: Json) -> Json:
    return {"type": "array", "description": description, "items": items}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def _page(name: str, order: str) -> Json:
    following = text("The URL of the next page, or null on the last.", "") | {"examples": [None]}
    return record("One page of a list.", results=_list(order, ref(name)), next=_or_null(following))


CURRENCY = text("An ISO 4217 code, in upper case.", "EUR")
REPORTED = "Null until the provider has reported it, and in events. Absent for a customer token."
FAILURE = record(
    "Why it failed, or why the last try did.",
    code=text("For programs.", "card_declined"),
    message=text("For people.", "Your card was declined."),
)

PAYMENT = record(
    "One order's payment. Amounts are in minor units of its currency.",
    optional=[
        *("metadata", "origin", "provider", "provider_reference", "payment_method_type"),
        *("saved_method_id", "result_expected_by", "returnable_until", "confirmed_before_funds"),
        *("fee", "net", "settlement_currency"),
    ],
    id=text("The payment's id.", PAYMENT_ID),
    order_id=text("Your id of the order.", "A-1001"),
    status=choice("Where the payment stands.", Payment.Status.values),
    processing=_flag("An operation is open, so the status may be about to change."),
    amount=integer("What was asked for. It never changes.", 1050),
    currency=CURRENCY,
    authorized_amount=integer("What the card's issuer agreed to.", 0),
    captured_amount=integer("What was taken.", 0),
    refunded_amount=integer("What was given back.", 0),
    pending_refund_amount=integer("Reserved by refunds whose outcome is not known yet.", 0),
    refundable_amount=integer("The most that a new refund can be.", 0),
    disputed_amount=integer("In chargebacks and appeals that are open or lost.", 0),
    fulfillment_hold=_flag("Do not ship while this is true."),
    livemode=_flag("The money is real."),
    allowed_actions=_list("What can be asked now.", choice("A request.", [action.value for action in PaymentAction])),
    next_action=_or_null(
        record(
            "What the buyer has to do, while the status is `requires_action` and no debit is under way.",
            type=choice("How.", ["redirect"]),
            url=text("Where to send the buyer.", CHECKOUT_URL),
        )
    ),
    checkout_url=_or_null(text("The buyer's page, until the payment is authorized or over.", CHECKOUT_URL)),
    capture=choice("Whether Tillbook captures by itself.", ["manual", "automatic"]),
    capture_before=_or_null(_moment("When the hold on the card lapses.")),
    card=_or_null(
        record("All that is kept of the card.", brand=text("Its scheme.", "visa"), last4=text("Its end.", "4242"))
    ),
    failure=_or_null(FAILURE),
    customer_id=_or_null(text("Your id of the buyer.", "c-42")),
    customer_email=_or_null(text("The buyer's address.", "ada@example.com")),
    description=_or_null(text("As you gave it.", "Green tea, 250 g")),
    metadata={"type": "object", "description": "As you gave it. Absent for a customer token.", "examples": [{}]},
    return_url=_or_null(text("Where the buyer ends up.", "https://shop.example.com/orders/A-1001")),
    created_at=_moment("When it was created."),
    version=integer("Rises with each change. Of two copies, keep the higher.", 1),
    origin=choice("`provider` if another system made it.", ["api", "provider"]),
    provider=text("Who handles it. Absent for a customer token.", "stripe"),
    provider_reference=_or_null(text("The provider's id of it. Absent for a customer token.", "pi_3Qx7Lm2eZvKYlo2C")),
    payment_method_type=text("How the buyer has paid. Until that is known, the first that was offered.", "card"),
    saved_method_id=_or_null(text("The saved method that it is charged to, or that it has saved.", SAVED_ID)),
    result_expected_by=_or_null(_moment("Set while a debit is under way. The buyer has nothing more to do.")),
    returnable_until=_or_null(_moment("Until when the buyer's bank can take a debit back without a cause.")),
    confirmed_before_funds=_flag("The provider confirms this method before the buyer's bank has seen it."),
    fee=_or_null(integer(f"All that the provider charged for it. {REPORTED}", 41)),
    net=_or_null(integer(f"What is left of it after refunds, chargebacks and fees. {REPORTED}", 1009)),
    settlement_currency=_or_null(text(f"That of `fee` and `net`. {REPORTED}", "EUR")),
    operations=_list("Oldest first.", ref("Operation")),
)
OPERATION = record(
    "One thing asked of the provider, or done by it.",
    id=text("The operation's id.", "op_01kd3v0q7f2b9n6d1s8y5h3jtc"),
    payment_id=text("The payment that it belongs to.", PAYMENT_ID),
    kind=choice("What it does.", Kind.values),
    status=choice("`unknown` is no failure: it may have happened, and is being looked up.", Operation.Status.values),
    amount=integer("In minor units of the payment's currency.", 1050),
    failure=_or_null(FAILURE),
    origin=choice("Who started it.", Origin.values),
    reason=_or_null(text("As it was given. Always null for a customer token.", "Sold out")),
    follows=_or_null(text("The operation that this one reverses or makes good.", "op_01kd3v0q7f0a4m7c2r9x6g1hsb")),
    reversed=_flag("It succeeded, and the provider then took it back."),
    created_at=_moment("When it was created."),
)
DISPUTE = record(
    "A claim by the buyer's bank.",
    id=text("The dispute's id.", "dsp_01kd9x4r2g7c3p8e5t1z6k0mvd"),
    payment_id=text("The payment that it is about. A payment may have several.", PAYMENT_ID),
    status=choice("`won` also stands for an inquiry that ended without a chargeback.", Dispute.Status.values),
    stage=choice("How far it has gone. An inquiry takes no money.", Stage.values),
    amount=integer("In minor units of the payment's currency.", 1050),
    currency=CURRENCY,
    reason=_or_null(text("In the provider's words.", "fraudulent")),
    reason_description=text("In plain words.", "The cardholder says that they did not make this payment."),
    needs_response=_flag("The bank waits for your evidence."),
    respond_by=_or_null(_moment("The deadline for evidence at this stage, if the provider has given one.")),
)
DISCREPANCY = record(
    "A difference between the books and a report, which staff have repaired.",
    id=text("The discrepancy's id.", "dis_01kdb2y6s3h8d4q9f7v2a5n1we"),
    kind=text("What differed.", "external_only"),
    amount=integer("In minor units.", 1050),
    currency=CURRENCY,
    repair=text("What was done.", "import_operation"),
)
EVENT = record(
    "Something that happened. The feed and the deliveries give the same JSON.",
    id=text("Skip an id that you have seen.", "evt_01kd3v0s1j5e8r2g4w7b9p6nxf"),
    type=choice("What happened.", feed.TYPES),
    created_at=_moment("When it happened."),
    data=record(
        "The payment as it then stood, and what else the event is about.",
        optional=["operation", "dispute", "discrepancy"],
        payment={"description": "Null only in `discrepancy.repaired`.", "oneOf": [ref("Payment"), {"type": "null"}]},
        operation=ref("Operation"),
        dispute=ref("Dispute"),
        discrepancy=ref("Discrepancy"),
    ),
)
BALANCE = record(
    "The merchant's money in one currency, in minor units.",
    currency=CURRENCY,
    payable=integer("Captured, less refunded.", 1050),
    held=integer("Held back until a discrepancy is settled.", 0),
    releasable=integer("Payable less fees, chargebacks, conversion, write-offs and holds. It may be negative.", 1009),
)
SAVED_METHOD = record(
    "A card or a bank account that a customer can be charged on again.",
    id=text("Give it as `saved_method_id`.", SAVED_ID),
    customer_id=_or_null(text("Whose it is. Null once it is removed.", "c-42")),
    type=text("The payment method.", "card"),
    brand=_or_null(text("Of a card.", "visa")),
    last4=_or_null(text("The end of the card's number or of the IBAN.", "4242")),
    expires=_or_null(text("A card's last month, as it was when it was saved.", "2030-03")),
    removed=_flag("It can no longer be charged."),
    created_at=_moment("When it was saved."),
)
CUSTOMER_TOKEN = record(
    "Lets a browser read one customer's payments.",
    token=text("Send it as `Authorization: Bearer TOKEN`.", "tb_customer_WyJrZXlfMDFr.q7Zt"),
    customer_id=text("Whose payments it reads.", "c-42"),
    expires_at=_moment("When it stops working, unless its API key is revoked before."),
)

PAYOUT = record(
    "Money that the provider sent to the bank. Amounts are in minor units.",
    id=text("The payout's id.", "pout_01kdb2y6s3h8d4q9f7v2a5n1we"),
    provider=text("Who sent it.", "stripe"),
    provider_account_id=text("From which account.", "acc_01kd3t8m4p2x7c5v9b1n6q0rse"),
    provider_reference=text("The provider's id of it.", "po_1Qx7Lm2eZvKYlo2C"),
    status=text(
        "`in_transit`, `settled`, `differs`, `written_off`, `failed`, `before_start` or `withdrawn`.", "settled"
    ),
    amount=integer("Negative if the provider took money from the bank.", 1009),
    currency=CURRENCY,
    outstanding=integer("Neither deposited nor given up.", 0),
    bank_fee=integer("What the bank kept.", 0),
    written_off=integer("What was given up.", 0),
    arrives_on=_or_null(_day("When the provider expects it at the bank.")),
    created_at=_moment("When it was made."),
    deposits=_list(
        "The bank lines that it is matched to.",
        record(
            "A bank line, or its share of one.",
            bank_account_id=text("Where it arrived.", "bnk_01kd3t9a1f5h8k2m6p4s7w0ycd"),
            booked_on=_day("The bank's date."),
            amount=integer("In the payout's currency.", 1009),
        ),
    ),
)
JOURNAL = record(
    "One fact in the ledger. It never changes.",
    id=integer("The journal's id. Ids are not in the order of commits.", 42),
    date=_day("Its day in the books."),
    description=text("For people.", "Capture of 10.50 EUR on order A-1001"),
    payment_id=_or_null(text("The payment that it is about.", PAYMENT_ID)),
    posted_at=_moment("When it was written."),
    entries=_list(
        "They add up to zero in each currency.",
        record(
            "One side.",
            account=text("The kind of account.", "processor_receivable"),
            account_of=_or_null(text("The provider or bank account.", "acc_01kd3t8m4p2x7c5v9b1n6q0rse")),
            amount=integer("In minor units. A debit is positive.", 1050),
            currency=CURRENCY,
        ),
    ),
)
DISCREPANCY_RECORD = record(
    "A difference between the books and a report or a statement.",
    id=text("The discrepancy's id.", "dsc_01kdb2y6s3h8d4q9f7v2a5n1we"),
    kind=text("What differs.", "external_only"),
    status=text("`open`, `repaired`, `dismissed` or `explained`.", "open"),
    risk=choice("A high one holds its amount.", ["high", "medium", "low"]),
    amount=integer("What is at stake, in minor units. For a difference, theirs less ours.", 1050),
    currency=CURRENCY,
    summary=text("For people.", "The provider reports 10.50 EUR as “capture”, and nothing of ours explains it"),
    provider_account_id=text("Whose books it is in.", "acc_01kd3t8m4p2x7c5v9b1n6q0rse"),
    payment_id=_or_null(text("The payment that it is about.", PAYMENT_ID)),
    payout_id=_or_null(text("The payout that it is about.", "pout_01kdb2y6s3h8d4q9f7v2a5n1we")),
    created_at=_moment("When it was found."),
    closed_at=_or_null(_moment("When it was closed.")),
)
FIGURES = record(
    "A period's figures in one currency, in minor units.",
    currency=CURRENCY,
    sales=integer("Captures, less those that were taken back.", 1050),
    refunds=integer("Refunds, less those that came back.", 0),
    chargebacks=integer("Chargebacks, less those that were given back.", 0),
    fees=integer("What the providers charged.", 41),
    net=integer("The first, less the other three.", 1009),
)
SCHEMAS = {
    "Payout": PAYOUT,
    "PayoutPage": _page("Payout", "The last that was heard of first."),
    "Journal": JOURNAL,
    "JournalPage": _page("Journal", "Newest first."),
    "DiscrepancyRecord": DISCREPANCY_RECORD,
    "DiscrepancyPage": _page("DiscrepancyRecord", "Newest first."),
    "Summary": record("The merchant's figures.", results=_list("One for each currency.", FIGURES)),
    "Payment": PAYMENT,
    "PaymentPage": _page("Payment", "Newest first."),
    "Operation": OPERATION,
    "Refund": record("An operation that gives money back.", **OPERATION["properties"], currency=CURRENCY),
    "RefundPage": _page("Refund", "Newest first."),
    "Dispute": DISPUTE,
    "DisputePage": _page("Dispute", "Newest first."),
    "Discrepancy": DISCREPANCY,
    "Event": EVENT,
    "EventPage": _page("Event", "Oldest first."),
    "Balances": record("The merchant's balances.", results=_list("One for each currency.", BALANCE)),
    "SavedMethod": SAVED_METHOD,
    "SavedMethodPage": _page("SavedMethod", "Newest first."),
    "CustomerToken": CUSTOMER_TOKEN,
}

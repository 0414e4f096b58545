"""Why a payment is disputed, in plain words."""

# By the name that an adapter may give as `Evidence.reason`, then by Visa's, Mastercard's, Amex's and SEPA's codes.
_REASONS = {
    "The cardholder says that they did not make this payment.": (
        "fraudulent 10.1 10.2 10.3 10.4 10.5 4837 4840 4849 4870 4871 F24 F29 4540"
    ),
    "The cardholder does not recognise the payment on their statement.": "unrecognized 4863 6321",
    "The buyer says that the goods or the service never came.": "product_not_received 13.1 4855 C08 4554",
    "The buyer says that the goods were faulty or not as described.": (
        "product_unacceptable 13.3 13.4 13.5 C31 C32 4553"
    ),
    "The buyer says that a refund is due and has not come.": "credit_not_processed 13.6 13.7 4860 C02 C04 C05 4513",
    "The buyer says that they had canceled the subscription.": "subscription_canceled 13.2 4841 C28 4544",
    "The buyer says that they paid twice for one order.": "duplicate 12.6 12.6.1 12.6.2 4834 P08 C14 4512 4515",
    "The buyer says that the amount or the currency was wrong.": "12.3 12.5 4831 4846 P05 P23 4507",
    "The bank says that the payment was not properly authorized.": "11.1 11.2 11.3 4808 A01 A02 A08 4521",
    "The buyer has a complaint about the order.": "general customer_initiated 4853",
    "The account holder says that they did not allow this debit.": "debit_not_authorized MD01",
    "The buyer's account did not have enough money.": "insufficient_funds AM04",
    "The account holder has had the debit returned, and need give no cause.": "MD06 MS02",
    "The buyer's account details were wrong.": "incorrect_account_details AC01",
    "The buyer's bank could not process the payment.": "bank_cannot_process check_returned AC04 AC06 AG01 MS03",
    "The bank says that the payment broke the card scheme's rules.": "noncompliant",
}
REASONS = {name: text for text, names in _REASONS.items() for name in names.split()}


def describe_reason(reason: str, code: str = "") -> str:
    """A reason that is new to us is given as the provider wrote it."""
    return REASONS.get(reason) or REASONS.get(code) or reason.replace("_", " ") or "The provider has given no reason."

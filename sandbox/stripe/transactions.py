"""Balance transactions: one for each movement of an account's money.

Besides Stripe's fields, each notes `_payout` (the automatic payout that took it), `_stuck` (no payout ever will),
`_facing` (the signed amount and currency as the buyer saw them) and `_misstated` (`_facing` is wrong on purpose).
"""

from sandbox import pricing
from sandbox.days import day_of, midnight
from sandbox.objects import Selection
from sandbox.pricing import Money, Settled
from sandbox.stripe.account import Account, new_id, public
from sandbox.stripe.currencies import EXPONENTS
from sandbox.wire import Json

KIND = "balance_transaction"
PROCESSING_FEES = "Stripe processing fees"
SOURCE_KINDS = {"ch": "charge", "py": "charge", "re": "refund", "du": "dispute", "po": "payout"}


def record(
    account: Account,
    settled: Settled,
    *,
    type: str,
    category: str,
    description: str | None,
    source: str | None = None,
    fee: int = 0,
    facing: Money | None = None,
    at_once: bool = False,
) -> Json:
    transaction = {
        "id": new_id("txn"),
        "object": KIND,
        **amounts(settled, fee, "Dispute fee" if category == "dispute" else PROCESSING_FEES),
        "available_on": account.now if at_once else midnight(account.now, days_later=pricing.AVAILABLE_AFTER_DAYS),
        "balance_type": "payments",
        "created": account.now,
        "description": description,
        "reporting_category": category,
        "source": source,
        "type": type,
        "_facing": facing and [facing.amount, facing.currency.lower()],
        "_misstated": False,
        "_payout": None,
        "_stuck": False,
    }
    account.add(transaction, parent=source)
    return transaction


def amounts(settled: Settled, fee: int, fee_description: str = PROCESSING_FEES) -> Json:
    currency = settled.currency.lower()
    detail = {"amount": fee, "application": None, "currency": currency, "description": fee_description}
    return {
        "amount": settled.amount,
        "currency": currency,
        "exchange_rate": float(settled.rate) if settled.rate else None,
        "fee": fee,
        "fee_details": [detail | {"type": "stripe_fee"}] if fee else [],
        "net": settled.amount - fee,
    }


def convert(money: Money, moment: int) -> Settled:
    return pricing.convert(money, exponent=EXPONENTS[money.currency.lower()], day=day_of(moment))


def for_capture(account: Account, charge: Json, amount: int) -> Json:
    money = Money(amount, charge["currency"].upper())
    settled, method = convert(money, account.now), charge["payment_method_details"]["type"]
    return record(
        account,
        settled,
        type="charge" if method == "card" else "payment",
        category="charge",
        description=charge["description"],
        source=charge["id"],
        fee=pricing.capture_fee(settled.amount, method),
        facing=money,
    )


def for_failed_debit(account: Account, charge: Json) -> Json:
    """The fee is not returned."""
    taken = account.get(KIND, charge["balance_transaction"])
    return _give_back(account, taken, type="payment_failure_refund", category="charge_failure", description="FAILED")


def for_refund(account: Account, refund: Json) -> Json:
    return _withdraw(account, refund, type="refund", category="refund", description="REFUND FOR CHARGE")


def for_uncaptured_rest(account: Account, refund: Json) -> Json:
    category = "partial_capture_reversal"
    return _withdraw(account, refund, type="refund", category=category, description="REFUND FOR CHARGE")


def for_refund_failure(account: Account, refund: Json) -> Json:
    taken = account.get(KIND, refund["balance_transaction"])
    return _give_back(account, taken, type="refund_failure", category="refund_failure", description="REFUND FAILURE")


def for_dispute(account: Account, dispute: Json) -> Json:
    description = f"Chargeback withdrawal for {dispute['charge']}"
    fee = pricing.DISPUTE_FEE
    return _withdraw(account, dispute, type="adjustment", category="dispute", description=description, fee=fee)


def for_won_dispute(account: Account, dispute: Json) -> Json:
    """The fee is not returned."""
    taken = account.get(KIND, dispute["balance_transactions"][0]["id"])
    description = f"Chargeback reversal for {dispute['charge']}"
    return _give_back(account, taken, type="adjustment", category="dispute_reversal", description=description)


def shown(account: Account, transaction: Json) -> Json:
    return public(transaction) | {"status": status(account, transaction)}


def status(account: Account, transaction: Json) -> str:
    """Never stored, because the clock can go either way."""
    return "pending" if transaction["_stuck"] or transaction["available_on"] > account.now else "available"


def source_of(account: Account, transaction: Json) -> Json | None:
    source = transaction["source"]
    return account.get(SOURCE_KINDS[source.partition("_")[0]], source) if source else None


def in_balance(account: Account) -> list[Json]:
    """The rest add up to nothing: each automatic payout cancels the transactions that it took."""
    return account.world.objects.all(Selection(account.id, KIND, equal={"_payout": None}))


def _withdraw(account: Account, source: Json, *, type: str, category: str, description: str, fee: int = 0) -> Json:
    money = Money(-source["amount"], source["currency"].upper())
    return record(
        account,
        convert(money, account.now),
        type=type,
        category=category,
        description=description,
        source=source["id"],
        fee=fee,
        facing=money,
    )


def _give_back(account: Account, taken: Json, *, type: str, category: str, description: str) -> Json:
    """At the rate of the day on which it was taken, so that the two cancel."""
    amount, currency = taken["_facing"]
    money = Money(-amount, currency.upper())
    return record(
        account,
        convert(money, taken["created"]),
        type=type,
        category=category,
        description=description,
        source=taken["source"],
        facing=money,
    )

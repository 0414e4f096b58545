"""Discrepancies made to order in an account's balance transactions and payouts."""

from collections.abc import Callable
from functools import partial

from sandbox.control_input import BadControl
from sandbox.objects import PAYMENT_TAG, Selection
from sandbox.plants import Plant, PlantKind
from sandbox.pricing import HOME, Money, Settled, capture_fee
from sandbox.stripe import categories, charges, currencies, intents, payouts, transactions
from sandbox.stripe.account import Account
from sandbox.wire import Json


def make(account: Account, plant: Plant) -> Json:
    if plant.kind not in MAKERS:
        raise BadControl(f"Stripe has no {plant.kind}.")
    return MAKERS[plant.kind](account, plant)


def _external_charge(account: Account, plant: Plant) -> Json:
    currency = currencies.currency(plant.currency or HOME, "currency")
    intent = intents.create(account, {"amount": plant.amount, "currency": currency, "description": plant.text})
    intents.confirm(account, intent, {"payment_method": "pm_card_visa"})
    return charges.latest(account, intent)


def _missing(account: Account, plant: Plant) -> Json:
    transaction = _unpaid_capture(account, plant)
    account.world.objects.remove(transaction["id"])
    account.save(account.get("charge", transaction["source"]), balance_transaction=None)
    return transaction


def _wrong_amount(account: Account, plant: Plant) -> Json:
    """The fee stays, so that the net is wrong by the same amount."""
    transaction = _unpaid_capture(account, plant)
    amount, currency = transaction["_facing"]
    if amount + plant.amount <= 0:
        raise BadControl(f"'amount' must leave something of the {amount} that was captured.")
    money = Money(amount + plant.amount, currency.upper())
    return _misstate(account, transaction, money, fee=transaction["fee"])


def _wrong_currency(account: Account, plant: Plant) -> Json:
    transaction = _unpaid_capture(account, plant)
    amount, right = transaction["_facing"]
    wrong = currencies.currency(plant.currency or ("eur" if right == "usd" else "usd"), "currency")
    if wrong == right:
        raise BadControl(f"'currency' must differ from the payment's, which is {right.upper()}.")
    money = Money(amount, wrong.upper())
    fee = capture_fee(transactions.convert(money, transaction["created"]).amount)
    return _misstate(account, transaction, money, fee=fee)


def _misstate(account: Account, transaction: Json, money: Money, *, fee: int) -> Json:
    settled = transactions.convert(money, transaction["created"])
    facing = [money.amount, money.currency.lower()]
    account.save(transaction, **transactions.amounts(settled, fee), _facing=facing, _misstated=True)
    return transaction


def _duplicate(account: Account, plant: Plant) -> Json:
    charge = _captured_charge(account, plant)
    return transactions.for_capture(account, charge, charge["amount_captured"])


def _unsettled(account: Account, plant: Plant) -> Json:
    transaction = _unpaid_capture(account, plant)
    account.save(transaction, _stuck=True)
    return transaction


def _deduction(type: str, description: str, account: Account, plant: Plant) -> Json:
    money = plant.held_money()
    settled = Settled(-money.amount, money.currency)
    return _record(account, settled, type, plant.text or description)


def _movement(account: Account, plant: Plant) -> Json:
    money, type = plant.held_money(), plant.named_type()
    if type in ("topup", "topup_reversal"):
        account.world.bank.fund(account.id, money, provider=payouts.NAME_AT_BANK)
    return _record(account, Settled(money.amount, money.currency), type, plant.text)


def _record(account: Account, settled: Settled, type: str, text: str | None) -> Json:
    return transactions.record(account, settled, type=type, category=categories.category_of(type), description=text)


def _failed_payout(account: Account, plant: Plant) -> Json:
    equal = {"status": "paid"} | ({"currency": plant.currency.lower()} if plant.currency else {})
    newest = account.world.objects.page(Selection(account.id, "payout", equal=equal), 1)
    if not newest:
        raise BadControl("There is no paid payout to fail. Settle first.")
    payouts.fail(account, newest[0])
    return newest[0]


def _captured_charge(account: Account, plant: Plant) -> Json:
    if plant.payment_id is None:
        raise BadControl(f"{plant.kind} needs a 'payment_id'.")
    tags = [(PAYMENT_TAG, plant.payment_id)]
    found = account.world.objects.page(
        Selection(account.id, "payment_intent", tags=tags, equal={"status": "succeeded"}), 1
    )
    if not found:
        raise BadControl(f"This account has no captured payment {plant.payment_id}.")
    return charges.latest(account, found[0])


def _unpaid_capture(account: Account, plant: Plant) -> Json:
    """A payout stays the sum of its transactions, so one that it has taken cannot change."""
    charge = _captured_charge(account, plant)
    if charge["balance_transaction"] is None:
        raise BadControl(f"The capture of {plant.payment_id} is already missing.")
    transaction = account.get(transactions.KIND, charge["balance_transaction"])
    if transaction["_payout"]:
        raise BadControl(f"The capture of {plant.payment_id} has been paid out. Plant {plant.kind} before settling.")
    return transaction


MAKERS: dict[PlantKind, Callable[[Account, Plant], Json]] = {
    PlantKind.EXTERNAL_CHARGE: _external_charge,
    PlantKind.MISSING: _missing,
    PlantKind.WRONG_AMOUNT: _wrong_amount,
    PlantKind.WRONG_CURRENCY: _wrong_currency,
    PlantKind.DUPLICATE: _duplicate,
    PlantKind.UNSETTLED: _unsettled,
    PlantKind.FEE: partial(_deduction, "stripe_fee", "Radar for Fraud Teams"),
    PlantKind.RESERVE: partial(_deduction, "reserved_funds", "Reserved funds"),
    # One of Stripe's own, so that the reply still conforms, but one that does not say what it is for.
    PlantKind.UNKNOWN_TYPE: partial(_deduction, "adjustment", "Adjustment"),
    PlantKind.MOVEMENT: _movement,
    PlantKind.FAILED_PAYOUT: _failed_payout,
}

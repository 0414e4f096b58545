"""Discrepancies made to order in an account's entries and payouts."""

from collections.abc import Callable
from functools import partial

from sandbox.adyen import batches, entries, external, payments
from sandbox.adyen.account import CAPTURE, ENTRY, PAYMENT, PAYOUT, REFUND, Account
from sandbox.adyen.currencies import EXPONENTS
from sandbox.control_input import BadControl
from sandbox.plants import Plant, PlantKind
from sandbox.pricing import HOME, Money, capture_fee
from sandbox.wire import Json


def make(account: Account, plant: Plant) -> Json:
    if plant.currency and plant.currency not in EXPONENTS:
        raise BadControl(f"Adyen does not take {plant.currency}.")
    return MAKERS[plant.kind](account, plant)


def _external_charge(account: Account, plant: Plant) -> Json:
    if plant.amount < 0:
        raise BadControl("'amount' must be positive.")
    request = {
        "amount": {"value": plant.amount, "currency": plant.currency or HOME},
        "merchantAccount": account.merchant,
        "reference": plant.text or "External sale",
    }
    return payments.start(account, payments.terms_of(request), "pm_card_visa")


def _missing(account: Account, plant: Plant) -> Json:
    entry = _unbatched_capture(account, plant)
    account.world.objects.remove(entry["id"])
    return entry


def _wrong_amount(account: Account, plant: Plant) -> Json:
    """The fee stays, so that the net is wrong by the same amount."""
    entry = _unbatched_capture(account, plant)
    money = Money(entry["gross"] + plant.amount, entry["gross_currency"])
    if money.amount <= 0:
        raise BadControl(f"'amount' must leave something of the {entry['gross']} that was captured.")
    account.save(entry, **entries.amounts(money, entry["created"], fee=entry["fee"]))
    return entry


def _wrong_currency(account: Account, plant: Plant) -> Json:
    entry = _unbatched_capture(account, plant)
    right = entry["gross_currency"]
    money = Money(entry["gross"], plant.currency or ("EUR" if right == "USD" else "USD"))
    if money.currency == right:
        raise BadControl(f"'currency' must differ from the payment's, which is {right}.")
    fee = capture_fee(entries.convert(money, entry["created"]).amount)
    account.save(entry, **entries.amounts(money, entry["created"], fee=fee))
    return entry


def _duplicate(account: Account, plant: Plant) -> Json:
    payment = _captured_payment(account, plant)
    return entries.for_capture(account, payment, account.get(CAPTURE, payment["capture"]))


def _unsettled(account: Account, plant: Plant) -> Json:
    entry = _unbatched_capture(account, plant)
    account.save(entry, stuck=True)
    return entry


def _deduction(type: str, description: str, account: Account, plant: Plant) -> Json:
    money = plant.held_money()
    return entries.adjust(account, type, Money(-money.amount, money.currency), plant.text or description)


def _movement(account: Account, plant: Plant) -> Json:
    money, type = plant.held_money(), plant.named_type()
    if type in ("MerchantPayin", "MerchantPayinReversed"):
        account.world.bank.fund(account.id, money, provider=batches.NAME_AT_BANK)
    return entries.adjust(account, type, money, plant.text or "")


def _settled_externally(account: Account, plant: Plant) -> Json:
    """The payment's later refunds and chargebacks follow its capture."""
    entry = _unbatched_capture(account, plant)
    for body in (entry, _captured_payment(account, plant)):
        account.save(body, acquirer=external.ACQUIRER)
    return entry


def _refund_not_cleared(account: Account, plant: Plant) -> Json:
    """The buyer keeps the money, so there is no webhook and no movement."""
    refund = _newest_refund(account, plant)
    if not (taken := account.all(ENTRY, parent=refund["id"], type="Refunded", undone=None)):
        raise BadControl(f"The refund of {plant.payment_id} has been credited already.")
    entries.undo(account, taken[-1], "RefundNotCleared")
    return refund


def _refund_cleared(account: Account, plant: Plant) -> Json:
    refund = _newest_refund(account, plant)
    entries.withdraw(account, "Refunded", account.get(PAYMENT, refund["payment"]), refund)
    return refund


def _newest_refund(account: Account, plant: Plant) -> Json:
    if not (found := account.all(REFUND, parent=_captured_payment(account, plant)["id"], status="succeeded")):
        raise BadControl(f"The payment {plant.payment_id} has no refund.")
    return found[-1]


def _failed_payout(account: Account, plant: Plant) -> Json:
    paid = [payout for payout in account.all(PAYOUT, status="paid") if plant.currency in (None, payout["currency"])]
    if not paid:
        raise BadControl("There is no paid payout to fail. Settle first.")
    batches.fail_payout(account, paid[-1], plant.text)
    return paid[-1]


def _captured_payment(account: Account, plant: Plant) -> Json:
    if plant.payment_id is None:
        raise BadControl(f"{plant.kind} needs a 'payment_id'.")
    for payment in reversed(account.with_reference(PAYMENT, plant.payment_id)):
        if payment["status"] == "captured":
            return payment
    raise BadControl(f"This account has no captured payment {plant.payment_id}.")


def _unbatched_capture(account: Account, plant: Plant) -> Json:
    """A report never changes, so neither can an entry that a batch has taken."""
    found = account.all(ENTRY, parent=_captured_payment(account, plant)["capture"], type="Settled", undone=None)
    if not found:
        raise BadControl(f"The capture of {plant.payment_id} is already missing.")
    if found[0]["batch"]:
        raise BadControl(f"The capture of {plant.payment_id} has been paid out. Plant {plant.kind} before settling.")
    return found[0]


MAKERS: dict[PlantKind, Callable[[Account, Plant], Json]] = {
    PlantKind.EXTERNAL_CHARGE: _external_charge,
    PlantKind.MISSING: _missing,
    PlantKind.WRONG_AMOUNT: _wrong_amount,
    PlantKind.WRONG_CURRENCY: _wrong_currency,
    PlantKind.DUPLICATE: _duplicate,
    PlantKind.UNSETTLED: _unsettled,
    PlantKind.FEE: partial(_deduction, "Fee", "Transaction Fees"),
    PlantKind.RESERVE: partial(_deduction, "DepositCorrection", "Deposit correction"),
    # One of Adyen's own, but one that a card merchant seldom meets.
    PlantKind.UNKNOWN_TYPE: partial(_deduction, "ManualCorrected", "Manual correction"),
    PlantKind.MOVEMENT: _movement,
    PlantKind.SETTLED_EXTERNALLY: _settled_externally,
    PlantKind.REFUND_NOT_CLEARED: _refund_not_cleared,
    PlantKind.REFUND_CLEARED: _refund_cleared,
    PlantKind.FAILED_PAYOUT: _failed_payout,
}

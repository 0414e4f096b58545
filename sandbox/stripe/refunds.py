"""Refunds, which can be slow and can fail after they have succeeded."""

from sandbox import cards
from sandbox.movements import Kind
from sandbox.stripe import charges, disputes, transactions
from sandbox.stripe.account import Account, new_id
from sandbox.stripe.cards import card_for
from sandbox.stripe.checks import merged_metadata
from sandbox.stripe.currencies import check_step, display
from sandbox.stripe.errors import StripeError
from sandbox.wire import Json

SETTLE = "stripe.settle_refund"
FAIL = "stripe.fail_refund"
REFUND_SECONDS = 180 * 24 * 3600


def create(account: Account, intent: Json, params: Json) -> Json:
    charge = _refundable_charge(account, intent)
    currency = charge["currency"]
    remaining = _charged(charge) - charge["amount_refunded"]
    amount = params.get("amount", remaining)
    check_step(amount, currency, "amount")
    if amount > remaining:
        raise StripeError(
            f"Refund amount ({display(amount, currency)}) is greater than unrefunded amount on charge "
            f"({display(remaining, currency)})",
            code="amount_too_large",
            param="amount",
        )
    card = card_for(account, charge["payment_method"])
    refund = _new(account, charge, amount, params)
    later = account.world.clock.now() + cards.LATER_SECONDS
    if card.refunds_wait:
        refund.update(status="pending", pending_reason="processing")
        account.schedule(SETTLE, refund, due=later)
    else:
        _pay(account, intent, refund)
    if card.refunds_fail:
        account.schedule(FAIL, refund, due=later)
    account.add(refund, parent=intent["id"])
    _add_refunded(account, charge, amount)
    account.emit("refund.created", refund)
    account.emit("charge.refunded", charge)
    if charge["refunded"]:  # Only inquiries can be open now, and a full refund ends them.
        for inquiry in disputes.undecided(account, intent):
            disputes.close(account, inquiry, "won")
    return refund


def show_release(account: Account, intent: Json) -> None:
    """As API versions before basil do: all of the hold was charged, and what was not captured is a refund."""
    charge = charges.latest(account, intent)
    refund = _new(account, charge, charge["amount"] - charge["amount_captured"], {})
    if not refund["amount"]:
        return
    if charge["captured"]:
        account.world.objects.remove(charge["balance_transaction"])
        charge["balance_transaction"] = transactions.for_capture(account, charge, charge["amount"])["id"]
        refund["balance_transaction"] = transactions.for_uncaptured_rest(account, refund)["id"]
    charge["_released"] = refund["amount"]
    account.add(refund, parent=intent["id"])
    _add_refunded(account, charge, refund["amount"])
    account.emit("refund.created", refund)
    account.emit("charge.refunded", charge)


def settle(account: Account, refund: Json) -> None:
    del refund["pending_reason"]
    _pay(account, account.get("payment_intent", refund["payment_intent"]), refund)
    account.save(refund, status="succeeded")
    account.emit("refund.updated", refund)


def fail(account: Account, refund: Json) -> None:
    """A refund that was still pending had moved nothing, so there is nothing to reverse."""
    if refund["status"] == "failed":
        raise StripeError(f"Refund {refund['id']} has already failed.")
    if refund["status"] == "succeeded":
        intent = account.get("payment_intent", refund["payment_intent"])
        account.move(Kind.REFUND_REVERSAL, intent, refund["amount"], reference=refund["id"])
        refund["failure_balance_transaction"] = transactions.for_refund_failure(account, refund)["id"]
    for timer in (SETTLE, FAIL):
        account.world.timers.clear(timer, refund["id"])
    refund.pop("pending_reason", None)
    account.save(refund, status="failed", failure_reason="expired_or_canceled_card")
    _add_refunded(account, account.get("charge", refund["charge"]), -refund["amount"])
    account.emit("refund.failed", refund)
    account.emit("refund.updated", refund)


def _new(account: Account, charge: Json, amount: int, params: Json) -> Json:
    return {
        "id": new_id("re"),
        "object": "refund",
        "amount": amount,
        "balance_transaction": None,
        "charge": charge["id"],
        "created": account.now,
        "currency": charge["currency"],
        "metadata": merged_metadata({}, params.get("metadata", {})),
        "payment_intent": charge["payment_intent"],
        "reason": params.get("reason"),
        "status": "succeeded",
    }


def _charged(charge: Json) -> int:
    return int(charge["amount_captured"] + charge.get("_released", 0))


def _pay(account: Account, intent: Json, refund: Json) -> None:
    account.move(Kind.REFUND, intent, refund["amount"], reference=refund["id"])
    refund["balance_transaction"] = transactions.for_refund(account, refund)["id"]


def _refundable_charge(account: Account, intent: Json) -> Json:
    if intent["status"] == "requires_capture":
        raise StripeError(f"PaymentIntent {intent['id']} is uncaptured. Cancel it instead of refunding it.")
    if intent["status"] != "succeeded":
        raise StripeError(f"PaymentIntent {intent['id']} does not have a successful charge to refund.")
    charge = charges.latest(account, intent)
    if not all(dispute["is_charge_refundable"] for dispute in disputes.of_intent(account, intent)):
        raise StripeError(f"Charge {charge['id']} has been charged back; cannot refund it.", code="charge_disputed")
    if charge["payment_method_details"]["type"] != "card" and account.now > charge["created"] + REFUND_SECONDS:
        raise StripeError(f"Charge {charge['id']} is more than 180 days old, and can no longer be refunded.")
    if charge["refunded"]:
        raise StripeError(f"Charge {charge['id']} has already been refunded.", code="charge_already_refunded")
    return charge


def _add_refunded(account: Account, charge: Json, amount: int) -> None:
    total = charge["amount_refunded"] + amount
    account.save(charge, amount_refunded=total, refunded=total == _charged(charge))

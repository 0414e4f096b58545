"""Disputes. An inquiry takes no money until it is escalated, and a lost chargeback can go to appeal."""

from sandbox.objects import Selection
from sandbox.stripe import charges, transactions
from sandbox.stripe.account import Account, new_id
from sandbox.stripe.currencies import check_step
from sandbox.stripe.errors import StripeError
from sandbox.wire import Json

OPEN = "stripe.open_dispute"
PAGE_PATH = "/stripe/dashboard/disputes/"
EVIDENCE_SECONDS = 14 * 24 * 3600
FINAL = ("warning_closed", "won", "lost")


def open_for(account: Account, intent: Json, amount: int | None = None, *, inquiry: bool = False) -> Json:
    """By default for all that was captured: a bank takes no account of refunds or other disputes."""
    if intent["status"] != "succeeded":
        raise StripeError(f"PaymentIntent {intent['id']} has not been captured, so it cannot be disputed.")
    charge = charges.latest(account, intent)
    method = charge["payment_method_details"]["type"]
    if method in ("ideal", "bancontact"):
        raise StripeError(f"A payment by {method} cannot be disputed.")
    amount = amount or charge["amount_captured"]
    check_step(amount, charge["currency"], "amount")
    if amount > charge["amount_captured"]:
        raise StripeError(f"The disputed amount is greater than what charge {charge['id']} captured.")
    dispute: Json = {
        "id": new_id("du"),
        "object": "dispute",
        "amount": amount,
        "balance_transactions": [],
        "charge": charge["id"],
        "created": account.now,
        "currency": charge["currency"],
        "evidence": {},
        "evidence_details": _deadline(account),
        "is_charge_refundable": True,
        "livemode": False,
        "metadata": {},
        "payment_intent": intent["id"],
        "reason": "debit_not_authorized" if method == "sepa_debit" else "fraudulent",
        "status": "warning_needs_response",
    }
    account.add(dispute, parent=intent["id"])
    account.save(charge, disputed=True)
    account.world.timers.clear(OPEN, intent["id"])
    if method == "sepa_debit":  # It is lost from the start.
        _charge_back(account, dispute, "charge.dispute.created", status="lost")
        account.emit("charge.dispute.closed", dispute)
    elif inquiry:
        account.emit("charge.dispute.created", dispute)
    else:
        _charge_back(account, dispute, "charge.dispute.created")
    return dispute


def answer(account: Account, dispute: Json) -> None:
    details = dispute["evidence_details"] | {"has_evidence": True, "submission_count": 1}
    account.save(dispute, status=dispute["status"].replace("needs_response", "under_review"), evidence_details=details)
    account.emit("charge.dispute.updated", dispute)


def escalate(account: Account, dispute: Json) -> None:
    if _is_inquiry(dispute):
        _charge_back(account, dispute, "charge.dispute.updated")
    elif dispute["status"] == "lost":
        account.save(dispute, status="appeal_needs_response", evidence_details=_deadline(account))
        account.emit("charge.dispute.updated", dispute)
    else:
        raise StripeError(f"Dispute {dispute['id']} is neither an inquiry nor lost.")


def close(account: Account, dispute: Json, status: str) -> None:
    if _is_inquiry(dispute) and status == "won":
        status = "warning_closed"
    elif _is_inquiry(dispute):
        escalate(account, dispute)
    if status == "won":
        reversal = transactions.for_won_dispute(account, dispute)
        dispute["balance_transactions"].append(transactions.shown(account, reversal))
    account.save(dispute, status=status, is_charge_refundable=status != "lost")
    account.emit("charge.dispute.closed", dispute)
    if status == "won":
        account.emit("charge.dispute.funds_reinstated", dispute)


def of_intent(account: Account, intent: Json) -> list[Json]:
    """Oldest first."""
    return account.world.objects.all(Selection(account.id, "dispute", parent=intent["id"]))


def undecided(account: Account, intent: Json) -> list[Json]:
    return [dispute for dispute in of_intent(account, intent) if dispute["status"] not in FINAL]


def _is_inquiry(dispute: Json) -> bool:
    return bool(dispute["status"].startswith("warning_"))


def _deadline(account: Account) -> Json:
    return {"due_by": account.now + EVIDENCE_SECONDS, "has_evidence": False, "past_due": False, "submission_count": 0}


def _charge_back(account: Account, dispute: Json, event_type: str, *, status: str = "needs_response") -> None:
    dispute["balance_transactions"].append(transactions.shown(account, transactions.for_dispute(account, dispute)))
    account.save(dispute, status=status, is_charge_refundable=False, evidence_details=_deadline(account))
    account.emit(event_type, dispute)
    account.emit("charge.dispute.funds_withdrawn", dispute)

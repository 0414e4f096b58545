"""Refunds. A refund's `status` is `pending`, `succeeded` or `failed`, and Adyen may retry a failed one by itself."""

from sandbox.adyen import disputes, entries
from sandbox.adyen.account import ENTRY, PAYMENT, REFUND, Account
from sandbox.adyen.errors import Rejected
from sandbox.adyen.notifications import notify
from sandbox.cards import CARDS, LATER_SECONDS
from sandbox.movements import Kind
from sandbox.wire import Json

SUCCEED = "adyen.succeed_refund"
FAIL = "adyen.fail_refund"


def refundable(account: Account, payment: Json) -> int:
    refunds = account.all(REFUND, parent=payment["id"])
    taken = sum(refund["amount"]["value"] for refund in refunds if refund["status"] != "failed")
    return int(payment.get("captured", 0) - taken)


def create(account: Account, payment: Json, modification: Json) -> None:
    if payment["status"] != "captured":
        raise Rejected("Transaction hasn't been captured, refund not possible")
    if modification["amount"]["currency"] != payment["amount"]["currency"]:
        raise Rejected("The currency differs from that of the payment")
    if not 0 < modification["amount"]["value"] <= refundable(account, payment):
        raise Rejected("Requested refund amount too high")
    if modification["amount"]["value"] > refundable(account, payment) - disputes.charged_back(account, payment):
        raise Rejected("Already disputed, no balance available for new requested refund")
    refund = account.add(REFUND, modification | {"payment": payment["id"], "status": "pending"}, parent=payment["id"])
    card = CARDS[payment["card"]]
    if card.refunds_wait:
        account.schedule(SUCCEED, refund, after_seconds=LATER_SECONDS)
    else:
        succeed(account, refund)
    if card.refunds_fail:
        account.schedule(FAIL, refund, after_seconds=LATER_SECONDS)


def succeed(account: Account, refund: Json) -> None:
    payment = account.get(PAYMENT, refund["payment"])
    account.save(refund, status="succeeded")
    account.move(Kind.REFUND, payment, refund)
    entries.withdraw(account, "Refunded", payment, refund)
    notify(account, "REFUND", payment, refund)


def fail(account: Account, refund: Json) -> None:
    payment = account.get(PAYMENT, refund["payment"])
    if refund["status"] == "succeeded":
        [entry] = account.all(ENTRY, parent=refund["id"], type="Refunded", undone=None)
        entries.undo(account, entry, "RefundedReversed")
        account.move(Kind.REFUND_REVERSAL, payment, refund)
        notify(account, "REFUND_FAILED", payment, refund, reason="Refund Failed")
    else:
        notify(account, "REFUND", payment, refund, success=False, reason="Refund Failed")
    account.save(refund, status="failed")
    for timer in (SUCCEED, FAIL):
        account.world.timers.clear(timer, refund["id"])

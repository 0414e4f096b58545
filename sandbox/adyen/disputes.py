"""Disputes. Each keeps one reference through all its events.

A dispute's `status` is `inquiry`, `open`, `reversed`, `prearbitration`, `won` or `lost`. A reversal is not final: the
bank can still answer it with a second chargeback.
"""

from sandbox.adyen import entries
from sandbox.adyen.account import DISPUTE, ENTRY, PAYMENT, Account, timestamp
from sandbox.adyen.errors import Rejected
from sandbox.adyen.notifications import notify
from sandbox.cards import CARDS
from sandbox.days import DAY_SECONDS
from sandbox.pricing import DISPUTE_FEE
from sandbox.wire import Json

OPEN = "adyen.open_dispute"
PAGE_PATH = "/adyen/ca/payments/"
REASON, REASON_CODE = "Other Fraud-Card Absent Environment", " 10.4"
DEBIT_BOUNCED, DEBIT_RETURNED = ("AM04", "Insufficient Funds"), ("MD06", "Refund Request By End Customer")
DEFENSE_SECONDS = 14 * DAY_SECONDS
FINAL = ("won", "lost")
# Until a risk setting is turned on, these name only the payment.
BARE_EVENTS = ("CHARGEBACK_REVERSED", "SECOND_CHARGEBACK", "PREARBITRATION_WON", "PREARBITRATION_LOST")


def open_for(
    account: Account, payment: Json, value: int | None = None, *, inquiry: bool = False, bare: bool = False
) -> None:
    """By default for all that was captured: a bank takes no account of refunds or other disputes."""
    if payment["status"] != "captured":
        raise Rejected("The payment has not been captured, so it cannot be disputed")
    card = CARDS[payment["card"]]
    if not card.can_hold:
        raise Rejected(f"A payment by {payment['brand']} cannot be disputed")
    amount = payment["amount"] | {"value": value or payment["captured"]}
    if amount["value"] > payment["captured"]:
        raise Rejected("The disputed amount is greater than what was captured")
    fields = {"reference": None, "amount": amount, "payment": payment["id"], "status": "inquiry", "bare": bare}
    dispute = account.add(DISPUTE, fields, parent=payment["id"])
    account.world.timers.clear(OPEN, payment["id"])
    if card.takes_seconds:
        _return_debit(account, payment, dispute, DEBIT_BOUNCED if card.bounces else DEBIT_RETURNED)
    elif inquiry:
        _tell(account, dispute, "REQUEST_FOR_INFORMATION", "Unresponded", rfiReasonCode="6341", **_deadline(account))
    else:
        escalate(account, dispute)


def answer(account: Account, dispute: Json) -> None:
    _tell(account, dispute, "INFORMATION_SUPPLIED", "Responded" if dispute["status"] == "inquiry" else "Pending")


def escalate(account: Account, dispute: Json) -> None:
    if dispute["status"] == "inquiry":
        account.save(dispute, status="open")
        entries.withdraw(account, "Chargeback", account.get(PAYMENT, dispute["payment"]), dispute, fee=DISPUTE_FEE)
        for code in ("NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK"):
            _tell(account, dispute, code, "Undefended", defendable="true", **_deadline(account))
    elif dispute["status"] == "reversed":
        account.save(dispute, status="prearbitration")
        _tell(account, dispute, "PREARBITRATION_OPEN", "Undefended", **_deadline(account))
    else:
        raise Rejected("The dispute is neither an inquiry nor reversed")


def reverse(account: Account, dispute: Json) -> None:
    if dispute["status"] != "open":
        raise Rejected("The dispute has no chargeback to reverse")
    [entry] = account.all(ENTRY, parent=dispute["id"])
    entries.undo(account, entry, "ChargebackReversed")
    account.save(dispute, status="reversed")
    _tell(account, dispute, "CHARGEBACK_REVERSED", "Pending")


def win(account: Account, dispute: Json) -> None:
    if dispute["status"] == "open":
        reverse(account, dispute)
    code = "PREARBITRATION_WON" if dispute["status"] == "prearbitration" else "ISSUER_RESPONSE_TIMEFRAME_EXPIRED"
    _tell(account, dispute, code, "Won")
    account.save(dispute, status="won")


def lose(account: Account, dispute: Json) -> None:
    if dispute["status"] == "inquiry":
        escalate(account, dispute)
    if dispute["status"] == "open":
        _tell(account, dispute, "DISPUTE_DEFENSE_PERIOD_ENDED", "Lost")
    else:
        if dispute["status"] == "prearbitration":
            _tell(account, dispute, "PREARBITRATION_LOST", "Lost")
        entries.withdraw(account, "SecondChargeback", account.get(PAYMENT, dispute["payment"]), dispute)
        _tell(account, dispute, "SECOND_CHARGEBACK", "Lost")
    account.save(dispute, status="lost")


def of_payment(account: Account, payment: Json) -> list[Json]:
    """Oldest first. A data directory of version 0.1.0 has the status of its one dispute on the payment."""
    older = {"payment": payment["id"], "status": payment.get("dispute_status"), "bare": False}
    return [older | dispute for dispute in account.all(DISPUTE, parent=payment["id"])]


def newest_undecided(account: Account, payment: Json) -> Json:
    undecided = [dispute for dispute in of_payment(account, payment) if dispute["status"] not in FINAL]
    if not undecided:
        raise Rejected("The payment has no open dispute")
    return undecided[-1]


def charged_back(account: Account, payment: Json) -> int:
    """What the buyer's bank has taken and not given back."""
    return sum(d["amount"]["value"] for d in of_payment(account, payment) if d["status"] in ("open", "lost"))


def _return_debit(account: Account, payment: Json, dispute: Json, cause: tuple[str, str]) -> None:
    """It cannot be defended, so no event follows."""
    account.save(dispute, status="lost")
    entries.withdraw(account, "Chargeback", payment, dispute, fee=DISPUTE_FEE)
    code, reason = cause
    notify(account, "CHARGEBACK", payment, dispute, reason=reason, additionalData={"chargebackReasonCode": code})


def _deadline(account: Account) -> dict[str, str]:
    return {"defensePeriodEndsAt": timestamp(account.now + DEFENSE_SECONDS)}


def _tell(account: Account, dispute: Json, code: str, status: str, **more: str) -> None:
    payment = account.get(PAYMENT, dispute["payment"])
    additional = {"chargebackReasonCode": REASON_CODE, "chargebackSchemeCode": payment["brand"], **more}
    subject = payment if dispute["bare"] and code in BARE_EVENTS else dispute
    additional |= {"disputeStatus": status}
    notify(account, code, payment, subject, reason=REASON, additionalData=additional, amount=dispute["amount"])

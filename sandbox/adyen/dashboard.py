"""What a person can do in the Customer Area, or Adyen or a bank by itself, without the API client knowing."""

from collections.abc import Callable

from sandbox.adyen import captures, disputes, holds, payments, refunds, sessions
from sandbox.adyen.account import PAYMENT, REFERENCE_TAG, REFUND, SESSION, Account, acting, new_psp_reference
from sandbox.adyen.errors import Rejected
from sandbox.control_input import BadControl, choice, count, flag, text
from sandbox.wire import Json
from sandbox.world import World

Action = Callable[[Account, Json, Json], Json]


def act(world: World, order: Json) -> Json | None:
    """A reference can have many payments, so the action falls on the newest that allows it."""
    if "payment_id" in order:
        object_id = world.objects.newest_tagged(REFERENCE_TAG, text(order, "payment_id")) or ""
    else:
        object_id = text(order, "refund") if "refund" in order else ""
    owners = (world.objects.owner(kind, object_id) for kind in (PAYMENT, SESSION, REFUND))
    if (account_id := next(filter(None, owners), None)) is None:
        return None
    with acting(world, account_id) as account:
        reasons = []
        for subject in _subjects(account, order):
            try:
                return ACTIONS[order["action"]](account, subject, order)
            except Rejected as rejection:
                reasons.append(f"{rejection}.")
        raise BadControl(reasons[0] if reasons else "Nobody has paid on this payment's page.")


def _subjects(account: Account, order: Json) -> list[Json]:
    """Newest first. Within one second, a payment counts as newer than a session."""
    if "payment_id" not in order:
        return [account.get(PAYMENT, account.get(REFUND, order["refund"])["payment"])]
    kinds = (SESSION, PAYMENT) if order["action"] in ("authorize", "expire") else (PAYMENT,)
    found = [subject for kind in kinds for subject in account.with_reference(kind, order["payment_id"])]
    return sorted(found, key=lambda subject: subject["created"])[::-1]


def _modification(payment: Json, order: Json, default: int) -> Json:
    value = default if order.get("amount") is None else count(order, "amount")
    return {"id": new_psp_reference(), "reference": None, "amount": payment["amount"] | {"value": value}}


def _authorize(account: Account, subject: Json, order: Json) -> Json:
    """A page or a challenge that is already over is paid again, as a new payment."""
    if subject["object"] == SESSION:
        offered = subject.get("offers") or ["pm_card_visa"]
        return payments.start(account, subject, choice(order, "token", offered) if "token" in order else offered[0])
    if subject["proof"] is None:
        raise Rejected("The payment has no session or challenge")
    payment = subject if subject["status"] == "challenged" else payments.start(account, subject, subject["card"])
    payments.finish_challenge(account, payment, passed=True)
    return payment


def _capture(account: Account, payment: Json, order: Json) -> Json:
    captures.capture(account, payment, _modification(payment, order, payment["amount"]["value"]))
    return payment


def _fail_capture(account: Account, payment: Json, order: Json) -> Json:
    captures.fail(account, payment)
    return payment


def _recapture(account: Account, payment: Json, order: Json) -> Json:
    captures.recapture(account, payment)
    return payment


def _cancel(account: Account, payment: Json, order: Json) -> Json:
    holds.cancel(account, payment, _modification(payment, {}, payment["amount"]["value"]))
    return payment


def _expire(account: Account, subject: Json, order: Json) -> Json:
    if subject["object"] == PAYMENT:
        holds.lapse(account, subject)
    elif sessions.is_paid(account, subject):
        raise Rejected("The session has been paid")
    else:
        account.save(subject, expires=account.now)
    return subject


def _refund(account: Account, payment: Json, order: Json) -> Json:
    modification = _modification(payment, order, refunds.refundable(account, payment))
    refunds.create(account, payment, modification)
    return account.get(REFUND, modification["id"])


def _fail_refund(account: Account, payment: Json, order: Json) -> Json:
    refund = _newest_refund(account, payment, order, "pending", "succeeded")
    refunds.fail(account, refund)
    return refund


def _retry_refund(account: Account, payment: Json, order: Json) -> Json:
    """It goes through even if the amount has been refunded again since, which is the danger of reissuing one."""
    refund = _newest_refund(account, payment, order, "failed")
    refunds.succeed(account, refund)
    return refund


def _newest_refund(account: Account, payment: Json, order: Json, *statuses: str) -> Json:
    for refund in reversed(account.all(REFUND, parent=payment["id"])):
        if refund["status"] in statuses and order.get("refund") in (None, refund["id"]):
            return refund
    raise Rejected(f"The payment has no such refund that is {' or '.join(statuses)}")


def _dispute(account: Account, payment: Json, order: Json) -> Json:
    value = None if order.get("amount") is None else count(order, "amount")
    disputes.open_for(account, payment, value, inquiry=flag(order, "inquiry"), bare=flag(order, "bare"))
    return payment


def _answer_dispute(account: Account, payment: Json, order: Json) -> Json:
    disputes.answer(account, disputes.newest_undecided(account, payment))
    return payment


def _escalate_dispute(account: Account, payment: Json, order: Json) -> Json:
    disputes.escalate(account, disputes.newest_undecided(account, payment))
    return payment


def _close_dispute(account: Account, payment: Json, order: Json) -> Json:
    endings = {"won": disputes.win, "lost": disputes.lose, "reversed": disputes.reverse}
    endings[choice(order, "status", endings)](account, disputes.newest_undecided(account, payment))
    return payment


ACTIONS: dict[str, Action] = {
    "authorize": _authorize,
    "capture": _capture,
    "fail_capture": _fail_capture,
    "recapture": _recapture,
    "cancel": _cancel,
    "expire": _expire,
    "refund": _refund,
    "fail_refund": _fail_refund,
    "retry_refund": _retry_refund,
    "dispute": _dispute,
    "answer_dispute": _answer_dispute,
    "escalate_dispute": _escalate_dispute,
    "close_dispute": _close_dispute,
}

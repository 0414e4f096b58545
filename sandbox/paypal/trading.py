"""Sales, refunds, disputes and withdrawals, each with its movements of the running balance."""

import secrets
from datetime import timedelta

from sandbox import pricing
from sandbox.days import DAY_SECONDS, day_of
from sandbox.movements import Kind, Movement
from sandbox.paypal import NAME_AT_BANK
from sandbox.paypal.account import (
    CAPTURE,
    DISPUTE,
    REFUND,
    Account,
    exponent_of,
    money_json,
    new_id,
    unprocessable,
    written,
)
from sandbox.pricing import Money
from sandbox.wire import Json

ANSWER_DAYS = 10
OUTCOMES = {"won": "RESOLVED_SELLER_FAVOUR", "lost": "RESOLVED_BUYER_FAVOUR"}


def sell(account: Account, money: Money, order: str) -> Json:
    """A currency that the account does not hold is converted at once."""
    fee, id = pricing.capture_fee(money.amount), new_id()
    parts = {"gross_amount": money.amount, "paypal_fee": fee, "net_amount": money.amount - fee}
    resource = _resource(account, id, money, invoice_id=order) | {
        "final_capture": True,
        "seller_receivable_breakdown": {name: money_json(amount, money.currency) for name, amount in parts.items()},
        "links": [_link(account, "self", f"captures/{id}")],
    }
    capture = account.add(CAPTURE, id, resource, amount=money.amount, currency=money.currency, fee=fee)
    account.book("T0006", money, fee=fee, id=id, invoice_id=order)
    _convert(account, Money(money.amount - fee, money.currency), id)
    account.world.movements.record(account.id, Movement(Kind.CAPTURE, id, money.amount, money.currency, id))
    account.emit("PAYMENT.CAPTURE.COMPLETED", "capture", resource)
    return capture


def refund(account: Account, capture: Json, money: Money | None, invoice_id: str = "") -> Json:
    earlier = account.all(REFUND, parent=capture["id"])
    left = capture["amount"] - sum(one["amount"] for one in earlier)
    money = money or Money(left, capture["currency"])
    if not left:
        raise unprocessable("CAPTURE_FULLY_REFUNDED", "The capture has already been fully refunded.")
    if money.currency != capture["currency"]:
        raise unprocessable("REFUND_CAPTURE_CURRENCY_MISMATCH", "A refund must be in the currency of its capture.")
    if money.amount > left:
        raise unprocessable("REFUND_AMOUNT_EXCEEDED", "The amount is more than is left of the capture.")
    if invoice_id and any(one["resource"].get("invoice_id") == invoice_id for one in earlier):
        raise unprocessable("DUPLICATE_INVOICE_ID", "The invoice id has been used before.")
    if any(one["is_holding"] or one["was_lost"] for one in account.all(DISPUTE, parent=capture["id"])):
        raise unprocessable("REFUND_NOT_PERMITTED_DUE_TO_CHARGEBACK", "The capture has a chargeback.")
    id = new_id()
    links = [_link(account, "self", f"refunds/{id}"), _link(account, "up", f"captures/{capture['id']}")]
    resource = _resource(account, id, money, invoice_id=invoice_id) | {"links": links}
    made = account.add(REFUND, id, resource, parent=capture["id"], amount=money.amount)
    account.change(capture, status="REFUNDED" if money.amount == left else "PARTIALLY_REFUNDED")
    _take(account, "T1107", money, capture, id=id, invoice_id=invoice_id)
    account.world.movements.record(account.id, Movement(Kind.REFUND, capture["id"], money.amount, money.currency, id))
    account.emit("PAYMENT.CAPTURE.REFUNDED", "refund", resource)
    return made


def open_dispute(account: Account, capture: Json, amount: int | None, *, inquiry: bool) -> Json:
    """A claim holds the payment's net until it is decided. An inquiry holds nothing."""
    id, amount = f"PP-D-{secrets.randbelow(10**9)}", amount or capture["amount"]
    resource = {
        "dispute_id": id,
        "create_time": written(account.now),
        "update_time": written(account.now),
        "disputed_transactions": [{"seller_transaction_id": capture["id"]}],
        "reason": "MERCHANDISE_OR_SERVICE_NOT_RECEIVED",
        "status": "WAITING_FOR_SELLER_RESPONSE",
        "dispute_amount": money_json(amount, capture["currency"]),
        "dispute_life_cycle_stage": "INQUIRY" if inquiry else "CHARGEBACK",
        "dispute_channel": "INTERNAL",
        "seller_response_due_date": written(account.now + ANSWER_DAYS * DAY_SECONDS),
    }
    notes = {"amount": amount, "held": max(amount - capture["fee"], 1), "hold": new_id(), "was_lost": False}
    dispute = account.add(DISPUTE, id, resource, parent=capture["id"], is_holding=not inquiry, **notes)
    if not inquiry:
        held = Money(-dispute["held"], capture["currency"])
        account.book("T1110", held, id=dispute["hold"], parent=capture["id"], transaction_status="P")
    account.emit("CUSTOMER.DISPUTE.CREATED", "dispute", resource)
    return dispute


def answer_dispute(account: Account, dispute: Json) -> None:
    account.change(dispute, status="UNDER_REVIEW")
    account.emit("CUSTOMER.DISPUTE.UPDATED", "dispute", dispute["resource"])


def close_dispute(account: Account, capture: Json, dispute: Json, status: str) -> None:
    if dispute["is_holding"]:
        held = Money(dispute["held"], capture["currency"])
        account.book("T1111", held, id=dispute["hold"], parent=capture["id"], transaction_status="D")
    if status == "lost":
        _take(account, "T1201", Money(dispute["amount"], capture["currency"]), capture)
        fee_in = capture["currency"] if capture["currency"] in pricing.HELD else pricing.HOME
        account.book("T0106", Money(-pricing.DISPUTE_FEE, fee_in), parent=capture["id"])
    dispute |= {"is_holding": False, "was_lost": status == "lost"}
    account.change(dispute, status="RESOLVED", dispute_outcome={"outcome_code": OUTCOMES[status]})
    account.emit("CUSTOMER.DISPUTE.RESOLVED", "dispute", dispute["resource"])


def reverse(account: Account, capture: Json) -> None:
    """Without a dispute, as when the buyer's bank debit comes back."""
    money, id = Money(capture["amount"], capture["currency"]), new_id()
    _take(account, "T1106", money, capture, id=id)
    resource = _resource(account, id, money) | {"links": [_link(account, "up", f"captures/{capture['id']}")]}
    account.emit("PAYMENT.CAPTURE.REVERSED", "refund", resource)


def withdraw(account: Account, money: Money) -> Json:
    trace = f"{secrets.randbelow(10**13):013}"
    info = account.book("T0403", Money(-money.amount, money.currency), bank_reference_id=trace)["resource"]
    day = day_of(account.now) + timedelta(days=1)
    account.world.bank.receive_payout(
        account.id, info["transaction_id"], money, day=day, sender=NAME_AT_BANK, trace=trace
    )
    return dict(info)


def _take(account: Account, code: str, money: Money, capture: Json, *, id: str = "", invoice_id: str = "") -> None:
    taken = Money(-money.amount, money.currency)
    info = account.book(code, taken, id=id, parent=capture["id"], invoice_id=invoice_id)["resource"]
    _convert(account, taken, info["transaction_id"])


def _convert(account: Account, money: Money, parent: str) -> None:
    settled = pricing.convert(money, exponent=exponent_of(money.currency), day=day_of(account.now))
    if settled.currency != money.currency:
        account.book("T0200", Money(-money.amount, money.currency), parent=parent)
        account.book("T0200", Money(settled.amount, settled.currency), parent=parent)


def _resource(account: Account, id: str, money: Money, **more: str) -> Json:
    times = dict.fromkeys(["create_time", "update_time"], written(account.now))
    named = {name: value for name, value in more.items() if value}
    return {"id": id, "status": "COMPLETED", "amount": money_json(money.amount, money.currency), **named, **times}


def _link(account: Account, rel: str, path: str) -> Json:
    return {"href": f"{account.world.url}/v2/payments/{path}", "rel": rel, "method": "GET"}

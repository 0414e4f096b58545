"""A SEPA debit is `processing` for days. The balance lists it as pending from its start, and a failure takes it out."""

from sandbox import pricing
from sandbox.cards import Card
from sandbox.days import midnight
from sandbox.movements import Kind
from sandbox.stripe import charges, disputes, transactions
from sandbox.stripe.account import Account
from sandbox.stripe.cards import card_for
from sandbox.wire import Json

END = "stripe.end_debit"
BOUNCED = {"code": "insufficient_funds", "message": "The customer's account has insufficient funds."}


def begin(account: Account, intent: Json, charge: Json, card: Card) -> None:
    ends_at = account.now + card.takes_seconds
    transaction = transactions.for_capture(account, charge, intent["amount"])
    account.save(transaction, available_on=midnight(ends_at, days_later=pricing.AVAILABLE_AFTER_DAYS))
    taken = {"captured": True, "amount_captured": intent["amount"], "balance_transaction": transaction["id"]}
    account.save(charge, status="pending", paid=False, **taken)
    account.save(intent, status="processing")
    account.schedule(END, intent, due=ends_at)
    account.emit("charge.pending", charge)
    account.emit("payment_intent.processing", intent)


def end(account: Account, intent: Json) -> None:
    charge = charges.latest(account, intent)
    card = card_for(account, charge["payment_method"])
    (_bounce if card.bounces else _succeed)(account, intent, charge)
    if card.returns_after_seconds:
        account.schedule(disputes.OPEN, intent, due=account.now + card.returns_after_seconds)
    if intent["_session"]:
        session = account.get("checkout.session", intent["_session"])
        account.save(session, payment_status="unpaid" if card.bounces else "paid")
        account.emit(f"checkout.session.async_payment_{charge['status']}", session)


def _succeed(account: Account, intent: Json, charge: Json) -> None:
    account.save(charge, status="succeeded", paid=True)
    account.save(intent, status="succeeded", amount_received=intent["amount"])
    for kind in (Kind.AUTHORIZE, Kind.CAPTURE):
        account.move(kind, intent, intent["amount"])
    account.emit("charge.succeeded", charge)
    account.emit("payment_intent.succeeded", intent)


def _bounce(account: Account, intent: Json, charge: Json) -> None:
    failure = {"failure_code": BOUNCED["code"], "failure_message": BOUNCED["message"]}
    taken_out = transactions.for_failed_debit(account, charge)
    account.save(charge, status="failed", failure_balance_transaction=taken_out["id"], **failure)
    error = {"type": "card_error", "charge": charge["id"], **BOUNCED}
    account.save(intent, status="requires_payment_method", payment_method=None, last_payment_error=error)
    account.emit("charge.failed", charge)
    account.emit("payment_intent.payment_failed", intent)

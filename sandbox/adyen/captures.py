"""Captures, which can fail after they succeeded and then succeed again under the same reference."""

from sandbox.adyen import disputes, entries, holds
from sandbox.adyen.account import CAPTURE, ENTRY, Account
from sandbox.adyen.errors import Rejected
from sandbox.adyen.notifications import notify
from sandbox.cards import CARDS, LATER_SECONDS
from sandbox.movements import Kind
from sandbox.wire import Json


def capture(account: Account, payment: Json, modification: Json) -> None:
    """A payment has one capture at a time, and a partial one releases the rest."""
    if modification["amount"]["currency"] != payment["amount"]["currency"]:
        raise Rejected("The currency differs from that of the payment")
    if payment["status"] == "captured" or modification["amount"]["value"] > payment["amount"]["value"]:
        raise Rejected("Insufficient balance on payment")
    take(account, payment, modification)
    notify(account, "CAPTURE", payment, modification)


def take(account: Account, payment: Json, modification: Json) -> None:
    """Capture without a webhook, as Adyen does when capture is not manual."""
    holds.end(account, payment, "captured")
    _book(account, payment, account.add(CAPTURE, modification, parent=payment["id"]))


def fail(account: Account, payment: Json) -> None:
    """The payment is authorised again, so it can be captured or cancelled."""
    if payment["status"] != "captured":
        raise Rejected("The payment has no capture to fail")
    failed = account.get(CAPTURE, payment["capture"])
    for entry in account.all(ENTRY, parent=failed["id"], type="Settled", undone=None):
        if entry["batch"]:
            entries.undo(account, entry, "SettledReversed")
        else:
            account.world.objects.remove(entry["id"])
    account.world.timers.clear(disputes.OPEN, payment["id"])
    holds.place(account, payment)
    account.move(Kind.CAPTURE_REVERSAL, payment, failed)
    notify(account, "CAPTURE_FAILED", payment, failed, reason="Capture Failed")


def recapture(account: Account, payment: Json) -> None:
    if payment["status"] != "authorised" or "capture" not in payment:
        raise Rejected("The payment has no failed capture to repeat")
    holds.end(account, payment, "captured")
    repeated = account.get(CAPTURE, payment["capture"])
    _book(account, payment, repeated)
    notify(account, "CAPTURE", payment, repeated, reason="Transaction Recaptured")


def _book(account: Account, payment: Json, taken: Json) -> None:
    account.save(payment, capture=taken["id"], captured=taken["amount"]["value"])
    account.move(Kind.CAPTURE, payment, taken)
    entries.for_capture(account, payment, taken)
    card = CARDS[payment["card"]]
    # Adyen has confirmed a debit long before the bank answers, so even a lack of funds comes as a chargeback.
    if (card.gets_disputed or card.bounces or card.returns_after_seconds) and not disputes.of_payment(account, payment):
        after = card.takes_seconds + card.returns_after_seconds or LATER_SECONDS
        account.schedule(disputes.OPEN, payment, after_seconds=after)

"""Entries: one for each movement of an account's money, and later one row of a settlement report.

`gross` is signed and in the payment's currency. `net` and `fee` are in `currency`, which the account holds. `batch` is
the id of the batch that took the entry, and `undone` that of the entry which reverses it. `acquirer` names one that
pays the merchant itself.
"""

from sandbox import pricing
from sandbox.adyen.account import ENTRY, Account
from sandbox.adyen.currencies import EXPONENTS
from sandbox.cards import CARDS
from sandbox.days import day_of, midnight
from sandbox.pricing import Money, Settled
from sandbox.wire import Json

# Which payment and modification an entry is about. One that is about none has free text as its `modification`.
SUBJECT = ("payment", "reference", "brand", "modification", "modification_reference", "acquirer")


def for_capture(account: Account, payment: Json, capture: Json) -> Json:
    money = Money(capture["amount"]["value"], capture["amount"]["currency"])
    fee = pricing.capture_fee(convert(money, account.now).amount, CARDS[payment["card"]].method)
    return _record(account, "Settled", _subject(payment, capture) | amounts(money, account.now, fee=fee))


def withdraw(account: Account, type: str, payment: Json, modification: Json, *, fee: int = 0) -> None:
    money = Money(-modification["amount"]["value"], modification["amount"]["currency"])
    _record(account, type, _subject(payment, modification) | amounts(money, account.now, fee=fee))


def undo(account: Account, entry: Json, type: str) -> None:
    """At the rate of the entry's own day, so that the two cancel. No fee is returned."""
    money = Money(-entry["gross"], entry["gross_currency"])
    subject = {name: entry.get(name) for name in SUBJECT}
    account.save(entry, undone=_record(account, type, subject | amounts(money, entry["created"], fee=0))["id"])


def adjust(account: Account, type: str, money: Money, text: str, *, at_once: bool = False) -> Json:
    fields = dict.fromkeys([*SUBJECT, "gross", "gross_currency", "rate"]) | {"modification": text}
    return _record(account, type, fields | {"net": money.amount, "fee": 0, "currency": money.currency}, at_once=at_once)


def convert(money: Money, moment: int) -> Settled:
    return pricing.convert(money, exponent=EXPONENTS[money.currency], day=day_of(moment))


def amounts(money: Money, moment: int, *, fee: int) -> Json:
    """A report's rate maps major unit to major unit."""
    settled = convert(money, moment)
    shift = EXPONENTS[money.currency] - EXPONENTS[settled.currency]
    return {
        "gross": money.amount,
        "gross_currency": money.currency,
        "rate": f"{settled.rate.scaleb(shift):f}" if settled.rate else "1",
        "net": settled.amount - fee,
        "fee": fee,
        "currency": settled.currency,
    }


def _subject(payment: Json, modification: Json) -> Json:
    return {
        "payment": payment["id"],
        "reference": payment["reference"],
        "brand": payment["brand"],
        "modification": modification["id"],
        "modification_reference": modification["reference"],
        "acquirer": payment.get("acquirer"),
    }


def _record(account: Account, type: str, fields: Json, *, at_once: bool = False) -> Json:
    available_on = account.now if at_once else midnight(account.now, days_later=pricing.AVAILABLE_AFTER_DAYS)
    state = {"type": type, "available_on": available_on, "batch": None, "undone": None, "stuck": False}
    return account.add(ENTRY, fields | state, parent=fields["modification"])

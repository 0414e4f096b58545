"""Discrepancies made to order. Those at the bank are made here; the rest are each provider's to make."""

from dataclasses import asdict, dataclass
from enum import StrEnum

from sandbox.bank import Bank, BankFault, new_line
from sandbox.control_input import BadControl, choice, currency_code, text, whole
from sandbox.pricing import HELD, HOME, Money
from sandbox.wire import Json

FIELDS = ("kind", "payment_id", "amount", "currency", "text", "type")
DEFAULT_AMOUNT = 1000
# The most that one line of a camt.053's remittance text holds.
MAX_TEXT_LENGTH = 140


class PlantKind(StrEnum):
    EXTERNAL_CHARGE = "external_charge"
    MISSING = "missing"
    WRONG_AMOUNT = "wrong_amount"
    WRONG_CURRENCY = "wrong_currency"
    DUPLICATE = "duplicate"
    UNSETTLED = "unsettled"
    FEE = "fee"
    RESERVE = "reserve"
    UNKNOWN_TYPE = "unknown_type"
    MOVEMENT = "movement"
    SETTLED_EXTERNALLY = "settled_externally"
    REFUND_NOT_CLEARED = "refund_not_cleared"
    REFUND_CLEARED = "refund_cleared"
    FAILED_PAYOUT = "failed_payout"
    LOST_PAYOUT = "lost_payout"
    SHORT_PAYOUT = "short_payout"
    BARE_PAYOUT = "bare_payout"
    STRAY_DEPOSIT = "stray_deposit"
    UNRELATED = "unrelated"


AT_BANK = frozenset({*map(PlantKind, BankFault), PlantKind.STRAY_DEPOSIT, PlantKind.UNRELATED})


@dataclass(frozen=True)
class Plant:
    kind: PlantKind
    payment_id: str | None
    amount: int
    currency: str | None
    text: str | None
    type: str | None

    def held_money(self) -> Money:
        if self.currency and self.currency not in HELD:
            raise BadControl(f"For {self.kind}, 'currency' must be one of: {', '.join(HELD)}.")
        return Money(self.amount, self.currency or HOME)

    def named_type(self) -> str:
        if self.type is None:
            raise BadControl(f"{self.kind} needs a 'type'.")
        return self.type


def read(order: Json) -> Plant:
    plant = Plant(
        kind=PlantKind(choice(order, "kind", list(PlantKind))),
        payment_id=text(order, "payment_id") if "payment_id" in order else None,
        amount=whole(order, "amount") if "amount" in order else DEFAULT_AMOUNT,
        currency=currency_code(order, "currency") if "currency" in order else None,
        text=text(order, "text") if "text" in order else None,
        type=text(order, "type") if "type" in order else None,
    )
    if plant.amount == 0:
        raise BadControl("'amount' must not be 0.")
    if plant.text and (len(plant.text) > MAX_TEXT_LENGTH or not plant.text.isprintable()):
        raise BadControl(f"'text' must be one line of at most {MAX_TEXT_LENGTH} characters.")
    return plant


def plant_at_bank(bank: Bank, account: str, plant: Plant, *, sender: str) -> Json:
    money = plant.held_money()
    if plant.kind is PlantKind.STRAY_DEPOSIT:
        line = new_line(bank.today(), money, sender, plant.text or f"{sender} PAYOUT")
    elif plant.kind is PlantKind.UNRELATED:
        spent = Money(-money.amount, money.currency)
        line = new_line(bank.today(), spent, "EXAMPLE PROPERTIES", plant.text or "Office rent")
    else:
        shortfall = plant.amount if plant.kind is PlantKind.SHORT_PAYOUT else 0
        bank.expect_fault(account, BankFault(plant.kind), amount=shortfall, currency=plant.currency)
        return {"kind": plant.kind, "amount": shortfall, "currency": plant.currency}
    bank.book(account, line)
    return asdict(line) | {"day": line.day.isoformat()}

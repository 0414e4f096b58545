from dataclasses import dataclass
from datetime import date

from core.tables.omissions import LeftOut
from reconciliation.formats.document import BankRow


@dataclass(slots=True, kw_only=True)
class Entry:
    """A row with a date and an amount, while it is still open whether it is booked, and for how much."""

    number: int
    day: date
    account: str
    currency: str
    amount: int
    # What was charged, whether or not it is part of `amount`.
    fee: int
    balance: int | None
    text: str
    counterparty: str
    reference: str
    # A status that may or may not mean booked.
    unknown_word: str = ""
    # The cell in which it is worded like a balance or a total, and whether the row says nothing else.
    label: str = ""
    label_is_alone: bool = False

    def row(self) -> BankRow:
        return BankRow(
            booked_on=self.day,
            amount=self.amount,
            currency=self.currency,
            text=self.text,
            counterparty=self.counterparty,
            reference=self.reference,
        )

    def left_out(self, cause: str) -> LeftOut:
        return LeftOut(f"Row {self.number}", cause, f"{self.day} {self.counterparty} {self.text}"[:200])


class UnknownWord(Exception):
    """The reading cannot go on until a person says what this word means."""

    def __init__(self, message: str, word: str) -> None:
        super().__init__(message)
        self.word = word

"""What a provider reports of its balance, in the one form that its API and its files both take.

Amounts are ISO minor units. Money that comes into the balance is positive.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Literal, Protocol

from core.tables.headers import Header
from core.tables.omissions import Omissions
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from providers.following import Sale

# A row without an id of its own has the key `ref:REFERENCE:GROSS`, by which it is known under its real one too.
BY_REFERENCE = "ref:"


class Category(StrEnum):
    CAPTURE = "capture"
    REFUND = "refund"
    CAPTURE_REVERSAL = "capture_reversal"
    REFUND_REVERSAL = "refund_reversal"
    CHARGEBACK = "chargeback"  # Positive when it is reversed.
    FEE = "fee"
    RESERVE = "reserve"  # Positive when it is released.
    PAYOUT = "payout"  # Positive when the provider debits the bank account.
    PAYOUT_REVERSAL = "payout_reversal"  # A payout failed, and is back in the balance.
    CARRY = "carry"  # Moves a balance from one batch to the next.
    OTHER = "other"


class Purpose(StrEnum):
    """What a line is booked as, where its category does not say."""

    EXPENSE = "expense"
    LOAN = "loan"
    CARD_SPENDING = "card_spending"
    PLATFORM_INCOME = "platform_income"
    TRANSFER = "transfer"
    CUSTOMER_FUNDS = "customer_funds"
    # One leg of an exchange between two of the account's balances.
    CONVERSION = "conversion"
    TOP_UP = "top_up"
    TOP_UP_REVERSAL = "top_up_reversal"
    # The buyer has the money, and the provider has credited it back. Also the debit that may follow.
    UNCLEARED_REFUND = "uncleared_refund"
    # A debit that was listed as money while it was under way, and the line that took it out again.
    FAILED_DEBIT = "failed_debit"
    # Tells of money that another line moves, or that only a bank statement can prove.
    NOTICE = "notice"
    # These two are part of an operation that another line is matched to.
    UNCAPTURED = "uncaptured"
    INSTALLMENT = "installment"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReportRow:
    """One movement of the balance, with `net = gross - fee` in the settlement currency."""

    # The same wherever this movement is reported, and no other movement's.
    key: str
    category: Category
    # The provider's own word for it.
    type: str
    occurred_at: datetime
    currency: str
    gross: int
    fee: int
    net: int
    available_on: date | None = None
    # What the buyer paid or got back, signed like `gross`, if the report says.
    payment_amount: int | None = None
    payment_currency: str = ""
    # Ours, where the provider echoes them.
    operation_id: str = ""
    payment_id: str = ""
    order_id: str = ""
    # The provider's ids of the payment, and of the charge, refund, dispute or payout that made this row.
    payment_reference: str = ""
    reference: str = ""
    # The payout that this row is part of or, on a payout's own row, that payout.
    payout_reference: str = ""
    # Text by which a payout's own row can be found on a bank statement.
    bank_reference: str = ""
    # Which of the provider's accounts it is from, if the report says.
    account_code: str = ""
    description: str = ""
    # Another acquirer pays it to the merchant, so it is in neither the provider's balance nor its payouts.
    is_external: bool = False
    # Of a capture that is not ours, where an API tells more than a line keeps.
    sale: Sale | None = field(default=None, compare=False)


class PayoutState(StrEnum):
    IN_TRANSIT = "in_transit"
    PAID = "paid"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class PayoutRow:
    """`amount` is what the bank account gets."""

    reference: str
    currency: str
    amount: int
    state: PayoutState
    created_at: datetime
    arrives_on: date | None = None
    # Whether the provider says which rows it is made of. A manual payout is just an amount.
    itemized: bool = True
    bank_reference: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class PaymentRow:
    """A payment as the provider lists it. It tells nothing reliable about the balance."""

    payment_reference: str
    # The charge, where a list names that and not the payment.
    reference: str = ""
    created_at: datetime
    currency: str
    amount: int
    captured: int
    refunded: int
    captured_at: datetime | None = None
    disputed: bool = False
    fee: int = 0
    settlement_currency: str = ""
    settlement_amount: int = 0
    payment_id: str = ""
    order_id: str = ""
    description: str = ""
    customer_email: str = ""
    card_brand: str = ""
    card_last4: str = ""


@dataclass(frozen=True, kw_only=True)
class ProviderFile:
    """`format` is the provider's name. `rows` are of one type, are read lazily and once, and may raise midway."""

    format: str
    rows: Iterable[ReportRow] | Iterable[PayoutRow] | Iterable[PaymentRow]
    content: Literal["balance", "payouts", "payments"] = "balance"
    # Complete once the rows are read. A reader that uses `Header.records` need not give them.
    omissions: Omissions = field(default_factory=Omissions)


class ReportReader(Protocol):
    """Reads a provider's report files. Usually a module, which must be importable without Django's settings.

    With `may_be_a_statement = True`, it leaves a file that goes into a bank account to be read as a bank's table.
    """

    def recognises(self, header: Header) -> bool:
        """Asked of each of the first rows of every CSV file and workbook, whoever made it."""

    def read(self, header: Header, options: ReadOptions, progress: Progress) -> ProviderFile:
        """Raise `UnreadableFile` for a report of this provider's that is of no use."""


class ReportsUnavailable(Exception):
    """The provider could not be asked, or refused. The message says which."""


class ReportSource(Protocol):
    """Reports by API, for a provider that has one."""

    def rows(self, start: datetime, end: datetime, cursor: str) -> tuple[list[ReportRow], str]:
        """One page of the movements from `start` up to `end`, and the cursor of the next, which is empty at the end."""

    def payouts(self, since: datetime) -> Iterator[PayoutRow]: ...

    def rows_of_payout(self, reference: str) -> Iterator[ReportRow]:
        """Nothing while the provider has not itemized it."""

    def payments(self, since: datetime, *, with_holds: bool = False) -> Iterator[PaymentRow]:
        """Those that were captured and, `with_holds`, those that were only authorized."""

    def payment_reference_of(self, reference: str) -> str:
        """The payment that a charge belongs to, or nothing if it has none or is unknown."""

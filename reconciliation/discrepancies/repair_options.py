"""The repairs that fit a discrepancy, the likeliest first, each with the journal that it would post."""

from dataclasses import dataclass
from datetime import date, datetime

from django.db.models import Max

from ledger import manual_journals
from ledger.models import AccountKind, Journal
from ledger.posting import Line, account_id, transfer
from payments.effects.movements import RECEIVABLE_SIGNS
from payments.models import Kind
from providers.reports import Category
from reconciliation.models import Discrepancy, DiscrepancyKind, ReportLine

IMPORT = "import_operation"
ACCEPT = "accept_theirs"
WRITE_OFF = "write_off"
BANK_FEE = "bank_fee"
# The field in which a payout keeps what each of its repairs has given up.
PAYOUT_FIELDS = {WRITE_OFF: "written_off", BANK_FEE: "bank_fee"}

OUT_OF_SUSPENSE = {
    "other_system": ("Book it as another system's", AccountKind.OTHER_SYSTEM),
    "fee": ("Book it as a provider's fee", AccountKind.FEES),
    "reserve": ("Book it as a reserve", AccountKind.RESERVE),
    WRITE_OFF: ("Write it off", AccountKind.WRITE_OFFS),
}


@dataclass(frozen=True)
class RepairOption:
    type: str
    label: str
    entries: list[Line]


def repair_options_for(discrepancy: Discrepancy) -> list[RepairOption]:
    kind, scope = discrepancy.kind, discrepancy.account_id

    def move(label: str, repair_type: str, debit: AccountKind, credit: AccountKind) -> RepairOption:
        entries = transfer(-discrepancy.amount, discrepancy.currency, debit=debit, credit=credit, scope=scope)
        return RepairOption(repair_type, label, entries)

    if discrepancy.line and kind != DiscrepancyKind.MISSING_SETTLEMENT:
        return _for_line(discrepancy, discrepancy.line)
    if kind in (DiscrepancyKind.MISSING_AT_PROVIDER, DiscrepancyKind.LEDGER_IMBALANCE):
        return [move("Write off the difference", WRITE_OFF, AccountKind.WRITE_OFFS, AccountKind.RECEIVABLE)]
    if discrepancy.payout and kind in (DiscrepancyKind.PAYOUT_DIFFERS, DiscrepancyKind.MISSING_SETTLEMENT):
        write_off = move("Write it off", WRITE_OFF, AccountKind.WRITE_OFFS, AccountKind.IN_TRANSIT)
        bank_fee = move("Accept the shortfall as a bank fee", BANK_FEE, AccountKind.BANK_FEES, AccountKind.IN_TRANSIT)
        is_shortfall = kind == DiscrepancyKind.PAYOUT_DIFFERS and 0 < -discrepancy.amount < discrepancy.payout.booked
        return [bank_fee, write_off] if is_shortfall else [write_off]
    if line := discrepancy.bank_line:
        bank = Line(AccountKind.BANK, line.amount, line.currency, line.bank_account_id)
        label, account = OUT_OF_SUSPENSE["other_system"]
        return [RepairOption("other_system", label, [bank, Line(account, -line.amount, line.currency, scope)])]
    return []


def date_of_fact(discrepancy: Discrepancy) -> date | datetime:
    """A repair has the date of what it mends, so that its month ties. The ledger moves it out of a closed month."""
    if discrepancy.line:
        return discrepancy.line.occurred_at
    if operation := discrepancy.operation:
        return operation.occurred_at or operation.finished_at or discrepancy.created_at
    if payout := discrepancy.payout:
        return payout.deposits.aggregate(day=Max("line__booked_on"))["day"] or payout.created_at
    if discrepancy.bank_line:
        return discrepancy.bank_line.booked_on
    # Only a manual journal can move the receivable away from the reports.
    receivable = account_id(
        discrepancy.merchant_id, AccountKind.RECEIVABLE, discrepancy.currency, discrepancy.account_id
    )
    by_hand = Journal.objects.filter(source_key__startswith=manual_journals.PREFIX, entries__account=receivable)
    return by_hand.order_by("pk").values_list("effective_date", flat=True).last() or discrepancy.created_at


def _for_line(discrepancy: Discrepancy, line: ReportLine) -> list[RepairOption]:
    scope = discrepancy.account_id
    if discrepancy.kind in (DiscrepancyKind.WRONG_AMOUNT, DiscrepancyKind.WRONG_CURRENCY):
        return [RepairOption(ACCEPT, "Accept the provider's figures", _accepting(discrepancy, line))]
    if discrepancy.kind == DiscrepancyKind.STALE_STATUS and discrepancy.payment:
        amount = line.gross if line.match.payment_amount is None else line.match.payment_amount
        currency = discrepancy.payment.currency
        entries = transfer(amount, currency, debit=AccountKind.RECEIVABLE, credit=AccountKind.PAYABLE, scope=scope)
        first, order = [RepairOption(IMPORT, "Book it on the payment", entries)], [WRITE_OFF]
    elif line.category == Category.OTHER:
        first, order = [], ["fee", "reserve", "other_system", WRITE_OFF]
    elif discrepancy.kind == DiscrepancyKind.DUPLICATE_REFERENCE:
        first, order = [], [WRITE_OFF, "other_system"]
    else:
        first, order = [], ["other_system", WRITE_OFF]
    return first + [
        RepairOption(
            name, label, transfer(line.net, line.currency, debit=AccountKind.SUSPENSE, credit=account, scope=scope)
        )
        for name in order
        for label, account in [OUT_OF_SUSPENSE[name]]
    ]


def _accepting(discrepancy: Discrepancy, line: ReportLine) -> list[Line]:
    """The line takes the place of our operation in the receivable. The payment itself keeps its amounts."""
    scope, operation, payment = discrepancy.account_id, discrepancy.operation, discrepancy.payment
    if operation is None or payment is None:
        return []
    ours = RECEIVABLE_SIGNS[Kind(operation.kind)] * operation.amount
    entries = [
        Line(AccountKind.SUSPENSE, line.net, line.currency, scope),
        Line(AccountKind.FEES, line.fee, line.currency, scope),
        Line(AccountKind.RECEIVABLE, -ours, payment.currency, scope),
    ]
    if payment.currency == line.currency:
        return [*entries, Line(AccountKind.WRITE_OFFS, ours - line.gross, line.currency, scope)]
    return [
        *entries,
        Line(AccountKind.CONVERSION, ours, payment.currency, scope),
        Line(AccountKind.CONVERSION, -line.gross, line.currency, scope),
    ]

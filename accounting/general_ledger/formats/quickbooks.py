"""QuickBooks Online's journal entries. Rows with the same number are one entry."""

from accounting.general_ledger.codes import LABELS
from accounting.general_ledger.formats.batch import Batch, Line
from core.money import to_major
from core.spreadsheets import to_csv
from ledger.models import AccountKind

MOST_ROWS = 999
HEADING = ["*JournalNo", "*JournalDate", "*AccountName", "*Debits", "*Credits", "Description"]
OPTIONAL = ["Name", "Currency", "Location", "Class"]
DATES = {"mdy": "%m/%d/%Y", "dmy": "%d/%m/%Y"}


def write(batch: Batch) -> bytes:
    rows = [
        [
            *(one.number, one.day.strftime(DATES[batch.settings.quickbooks_dates]), _account_name(line)),
            *(to_major(side, one.currency) if side > 0 else "" for side in (line.amount, -line.amount)),
            *(f"{line.description}: {one.text}", *[""] * len(OPTIONAL)),
        ]
        for one in batch.transactions
        for line in one.lines
    ]
    return to_csv([HEADING + OPTIONAL, *rows])


def _account_name(line: Line) -> str:
    """QuickBooks knows an account by its name, so a code that is only a number gives way to our name for it."""
    if not line.code.isdigit():
        return line.code
    is_subaccount = line.account in (AccountKind.RECEIVABLE, AccountKind.BANK) and line.holder
    return f"{LABELS[line.account]}:{line.holder.replace(':', ' ')}" if is_subaccount else LABELS[line.account]

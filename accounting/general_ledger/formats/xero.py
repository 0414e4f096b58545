"""Xero's manual journals. Rows with the same narration and date are one journal."""

from accounting.general_ledger.formats.batch import Batch
from core.errors import Refusal
from core.money import EXPONENTS, to_major
from core.spreadsheets import to_csv

# Xero takes 300 lines, of which the heading is one.
MOST_ROWS = 299
HEADING = ["*Narration", "*Date", "Description", "*AccountCode", "*TaxRate", "*Amount"]
TRACKING = ["TrackingName1", "TrackingOption1", "TrackingName2", "TrackingOption2"]


def write(batch: Batch) -> bytes:
    """A month's name reads the same in every region."""
    if EXPONENTS[batch.currency] > 2:
        raise Refusal(f"Xero takes two decimals, and {batch.currency} has more. Choose another reporting currency.")
    rows = [
        [
            *(f"{one.number} {one.text}", f"{one.day:%d %b %Y}", line.description, line.code),
            *(batch.settings.xero_tax_rate, to_major(line.amount, one.currency), *[""] * len(TRACKING)),
        ]
        for one in batch.transactions
        for line in one.lines
    ]
    return to_csv([HEADING + TRACKING, *rows])

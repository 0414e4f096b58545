"""A small writer for each general ledger."""

from accounting.general_ledger.formats import datev, plain_text, quickbooks, xero
from accounting.general_ledger.formats.batch import Format

FORMATS = {
    "xero": Format("Xero", "{}-xero.csv", xero.write, most_rows=xero.MOST_ROWS),
    "quickbooks": Format("QuickBooks Online", "{}-quickbooks.csv", quickbooks.write, most_rows=quickbooks.MOST_ROWS),
    "datev": Format("DATEV", "EXTF_{}.csv", datev.write, most_rows=datev.MOST_ROWS),
    "hledger": Format("hledger", "{}.journal", plain_text.write_hledger, is_translated=False),
    "beancount": Format("beancount", "{}.beancount", plain_text.write_beancount, is_translated=False),
}

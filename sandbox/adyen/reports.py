"""Writes the Settlement details report."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, datetime

from sandbox.adyen.account import ENTRY, Account
from sandbox.adyen.currencies import major
from sandbox.wire import Json

COMPANY = "SandboxCompany"
COLUMNS = (
    *("Company Account", "Merchant Account", "Psp Reference", "Merchant Reference", "Payment Method", "Creation Date"),
    *("TimeZone", "Type", "Modification Reference", "Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)"),
    *("Exchange Rate", "Net Currency", "Net Debit (NC)", "Net Credit (NC)", "Commission (NC)", "Markup (NC)"),
    *("Scheme Fees (NC)", "Interchange (NC)", "Payment Method Variant", "Modification Merchant Reference"),
    *("Batch Number", *(f"Reserved{number}" for number in range(4, 11))),
)


def write(account: Account, batches: Iterable[Json]) -> str:
    content = io.StringIO()
    writer = csv.DictWriter(content, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for batch in batches:
        rows = (row_of(batch["merchantAccount"], account.get(ENTRY, entry_id)) for entry_id in batch["entries"])
        writer.writerows(row | {"Batch Number": batch["number"]} for row in rows)
    return content.getvalue()


def row_of(merchant: str, entry: Json) -> Json:
    row = {
        "Company Account": COMPANY,
        "Merchant Account": merchant,
        "Psp Reference": entry["payment"],
        "Merchant Reference": entry["reference"],
        "Payment Method": entry["brand"],
        "Creation Date": f"{datetime.fromtimestamp(entry['created'], UTC):%Y-%m-%d %H:%M:%S}",
        "TimeZone": "UTC",
        "Type": entry["type"],
        "Modification Reference": entry["modification"],
        "Gross Currency": entry["gross_currency"],
        "Exchange Rate": entry["rate"],
        "Net Currency": entry["currency"],
        f"Net {_side(entry['net'])} (NC)": major(abs(entry["net"]), entry["currency"]),
        "Commission (NC)": major(entry["fee"], entry["currency"]) if entry["fee"] else None,
        "Payment Method Variant": entry["brand"],
        "Modification Merchant Reference": entry["modification_reference"],
    }
    if entry["gross"]:
        row[f"Gross {_side(entry['gross'])} (GC)"] = major(abs(entry["gross"]), entry["gross_currency"])
    return row


def _side(amount: int) -> str:
    return "Debit" if amount < 0 else "Credit"

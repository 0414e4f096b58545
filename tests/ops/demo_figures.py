"""The demo's figures from the sandbox's own records. This imports nothing of the product."""

import csv
import io
from collections import Counter
from decimal import Decimal

import requests

DECIMALS = {"JPY": 0, "KWD": 3}
SIGNS = {
    "capture": ("sales", 1),
    "capture_reversal": ("sales", -1),
    "refund": ("refunds", 1),
    "refund_reversal": ("refunds", -1),
}
ADYENS_FEES = ["Commission (NC)", "Markup (NC)", "Scheme Fees (NC)", "Interchange (NC)"]


def figures(sandbox_url, provider, api_key, payment_ids):
    """In major units, by currency and name. A line counts once, and only if the money really moved as it says."""
    found, moved = Counter(), Counter()
    for one in requests.get(f"{sandbox_url}/_control/movements", timeout=30).json():
        if one["payment_id"] in payment_ids and one["kind"] in SIGNS:
            (name, sign), currency = SIGNS[one["kind"]], one["currency"].upper()
            amount = Decimal(one["amount"]).scaleb(-DECIMALS.get(currency, 2))
            found[currency, name] += sign * amount
            moved[one["payment_id"], amount] += one["kind"] == "capture"
    query = {"api_key": api_key} | ({"layout": "full"} if provider == "stripe" else {})
    report = requests.get(f"{sandbox_url}/_control/report", params=query, timeout=30).text
    for row in csv.DictReader(io.StringIO(report)):
        kind, sale, currency, gross, fee = (_stripe if provider == "stripe" else _adyen)(row)
        if kind == "sale":
            moved[sale] -= 1
        if kind != "sale" or moved[sale] >= 0:
            found[currency, "fees"] += fee - gross * (kind == "fee")
            found[currency, "chargebacks"] -= gross * (kind == "chargeback")
    for (currency, name), amount in list(found.items()):
        found[currency, "net"] += amount if name == "sales" else -amount
    return {key: amount for key, amount in found.items() if amount}


def _stripe(row):
    kind = {"charge": "sale", "dispute": "chargeback", "dispute_reversal": "chargeback", "fee": "fee"}.get(
        row["reporting_category"]
    )
    sale = row["payment_metadata[tillbook_payment]"], Decimal(row["customer_facing_amount"] or 0)
    return kind, sale, row["currency"].upper(), Decimal(row["gross"]), Decimal(row["fee"])


def _adyen(row):
    def amount(name):
        return Decimal(row[name] or 0)

    kind = "chargeback" if "Chargeback" in row["Type"] else {"Settled": "sale", "Fee": "fee"}.get(row["Type"])
    fee = sum(map(amount, ADYENS_FEES))
    gross = amount("Net Credit (NC)") - amount("Net Debit (NC)") + fee
    return kind, (row["Merchant Reference"], amount("Gross Credit (GC)")), row["Net Currency"], gross, fee

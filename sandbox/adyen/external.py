"""The External settlement detail report: payments whose acquirer pays the merchant itself. No batch takes them."""

import csv
import io
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator

from sandbox.adyen import entries, reports
from sandbox.adyen.account import ENTRY, Account
from sandbox.days import day_of
from sandbox.pricing import Money
from sandbox.wire import Json

REPORT = "adyen.external_report"
LAYOUT = "external_settlement_details"
ACQUIRER = "AmexExternal"
PAYOUT = "AcquirerPayout"
SENT = {"Settled": "SentForSettle", "Refunded": "SentForRefund"}
COLUMNS = (
    *reports.COLUMNS[: reports.COLUMNS.index("Modification Merchant Reference")],
    *("Acquirer", "MID", "ARN", "Acquirer Reference", "Modification Merchant Reference"),
    *(f"Reserved{number}" for number in range(7, 11)),
)


def close(account: Account, due: list[Json]) -> Json:
    """The acquirer's payout is in the report, and on no statement of the sandbox's bank."""
    name = f"external_settlement_detail_report_{day_of(account.now):%Y_%m_%d}_{len(account.all(REPORT)) + 1}.csv"
    totals: Counter[str] = Counter()
    for entry in due:
        totals[entry["currency"]] += entry["net"]
    paid = [entries.adjust(account, PAYOUT, Money(-net, currency), "") for currency, net in sorted(totals.items())]
    report = account.add(REPORT, {"name": name, "merchantAccount": account.merchant})
    for entry in paid:
        account.save(entry, payment=f"{secrets.randbelow(10**9):09}")
    for entry in due + paid:
        account.save(entry, batch=report["id"])
    account.save(report, entries=[entry["id"] for entry in due + paid])
    return report


def write(account: Account, found: Iterable[Json]) -> str:
    content = io.StringIO()
    writer = csv.DictWriter(content, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for report in found:
        for entry_id in report["entries"]:
            writer.writerows(_rows(report, account.get(ENTRY, entry_id)))
    return content.getvalue()


def _rows(report: Json, entry: Json) -> Iterator[Json]:
    row = reports.row_of(report["merchantAccount"], entry) | {"Acquirer": ACQUIRER, "MID": "9400000001"}
    if entry["type"] in SENT:
        yield {column: value for column, value in row.items() if "(NC)" not in column} | {"Type": SENT[entry["type"]]}
    yield row if entry["type"] == PAYOUT else row | {"Type": f"{entry['type']}ExternallyWithInfo"}

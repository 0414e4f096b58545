"""Where each report is to be had, and the webhook that says so."""

from collections.abc import Mapping
from urllib.parse import quote

from sandbox.adyen import external, reports
from sandbox.adyen.account import BATCH, Account
from sandbox.adyen.errors import AdyenError
from sandbox.objects import Selection
from sandbox.pricing import HOME
from sandbox.wire import Json, Response

PREFIX = "/reports/download/"
LAYOUTS = {"settlement_details": (BATCH, reports.write), external.LAYOUT: (external.REPORT, external.write)}


def announce(account: Account, report: Json) -> None:
    item = {
        "amount": {"value": 0, "currency": HOME},
        "merchantAccountCode": report["merchantAccount"],
        "merchantReference": "",
        "pspReference": _file_name(report),
        "reason": account.world.url + _path_of(report),
        "success": "true",
    }
    account.emit("REPORT_AVAILABLE", item, about=report["id"])


def download(account: Account, path: str) -> Response:
    for kind, write in LAYOUTS.values():
        if found := [report for report in account.all(kind) if _path_of(report) == path]:
            return Response(200, write(account, found).encode(), {"Content-Type": "text/csv; charset=utf-8"})
    raise AdyenError("000", "This account has no such report.", status=404)


def export(account: Account, layout: str, created: Mapping[str, int]) -> str:
    kind, write = LAYOUTS[layout]
    return write(account, account.world.objects.all(Selection(account.id, kind, created=created)))


def _file_name(report: Json) -> str:
    return report.get("name") or f"settlement_detail_report_batch_{report['number']}.csv"


def _path_of(report: Json) -> str:
    return f"{PREFIX}MerchantAccount/{quote(report['merchantAccount'], safe='')}/{_file_name(report)}"

"""Fetch the settlement reports that Adyen announces."""

import json
from typing import IO
from urllib.parse import urlsplit

from core import http
from core.errors import Refusal
from core.secrets import Secret
from providers.models import ProviderAccount
from providers.reports import ReportsUnavailable

SETTLEMENT_REPORT = "settlement_detail_report"
EXTERNAL_REPORT = "external_settlement_detail_report"


def announced(account: ProviderAccount, payload: Secret) -> str:
    item = json.loads(payload.reveal())
    if item["eventCode"] != "REPORT_AVAILABLE" or item["merchantAccountCode"] != account.options["merchant_account"]:
        return ""
    name: str = item["pspReference"]
    return name if name.startswith(SETTLEMENT_REPORT) or EXTERNAL_REPORT in name else ""


def download(account: ProviderAccount, payload: Secret, into: IO[bytes]) -> None:
    """The signature does not cover the address, and the key is sent to it. So only its path is taken on trust."""
    url = json.loads(payload.reveal()).get("reason") or ""
    origin = _origin(account)
    if not url.startswith(f"{origin}/reports/"):
        raise Refusal(f"Its address is not on the account's report host, {urlsplit(origin).netloc}.")
    key = account.secret_option("report_key") or account.api_key
    try:
        status = http.send("GET", url, headers={"X-API-Key": key.reveal() if key else ""}, into=into).status
    except (http.NotSent, http.NoAnswer) as error:
        raise ReportsUnavailable(f"Adyen cannot be reached: {error}.") from error
    if status != 200:
        raise ReportsUnavailable(f"Adyen answered {status}. The key needs the role Merchant Report Download.")


def _origin(account: ProviderAccount) -> str:
    usual = f"ca-{'live' if account.livemode else 'test'}.adyen.com"
    return account.api_url or f"https://{account.options.get('report_host') or usual}"

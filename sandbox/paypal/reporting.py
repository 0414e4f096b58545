"""Transaction Search, balances and the Activity download. The first two are as late as PayPal's may be."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

from sandbox.days import DAY_SECONDS
from sandbox.paypal.account import TRANSACTION, Account, PayPalError, exponent_of, money_json, written
from sandbox.pricing import HOME, major_units
from sandbox.wire import Json

LATE_SECONDS = 3 * 3600
MOST_ITEMS, MOST_ON_A_PAGE = 10_000, 500

TITLES = {
    "en": "Date|Time|TimeZone|Type|Currency|Gross|Fee|Net|Transaction ID|Reference Txn ID|Invoice Number|Balance",
    "de": "Datum|Uhrzeit|Zeitzone|Typ|Währung|Brutto|Gebühr|Netto|Transaktionscode|Zugehöriger Transaktionscode|"
    "Rechnungsnummer|Guthaben",
}
TYPES = {
    "T0006": ("Express Checkout Payment", "PayPal Express-Zahlung"),
    "T0106": ("Chargeback Fee", "Rückbuchungsgebühr"),
    "T0200": ("General Currency Conversion", "Allgemeine Währungsumrechnung"),
    "T0300": ("Bank Deposit to PP Account", "Bankgutschrift auf PayPal-Konto"),
    "T0403": ("General Withdrawal", "Allgemeine Abbuchung"),
    "T1106": ("Payment Reversal", "Zahlungsstornierung"),
    "T1107": ("Payment Refund", "Rückzahlung"),
    "T1110": ("Hold on Balance for Dispute Investigation", "Einbehaltung für Konfliktprüfung"),
    "T1111": ("Cancellation of Hold for Dispute Resolution", "Aufhebung der Einbehaltung zur Konfliktlösung"),
    "T1201": ("Chargeback", "Rückbuchung"),
}


def search(account: Account, query: Mapping[str, str]) -> Json:
    refreshed = account.now - LATE_SECONDS
    try:
        first, last = (int(datetime.fromisoformat(query[name]).timestamp()) for name in ("start_date", "end_date"))
        page, size = int(query.get("page", 1)), int(query.get("page_size", 100))
    except (KeyError, ValueError):
        raise PayPalError(400, "INVALID_REQUEST", message="start_date and end_date are required.") from None
    if not 0 <= last - first <= 31 * DAY_SECONDS or page < 1 or not 1 <= size <= MOST_ON_A_PAGE:
        raise PayPalError(400, "INVALID_REQUEST", message="The range is over 31 days, or the page is out of range.")
    if first > refreshed:
        raise PayPalError(404, "INVALID_REQUEST", message="Data for the given start date is not available.")
    found = [one["resource"] for one in account.all(TRANSACTION, gte=first, lte=min(last, refreshed))]
    found = [one for one in found if query.get("transaction_type") in (None, one["transaction_event_code"])]
    if len(found) > MOST_ITEMS:
        raise PayPalError(400, "RESULTSET_TOO_LARGE", message="The result is over the limit. Narrow the range.")
    details = [{"transaction_info": one} for one in found[(page - 1) * size : page * size]]
    return {
        **({"transaction_details": details} if details else {}),
        "account_number": account.id,
        "start_date": written(first),
        "end_date": written(min(last, refreshed)),
        "last_refreshed_datetime": written(refreshed),
        "page": page,
        "total_items": len(found),
        "total_pages": -(-len(found) // size),
    }


def balances(account: Account) -> Json:
    refreshed = account.now - LATE_SECONDS
    available, withheld = account.balances(refreshed)
    listed = [
        {
            "currency": currency,
            "primary": currency == HOME,
            "total_balance": money_json(available[currency] + withheld[currency], currency),
            "available_balance": money_json(available[currency], currency),
            "withheld_balance": money_json(withheld[currency], currency),
        }
        for currency in sorted({HOME, *available})
    ]
    times = dict.fromkeys(["as_of_time", "last_refresh_time"], written(refreshed))
    return {"balances": listed, "account_id": account.id, **times}


def download(account: Account, language: str, created: Mapping[str, int]) -> str:
    is_german, out, held = language == "de", io.StringIO(), Counter[str]()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(TITLES[language].split("|"))
    for one in account.all(TRANSACTION):
        info, currency, net = one["resource"], one["currency"], one["gross"] - one["fee"]
        held[currency] += net
        if not created.get("gte", 0) <= one["created"] < created.get("lt", account.now + 1):
            continue
        at, code = datetime.fromtimestamp(one["created"], UTC), info["transaction_event_code"]
        gross, fee, total, balance = (
            major_units(amount, exponent_of(currency)).replace(".", "," if is_german else ".")
            for amount in (one["gross"], -one["fee"], net, held[currency])
        )
        when = [at.strftime("%d.%m.%Y" if is_german else "%m/%d/%Y"), at.strftime("%H:%M:%S"), "GMT"]
        ids = [info["transaction_id"], info.get("paypal_reference_id", ""), info.get("invoice_id", "")]
        writer.writerow([*when, TYPES.get(code, (code, code))[is_german], currency, gross, fee, total, *ids, balance])
    return "\ufeff" + out.getvalue()

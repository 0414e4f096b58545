"""Transaction Search and balances. PayPal keeps a running balance, so a withdrawal is an amount without lines."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from core import http
from providers import pacing
from providers.following import Sale
from providers.models import ProviderAccount
from providers.paypal import kinds
from providers.paypal.client import MALFORMED, UNREADABLE, Client, Json, PayPalError, minor_units
from providers.paypal.resources import ORDER_FIELDS
from providers.reports import Category, PaymentRow, PayoutRow, PayoutState, ReportRow, ReportsUnavailable

LONGEST_WINDOW = timedelta(days=31)
# PayPal promises three hours. A pull overlaps the last by six, so anything later than this could be missed.
LATEST = timedelta(hours=5)
WITHDRAWALS = ("T0400", "T0401", "T0403")
REVERSAL = "T1106"


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (http.NotSent, http.NoAnswer) as error:
        raise ReportsUnavailable(f"PayPal cannot be reached: {error}.") from error
    except PayPalError as error:
        hint = " Turn on Transaction search for the app." * (error.status == 403)
        raise ReportsUnavailable(f"{error}{hint}") from error
    except MALFORMED as error:
        raise ReportsUnavailable(UNREADABLE) from error


class PayPalReports:
    def __init__(self, account: ProviderAccount) -> None:
        self._account, self._client = account, Client(account)

    def rows(self, start: datetime, end: datetime, cursor: str) -> tuple[list[ReportRow], str]:
        with _translate_errors():
            found, cursor = self._page(start, end, cursor)
            return [row for transaction in found if (row := self._row(transaction))], cursor

    def balance(self) -> dict[str, int]:
        """What is withheld has left it, by a line of its own."""
        with _translate_errors():
            balances = self._get("/v1/reporting/balances")["balances"]
            return {one["currency"]: minor_units(one["available_balance"]) for one in balances}

    def payouts(self, since: datetime) -> Iterator[PayoutRow]:
        end = timezone.now()
        for code in WITHDRAWALS:
            cursor = None
            while cursor != "":
                with _translate_errors():
                    found, cursor = self._page(since, end, cursor or "", transaction_type=code)
                    rows = [row for transaction in found if (row := self._row(transaction))]
                yield from (_payout(row) for row in rows if row.category is Category.PAYOUT)

    def rows_of_payout(self, reference: str) -> Iterator[ReportRow]:
        return iter(())

    def payments(self, since: datetime, *, with_holds: bool = False) -> Iterator[PaymentRow]:
        """Tillbook makes none here, and its pull brings the shop's."""
        return iter(())

    def payment_reference_of(self, reference: str) -> str:
        return ""

    def _page(self, start: datetime, end: datetime, cursor: str, **filters: str) -> tuple[list[Json], str]:
        """The cursor is a window's first second, the one after its last, and the page in it."""
        first, after, page = map(int, cursor.split()) if cursor else _window(int(start.timestamp()), end)
        if first >= after:
            return [], ""
        query = {"start_date": _written(first), "end_date": _written(after - 1), "page": page, "page_size": 500}
        try:
            answer = self._get("/v1/reporting/transactions", fields="transaction_info,payer_info", **query, **filters)
        except PayPalError as error:
            if error.name == "RESULTSET_TOO_LARGE" and after - first > 1:
                return [], f"{first} {(first + after) // 2} 1"
            if error.status == 404 and first > (timezone.now() - LATEST).timestamp():  # It has nothing so recent.
                return [], ""
            raise
        refreshed_at = datetime.fromisoformat(answer["last_refreshed_datetime"])
        if refreshed_at.timestamp() < min(after, (timezone.now() - LATEST).timestamp()):
            raise ReportsUnavailable(f"PayPal's reports reach only to {refreshed_at.astimezone(UTC):%F %R} UTC.")
        following = (first, after, page + 1) if page < answer["total_pages"] else _window(after, end)
        return answer.get("transaction_details", []), " ".join(map(str, following)) * (following[0] < following[1])

    def _row(self, transaction: Json) -> ReportRow | None:
        info = transaction["transaction_info"]
        kind = kinds.by_code(info["transaction_event_code"])
        if kind.category is None:
            return None
        parent = info.get("paypal_reference_id", "")
        if info["transaction_event_code"] == REVERSAL and not self._is_disputed(parent):
            kind = replace(kind, name="Reversal", category=Category.CAPTURE_REVERSAL)
        row = kinds.movement(
            kind,
            info["transaction_id"],
            at=datetime.fromisoformat(info["transaction_initiation_date"]).astimezone(UTC),
            currency=info["transaction_amount"]["currency_code"],
            gross=minor_units(info["transaction_amount"]),
            fee=minor_units(info["fee_amount"]) if "fee_amount" in info else 0,
            parent=parent,
            invoice=info.get("invoice_id", ""),
            custom=info.get("custom_field", ""),
        )
        if row.category is not Category.CAPTURE:
            return replace(row, bank_reference=info.get("bank_reference_id", ""))
        sale = Sale(
            amount=row.gross,
            created_at=row.occurred_at,
            fields=dict(zip(ORDER_FIELDS, (row.order_id, row.description), strict=True)),
            description=info.get("transaction_subject", ""),
            customer_email=(transaction.get("payer_info") or {}).get("email_address", ""),
            method="paypal",
        )
        return replace(row, sale=sale)

    def _is_disputed(self, capture_id: str) -> bool:
        """Taken to be so if the app may not read disputes."""
        try:
            return bool(self._get("/v1/customer/disputes", disputed_transaction_id=capture_id).get("items"))
        except PayPalError as error:
            if error.status != 403:
                raise
            return True

    def _get(self, path: str, **query: object) -> Json:
        pauses = iter(pacing.PAUSES_SECONDS)
        while True:
            pacing.wait_for_turn(self._account)
            try:
                return self._client.get(path, **query)
            except PayPalError as error:
                if error.status != 429 or not (pause := next(pauses, 0)):
                    raise
                time.sleep(pause)


def _window(first: int, end: datetime) -> tuple[int, int, int]:
    return first, min(int(end.timestamp()), first + int(LONGEST_WINDOW.total_seconds())), 1


def _written(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _payout(row: ReportRow) -> PayoutRow:
    return PayoutRow(
        reference=row.payout_reference,
        currency=row.currency,
        amount=-row.gross,
        state=PayoutState.IN_TRANSIT,
        created_at=row.occurred_at,
        itemized=False,
        bank_reference=row.bank_reference,
    )

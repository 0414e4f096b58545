"""Stripe's balance transactions, payouts and charges, through its API."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from core import http
from providers import pacing
from providers.adapter import Result
from providers.models import ProviderAccount
from providers.reports import Category, PaymentRow, PayoutRow, PayoutState, ReportRow, ReportsUnavailable
from providers.stripe.categories import category_of
from providers.stripe.client import MALFORMED_ANSWER_ERRORS, UNREADABLE, Client, Json, StripeError
from providers.stripe.constants import OPERATION_TAG, PAYMENT_TAG, UNITS
from providers.stripe.objects import from_timestamp, payment_of, sale_of

PAYOUT_STATES = {"paid": PayoutState.PAID, "failed": PayoutState.FAILED, "canceled": PayoutState.FAILED}
# Those whose source has the buyer's own amount.
BUYERS = (Category.CAPTURE, Category.CAPTURE_REVERSAL, Category.REFUND, Category.REFUND_REVERSAL, Category.CHARGEBACK)
WITH_SOURCE = ["data.source"]


class RateLimitedClient(Client):
    """Waits its turn under the account's rate limit, and under Stripe's."""

    def get(self, path: str, **params: Any) -> Json:
        pauses = iter(pacing.PAUSES_SECONDS)
        while True:
            pacing.wait_for_turn(self._account)
            try:
                return super().get(path, **params)
            except StripeError as error:
                if error.classify()[0] is not Result.NOT_EXECUTED or not (pause := next(pauses, 0)):
                    raise
                time.sleep(pause)


@contextmanager
def _translate_errors() -> Iterator[None]:
    """One error for every failure."""
    try:
        yield
    except (http.NotSent, http.NoAnswer) as error:
        raise ReportsUnavailable(f"Stripe cannot be reached: {error}.") from error
    except StripeError as error:
        raise ReportsUnavailable(f"Stripe answered: {error.message or 'an error'}") from error
    except MALFORMED_ANSWER_ERRORS as error:
        raise ReportsUnavailable(UNREADABLE) from error


class StripeReports:
    def __init__(self, account: ProviderAccount) -> None:
        self._client = RateLimitedClient(account)

    def rows(self, start: datetime, end: datetime, cursor: str) -> tuple[list[ReportRow], str]:
        created = {"gte": int(start.timestamp()), "lt": int(end.timestamp())}
        with _translate_errors():
            page = self._client.get(
                "/v1/balance_transactions",
                created=created,
                limit=100,
                starting_after=cursor or None,
                expand=WITH_SOURCE,
            )
            return [_row(found) for found in page["data"]], page["data"][-1]["id"] if page["has_more"] else ""

    def balance(self) -> dict[str, int]:
        held: Counter[str] = Counter()
        with _translate_errors():
            balance = self._client.get("/v1/balance")
            for funds in (*balance["available"], *balance["pending"]):
                held[funds["currency"].upper()] += _exact(funds["amount"], funds["currency"].upper())
        return dict(held)

    def payouts(self, since: datetime) -> Iterator[PayoutRow]:
        with _translate_errors():
            yield from map(_payout, self._client.each("/v1/payouts", created={"gte": int(since.timestamp())}))

    def rows_of_payout(self, reference: str) -> Iterator[ReportRow]:
        with _translate_errors():
            if self._client.get(f"/v1/payouts/{reference}").get("reconciliation_status") == "completed":
                for found in self._client.each("/v1/balance_transactions", payout=reference, expand=WITH_SOURCE):
                    yield _row(found, reference)

    def payments(self, since: datetime, *, with_holds: bool = False) -> Iterator[PaymentRow]:
        with _translate_errors():
            created = {"gte": int(since.timestamp())}
            for charge in self._client.each("/v1/charges", created=created, expand=["data.balance_transaction"]):
                is_wanted = charge["captured"] or (with_holds and charge["status"] == "succeeded")
                if is_wanted and UNITS.supports(charge["currency"].upper()):
                    yield _payment(charge)

    def payment_reference_of(self, reference: str) -> str:
        with _translate_errors():
            try:
                return str(self._client.get(f"/v1/charges/{reference}").get("payment_intent") or "")
            except StripeError as error:
                if not error.is_invalid_request:
                    raise
                return ""


def _payout(payout: Json) -> PayoutRow:
    currency = payout["currency"].upper()
    return PayoutRow(
        reference=payout["id"],
        currency=currency,
        amount=_exact(payout["amount"], currency),
        state=PAYOUT_STATES.get(payout["status"], PayoutState.IN_TRANSIT),
        created_at=from_timestamp(payout["created"]),
        arrives_on=from_timestamp(payout["arrival_date"]).date(),
        itemized=payout["automatic"],
        bank_reference=(payout.get("trace_id") or {}).get("value") or "",
    )


def _payment(charge: Json) -> PaymentRow:
    currency, tags = charge["currency"].upper(), charge.get("metadata") or {}
    card, transaction = (charge.get("payment_method_details") or {}).get("card") or {}, charge["balance_transaction"]
    return PaymentRow(
        payment_reference=charge.get("payment_intent") or "",
        reference=charge["id"],
        created_at=from_timestamp(charge["created"]),
        currency=currency,
        amount=_exact(charge["amount"], currency),
        captured=_exact(charge["amount_captured"], currency),
        refunded=_exact(charge["amount_refunded"] - _shown_as_refund(charge), currency),
        captured_at=from_timestamp(transaction["created"]) if transaction else None,
        disputed=charge["disputed"],
        payment_id=tags.get(PAYMENT_TAG, ""),
        order_id=tags.get("order_id", ""),
        description=charge.get("description") or "",
        customer_email=charge.get("receipt_email") or charge["billing_details"].get("email") or "",
        card_brand=card.get("brand") or "",
        card_last4=card.get("last4") or "",
    )


def _shown_as_refund(charge: Json) -> int:
    """Before API version basil, the whole hold counted as charged, and what was not captured as refunded."""
    rest, transaction = int(charge["amount"] - charge["amount_captured"]), charge["balance_transaction"]
    if transaction:
        charged = transaction["amount"] / (transaction["exchange_rate"] or 1)
        return rest if charged > charge["amount_captured"] + rest / 2 else 0
    return 0 if charge["captured"] else int(charge["amount_refunded"])


def _row(transaction: Json, payout_reference: str = "") -> ReportRow:
    source: Json = (
        transaction["source"] if isinstance(transaction["source"], dict) else {"id": transaction["source"] or ""}
    )
    currency, tags = transaction["currency"].upper(), source.get("metadata") or {}
    gross, fee = _exact(transaction["amount"], currency), _exact(transaction["fee"], currency)
    category = category_of(transaction["reporting_category"], gross, source["id"])
    paid_in = (source.get("currency") or "").upper() if category in BUYERS and gross else ""
    paid = source["amount_captured"] if "amount_captured" in source else source.get("amount", 0)
    return ReportRow(
        key=transaction["id"],
        category=category,
        type=transaction["reporting_category"],
        occurred_at=from_timestamp(transaction["created"]),
        available_on=from_timestamp(transaction["available_on"]).date(),
        currency=currency,
        gross=gross,
        fee=fee,
        net=gross - fee,
        payment_amount=(1 if gross > 0 else -1) * UNITS.from_provider(paid, paid_in) if paid_in else None,
        payment_currency=paid_in,
        # On a charge this tag is the authorization's.
        operation_id=tags.get(OPERATION_TAG, "") if source.get("object") == "refund" else "",
        payment_id=tags.get(PAYMENT_TAG, ""),
        order_id=tags.get("order_id", ""),
        payment_reference=payment_of(source),
        reference=source["id"],
        payout_reference=source["id"] if category is Category.PAYOUT else payout_reference,
        description=transaction["description"] or source.get("description") or "",
        sale=sale_of(source, source) if category is Category.CAPTURE and paid_in and PAYMENT_TAG not in tags else None,
    )


def _exact(amount: int, currency: str) -> int:
    converted = UNITS.from_provider(amount, currency)
    if amount and not converted:
        raise ReportsUnavailable(f"Stripe reports {amount} of its units of {currency}, which cannot be booked exactly.")
    return converted

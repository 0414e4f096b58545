"""A row of any provider's report, from the few things that they all state."""

from collections import Counter
from datetime import datetime

from providers.reports import Category, ReportRow

FORMAT = "report"
REVERSALS = {
    Category.CAPTURE: Category.REFUND,  # Some reports give a refund the type of its payment.
    Category.REFUND: Category.REFUND_REVERSAL,
    Category.PAYOUT: Category.PAYOUT_REVERSAL,
}


class RowMaker:
    """For one file. An id may be missing, or be shared with the payment's refunds, so a key has more than that."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def row(
        self,
        category: Category,
        *,
        id: str,
        type: str,
        written_at: datetime,
        occurred_at: datetime,
        currency: str,
        gross: int,
        fee: int = 0,
        paid: tuple[int, str] | None = None,
        payment: str = "",
        order: str = "",
        payout: str = "",
    ) -> ReportRow:
        """`payment` is the id of the payment that a later row is about. Without it, the order ties the two."""
        if gross and (gross > 0) != (category is Category.CAPTURE):
            category = REVERSALS.get(category, category)
        key = f"{id[:150]}:{written_at:%Y%m%d}:{currency}:{gross - fee}"
        self._seen[hash(key)] += 1
        key += f":{self._seen[hash(key)]}"
        is_a_buyers = category in (Category.CAPTURE, Category.REFUND, Category.REFUND_REVERSAL, Category.CHARGEBACK)
        if category is Category.CAPTURE:
            payment = payment or id or key
        return ReportRow(
            key=key,
            category=category,
            type=type or category,
            occurred_at=occurred_at,
            currency=currency,
            gross=gross,
            fee=fee,
            net=gross - fee,
            payment_amount=(paid[0] if paid else gross) if is_a_buyers else None,
            payment_currency=(paid[1] if paid else currency) if is_a_buyers else "",
            order_id=order if is_a_buyers else "",
            payment_reference=(payment or ("" if order else id))[:255] if is_a_buyers else "",
            reference={Category.REFUND: key, Category.REFUND_REVERSAL: ""}.get(category, id[:255]),
            payout_reference=(payout or (id or key) * (category is Category.PAYOUT))[:255],
            description="" if is_a_buyers else order,
        )

"""What is worked out from a period's measures, each with the definition that its page states."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate

from accounting import figures
from accounting.reports.measures import APPROVED, AT_BANK, CAPTURES, DECLINED, DISPUTES, REPORTED_SALES

DAYS_TO_BANK = (
    "Calendar days from a capture to the deposit of its payout, for the period's captures that have arrived. Half "
    "take the median or less, and 19 in 20 the 95th percentile or less."
)


@dataclass(frozen=True)
class Rate:
    title: str
    part: str
    whole: tuple[str, ...]
    definition: str

    def of(self, sums: Counter[str]) -> Decimal | None:
        """In percent."""
        whole = sum(sums[name] for name in self.whole)
        return round(Decimal(100 * sums[self.part]) / whole, 2) if whole > 0 else None


RATES = [
    Rate(
        "Authorization rate",
        APPROVED,
        (APPROVED, DECLINED),
        "Payments that were authorized, of those that were authorized or refused. Several cards tried for one payment "
        "count once. Checkouts that were abandoned or canceled do not count. A refused payment keeps no card, "
        "so there is no such rate by payment method.",
    ),
    Rate(
        "Capture rate",
        CAPTURES,
        (APPROVED,),
        "Captures, less those taken back, for each 100 authorizations. Each counts on its day, so it can pass 100%.",
    ),
    Rate("Refund rate", figures.REFUNDS, (figures.SALES,), "Refunds as a share of sales, each on its own day."),
    Rate(
        "Dispute rate",
        DISPUTES,
        (CAPTURES,),
        "Disputes that were opened, won or not, for each 100 captures. Inquiries do not count.",
    ),
    Rate(
        "Settlement rate",
        AT_BANK,
        (CAPTURES,),
        "The share of the period's captures that are in a payout which has reached the bank by now.",
    ),
    Rate(
        "Effective fee rate",
        figures.FEES,
        (REPORTED_SALES,),
        "Fees as a share of the sales that the provider has reported in this currency, with those converted into it.",
    ),
]


def percentile(counts: Counter[int], percent: int) -> int | None:
    values = sorted(counts)
    so_far = zip(values, accumulate(counts[value] for value in values), strict=True)
    return next((value for value, count in so_far if 100 * count >= percent * counts.total()), None)

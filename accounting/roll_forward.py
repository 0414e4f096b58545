"""How a receivable got from one balance to the next."""

from collections import Counter
from datetime import date, timedelta

from django.db.models import Exists, OuterRef, QuerySet, Sum

from accounting import figures
from ledger.balances import balances
from ledger.models import Account, AccountKind, Entry, Journal

FIGURES = {"Captures": figures.SALES, "Refunds": figures.REFUNDS}
CAUSES: dict[str, str] = {
    AccountKind.FEES: "Fees",
    AccountKind.CHARGEBACKS: "Chargebacks",
    AccountKind.CONVERSION: "Conversions",
    AccountKind.RESERVE: "Reserves",
    AccountKind.SUSPENSE: "Suspense",
    AccountKind.EXTERNAL: "Settled externally",
    AccountKind.IN_TRANSIT: "Payouts",
}
OTHER = "Other"
STEPS = ["Opening", *FIGURES, *CAUSES.values(), OTHER, "Closing"]
# A repair takes a line out of suspense without touching the receivable, and the line then counts as what it became.
EXPLAINED = [AccountKind.RECEIVABLE, AccountKind.SUSPENSE, *figures.ACCOUNTS.values()]


def roll_forwards(merchant_id: str, first: date, last: date) -> dict[Account, dict[str, int]]:
    """Each receivable's, by `STEPS`."""
    receivables = Account.objects.filter(merchant=merchant_id, kind=AccountKind.RECEIVABLE).order_by("currency")
    sold = figures.summed(figures.by_day(merchant_id, first, last), lambda one: (one.account_id, one.currency))
    rolled = {}
    for account, opening in balances(receivables, as_of=first - timedelta(days=1)).items():
        own = sold[account.scope, account.currency]
        steps = Counter(Opening=opening, Captures=own[figures.SALES], Refunds=-own[figures.REFUNDS])
        entries = explaining(merchant_id, account.scope, account.currency, first, last)
        for kind, total in entries.values_list("account__kind").annotate(Sum("amount")):
            steps[CAUSES.get(kind, OTHER)] -= int(total)
        steps["Closing"] = steps.total()
        rolled[account] = {step: steps[step] for step in STEPS}
    return rolled


def explaining(merchant_id: str, scope: str, currency: str, first: date, last: date) -> QuerySet[Entry]:
    """The other sides of all that moved the receivable, but for the operations."""
    accounts = Account.objects.filter(merchant=merchant_id, scope=scope, currency=currency, kind__in=EXPLAINED)
    journals = Journal.objects.filter(
        Exists(Entry.objects.filter(journal=OuterRef("pk"), account__in=accounts)),
        merchant=merchant_id,
        effective_date__range=(first, last),
    ).exclude(source_key__startswith="operation:")
    return Entry.objects.filter(journal__in=journals, currency=currency).exclude(account__kind=AccountKind.RECEIVABLE)

"""How a receivable got from one balance to the next."""

from collections import Counter
from datetime import date, timedelta

from core import sql
from ledger.balances import balances, turnovers
from ledger.models import Account, AccountKind

# The operations' own journals are nearly all of them, so they are not read: they are what these leave of the turnover.
OTHER_ENTRIES = """
    SELECT entry.account_id = %(account)s, kind, sum(greatest(amount, 0)), sum(greatest(-amount, 0))
    FROM ledger_journal journal
    JOIN ledger_entry entry ON entry.journal_id = journal.id AND entry.currency = %(currency)s
    JOIN ledger_account account ON account.id = entry.account_id
    WHERE journal.merchant_id = %(merchant)s AND journal.effective_date BETWEEN %(first)s AND %(last)s
      AND NOT source_key LIKE 'operation:%%'
      AND EXISTS (SELECT FROM ledger_entry WHERE journal_id = journal.id AND account_id = %(account)s)
    GROUP BY 1, 2
"""
CAUSES: dict[str, str] = {
    AccountKind.FEES: "Fees",
    AccountKind.CHARGEBACKS: "Chargebacks",
    AccountKind.CONVERSION: "Conversions",
    AccountKind.RESERVE: "Reserves",
    AccountKind.SUSPENSE: "Suspense",
    AccountKind.EXTERNAL: "Settled externally",
    AccountKind.IN_TRANSIT: "Payouts",
}
STEPS = ["Opening", "Captures", "Refunds", *CAUSES.values(), "Other", "Closing"]


def roll_forward(account: Account, first: date, last: date) -> dict[str, int]:
    """By `STEPS`. A refund that came back counts with the captures, and a capture taken back with the refunds."""
    turnover = turnovers([account], first=first, last=last)[account]
    steps = Counter(Captures=turnover.debits, Refunds=-turnover.credits)
    names = {"account": account.pk, "merchant": account.merchant_id, "currency": account.currency}
    for is_own, kind, debits, credits in sql.rows(OTHER_ENTRIES, names | {"first": first, "last": last}):
        if is_own:
            steps["Captures"] -= int(debits)
            steps["Refunds"] += int(credits)
        else:
            steps[CAUSES.get(kind, "Other")] += int(credits - debits)
    steps["Opening"] = balances([account], as_of=first - timedelta(days=1))[account]
    steps["Closing"] = steps["Opening"] + turnover.balance
    return {step: steps[step] for step in STEPS}

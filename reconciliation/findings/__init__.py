"""What is wrong now, as unsaved discrepancies. These only read, and `discrepancies.register` files the result."""

from typing import Any

from providers.models import ProviderAccount
from reconciliation.models import Discrepancy, DiscrepancyKind, Risk


def finding(
    account: ProviderAccount,
    kind: DiscrepancyKind,
    subject: str,
    amount: int,
    currency: str,
    summary: str,
    *comparison: tuple[str, str, str],
    risk: Risk = Risk.HIGH,
    **links: Any,
) -> Discrepancy:
    """Each row of the comparison is a label, ours and theirs."""
    return Discrepancy(
        merchant_id=account.merchant_id,
        account=account,
        key=f"{kind}:{subject}",
        kind=kind,
        risk=risk,
        amount=amount,
        currency=currency,
        summary=summary,
        comparison=[list(row) for row in comparison],
        **links,
    )

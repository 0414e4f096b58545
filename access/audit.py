from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from access.models import ApiKey, Approval, AuditEntry, QuotedEmail, Staff
from core.email_addresses import EMAIL
from core.errors import Refusal


@dataclass(frozen=True)
class Actor:
    name: str
    staff: Staff | None = None
    api_key: ApiKey | None = None
    approver: str = ""

    @classmethod
    def of_staff(cls, staff: Staff) -> Self:
        return cls(staff.get_username(), staff=staff)

    @classmethod
    def of_approval(cls, approval: Approval) -> Self:
        """The requester, with the second person's consent."""
        return cls(approval.requested_by.get_username(), approval.requested_by, approver=str(approval.decided_by))

    @classmethod
    def of_key(cls, key: ApiKey) -> Self:
        return cls(f"API key {key}", api_key=key)


COMMAND_LINE = Actor("command line")
SYSTEM = Actor("Tillbook")


def check_reason(reason: str) -> str:
    if not reason.strip():
        raise Refusal("Give a reason. It is kept in the audit trail.")
    return reason


def record(
    actor: Actor,
    action: str,
    subject: str,
    *,
    merchant_id: str | None,
    summary: str,
    reason: str = "",
    money: tuple[int, str] | None = None,
) -> None:
    record_each(actor, action, {subject: summary}, merchant_id=merchant_id, reason=reason, money=money)


def record_each(
    actor: Actor,
    action: str,
    summaries: Mapping[str, str],
    *,
    merchant_id: str | None,
    reason: str,
    money: tuple[int, str] | None = None,
) -> None:
    """One entry for each subject. A storefront's requests are left out: each is an operation that names its key."""
    if actor.api_key is None:
        amount, currency = money or (None, "")
        common = {"merchant_id": merchant_id, "actor": actor.name, "staff": actor.staff, "approver": actor.approver}
        common |= {"action": action, "reason": _without_addresses(reason, merchant_id), "currency": currency}
        entries = [AuditEntry(**common, subject=name, summary=text, amount=amount) for name, text in summaries.items()]
        AuditEntry.objects.bulk_create(entries, batch_size=1_000)


def _without_addresses(reason: str, merchant_id: str | None) -> str:
    """An entry of no merchant is about staff, and not about a buyer."""
    if merchant_id is None:
        return reason
    return EMAIL.sub(lambda found: QuotedEmail.objects.create(merchant_id=merchant_id, address=found[0]).mark, reason)

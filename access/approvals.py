"""Actions that take two people. An app registers the function; this module runs it once, on approval."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from access import audit
from access.audit import SYSTEM, Actor
from access.models import Approval, Merchant, Staff
from access.ownership import visible_to
from core import outbox
from core.errors import Refusal
from core.models import Job

Action = Callable[[Approval], object]
Obstacle = Callable[[Approval], str]
DECIDE = "access.decide_approval"

REVIEW = "approval.review"
_actions: dict[str, Action] = {}
_permissions: dict[str, str] = {}
_obstacles: dict[str, Obstacle] = {}


def action(name: str, permission: str) -> Callable[[Action], Action]:
    """The function must check again that the request fits, and raise `Refusal` if it no longer does.

    The requester must still have the `permission` when it is approved.
    """
    _permissions[name] = permission
    return lambda function: _actions.setdefault(name, function)


def withdrawn_when(*names: str) -> Callable[[Obstacle], Obstacle]:
    """The function returns why a waiting request of these actions is no longer needed, or nothing while it is."""

    def register(function: Obstacle) -> Obstacle:
        _obstacles.update(dict.fromkeys(names, function))
        return function

    return register


def is_needed(merchant: Merchant, action: str, amount: int, currency: str) -> bool:
    """Once an action has any threshold, a currency without one has a threshold of zero."""
    limits = merchant.thresholds.get(action)
    return bool(limits) and amount > limits.get(currency, 0)


@transaction.atomic
def request_approval(
    name: str,
    subject: str,
    arguments: Mapping[str, Any],
    *,
    merchant_id: str,
    summary: str,
    link: str,
    staff: Staff,
    reason: str,
    details: Mapping[str, str] | None = None,
) -> Approval:
    """`details` is whatever the requester typed or confirmed that the summary does not say."""
    approval, created = Approval.objects.get_or_create(
        action=name,
        subject=subject,
        status=Approval.Status.WAITING,
        defaults={
            "merchant_id": merchant_id,
            "arguments": dict(arguments),
            "summary": summary,
            "details": [pair for pair in (details or {}).items() if pair[1]],
            "link": link,
            "requested_by": staff,
            "reason": reason,
        },
    )
    if not created:
        raise Refusal(f"“{approval}” is already waiting for approval. Have that decided first.")
    _record(approval, Actor.of_staff(staff), "approval.requested", f"Asked for approval: {summary}", reason)
    return approval


@transaction.atomic
def approve(approval_id: str, *, staff: Staff, reason: str = "") -> Approval:
    approval = _lock_waiting(approval_id)
    if staff == approval.requested_by:
        raise Refusal("You asked for this yourself. Another person has to approve it.")
    _decide(approval, Approval.Status.APPROVED, staff, reason)
    requester = approval.requested_by
    if not (requester.is_active and _sees_merchant(requester, approval)):
        raise Refusal(f"{requester} no longer works for this merchant. Reject this, and have it asked for again.")
    if not requester.has_perm(_permissions[approval.action]):
        raise Refusal(f"{requester} may no longer do this. Reject it, and have it asked for again.")
    _actions[approval.action](approval)
    return approval


@transaction.atomic
def reject(approval_id: str, *, staff: Staff, reason: str) -> Approval:
    """The requester may do this too, to withdraw the request."""
    approval = _lock_waiting(approval_id)
    _decide(approval, Approval.Status.REJECTED, staff, reason)
    return approval


def unseen_refusals(staff: Staff) -> QuerySet[Approval]:
    """Their requests that were rejected or withdrawn, until they have opened them."""
    refused = [Approval.Status.REJECTED, Approval.Status.WITHDRAWN]
    return visible_to(staff, Approval.objects.filter(requested_by=staff, status__in=refused, is_answer_seen=False))


def review_soon(subjects: Iterable[str]) -> None:
    """Call it when these have changed. A job does the work, since an approval is locked before what it is about."""
    waiting = Approval.objects.filter(subject__in=list(subjects), status=Approval.Status.WAITING)
    if found := list(waiting.values_list("pk", flat=True)):
        outbox.enqueue(REVIEW, *found, lane="approvals")


@transaction.atomic
def review(job: Job) -> None:
    approval = Approval.objects.select_for_update().get(pk=job.subject)
    obstacle = _obstacles.get(approval.action)
    if approval.status == Approval.Status.WAITING and obstacle and (cause := obstacle(approval)):
        approval.status, approval.decided_at = Approval.Status.WITHDRAWN, timezone.now()
        approval.decision_reason = cause
        approval.save()
        _record(approval, SYSTEM, "approval.withdrawn", f"Withdrawn: {approval}", cause)


def _lock_waiting(approval_id: str) -> Approval:
    approval = Approval.objects.select_for_update().get(pk=approval_id)
    if approval.status == Approval.Status.WITHDRAWN:
        raise Refusal(f"“{approval}” was withdrawn. {approval.decision_reason}")
    if approval.status != Approval.Status.WAITING:
        raise Refusal(f"“{approval}” was already {approval.status} by {approval.decided_by}.")
    return approval


def _sees_merchant(staff: Staff, approval: Approval) -> bool:
    return visible_to(staff, Merchant.objects.filter(pk=approval.merchant_id)).exists()


def _decide(approval: Approval, status: Approval.Status, staff: Staff, reason: str) -> None:
    if staff != approval.requested_by and not (staff.has_perm(DECIDE) and _sees_merchant(staff, approval)):
        raise Refusal("You may not decide this request.")
    approval.status, approval.decided_by, approval.decided_at = status, staff, timezone.now()
    approval.decision_reason, approval.is_answer_seen = reason, staff == approval.requested_by
    approval.save()
    _record(approval, Actor.of_staff(staff), f"approval.{status}", f"{status.label}: {approval}", reason)


def _record(approval: Approval, actor: Actor, name: str, summary: str, reason: str) -> None:
    audit.record(actor, name, approval.subject, merchant_id=approval.merchant_id, summary=summary, reason=reason)


def has_other_approver(approval: Approval) -> bool:
    others = Staff.objects.with_perm(DECIDE, backend="django.contrib.auth.backends.ModelBackend")
    sees_merchant = Q(all_merchants=True) | Q(merchants=approval.merchant_id)
    return others.filter(sees_merchant, is_staff=True).exclude(pk=approval.requested_by_id).exists()

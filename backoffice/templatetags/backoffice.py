"""`{% load backoffice %}`: values as the lists show them, and the notices that several pages have."""

from typing import Any

from django import template

from access.models import Approval
from backoffice import advice, disputes, operations
from backoffice.approval_context import context_of
from backoffice.forms import answers
from backoffice.ui import cells, zones

register = template.Library()

for function in (
    *(
        cells.age,
        cells.badge,
        cells.code,
        cells.link_to,
        cells.money,
        cells.number,
        cells.status,
        cells.when,
        zones.local,
    ),
    *(cells.wrapping, disputes.deadline, disputes.dispute_status, operations.outcome, operations.requester),
    operations.payment_status,
):
    register.filter(function)


@register.filter
def to_the_second(moment: Any) -> str:
    return cells.when(moment, seconds=True)


@register.filter
def naming_fields(message: str) -> str:
    return answers.naming_fields(message)


@register.filter
def negated(amount: int) -> int:
    return -amount


@register.filter
def opens_for(link: str, request: Any) -> bool:
    return advice.may_open(request, link)


@register.inclusion_tag("backoffice/parts/next_steps.html", takes_context=True)
def next_steps(context: Any, alert_kind: str, link: str) -> dict[str, Any]:
    buttons, others = advice.next_steps(context["request"], alert_kind, link)
    return {"buttons": buttons, "others": others}


@register.inclusion_tag("backoffice/parts/approval_context.html", takes_context=True)
def approval_context(context: Any, approval: Approval) -> dict[str, Any]:
    return context_of(approval, context["request"].user)


@register.inclusion_tag("backoffice/parts/waiting_approvals.html")
def waiting_approvals(subject_ids: str | list[str], action: str = "") -> dict[str, Any]:
    ids = [subject_ids] if isinstance(subject_ids, str) else subject_ids
    waiting = Approval.objects.filter(subject__in=ids, status=Approval.Status.WAITING)
    return {"approvals": waiting.filter(action=action) if action else waiting}

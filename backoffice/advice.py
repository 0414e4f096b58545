"""An alert's advice says what is wrong and names no button. The buttons are those that this reader can press now."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.urls import Resolver404, ResolverMatch, resolve
from django.utils.text import get_text_list

from backoffice.ui.cells import url_of
from backoffice.ui.pages import Button, Notice
from backoffice.ui.tasks import Task
from core.models import Alert
from payments.models import Payment

# By an alert's kind, the tasks that may end it, on the record that it links to or on that payment's operations.
REMEDIES = {
    "operation_unresolved": ["resolve", "void", "check"],
    "refund_reversed": ["release", "refund", "settle"],
    "capture_reversed": ["release"],
    "authorization_lapsing": ["capture", "cancel"],
    "evidence_parked": ["check", "set-aside"],
    "fraud_warning": ["refund"],
    "dispute_opened": ["assign"],
    "dispute_due": ["assign"],
    "discrepancy": ["repair", "dismiss"],
    "import_refused": ["again"],
    "report_missing": ["add"],
    "statement_missing": ["add"],
    "statement_gap": ["add"],
    "lines_unidentified": ["add"],
    "provider_credentials": ["edit"],
    "webhooks_refused": ["edit"],
    "job_parked": ["retry"],
}


def notice(request: HttpRequest, alert: Alert, title: object = None) -> Notice:
    buttons, others = next_steps(request, alert.kind, alert.link)
    return Notice(title or alert.title, "bad", f"{alert.advice} {others}".strip(), buttons)


def next_steps(request: HttpRequest, kind: str, link: str) -> tuple[list[Button], str]:
    """The reader's buttons, and who has those that the reader lacks."""
    buttons, lacking = [], set()
    for task, url in _offered(request, REMEDIES.get(kind, []), link):
        if task.is_permitted():
            buttons.append(Button(task.label, url))
        else:
            lacking.add(task.permission.partition(".")[2])
    if not lacking:
        return buttons, ""
    roles = Group.objects.filter(permissions__codename__in=lacking).order_by("name").values_list("name", flat=True)
    who = get_text_list(list(dict.fromkeys(roles)), "or")
    return buttons, f"Someone with the {who} role can {'do more' if buttons else 'act on it'}." if who else ""


def may_open(request: HttpRequest, link: str) -> bool:
    match = _match(link)
    screen = match and _screen(match)
    return bool(screen.has_view_permission(request) if screen else match)


def _offered(request: HttpRequest, slugs: list[str], link: str) -> Iterator[tuple[Task, str]]:
    match = _match(link)
    screen = match and _screen(match)
    if not (slugs and match and screen):
        return
    if "pk" not in match.kwargs:
        yield from (
            (task(request), f"{url_of(screen.model)}{task.slug}/") for task in screen.list_tasks if task.slug in slugs
        )
        return
    records: list[Any] = list(screen.get_queryset(request).filter(pk=match.kwargs["pk"]))
    records += [operation for row in records if isinstance(row, Payment) for operation in row.operations.all()]
    for slug in slugs:
        for record in records:
            tasks: Any = admin.site.get_model_admin(type(record)).tasks  # type: ignore[attr-defined]
            for task in (kind(request, record) for kind in tasks if kind.slug == slug):
                if task.is_offered():
                    yield task, f"{url_of(type(record))}{record.pk}/{slug}/"


def _match(link: str) -> ResolverMatch | None:
    try:
        return resolve(link.partition("?")[0])
    except Resolver404:
        return None


def _screen(match: ResolverMatch) -> Any:
    screens = {f"{s.opts.app_label}_{s.opts.model_name}": s for s in admin.site._registry.values()}
    return screens.get((match.url_name or "").rpartition("_")[0])

"""An alert's advice says what is wrong and names no button. The buttons are those that this reader can press now."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.urls import Resolver404, ResolverMatch, resolve
from django.utils.text import get_text_list

from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm
from backoffice.ui.ownership import staff_of
from payments.follow_up import owed_refunds
from payments.models import Payment

# By an alert's kind, the actions that may end it, on the record that it links to or on that payment's operations.
REMEDIES = {
    "operation_unresolved": ["resolve", "void", "check"],
    "refund_reversed": ["release", "refund", "settle"],
    "capture_reversed": ["release"],
    "authorization_lapsing": ["capture", "cancel"],
    "evidence_parked": ["check", "set-aside"],
    "fraud_warning": ["refund"],
    "order_paid_twice": ["refund"],
    "dispute_opened": ["assign"],
    "dispute_due": ["assign"],
    "discrepancy": ["repair", "dismiss"],
    "import_refused": ["again"],
    "import_held": ["look"],
    "opening_differs": ["start"],
    "report_missing": ["add"],
    "statement_missing": ["add"],
    "statement_gap": ["add"],
    "lines_unidentified": ["add"],
    "provider_credentials": ["edit", "check"],
    "webhooks_refused": ["edit"],
    "changed_since_backup": ["was-canceled"],
    "job_parked": ["retry"],
}


def next_steps(request: HttpRequest, kind: str, link: str) -> tuple[list[tuple[str, str]], str]:
    """The labels and addresses of the reader's buttons, and who has those that the reader lacks."""
    buttons, lacking = [], set()
    offered = list(_offered(request, REMEDIES.get(kind, []), link))
    if kind == owed_refunds.OWED and not any(form.url_path == "settle" for form, _, _ in offered):
        offered = [step for step in offered if step[0].url_path != "refund"]  # It would not end the debt.
    for form, subject, url in offered:
        if form.is_permitted(staff_of(request), subject):
            buttons.append((form.title, url))
        else:
            lacking.add(form.permission.partition(".")[2])
    if not lacking:
        return buttons, ""
    roles = Group.objects.filter(permissions__codename__in=lacking).order_by("name").values_list("name", flat=True)
    who = get_text_list(list(dict.fromkeys(roles)), "or")
    return buttons, f"Someone with the {who} role can {'do more' if buttons else 'act on it'}." if who else ""


def may_open(request: HttpRequest, link: str) -> bool:
    match = _match(link)
    model_admin = match and getattr(match.func, "model_admin", None)
    return bool(model_admin.has_view_permission(request) if model_admin else match)


def _offered(request: HttpRequest, paths: list[str], link: str) -> Iterator[tuple[type[ActionForm], Any, str]]:
    match = _match(link)
    model_admin: Any = match and getattr(match.func, "model_admin", None)
    if not (paths and match and model_admin):
        return
    if "object_id" not in match.kwargs:
        for form in model_admin.get_forms(model_admin.actions_list):
            if form.url_path in paths:
                yield form, None, f"{url_of(model_admin.model)}{form.url_path}/"
        return
    records: list[Any] = list(model_admin.get_queryset(request).filter(pk=match.kwargs["object_id"]))
    records += [operation for row in records if isinstance(row, Payment) for operation in row.operations.all()]
    for url_path, record in product(paths, records):
        model_admin = admin.site.get_model_admin(type(record))
        for form in model_admin.get_forms(model_admin.actions_detail):
            if form.url_path == url_path and form.is_offered(staff_of(request), record):
                yield form, record, f"{url_of(type(record))}{record.pk}/{url_path}/"


def _match(link: str) -> ResolverMatch | None:
    try:
        return resolve(link.partition("?")[0])
    except Resolver404:
        return None

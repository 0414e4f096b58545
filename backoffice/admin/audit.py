from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.http import urlencode

from access.models import AuditEntry
from backoffice.ui import days
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import Typed, column, link, money, shortened, url_of, when
from backoffice.ui.ownership import OwnedFilter
from core import sql
from core.money import to_major

# It hops along the index, so a long trail costs nothing.
ACTIONS = """
    WITH RECURSIVE actions AS (
        SELECT min(action) AS action FROM access_auditentry
        UNION ALL
        SELECT (SELECT min(action) FROM access_auditentry WHERE action > actions.action)
        FROM actions WHERE action IS NOT NULL
    )
    SELECT action FROM actions WHERE action IS NOT NULL
"""


class ActionFilter(admin.SimpleListFilter):
    title = parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name.replace(".", " ").replace("_", " ").capitalize()) for (name,) in sql.rows(ACTIONS)]

    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(action=self.value()) if self.value() else queryset


class ObjectFilter(days.TypedFilter):
    title = parameter_name = "object"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(subject=text) if (text := (self.value() or "").strip()) else queryset


def _amount(entry: AuditEntry) -> str:
    return "" if entry.amount is None else money(entry.amount, entry.currency)


def _number(entry: AuditEntry) -> Typed:
    return Typed.of("", None if entry.amount is None else to_major(entry.amount, entry.currency))


@admin.register(AuditEntry)
class AuditAdmin(BackofficeAdmin):
    says_whose = True
    who, what = column("Who", lambda entry: entry.actor), column("What", lambda entry: entry.summary)
    amount, approver = column("Amount", _amount, export=_number), column("Approved by", lambda entry: entry.approver)
    list_display = [
        column("Time", lambda entry: when(entry.created_at)),
        who,
        what,
        column("Why", lambda entry: shortened(entry.full_reason, 120), export=lambda entry: entry.full_reason),
        amount,
        approver,
    ]
    list_filter = [("merchant", OwnedFilter), ActionFilter, "created_at", ObjectFilter, *days.between("created_at")]
    list_before_template = days.TEMPLATE
    ordering = ["-id"]
    exportable = True
    export_extras = [
        amount,
        column("Amount currency", lambda entry: entry.currency),
        approver,
        column("Action", lambda entry: entry.action),
        column("Object", lambda entry: entry.subject),
    ]
    search_fields = ["actor", "approver", "summary", "subject__exact"]
    fields = [
        column("Time", lambda entry: when(entry.created_at, seconds=True)),
        who,
        what,
        amount,
        approver,
        column("Why", lambda entry: entry.full_reason),
        column("Merchant", lambda entry: entry.merchant),
        column(
            "Object", lambda entry: link(f"{url_of(AuditEntry)}?{urlencode({'object': entry.subject})}", entry.subject)
        ),
    ]

    def get_page_context(self, request: HttpRequest, entry: AuditEntry) -> dict[str, Any]:
        return {"title": "Audit entry"}

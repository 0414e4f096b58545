"""The filter that the queues of discrepancies and of disputes have in common."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest


class QueueFilter(admin.SimpleListFilter):
    title = parameter_name = "queue"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("mine", "Open and mine"), ("unassigned", "Open and nobody's"), ("closed", "Closed"), ("all", "All")]

    def choices(self, changelist: Any) -> Any:
        first, *others = super().choices(changelist)
        return [first | {"display": "Open"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        is_open = Q(status="open")
        queues = {
            "mine": is_open & Q(assignee=request.user.pk),
            "unassigned": is_open & Q(assignee=None),
            "closed": ~is_open,
            "all": Q(),
        }
        return queryset.filter(queues.get(self.value() or "", is_open))

"""From and To above a list. They are each merchant's own days, as in its books, and both count."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import DateTimeField, Q, QuerySet
from django.http import HttpRequest

from backoffice.ui.choosers import merchants_of

TEMPLATE = "backoffice/days.html"


class TypedFilter(admin.SimpleListFilter):
    """Its input is above the list."""

    template, input_type = "backoffice/nothing.html", "text"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return []

    def has_output(self) -> bool:
        return True


class DayFilter(TypedFilter):
    field: str
    input_type = "date"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (text := self.value()):
            return queryset
        is_end = self.parameter_name == "to"
        lookup = f"{self.field}__{'lt' if is_end else 'gte'}"
        try:
            day = date.fromisoformat(text) + timedelta(days=is_end)
            if not isinstance(queryset.model._meta.get_field(self.field), DateTimeField):
                return queryset.filter(**{lookup: day})
            edges = _edges(request, day)
        except (ValueError, OverflowError):
            raise IncorrectLookupParameters from None
        # The widest bound is for the index. What is nobody's, such as a login, goes by that one alone.
        widest = (max if is_end else min)(edges)
        beyond = [
            Q(**{f"{queryset.model.owner_path}__in": ids}) & ~Q(**{lookup: edge})
            for edge, ids in edges.items()
            if edge != widest
        ]
        return queryset.filter(Q(**{lookup: widest}), *(~rows for rows in beyond))


def between(field: str) -> list[type[DayFilter]]:
    """For `list_filter`, with `list_before_template = TEMPLATE`."""
    return [type("Day", (DayFilter,), {"title": end, "parameter_name": end, "field": field}) for end in ("from", "to")]


def _edges(request: HttpRequest, day: date) -> dict[datetime, list[str]]:
    """The merchants whose day begins at each moment."""
    edges = defaultdict(list)
    for merchant in merchants_of(request):
        edges[datetime.combine(day, time.min, merchant.zone).astimezone(UTC)].append(merchant.pk)
    return edges or {datetime.combine(day, time.min, UTC): []}

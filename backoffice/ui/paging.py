"""Counting a million rows for a page number is what makes a list slow, so a list counts only a little way ahead."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.functional import cached_property
from unfold.admin import ModelAdmin

COUNTED_AHEAD = 1_000
# Rows beyond these are reached by a filter, a search or an export.
COUNTED_AT_MOST = 10_000


class BoundedPaginator(Paginator[Any]):
    template_name = "backoffice/paging.html"

    def __init__(self, rows: QuerySet[Any], per_page: int, page: str) -> None:
        super().__init__(rows, per_page)
        self._rows, before = rows, 0
        with suppress(ValueError):
            before = max(int(page) - 1, 0) * per_page
        self._bound = min(before + COUNTED_AHEAD, COUNTED_AT_MOST)

    @cached_property
    def count(self) -> int:
        """In the list's order, and so along its index. Without one, PostgreSQL would search from the oldest row."""
        return self._rows.values("pk")[: self._bound].count()

    @property
    def may_have_more(self) -> bool:
        return self.count == self._bound


class BoundedPagingMixin(ModelAdmin):
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    list_max_show_all = 0

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *_: Any, **__: Any) -> Any:
        return BoundedPaginator(queryset, per_page, request.GET.get(PAGE_VAR, ""))

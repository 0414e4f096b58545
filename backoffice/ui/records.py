"""The base of every admin. It shows only the user's merchants, and has no stock add, change or delete."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import unquote
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from unfold.admin import ModelAdmin

from access.ownership import visible_to
from backoffice.ui import exports
from backoffice.ui.cells import url_of, wrapping
from backoffice.ui.pages import Button, Page
from backoffice.ui.paging import BoundedPaginator
from backoffice.ui.tasks import Task, staff_of

MOST_IN_BULK = 10_000
# A selection is too long for an address, so the session keeps the latest few.
SELECTIONS, SELECTIONS_KEPT = "selections", 3
FILTER_ENDINGS = ("", "__exact", "__id__exact", "__isnull", "__isempty", "__gte", "__lt")


class OwnedFilter(admin.RelatedFieldListFilter):
    """Django's own would list the names of other people's merchants."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return [(row.pk, str(row)) for row in visible_to(staff_of(request), field.related_model.objects.all())]

    def has_output(self) -> bool:
        return len(self.lookup_choices) > 1 or bool(self.used_parameters)


def column(
    title: str,
    value: Callable[[Any], object],
    *,
    order: str | None = None,
    export: Callable[[Any], object] | None = None,
) -> Any:
    """`export` gives the value for a file, where the cell on the screen is shortened or says more."""

    def cell(row: Any) -> object:
        return wrapping(value(row) or "\N{NO-BREAK SPACE}")

    cell.__name__ = title.lower().replace(" ", "_")
    cell.export = export or value  # type: ignore[attr-defined]
    return admin.display(cell, description=title, ordering=order)


class RecordAdmin(ModelAdmin):
    # What can be done to one record, to a selection, and without any.
    tasks: ClassVar[Sequence[type[Task]]] = ()
    bulk_tasks: ClassVar[Sequence[type[Task]]] = ()
    list_tasks: ClassVar[Sequence[type[Task]]] = ()

    exportable: ClassVar[bool] = False
    # Columns that a file has after those of the list and the id.
    export_extras: ClassVar[Sequence[Any]] = ()
    # For a table that grows with the payments: the owning field that has an index in the list's order.
    listed_by: ClassVar[str] = ""

    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    list_max_show_all = 0
    list_before_template: Any = None
    change_list_template = "backoffice/list.html"

    def page(self, request: HttpRequest, row: Any) -> Page | HttpResponseBase:
        """A download, if the query asks for one."""
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = visible_to(staff_of(request), super().get_queryset(request))
        return rows.filter(**self._owners(request)) if self.listed_by else rows

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *_: Any, **__: Any) -> Any:
        return BoundedPaginator(queryset, per_page, request.GET.get(PAGE_VAR, ""))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the list's own filters. Django allows any column, so `?password__startswith=` would spell out a hash."""
        specs: list[Any] = [spec[0] if isinstance(spec, tuple) else spec for spec in self.list_filter]
        names = [spec if isinstance(spec, str) else spec.parameter_name for spec in specs]
        return any(lookup == name + ending for name in names for ending in FILTER_ENDINGS)

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}"
        routes: list[tuple[str, Any, str]] = [
            ("", self.changelist_view, "changelist"),
            *((f"{task.slug}/", self._on_none(task), task.slug) for task in self.list_tasks),
            *((f"selected/{task.slug}/", self._on_many(task), f"selected_{task.slug}") for task in self.bulk_tasks),
            ("<id:pk>/change/", self._detail, "change"),
            *((f"<id:pk>/{task.slug}/", self._on_one(task), f"one_{task.slug}") for task in self.tasks),
        ]
        return [path(route, self.admin_site.admin_view(view), name=f"{name}_{end}") for route, view, end in routes]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        sent = [*request.GET.lists(), *request.POST.lists()]
        if any("\0" in text for name, values in sent for text in (name, *values)):
            return HttpResponseBadRequest("The request holds a null character.")
        if selected := request.POST.getlist(ACTION_CHECKBOX_NAME):
            self._find(request, selected)
        if "export" in request.GET:
            return self._export(request)
        buttons = self._buttons(request, self.list_tasks, None, url_of(self.model))
        buttons += exports.buttons(request) if self.exportable else []
        context: dict[str, Any] = {"buttons": buttons, "title": self._to_list().label}
        return super().changelist_view(request, context | (extra_context or {}))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        def confirm(task: type[Task]) -> Any:
            def redirect(_: Any, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse:
                pks = list(rows.values_list("pk", flat=True)[: MOST_IN_BULK + 1])
                if len(pks) > MOST_IN_BULK:
                    rest = "For the rest, filter the list so that these drop out of it."
                    messages.warning(request, f"Only the first {MOST_IN_BULK:,} are taken. {rest}")
                name, kept = secrets.token_hex(8), request.session.get(SELECTIONS, [])
                request.session[SELECTIONS] = [*kept, [name, [*map(str, pks[:MOST_IN_BULK])]]][-SELECTIONS_KEPT:]
                return HttpResponseRedirect(f"{url_of(self.model)}selected/{task.slug}/?selection={name}")

            return redirect, task.slug, task.label

        return {task.slug: confirm(task) for task in self.bulk_tasks if request.user.has_perm(task.permission)}

    def _owners(self, request: HttpRequest) -> dict[str, list[str]]:
        """The user's scope once more, as ids. PostgreSQL walks an owner's index only if the query names the owner."""
        if (staff := staff_of(request)).all_merchants:
            return {}
        owners = visible_to(staff, getattr(self.model, self.listed_by).get_queryset())
        return {f"{self.listed_by}__in": list(owners.values_list("pk", flat=True))}

    def _export(self, request: HttpRequest) -> HttpResponseBase:
        """What the list shows under its filters and search, on all its pages."""
        if not (self.exportable and self.has_view_permission(request)):
            raise PermissionDenied
        query = request.GET.copy()
        format = query.pop("export")[-1]
        request.GET = query  # type: ignore[assignment]
        try:
            rows = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            raise Http404 from None
        columns: list[Any] = [*self.list_display, column("Id", lambda row: str(row.pk)), *self.export_extras]
        cells = ([cell.export(row) for cell in columns] for row in exports.in_batches(rows))
        headers = [cell.short_description for cell in columns]
        return exports.respond(request, format, self._to_list().label, headers, cells)

    def _detail(self, request: HttpRequest, pk: str) -> HttpResponseBase:
        row = self._find(request, [pk])[0]
        page = self.page(request, row)
        if isinstance(page, HttpResponseBase):
            return page
        page.buttons += self._buttons(request, self.tasks, row, f"{url_of(self.model)}{row.pk}/")
        page.back = page.back or self._to_list()
        return page.render(request)

    def _on_none(self, task: type[Task]) -> Any:
        return lambda request: task(request).respond(self._to_list())

    def _on_many(self, task: type[Task]) -> Any:
        def view(request: HttpRequest) -> HttpResponseBase:
            selected: list[str] = dict(request.session.get(SELECTIONS, [])).get(request.GET.get("selection"), [])
            return task(request, self._find(request, selected or request.GET.getlist("id"))).respond(self._to_list())

        return view

    def _on_one(self, task: type[Task]) -> Any:
        def view(request: HttpRequest, pk: str) -> HttpResponseBase:
            [row] = self._find(request, [pk])
            return task(request, row).respond(Button(str(row), url_of(self.model, row.pk)))

        return view

    def _find(self, request: HttpRequest, pks: list[str]) -> list[Any]:
        if not self.has_view_permission(request):
            raise PermissionDenied
        pks = [unquote(pk) for pk in pks]  # The admin's own links escape the underscore.
        try:
            rows = list(self.get_queryset(request).filter(pk__in=[pk for pk in pks[:MOST_IN_BULK] if "\0" not in pk]))
        except (ValueError, ValidationError):
            raise Http404 from None
        if not rows or len(rows) != len(set(pks)):
            raise Http404
        return rows

    def _buttons(self, request: HttpRequest, tasks: Sequence[type[Task]], row: Any, base: str) -> list[Button]:
        offered = [task for task in (kind(request, row) for kind in tasks) if task.is_permitted() and task.is_offered()]
        return [Button(task.label, f"{base}{task.slug}/", task.primary) for task in offered]

    def _to_list(self) -> Button:
        name = str(self.opts.verbose_name_plural)
        return Button(name[0].upper() + name[1:], url_of(self.model))

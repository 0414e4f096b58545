"""The base of every admin: Unfold's `ModelAdmin`, with what is ours in mixins."""

from typing import Any

from django.http import HttpRequest, HttpResponseBadRequest
from django.urls import URLPattern
from unfold.admin import ModelAdmin

from backoffice.ui.actions import ActionFormsMixin
from backoffice.ui.exports import ExportMixin
from backoffice.ui.filtering import OwnFiltersChangeList
from backoffice.ui.ownership import OwnershipMixin
from backoffice.ui.paging import BoundedPagingMixin

STOCK_WRITING_VIEWS = ("add_view", "delete_view", "history_view")


class ReadOnlyMixin(ModelAdmin):
    """Records change through actions, which call the one function that owns the write."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if url.name and url.callback.__name__ not in STOCK_WRITING_VIEWS]


class BackofficeAdmin(ExportMixin, BoundedPagingMixin, ActionFormsMixin, OwnershipMixin, ReadOnlyMixin, ModelAdmin):  # type: ignore[misc]
    """A record's page shows its `fieldsets` and `inlines`, and what `admin/APP/MODEL/change_form.html` adds."""

    # Unfold types these by their empty defaults.
    actions_list: Any = ()
    actions_detail: Any = ()
    actions_row: Any = ()
    list_before_template: Any = None
    # Unfold has no default, and its template asks twice in each row. A miss costs a quarter of the list's time.
    list_sections: Any = ()

    def get_page_context(self, request: HttpRequest, obj: Any) -> dict[str, Any]:
        """More for the template of a record's page."""
        return {}

    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        obj = self.get_object(request, object_id)
        context = {"title": str(obj)} | self.get_page_context(request, obj) | (extra_context or {})
        return super().change_view(request, object_id, form_url, context)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        sent = [*request.GET.lists(), *request.POST.lists()]
        if any("\0" in text for name, values in sent for text in (name, *values)):
            return HttpResponseBadRequest("The request holds a null character.")
        return super().changelist_view(request, {"title": self.list_title} | (extra_context or {}))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return OwnFiltersChangeList

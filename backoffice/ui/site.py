from functools import partial
from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from unfold.sites import UnfoldAdminSite


class BackofficeSite(UnfoldAdminSite):
    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> Any:
        """Django asks for it on every page, though the sidebar is `backoffice/menu.py`'s."""
        return SimpleLazyObject(partial(super().get_app_list, request, app_label))

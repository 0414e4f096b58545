from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from backoffice.forms.saved_methods import RemoveSavedMethodForm
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import badge, column, when
from backoffice.ui.ownership import OwnedFilter
from payments.models import SavedMethod

SHOWN_PAYMENTS = 25


def state(saved: SavedMethod) -> str:
    if not saved.removed_at:
        return badge("succeeded", "Saved")
    return badge("pending", "Being removed at the provider") if saved.token_digest else badge("removed")


@admin.register(SavedMethod)
class SavedMethodAdmin(BackofficeAdmin):
    says_whose = True
    details = [
        column("Customer", lambda saved: saved.customer_id),
        column("Expires", lambda saved: saved.expires),
        column("Provider account", lambda saved: saved.account),
        column("Saved", lambda saved: when(saved.created_at)),
    ]
    list_display = [column("Method", str), column("Status", state), *details]
    list_select_related = ["account"]
    list_filter = [("merchant", OwnedFilter)]
    search_fields, search_help_text = ["customer_id__exact"], "A customer's id"
    ordering = ["-id"]
    fields = [*details, column("Removed", lambda saved: when(saved.removed_at))]
    actions_detail = ["remove"]

    remove = form_action(RemoveSavedMethodForm)

    def get_page_context(self, request: HttpRequest, saved: SavedMethod) -> dict[str, Any]:
        return {"state": state(saved), "payments": saved.payments.order_by("-pk")[:SHOWN_PAYMENTS]}

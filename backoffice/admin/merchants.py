"""Merchants and their API keys."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from access.merchants import describe_limits
from access.models import ApiKey, Merchant, Scope
from backoffice.forms import merchants as forms
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    code,
    column,
    when,
)
from backoffice.ui.ownership import OwnedFilter
from ledger.balances import merchant_balances


def mode(row: Any) -> str:
    return badge("succeeded", "Live") if row.livemode else badge("test")


def _threshold(action: str) -> Any:
    title = f"{forms.THRESHOLDS[action]} without approval"
    return column(title, lambda merchant: describe_limits(merchant.thresholds.get(action, {})))


@admin.register(Merchant)
class MerchantAdmin(BackofficeAdmin):
    list_display = ["name", column("Mode", mode), "time_zone"]
    fields = [
        column("Time zone of the books", lambda merchant: merchant.time_zone),
        column("Return hosts", lambda merchant: ", ".join(merchant.return_hosts) or "None"),
        column(
            "Buyers' details are kept",
            lambda m: f"{m.personal_data_days:,} days" if m.personal_data_days else "For ever",
        ),
        *map(_threshold, forms.THRESHOLDS),
        column("Id", lambda merchant: code(merchant.pk)),
    ]
    actions_list, actions_detail = ["add"], ["edit", "set_thresholds", "hide_guide"]

    add = form_action(forms.AddMerchantForm)
    edit = form_action(forms.MerchantForm)
    set_thresholds = form_action(forms.ThresholdsForm)
    hide_guide = form_action(forms.HideGuideForm)

    def get_page_context(self, request: HttpRequest, merchant: Merchant) -> dict[str, Any]:
        return {"title": merchant.name, "state": mode(merchant), "balances": merchant_balances(merchant.pk)}


def _key_state(key: ApiKey) -> str:
    return badge("failed", "Revoked") if key.revoked_at else badge("succeeded", "Active")


@admin.register(ApiKey)
class KeyAdmin(BackofficeAdmin):
    list_display = [
        "name",
        "hint",
        "merchant",
        column("Scopes", lambda key: ", ".join(key.scopes)),
        column("State", _key_state),
    ]
    list_filter = [("merchant", OwnedFilter)]
    list_select_related = ["merchant"]
    fields = [
        column("Key", lambda key: code(key.hint)),
        "merchant",
        column("May", lambda key: "; ".join(Scope(scope).label for scope in key.scopes)),
        column("Issued", lambda key: when(key.created_at)),
        column("First used", lambda key: when(key.first_used_at)),
        column("Revoked", lambda key: when(key.revoked_at)),
    ]
    actions_list, actions_detail = ["add"], ["revoke"]

    add = form_action(forms.IssueKeyForm)
    revoke = form_action(forms.RevokeKeyForm)

    def get_page_context(self, request: HttpRequest, key: ApiKey) -> dict[str, Any]:
        return {"title": f"API key {key.name}", "state": _key_state(key)}

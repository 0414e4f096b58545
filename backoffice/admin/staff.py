from collections import defaultdict
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from access.models import Staff
from backoffice.forms import staff as forms
from backoffice.login import accounts, devices, throttle
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    column,
    when,
)
from backoffice.ui.ownership import staff_of


def _second_factor(staff: Staff) -> str:
    if not settings.REQUIRE_TOTP:
        return badge("off", "Not required")
    return badge("succeeded", "Set up") if forms.is_enrolled(staff) else badge("waiting", "Not set up yet")


def _state(staff: Staff) -> str:
    return badge("succeeded", "Active") if staff.is_active else badge("failed", "Inactive")


def _roles(staff: Staff) -> str:
    names = sorted(group.name for group in staff.groups.all())
    return ", ".join(["superuser", *names] if staff.is_superuser else names) or "None"


def _merchants(staff: Staff) -> str:
    return "All" if staff.all_merchants else ", ".join(merchant.name for merchant in staff.merchants.all()) or "None"


def _permissions(staff: Staff) -> list[tuple[str, list[str]]]:
    """Each with the roles that give it."""
    sources = defaultdict(list)
    for role in staff.groups.order_by("name").prefetch_related("permissions"):
        for permission in role.permissions.all():
            sources[accounts.in_words(permission)].append(role.name)
    for permission in staff.user_permissions.all():
        sources[accounts.in_words(permission)].append("an extra permission")
    return sorted(sources.items())


@admin.register(Staff)
class StaffAdmin(BackofficeAdmin):
    access = [column("Roles", _roles), column("Merchants", _merchants), column("Two-factor login", _second_factor)]
    list_display = [
        "username",
        *access,
        column("Last login", lambda staff: when(staff.last_login), ordering="last_login"),
        column("State", _state),
    ]
    list_filter = ["is_active"]
    search_fields = ["username"]
    ordering = ["username"]
    fields = [
        column("Email", lambda staff: staff.email),
        *access,
        column("Last login", lambda staff: when(staff.last_login) or "Never"),
        column("Added", lambda staff: when(staff.date_joined)),
    ]
    actions_list, actions_detail = ["add"], ["change_access", "set_password", "reset_second_factor", "unlock"]

    add = form_action(forms.AddStaffForm)
    change_access = form_action(forms.ChangeAccessForm)
    set_password = form_action(forms.SetPasswordForm)
    reset_second_factor = form_action(forms.ResetSecondFactorForm)
    unlock = form_action(forms.UnlockForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request).select_related("device").defer("device__key")
        return rows.prefetch_related("groups", "merchants")

    def get_page_context(self, request: HttpRequest, staff: Staff) -> dict[str, Any]:
        may_change = request.user.has_perm(forms.StaffForm.permission)
        return {
            "title": f"Staff member {staff}",
            "state": _state(staff),
            "device": devices.confirmed_device(staff),
            "locked_until": throttle.locked_until(staff),
            "objection": may_change and accounts.objection(staff_of(request), staff),
            "permissions": [] if staff.is_superuser else _permissions(staff),
        }

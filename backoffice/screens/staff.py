"""Staff: what each may do, for which merchants, and how they log in."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.contrib.auth.password_validation import password_validators_help_texts
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from access.models import Merchant, Staff
from backoffice.login import accounts, devices, throttle
from backoffice.roles import ROLES
from backoffice.ui.cells import badge, url_of, when
from backoffice.ui.fields import SecretInput
from backoffice.ui.pages import Block, Button, Facts, Notice, Page, Table
from backoffice.ui.records import RecordAdmin, column
from backoffice.ui.tasks import Done, Task, staff_of
from core.errors import InvalidField
from core.secrets import Secret


class Boxes(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def __init__(self, rows: QuerySet[Any], **options: Any) -> None:
        super().__init__(rows, widget=forms.CheckboxSelectMultiple, required=False, **options)

    def label_from_instance(self, obj: Any) -> str:
        return accounts.in_words(obj) if isinstance(obj, Permission) else str(obj)


def _access_fields() -> dict[str, forms.Field]:
    return {
        "email": forms.EmailField(required=False, help_text="They are told here when a refund of theirs fails."),
        "roles": Boxes(Group.objects.order_by("name")),
        "all_merchants": forms.BooleanField(label="All merchants", initial=True, required=False),
        "merchants": Boxes(Merchant.objects.all(), label="Or only these merchants"),
    }


def _password_fields() -> dict[str, forms.Field]:
    return {
        "password": SecretInput(help_text=" ".join(password_validators_help_texts()), strip=False),
        "again": SecretInput(label="The password again", strip=False),
    }


def _check_same(password: Secret, again: Secret) -> None:
    if password != again:
        raise InvalidField("again", "The two passwords differ.")


def _grantable(staff: Staff) -> QuerySet[Permission]:
    """Those that some ready role has, and any that they hold already. Django makes many more, which no screen tests."""
    wanted = Q(group__name__in=list(ROLES)) | Q(user=staff)
    return Permission.objects.filter(wanted).distinct().order_by("name")


class StaffTask(Task):
    permission = "access.change_staff"

    def is_offered(self) -> bool:
        return not self._objection()

    def respond(self, back: Button) -> HttpResponseBase:
        if problem := self._objection():
            raise PermissionDenied(problem)
        return super().respond(back)

    def _objection(self) -> str:
        return accounts.objection(self.staff, self.subject or Staff())


class AddStaff(StaffTask):
    slug, label, permission, primary = "add", "Add staff member", "access.add_staff", True

    def fields(self) -> dict[str, forms.Field]:
        username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "off"}))
        return {"username": username, **_password_fields(), **_access_fields()}

    def run(self, **data: Any) -> Done:
        _check_same(data["password"], data.pop("again"))
        staff = accounts.create_staff(actor=self.actor, **data)
        return Done(f"Added {staff}.", url_of(Staff, staff.pk))


class ChangeAccess(StaffTask):
    slug, label, primary = "access", "Change access", True

    def fields(self) -> dict[str, forms.Field]:
        staff = self.subject
        fields = {
            "active": forms.BooleanField(label="Active: may log in", initial=staff.is_active, required=False),
            **_access_fields(),
            "permissions": Boxes(_grantable(staff), label="Extra permissions, beyond the roles"),
        }
        fields["email"].initial = staff.email
        fields["roles"].initial = list(staff.groups.all())
        fields["all_merchants"].initial = staff.all_merchants
        fields["merchants"].initial = [] if staff.all_merchants else list(staff.merchants.all())
        fields["permissions"].initial = list(staff.user_permissions.all())
        return fields

    def run(self, **data: Any) -> Done:
        accounts.change_access(self.subject, actor=self.actor, **data)
        return Done(f"Changed the access of {self.subject}.")


class SetPassword(StaffTask):
    slug, label = "password", "Set password"

    def explain(self) -> Sequence[Block]:
        return [Notice(f"This logs {self.subject} out everywhere.", "info")]

    def fields(self) -> dict[str, forms.Field]:
        return _password_fields()

    def run(self, **data: Any) -> Done:
        _check_same(data["password"], data.pop("again"))
        accounts.set_password(self.subject, actor=self.actor, **data)
        return Done(f"Set the password of {self.subject}.")


class ResetSecondFactor(StaffTask):
    slug, label = "reset-two-factor", "Reset two-factor login"

    def is_offered(self) -> bool:
        return super().is_offered() and _is_enrolled(self.subject)

    def explain(self) -> Sequence[Block]:
        detail = "Their app and recovery codes stop working. Whoever next gives their password sets up a new app."
        return [Notice(f"Make sure that it is {self.subject} who asks.", detail=detail)]

    def run(self, **data: Any) -> Done:
        accounts.reset_second_factor(self.subject, actor=self.actor, **data)
        return Done(f"Reset the two-factor login of {self.subject}.")


class Unlock(StaffTask):
    slug, label = "unlock", "Unlock"

    def is_offered(self) -> bool:
        return super().is_offered() and throttle.locked_until(self.subject) is not None

    def run(self, **data: Any) -> Done:
        accounts.unlock(self.subject, actor=self.actor, **data)
        return Done(f"Unlocked {self.subject}.")


def _is_enrolled(staff: Staff) -> bool:
    return hasattr(staff, "device") and staff.device.confirmed_at is not None


def _second_factor(staff: Staff) -> str:
    if not settings.REQUIRE_TOTP:
        return badge("off", "Not required")
    return badge("succeeded", "Set up") if _is_enrolled(staff) else badge("waiting", "Not set up yet")


def _state(staff: Staff) -> str:
    return badge("succeeded", "Active") if staff.is_active else badge("failed", "Inactive")


def _roles(staff: Staff) -> str:
    names = sorted(group.name for group in staff.groups.all())
    return ", ".join(["superuser", *names] if staff.is_superuser else names) or "None"


def _merchants(staff: Staff) -> str:
    return "All" if staff.all_merchants else ", ".join(merchant.name for merchant in staff.merchants.all()) or "None"


def _permissions(staff: Staff) -> Block:
    if staff.is_superuser:
        return Notice("A superuser may do everything, except approve their own requests.", "info")
    sources = defaultdict(list)
    for role in staff.groups.order_by("name").prefetch_related("permissions"):
        for permission in role.permissions.all():
            sources[accounts.in_words(permission)].append(role.name)
    for permission in staff.user_permissions.all():
        sources[accounts.in_words(permission)].append("an extra permission")
    rows = [[what, ", ".join(through)] for what, through in sorted(sources.items())]
    return Table("Permissions", ["May", "Through"], rows, empty="None. Give them a role.")


@admin.register(Staff)
class StaffAdmin(RecordAdmin):
    list_display = [
        "username",
        column("Roles", _roles),
        column("Merchants", _merchants),
        column("Two-factor login", _second_factor),
        column("Last login", lambda staff: when(staff.last_login), order="last_login"),
        column("State", _state),
    ]
    list_filter = ["is_active"]
    search_fields = ["username"]
    ordering = ["username"]
    tasks, list_tasks = [ChangeAccess, SetPassword, ResetSecondFactor, Unlock], [AddStaff]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request).select_related("device").defer("device__key")
        return rows.prefetch_related("groups", "merchants")

    def page(self, request: HttpRequest, staff: Staff) -> Page:
        device, until = devices.confirmed_device(staff), throttle.locked_until(staff)
        facts = {
            "Email": staff.email,
            "Roles": _roles(staff),
            "Merchants": _merchants(staff),
            "Two-factor login": _second_factor(staff),
            "Recovery codes left": device.recovery_codes.count() if device else None,
            "Locked out until": when(until),
            "Last login": when(staff.last_login) or "Never",
            "Added": when(staff.date_joined),
        }
        problem = request.user.has_perm(StaffTask.permission) and accounts.objection(staff_of(request), staff)
        return Page(
            f"Staff member {staff}",
            [Notice(problem, "plain") if problem else None, _permissions(staff)],
            aside=[Facts("", facts)],
            badges=[_state(staff), *([badge("failed", "Locked out")] if until else [])],
        )

"""What each staff member may do, for which merchants, and how they log in."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, Permission
from django.contrib.auth.password_validation import password_validators_help_texts
from django.db.models import Q, QuerySet

from access.models import Merchant, Staff
from backoffice.login import accounts, throttle
from backoffice.roles import ROLES
from backoffice.ui.cells import url_of
from backoffice.ui.fields import SecretInput
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.settings_forms import EditForm


def is_enrolled(staff: Staff) -> bool:
    return hasattr(staff, "device") and staff.device.confirmed_at is not None


class CheckboxesField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def __init__(self, rows: QuerySet[Any], **options: Any) -> None:
        super().__init__(rows, widget=forms.CheckboxSelectMultiple, required=False, **options)

    def label_from_instance(self, obj: Any) -> str:
        return accounts.in_words(obj) if isinstance(obj, Permission) else str(obj)


class StaffForm(ActionForm):
    permission = "access.change_staff"

    @classmethod
    def is_permitted(cls, staff: Staff, subject: Staff | None) -> bool:
        return super().is_permitted(staff, subject) and not accounts.objection(staff, subject or Staff())


class AccessFields(forms.Form):
    email = forms.EmailField(required=False, help_text="They are told here when a refund of theirs fails.")
    roles = CheckboxesField(
        Group.objects.order_by("name"),
        help_text="Support refunds, singly or in bulk. Finance also keeps the books. An approver is the second person. "
        "An auditor reads everything. An administrator manages settings and moves no money.",
    )
    all_merchants = forms.BooleanField(label="All merchants", initial=True, required=False)
    merchants = CheckboxesField(Merchant.objects.all(), label="Or only these merchants")


class PasswordFields(forms.Form):
    password = SecretInput(help_text=" ".join(password_validators_help_texts()), strip=False)
    again = SecretInput(label="The password again", strip=False)

    def clean(self) -> None:
        if self.cleaned_data.pop("again", None) != self.cleaned_data.get("password") and not self.errors:
            self.add_error("again", "The two passwords differ.")


class AddStaffForm(PasswordFields, AccessFields, StaffForm):
    url_path, title, permission, is_primary = "add", "Add staff member", "access.add_staff", True
    field_order = ["username", "password", "again"]

    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "off"}))

    def perform(self) -> Done:
        staff = accounts.create_staff(actor=self.actor, **self.cleaned_data)
        return Done(f"Added {staff}.", url_of(Staff, staff.pk))


class ChangeAccessForm(AccessFields, StaffForm, EditForm):
    url_path, title, is_primary = "access", "Change access", True
    field_order = ["active"]

    active = forms.BooleanField(label="Active: may log in", required=False)

    def set_up_fields(self) -> None:
        """It offers the permissions that some ready role has, and those held already. No screen tests the others."""
        staff = self.subject
        offered = Permission.objects.filter(Q(group__name__in=list(ROLES)) | Q(user=staff)).distinct().order_by("name")
        self.fields["permissions"] = CheckboxesField(offered, label="Extra permissions, beyond the roles")
        self.initial.update(
            active=staff.is_active,
            email=staff.email,
            roles=list(staff.groups.order_by("pk")),
            all_merchants=staff.all_merchants,
            merchants=[] if staff.all_merchants else list(staff.merchants.order_by("pk")),
            permissions=list(staff.user_permissions.order_by("pk")),
        )

    def perform(self) -> Done:
        accounts.change_access(self.subject, actor=self.actor, **self.cleaned_data)
        return Done(f"Changed the access of {self.subject}.")


class SetPasswordForm(PasswordFields, StaffForm):
    url_path, title = "password", "Set password"

    def set_up_fields(self) -> None:
        self.notice = f"This logs {self.subject} out everywhere."

    def perform(self) -> Done:
        accounts.set_password(self.subject, actor=self.actor, **self.cleaned_data)
        return Done(f"Set the password of {self.subject}.")


class ResetSecondFactorForm(StaffForm):
    url_path, title = "reset-two-factor", "Reset two-factor login"

    @classmethod
    def is_offered(cls, staff: Staff, subject: Staff) -> bool:
        return is_enrolled(subject)

    def set_up_fields(self) -> None:
        self.notice = (
            f"Make sure that it is {self.subject} who asks. Their app and recovery codes stop working. Whoever next "
            "gives their password sets up a new app."
        )

    def perform(self) -> Done:
        accounts.reset_second_factor(self.subject, actor=self.actor, **self.cleaned_data)
        return Done(f"Reset the two-factor login of {self.subject}.")


class UnlockForm(StaffForm):
    url_path, title = "unlock", "Unlock"

    @classmethod
    def is_offered(cls, staff: Staff, subject: Staff) -> bool:
        return throttle.locked_until(subject) is not None

    def perform(self) -> Done:
        accounts.unlock(self.subject, actor=self.actor, **self.cleaned_data)
        return Done(f"Unlocked {self.subject}.")

"""The base of every form by which staff do something. `actions.ActionView` shows it and calls `perform` once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from django import forms
from django.db.models import Model
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from access.approvals import has_other_approver
from access.audit import Actor
from access.models import Approval, Staff
from access.ownership import visible_to
from backoffice.ui.cells import url_of
from backoffice.ui.fields import ReasonField, apply_theme
from backoffice.ui.ownership import staff_of
from backoffice.ui.rendering import render_page
from core.card_data import REFUSAL as CARD_REFUSAL
from core.card_data import contains_card_number
from core.errors import Refusal
from core.secrets import Secret

# Not references or account numbers, which may look like a card's by chance.
FREE_TEXT = {"reason", "text", "description", "name"}


@dataclass(frozen=True)
class Done:
    """What the user is told, and where they go: by default back to the record or the list."""

    message: str
    url: str = ""
    warning: str = ""
    # In place of the redirect, for a download or for what must not be stored, such as a new key.
    response: HttpResponseBase | None = None


class ShowAgain(Exception):
    """Nothing was done, and the user is to look at this form, which says why."""

    def __init__(self, form: "ActionForm") -> None:
        self.form = form


def awaiting(approval: Approval) -> Done:
    nobody = "Nobody else may approve for this merchant. Have an administrator give someone the approver role."
    return Done(f"Waiting for a second person: {approval}.", warning="" if has_other_approver(approval) else nobody)


class ActionForm(forms.Form):
    """`subject` is a record, a list of records or None. It has been checked to be this user's to see."""

    url_path: ClassVar[str]
    title: ClassVar[str]
    permission: ClassVar[str]
    # Above the fields: a sentence on what will happen, and what the template adds.
    notice = ""
    page_template = "backoffice/action.html"
    is_primary = False
    needs_reason = True
    # It only shows something, so each request is answered and audited: after a double click, the second is seen.
    is_repeatable = False
    # What `confirm` is asking about, and the value of its box.
    warnings: Sequence[str] = ()
    warnings_digest = ""

    form_token = forms.UUIDField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, request: HttpRequest, subject: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.request, self.subject, self.staff = request, subject, staff_of(request)
        self.subjects: list[Any] = subject if isinstance(subject, list) else [subject]
        self.actor = Actor.of_staff(self.staff)
        self.set_up_fields()
        if self.needs_reason:
            self.fields["reason"] = ReasonField()
        self._offer_only_own_records()
        self._refuse_card_numbers()
        apply_theme(self)

    @classmethod
    def is_permitted(cls, staff: Staff, subject: Any) -> bool:
        return staff.has_perm(cls.permission)

    @classmethod
    def is_offered(cls, staff: Staff, subject: Any) -> bool:
        """Only whether to show the button. The function that `perform` calls has the rule that counts."""
        return True

    def set_up_fields(self) -> None:
        """Add or fill in the fields that depend on the subject."""

    def prepare(self) -> None:
        """Runs before the transaction, so it may call another server. It must change nothing here."""

    def check_unchanged(self) -> None:
        """Runs before `perform`, in its transaction."""

    def perform(self) -> Done:
        raise NotImplementedError

    def confirm(self, *warnings: str) -> None:
        """Returns only if there is no warning, or the user has ticked the box under exactly these."""
        self.warnings = [warning for warning in warnings if warning]
        self.warnings_digest = hashlib.sha256(repr(self.warnings).encode()).hexdigest()
        if self.warnings and self.data.get("go_ahead") != self.warnings_digest:
            raise ShowAgain(self)

    def _offer_only_own_records(self) -> None:
        for field in self.fields.values():
            rows = getattr(field, "queryset", None)
            if rows is not None and getattr(rows.model, "owner_path", None):
                field.queryset = visible_to(self.staff, rows)  # type: ignore[attr-defined]

    def _refuse_card_numbers(self) -> None:
        """The field is emptied too, so that the page which says so does not repeat the number."""
        self.data = data = self.data.copy()  # type: ignore[attr-defined]
        for name, field in self.fields.items():
            if name in FREE_TEXT and contains_card_number(data.get(name, "")):
                data[name], field.required, field.error_messages["required"] = "", True, CARD_REFUSAL


def shown_once(form: ActionForm, message: str, title: str, secret: Secret, row: Any) -> Done:
    context = {"about": row, "text": secret.reveal(), "warning": "Copy it now. It is not shown again."}
    page = render_page(form.request, "backoffice/verbatim.html", title, **context)
    return Done(message, url_of(type(row), row.pk), response=page)


class VersionedForm(ActionForm):
    """Knows the version of what it showed, and is refused if that has changed."""

    stale_message = "This has changed since the form was opened. Look at it again first."

    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["seen"] = self.shown_version()

    def shown_version(self) -> str:
        raise NotImplementedError

    def as_it_is_now(self) -> Self:
        """The subject is read again under a lock, so that what the form does not show is not written back stale."""
        if isinstance(self.subject, Model):
            self.subject = type(self.subject)._default_manager.select_for_update(no_key=True).get(pk=self.subject.pk)
        return type(self)(request=self.request, subject=self.subject)

    def current_version(self) -> str:
        return self.as_it_is_now().shown_version()

    def check_unchanged(self) -> None:
        if self.cleaned_data.pop("seen") != self.current_version():
            raise Refusal(self.stale_message)

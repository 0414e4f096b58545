"""Everything that staff can do is a task: a permission, a page that says what will happen, and one call.

A form carries a one-time token, which is spent in the transaction that does the work. A double click therefore does
it once, and both requests end on the same message. The token is also in the form's address, so that the browser's Back
button leads to the form that was used and not to a new one.
"""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, cast

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase

from access.audit import Actor
from access.models import Staff
from access.ownership import visible_to
from backoffice.models import SubmittedForm
from backoffice.ui.cells import when
from backoffice.ui.fields import ReasonField, dress
from backoffice.ui.pages import Block, Button, Facts, Notice, Page
from core.card_data import REFUSAL as CARD_REFUSAL
from core.card_data import contains_card_number
from core.errors import InvalidField, Refusal

TOKEN_PARAMETER = "form"
BEFORE_WARNING = "\x1e"
SENT_TWICE = "This form had already been sent, so nothing more was done."
SHOWN_ONCE = "The secret is shown only once. If you did not copy it, make a new one."

# Not references or account numbers, which may look like a card's by chance.
FREE_TEXT = {"reason", "text", "description", "name"}


@dataclass(frozen=True)
class Done:
    message: str
    url: str = ""
    # Shown in place of the redirect, for what must not be stored, such as a new key.
    page: Page | None = None
    warning: str = ""
    download: HttpResponseBase | None = None


class Task:
    slug: ClassVar[str]
    label: ClassVar[str]
    permission: ClassVar[str]
    needs_reason: ClassVar[bool] = True
    primary: ClassVar[bool] = False
    # It only shows something, so each request is answered and audited: after a double click, the second is seen.
    repeatable: ClassVar[bool] = False

    def __init__(self, request: HttpRequest, subject: Any = None) -> None:
        """`subject` is a record, a list of records, or nothing. It has been checked to be this user's to see."""
        self.request, self.subject = request, subject
        self.staff = staff_of(request)
        self.actor = Actor.of_staff(self.staff)

    @property
    def subjects(self) -> list[Any]:
        return self.subject if isinstance(self.subject, list) else [self.subject]

    def is_permitted(self) -> bool:
        return self.staff.has_perm(self.permission)

    def is_offered(self) -> bool:
        """Only whether to show the button. The function that `run` calls has the rule that counts."""
        return True

    def explain(self) -> Sequence[Block]:
        return []

    def fields(self) -> dict[str, forms.Field]:
        return {}

    def prepare(self, **data: Any) -> dict[str, Any]:
        """More data for `run`. It comes before the transaction, so it may call a provider."""
        return {}

    def run(self, **data: Any) -> Done:
        raise NotImplementedError

    def respond(self, back: Button) -> HttpResponseBase:
        if not self.is_permitted():
            raise PermissionDenied
        if self.request.method != "POST" and not self.repeatable:
            if (token := self._token_in_address()) is None:
                return HttpResponseRedirect(self._new_address())
            if submitted := self._submitted(token):
                return self._used(submitted, back)
        form = self._form()
        if form.is_valid():
            try:
                data = dict(form.cleaned_data)
                token = data.pop("form_token")
                return self._finish(self._run_once(token, data | self.prepare(**data)), back)
            except InvalidField as error:
                form.add_error(error.field if error.field in form.fields else None, str(error))
            except Refusal as error:
                form.add_error(None, str(error))
            except ValidationError as error:
                for name, problems in getattr(error, "error_dict", {None: error}).items():
                    form.add_error(name if name in form.fields else None, problems)
        # The first click may have used up the very choices that the second one names.
        if form.is_bound and (submitted := self._submitted(form.cleaned_data.get("form_token"))):
            return self._finish(_again(submitted), back)
        page = Page(self.label, self.explain(), back=back)
        return page.render(self.request, form=form, submit=self.label)

    def _token_in_address(self) -> uuid.UUID | None:
        with suppress(ValueError):
            return uuid.UUID(self.request.GET.get(TOKEN_PARAMETER, ""))
        return None

    def _new_address(self) -> str:
        query = self.request.GET.copy()
        query[TOKEN_PARAMETER] = uuid.uuid4().hex
        return f"{self.request.path}?{query.urlencode()}"

    def _submitted(self, token: uuid.UUID | None) -> SubmittedForm | None:
        return SubmittedForm.objects.filter(token=token, staff=self.staff).first() if token else None

    def _used(self, submitted: SubmittedForm, back: Button) -> HttpResponseBase:
        notice = Notice("This form was already used", "info", "It cannot be sent again.")
        facts = Facts("", {"Sent": when(submitted.created_at), "You were told": _again(submitted).message})
        onward = Button(f"Back to {back.label}", back.url, primary=True)
        return Page(self.label, [notice, facts], buttons=[onward], back=back).render(self.request)

    def _form(self) -> forms.Form:
        posted = self.request.method == "POST"
        token = self._token_in_address() or uuid.uuid4()
        form = forms.Form(self.request.POST if posted else None, self.request.FILES if posted else None)
        form.fields.update(self.fields(), form_token=forms.UUIDField(widget=forms.HiddenInput, initial=token))
        if self.needs_reason:
            form.fields["reason"] = ReasonField()
        for field in form.fields.values():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                is_owned = getattr(field.queryset.model, "owner_path", None)
                field.queryset = visible_to(self.staff, field.queryset) if is_owned else field.queryset
        _refuse_card_numbers(form)
        dress(form)
        return form

    @transaction.atomic
    def _run_once(self, token: uuid.UUID, data: dict[str, Any]) -> Done:
        if self.repeatable:
            return self.run(**data)
        submitted, is_first = SubmittedForm.objects.get_or_create(token=token, staff=self.staff)
        if not is_first:
            return _again(submitted)
        done = self.run(**data)
        warning = SHOWN_ONCE if done.page else done.warning
        submitted.message, submitted.url = f"{done.message}{BEFORE_WARNING}{warning}", done.url
        submitted.save()
        return done

    def _finish(self, done: Done, back: Button) -> HttpResponseBase:
        if done.download:
            return done.download
        messages.success(self.request, done.message)
        if done.warning:
            messages.warning(self.request, done.warning)
        return done.page.render(self.request) if done.page else HttpResponseRedirect(done.url or back.url)


class EditTask(Task):
    """Adds a record of a setting, or changes the one that is its subject."""

    model: ClassVar[Any]
    names: ClassVar[list[str]]
    # Asked for only when adding.
    fixed: ClassVar[list[str]] = []
    needs_reason = False

    def fields(self) -> dict[str, forms.Field]:
        names = self.names if self.subject else [*self.fixed, *self.names]
        fields = cast(dict[str, forms.Field], forms.fields_for_model(self.model, names))
        for name, field in fields.items():
            if self.subject:
                field.initial = self.model._meta.get_field(name).value_from_object(self.subject)
            field.show_hidden_initial = False
        return fields

    def edited(self, data: dict[str, Any]) -> Any:
        """Read again under a lock, so that what the form does not show is not written back stale."""
        rows = self.model._default_manager.select_for_update(no_key=True)
        row = rows.get(pk=self.subject.pk) if self.subject else self.model()
        for name in data.keys() & {*self.fixed, *self.names}:
            setattr(row, name, data[name])
        return row


def _again(submitted: SubmittedForm) -> Done:
    message, _, warning = submitted.message.partition(BEFORE_WARNING)
    return Done(message, submitted.url, warning=f"{SENT_TWICE} {warning}".strip())


def _refuse_card_numbers(form: forms.Form) -> None:
    """The field is emptied too, so that the page which says so does not repeat the number."""
    data = form.data.copy()  # type: ignore[attr-defined]
    for name, field in form.fields.items():
        if name in FREE_TEXT and contains_card_number(data.get(name, "")):
            data[name], field.required, field.error_messages["required"] = "", True, CARD_REFUSAL
    form.data = data


def staff_of(request: HttpRequest) -> Staff:
    return cast(Staff, request.user)

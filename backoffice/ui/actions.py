"""Turns an `ActionForm` into one of Unfold's list and detail actions, or one of Django's actions on a selection.

A form carries a one-time token, which is spent in the transaction that does the work. A double click therefore does
it once, and both requests end on the same message. The token is also in the form's address, so that the browser's Back
button leads to the form that was used and not to a new one.
"""

import secrets
import uuid
from contextlib import suppress
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from django.utils.text import capfirst
from django.views import View
from unfold.admin import ModelAdmin
from unfold.decorators import action
from unfold.enums import ActionVariant

from backoffice.models import SubmittedForm
from backoffice.ui.cells import url_of
from backoffice.ui.forms import ActionForm, Done, ShowAgain
from backoffice.ui.ownership import OwnershipMixin, staff_of
from backoffice.ui.rendering import render_page
from core.errors import InvalidField, Refusal

TOKEN_PARAMETER = "form"
BEFORE_WARNING = "\x1e"
SENT_TWICE = "This form had already been sent, so nothing more was done."
SHOWN_ONCE = "The secret is shown only once. If you did not copy it, make a new one."
MOST_IN_BULK = 10_000
# A selection is too long for an address, so the session keeps the latest few.
SELECTIONS, SELECTIONS_KEPT = "selections", 3


class ActionView(View):
    form_class = ActionForm
    subject: Any = None
    back_url = back_label = ""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.staff = staff_of(request)
        if not self.form_class.is_permitted(self.staff, self.subject):
            raise PermissionDenied
        return super().dispatch(request, *args, **kwargs)

    def get(self, request: HttpRequest) -> HttpResponseBase:
        token = uuid.uuid4() if self.form_class.is_repeatable else None
        with suppress(ValueError):
            token = uuid.UUID(request.GET.get(TOKEN_PARAMETER, ""))
        if token is None:
            query = request.GET.copy()
            query[TOKEN_PARAMETER] = uuid.uuid4().hex
            return HttpResponseRedirect(f"{request.path}?{query.urlencode()}")
        if submitted := self._submitted(token):
            return self._render("backoffice/used_form.html", sent_at=submitted.created_at, done=_again(submitted))
        form = self.form_class(request=request, subject=self.subject, initial={"form_token": token})
        return self._render(form.page_template, form=form)

    def post(self, request: HttpRequest) -> HttpResponseBase:
        form = self.form_class(request.POST, request.FILES, request=request, subject=self.subject)
        token = None
        with suppress(ValueError):
            token = uuid.UUID(request.POST.get("form_token", ""))
        try:
            is_valid = form.is_valid()
            form.cleaned_data.pop("form_token", None)
            if is_valid and token and not self._submitted(token):
                form.prepare()
                return self._finish(self._save_once(form, token))
        except ShowAgain as again:
            form = again.form
        except InvalidField as error:
            form.add_error(error.field if error.field in form.fields else None, str(error))
        except Refusal as error:
            form.add_error(None, str(error))
        except ValidationError as error:
            for name, problems in getattr(error, "error_dict", {None: error}).items():
                form.add_error(name if name in form.fields else None, problems)
        # The first click may have used up the very choices that the second one names.
        if submitted := self._submitted(token):
            return self._finish(_again(submitted))
        return self._render(form.page_template, form=form)

    @transaction.atomic
    def _save_once(self, form: ActionForm, token: uuid.UUID) -> Done:
        if form.is_repeatable:
            return form.perform()
        submitted, is_first = SubmittedForm.objects.get_or_create(token=token, staff=self.staff)
        if not is_first:
            return _again(submitted)
        form.check_unchanged()
        done = form.perform()
        warning = SHOWN_ONCE if done.response else done.warning
        submitted.message, submitted.url = f"{done.message}{BEFORE_WARNING}{warning}", done.url
        submitted.save()
        return done

    def _submitted(self, token: uuid.UUID | None) -> SubmittedForm | None:
        return SubmittedForm.objects.filter(token=token, staff=self.staff).first() if token else None

    def _finish(self, done: Done) -> HttpResponseBase:
        # After a double click, the first answer's messages are still waiting to be shown.
        waiting = [(one.level, str(one)) for one in messages.get_messages(self.request)]
        new = [(messages.SUCCESS, done.message), (messages.WARNING, done.warning)]
        for level, text in dict.fromkeys([*waiting, *new]):
            messages.add_message(self.request, level, text)  # Django leaves out one that is empty.
        return done.response or HttpResponseRedirect(done.url or self.back_url)

    def _render(self, template: str, **context: Any) -> HttpResponseBase:
        context |= {"subject": self.subject, "back_url": self.back_url, "back_label": self.back_label}
        return render_page(self.request, template, self.form_class.title, **context)


def _again(submitted: SubmittedForm) -> Done:
    message, _, warning = submitted.message.partition(BEFORE_WARNING)
    return Done(message, submitted.url, warning=f"{SENT_TWICE} {warning}".strip())


def form_action(form_class: type[ActionForm]) -> Any:
    """A method to name in `actions_detail`, `actions_row` or `actions_list`."""

    def open_form(model_admin: "ActionFormsMixin", request: HttpRequest, object_id: str = "") -> HttpResponseBase:
        subject = model_admin.get_object(request, object_id) if object_id else None
        return model_admin.form_view(request, form_class, subject)

    variant = ActionVariant.PRIMARY if form_class.is_primary else ActionVariant.DEFAULT
    method: Any = action(open_form, description=form_class.title, url_path=form_class.url_path, variant=variant)
    method.form_class = form_class
    return method


def bulk_action(form_class: type[ActionForm]) -> Any:
    """A function to put in `actions`. It leads to the form, with the selection as its subject."""

    @admin.action(description=form_class.title)
    def open_form(model_admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponseRedirect:
        pks = list(rows.values_list("pk", flat=True)[: MOST_IN_BULK + 1])
        if len(pks) > MOST_IN_BULK:
            rest = "For the rest, filter the list so that these drop out of it."
            messages.warning(request, f"Only the first {MOST_IN_BULK:,} are taken. {rest}")
        name, kept = secrets.token_hex(8), request.session.get(SELECTIONS, [])
        request.session[SELECTIONS] = [*kept, [name, [*map(str, pks[:MOST_IN_BULK])]]][-SELECTIONS_KEPT:]
        return HttpResponseRedirect(f"{url_of(model_admin.model)}selected/{form_class.url_path}/?selection={name}")

    open_form.__name__, open_form.form_class = form_class.url_path, form_class  # type: ignore[attr-defined]
    return open_form


class ActionFormsMixin(OwnershipMixin, ModelAdmin):  # type: ignore[misc]
    """Shows an action that has a form only where that form is permitted and offered."""

    @property
    def list_title(self) -> str:
        return str(capfirst(self.opts.verbose_name_plural))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {name: found for name, found in super().get_actions(request).items() if _shows(found[0], request)}

    def get_actions_list(self, request: HttpRequest) -> list[Any]:
        return [found for found in super().get_actions_list(request) if _shows(found.method, request)]

    def get_actions_row(self, request: HttpRequest) -> list[Any]:
        return [found for found in super().get_actions_row(request) if _shows(found.method, request)]

    def get_actions_detail(self, request: HttpRequest, object_id: Any) -> list[Any]:
        obj = self.get_object(request, object_id)
        return [found for found in super().get_actions_detail(request, object_id) if _shows(found.method, request, obj)]

    def get_forms(self, entries: Any) -> list[type[ActionForm]]:
        """The forms of the actions that are named in `actions_detail` or `actions_list`, in a dropdown or not."""
        names = [name for entry in entries for name in (entry["items"] if isinstance(entry, dict) else [entry])]
        methods = [getattr(self, name) for name in names]
        return [method.form_class for method in methods if hasattr(method, "form_class")]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.selection_view)
        forms = [found.form_class for found in self.actions or () if hasattr(found, "form_class")]
        return [
            *(path(f"selected/{form.url_path}/", view, {"form_class": form}) for form in forms),
            *super().get_urls(),
        ]

    def selection_view(self, request: HttpRequest, form_class: type[ActionForm]) -> HttpResponseBase:
        selected: list[str] = dict(request.session.get(SELECTIONS, [])).get(request.GET.get("selection"), [])
        return self.form_view(request, form_class, self.get_objects(request, selected or request.GET.getlist("id")))

    def form_view(self, request: HttpRequest, form_class: type[ActionForm], subject: Any) -> HttpResponseBase:
        pk = getattr(subject, "pk", None)
        back = {"back_url": url_of(self.model, pk), "back_label": self.list_title if pk is None else str(subject)}
        return ActionView.as_view(form_class=form_class, subject=subject, **back)(request)


def _shows(method: Any, request: HttpRequest, obj: Any = None) -> bool:
    form, staff = getattr(method, "form_class", None), staff_of(request)
    return form is None or (form.is_permitted(staff, obj) and (obj is None or form.is_offered(staff, obj)))

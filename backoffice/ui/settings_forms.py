"""Forms that save what their user changed, on what their user saw.

The version of such a form is the values that it began with. If a colleague has changed any, the form comes back with
a list of those changes, with the colleague's values where the user typed nothing, and with all that the user typed.
"""

from copy import copy
from typing import Any, ClassVar

from django import forms
from django.core import signing

from backoffice.ui.choosers import likely_merchant
from backoffice.ui.forms import ShowAgain, VersionedForm


class EditForm(VersionedForm):
    # For each value that a colleague changed: its label, what it was, and what it is now. Both are None for a secret.
    conflicts: list[tuple[str, str | None, str | None]]

    def shown_values(self) -> dict[str, str]:
        """In words, by field."""
        fields = self.visible_fields() if self.subject else []
        return {one.name: in_words(one.field, self.get_initial_for_field(one.field, one.name)) for one in fields}

    def secret_versions(self) -> dict[str, str]:
        """By label, the fingerprint of each secret that the form can replace."""
        return {}

    def shown_version(self) -> str:
        version = [self.shown_values(), self.secret_versions(), self.ticked_boxes()]
        return signing.Signer(salt=__name__).sign_object(version, compress=True)

    def ticked_boxes(self) -> dict[str, list[str]]:
        """By field, of those that take several choices."""
        fields = [one for one in self.visible_fields() if getattr(one.field.widget, "allow_multiple_selected", False)]
        initial = {one: self.get_initial_for_field(one.field, one.name) or [] for one in fields}
        return {one.name: [*map(str, one.field.prepare_value(ticked))] for one, ticked in initial.items()}

    def check_unchanged(self) -> None:
        now = self.as_it_is_now()
        try:
            seen, secrets, ticked = signing.Signer(salt=__name__).unsign_object(self.cleaned_data.pop("seen"))
        except (signing.BadSignature, ValueError):
            raise forms.ValidationError("This form is out of date. Open it again.") from None
        values = now.shown_values()
        now.conflicts = [
            (str(now[name].label) if name in now.fields else name, seen.get(name, ""), value)
            for name, value in values.items()
            if value != seen.get(name, "")
        ]
        now.conflicts += [
            (label, None, None) for label, one in now.secret_versions().items() if one != secrets.get(label)
        ]
        if now.conflicts:
            typed = {
                one.name: one.data
                for one in self.visible_fields()
                if in_words(one.field, one.data) != seen.get(one.name)
            }
            for name, theirs in now.ticked_boxes().items():
                mine, before = set(self[name].data or []), set(ticked.get(name, []))
                typed[name] = sorted((set(theirs) | (mine - before)) - (before - mine))
            now.initial.update(typed, form_token=self.data["form_token"])
            raise ShowAgain(now)


class SettingsForm(EditForm, forms.ModelForm[Any]):
    """Adds a record of a setting, or changes the one that is its subject."""

    needs_reason = False
    # Of `Meta.fields`, those that are asked for only when adding.
    fixed_fields: ClassVar[list[str]] = []

    def __init__(self, *args: Any, subject: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, subject=subject, instance=copy(subject), **kwargs)

    def set_up_fields(self) -> None:
        for name in self.fixed_fields if self.subject else []:
            del self.fields[name]
        for field in self.fields.values():
            field.show_hidden_initial = False
        if "merchant" in self.fields:
            self.initial["merchant"] = likely_merchant(self.request)

    def edited(self, row: Any = None) -> Any:
        """With the form's values, and not yet saved. By default the locked record, or a new one."""
        row = row or self.subject or self.instance
        for name in self.cleaned_data.keys() & set(self._meta.fields or ()):
            setattr(row, name, self.cleaned_data[name])
        return row


def in_words(field: forms.Field, value: Any) -> str:
    """The same for a value that a form begins with and for that value as the browser sends it back."""
    if isinstance(field, forms.BooleanField):
        return "yes" if value else "no"
    value = field.prepare_value(value)
    texts = [
        str(one).strip() for one in (value if isinstance(value, list | tuple) else [value]) if one not in (None, "")
    ]
    labels = {str(key): str(label) for key, label in getattr(field, "choices", ())} if texts else {}
    return ", ".join(sorted(labels.get(text, text) for text in texts))

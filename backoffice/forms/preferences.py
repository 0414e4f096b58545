from functools import cache
from zoneinfo import available_timezones

from django import forms

from access import differences
from access.models import Staff
from backoffice.login import trail
from backoffice.ui.forms import Done
from backoffice.ui.settings_forms import SettingsForm


@cache
def zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones())]


class PreferencesForm(SettingsForm):
    """Its subject is the person who opens it."""

    url_path, title = "preferences", "Save my preferences"

    time_zone = forms.ChoiceField(choices=zones, help_text=Staff._meta.get_field("time_zone").help_text)

    class Meta:
        model = Staff
        fields = ["time_zone", "daily_email"]

    @classmethod
    def is_permitted(cls, staff: Staff, subject: Staff) -> bool:
        return staff == subject

    def clean_daily_email(self) -> bool:
        if self.cleaned_data["daily_email"] and not self.staff.email:
            raise forms.ValidationError("Your login has no email address. Have an administrator add one.")
        return bool(self.cleaned_data["daily_email"])

    def perform(self) -> Done:
        staff = self.edited()
        summary = f"Changed their preferences. {differences.describe_row(staff, *self.Meta.fields)}"
        staff.save(update_fields=self.Meta.fields)
        trail.record(self.actor, "staff.preferences", staff, summary)
        return Done("Saved.")

"""Where storefronts receive events."""

from django import forms

from access.models import Staff
from backoffice.forms.providers import used
from backoffice.ui.forms import ActionForm, Done, shown_once
from backoffice.ui.settings_forms import EditForm, SettingsForm
from backoffice.ui.zones import local
from core import health
from core.secrets import fingerprint
from payments.events import feed
from webhooks import endpoints
from webhooks.models import Endpoint


class EndpointForm(SettingsForm):
    url_path, title, permission = "edit", "Change endpoint", "webhooks.change_endpoint"
    fixed_fields = ["merchant"]

    event_types = forms.MultipleChoiceField(
        choices=[(name, name) for name in feed.TYPES],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="With none ticked, it receives all.",
    )

    class Meta:
        model = Endpoint
        fields = ["merchant", "url", "active", "event_types"]

    def perform(self) -> Done:
        endpoint = endpoints.save_endpoint(self.edited(), actor=self.actor)
        if self.subject or endpoint.secret is None:
            return Done("Saved.")
        return shown_once(self, "Added the endpoint.", "Signing secret", endpoint.secret, endpoint)


class AddEndpointForm(EndpointForm):
    url_path, title, permission, is_primary = "add", "Add endpoint", "webhooks.add_endpoint", True


class TestEndpointForm(ActionForm):
    url_path, title, permission = "test", "Send a test event", "webhooks.change_endpoint"
    is_primary, needs_reason = True, False
    notice = f"The event has the type {endpoints.TEST} and no payment. The storefront should verify it and answer 200."

    def prepare(self) -> None:
        self.was_delivered, self.outcome = endpoints.send_test_event(self.subject)

    def perform(self) -> Done:
        if self.was_delivered:
            return Done(f"The test event was delivered. {self.outcome}")
        return Done("", warning=f"The test event failed. {self.outcome}")


class EndpointSecretForm(EditForm):
    permission = "webhooks.change_endpoint"

    def secret_versions(self) -> dict[str, str]:
        return {"Signing secret": fingerprint(self.subject.secret)}

    def about_the_old_secret(self) -> str:
        """Events carry both signatures, so only the storefront knows which one it checks."""
        endpoint = self.subject
        if not endpoint.has_two_secrets:
            return ""
        [delivered] = health.read(endpoint.health_subject)
        return (
            f"The old secret would sign until {local(endpoint.previous_secret_until):%d %b %Y at %H:%M %Z}, and stops "
            f"at once instead. A storefront that still has it will refuse every event. "
            f"The two were {used(delivered.succeeded_at)}."
        )


class RotateSecretForm(EndpointSecretForm):
    url_path, title = "rotate", "Rotate the secret"
    notice = "A new secret is shown once. For 24 hours, events are signed with the old one too."

    def perform(self) -> Done:
        self.confirm(self.about_the_old_secret())
        secret = endpoints.rotate_secret(self.subject.pk, actor=self.actor, **self.cleaned_data)
        message = "For 24 hours, events are signed with both secrets."
        return shown_once(self, message, "Signing secret", secret, self.subject)


class RetireEndpointSecretForm(EndpointSecretForm):
    url_path, title = "retire", "Retire the old secret"

    @classmethod
    def is_offered(cls, staff: Staff, endpoint: Endpoint) -> bool:
        return endpoint.has_two_secrets

    def set_up_fields(self) -> None:
        self.notice = self.about_the_old_secret()

    def perform(self) -> Done:
        endpoints.retire_secret(self.subject, actor=self.actor, **self.cleaned_data)
        return Done("Events are signed with the current secret alone now.")

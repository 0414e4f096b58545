from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from backoffice.forms import endpoints as forms
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import badge, column, when
from core import health
from webhooks.models import Endpoint


@admin.register(Endpoint)
class EndpointAdmin(BackofficeAdmin):
    list_display = [column("Address", str), "merchant", "active"]
    list_select_related = ["merchant"]
    fields = [
        column("Address", str),
        "merchant",
        column("Events", lambda endpoint: ", ".join(endpoint.event_types) or "All"),
        column("Old secret signs until", lambda one: one.has_two_secrets and when(one.previous_secret_until)),
    ]
    actions_list, actions_detail = ["add"], ["send_test", "edit", "rotate_secret", "retire_secret"]

    add = form_action(forms.AddEndpointForm)
    send_test = form_action(forms.TestEndpointForm)
    edit = form_action(forms.EndpointForm)
    rotate_secret = form_action(forms.RotateSecretForm)
    retire_secret = form_action(forms.RetireEndpointSecretForm)

    def get_page_context(self, request: HttpRequest, endpoint: Endpoint) -> dict[str, Any]:
        return {
            "title": "Event endpoint",
            "state": badge("succeeded", "Active") if endpoint.active else badge("waiting", "Off"),
            "healths": [("Events", *health.read(endpoint.health_subject))],
        }

from dataclasses import astuple
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from backoffice.admin.merchants import mode
from backoffice.forms.following import FollowForm, follow_url
from backoffice.forms.providers import AccountForm, AddAccountForm, CheckAccountForm, RetireSecretForm
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    code,
    column,
)
from ops.models import ProviderCheck
from providers import accounts
from providers.capabilities import label_of
from providers.health import health_of
from providers.models import ProviderAccount
from providers.registry import adapter_class
from reconciliation.models import Setup
from webhooks.models import RefusalCount


def _webhook_secret(account: ProviderAccount) -> str:
    if not adapter_class(account.provider).webhook_secret_label:
        return ""
    return "Set" if account.webhook_secret else "Missing, so every webhook is refused"


@admin.register(ProviderAccount)
class ProviderAccountAdmin(BackofficeAdmin):
    provider_name = column("Provider", lambda account: adapter_class(account.provider).label)
    list_display = ["name", "merchant", provider_name, column("Mode", mode), "priority", "active", "follows"]
    list_select_related = ["merchant"]
    fields = [
        "merchant",
        provider_name,
        column("Sandbox", lambda account: account.api_url),
        column("Account at the provider", lambda account: code(account.identity)),
        column("Key", lambda account: account.api_key and account.read_only and "It may only read"),
        column("Webhook secret", _webhook_secret),
        column("Currencies", lambda account: ", ".join(account.currencies) or "All"),
        column("Payment methods", lambda account: account.active and ", ".join(map(label_of, account.methods))),
        column("Calls a second", lambda account: account.requests_per_second or "No limit"),
        column("Takes new payments", lambda a: f"Yes, with priority {a.priority}" if a.active else "No"),
        column("Follows the shop's own payments", lambda account: "Yes" if account.follows else "No"),
        column("Order number", lambda a: a.follows and " ".join(astuple(accounts.order_field_of(a)))),
    ]
    actions_list, actions_detail = ["add"], ["check_setup", "edit", "follow", "retire_secret"]

    add = form_action(AddAccountForm)
    check_setup = form_action(CheckAccountForm)
    edit = form_action(AccountForm)
    follow = form_action(FollowForm)
    retire_secret = form_action(RetireSecretForm)

    def get_page_context(self, request: HttpRequest, account: ProviderAccount) -> dict[str, Any]:
        check = ProviderCheck.objects.filter(account=account).order_by("id").last()
        calls, webhooks, old = health_of(account)
        healths = [("Calls", calls), ("Webhooks", webhooks), ("Webhooks under the old secret", old)]
        setup = Setup.objects.filter(pk=account.pk).first() if account.follows else None
        return {
            "has_api": adapter_class(account.provider).key_label,
            "follow_url": FollowForm.is_due(account) and follow_url(account),
            "setup": setup,
            "healths": healths if account.previous_webhook_secret else healths[:2],
            "webhook": accounts.webhook_instructions(account),
            "title": account.name,
            "state": mode(account),
            "check": check,
            "refusals": RefusalCount.objects.filter(account=account).order_by("-day")[:14],
            "refresh_seconds": 2 if (check and not check.finished_at) or (setup and setup.is_loading) else 0,
        }

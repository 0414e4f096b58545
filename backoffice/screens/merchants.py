"""Merchants, and what their storefronts connect with: API keys and event endpoints."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from access import keys
from access.merchants import describe_limits, save_merchant, set_thresholds
from access.models import ApiKey, Merchant, Scope
from backoffice.ui.cells import badge, code, link_to, money, url_of, when
from backoffice.ui.fields import MoneyListField
from backoffice.ui.pages import Button, Facts, Notice, Page, Table, Verbatim
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, EditTask, Task
from core.errors import InvalidField
from core.secrets import Secret
from ledger.balances import merchant_balances
from payments.events import feed
from webhooks import endpoints
from webhooks.models import Endpoint

THRESHOLDS = {"refund": "Refunds", "repair": "Repairs", "journal": "Manual journals"}


def mode(row: Any) -> str:
    return badge("succeeded", "Live") if row.livemode else badge("test")


def shown_once(message: str, title: str, secret: Secret, row: Any) -> Done:
    url = url_of(type(row), row.pk)
    blocks = [Notice("Copy it now. It is not shown again."), Verbatim(title, secret.reveal())]
    return Done(message, url, Page(title, blocks, back=Button(str(row), url)))


class EditMerchant(EditTask):
    slug, label, permission = "edit", "Change merchant", "access.change_merchant"
    model, fixed, names = Merchant, ["livemode"], ["name", "time_zone", "return_hosts"]

    def run(self, **data: Any) -> Done:
        merchant = save_merchant(self.edited(data), actor=self.actor)
        return Done(f"Saved {merchant}.", url_of(Merchant, merchant.pk))


class AddMerchant(EditMerchant):
    slug, label, permission, primary = "add", "Add merchant", "access.add_merchant", True

    def is_permitted(self) -> bool:
        return super().is_permitted() and self.staff.all_merchants


class SetThresholds(Task):
    slug, label, permission = "thresholds", "Set approval thresholds", "access.change_merchant"

    def explain(self) -> list[Notice]:
        text = (
            "Above these amounts a second person has to approve. An empty field means no limit. Once a field names "
            "any currency, every amount in a currency that it does not name needs approval."
        )
        return [Notice(text, "info")]

    def fields(self) -> dict[str, forms.Field]:
        limits, example = self.subject.thresholds, "Such as 500.00 EUR; 60000 JPY"
        return {
            action: MoneyListField(label=label, initial=limits.get(action), help_text=example)
            for action, label in THRESHOLDS.items()
        }

    def run(self, **data: Any) -> Done:
        reason = data.pop("reason")
        for action, limits in data.items():
            if min(limits.values(), default=0) < 0:
                raise InvalidField(action, "A threshold cannot be negative. With 0, every amount needs approval.")
        set_thresholds(self.subject, data, actor=self.actor, reason=reason)
        return Done("Saved.")


@admin.register(Merchant)
class MerchantAdmin(RecordAdmin):
    list_display = ["name", column("Mode", mode), "time_zone"]
    tasks, list_tasks = [EditMerchant, SetThresholds], [AddMerchant]

    def page(self, request: HttpRequest, merchant: Merchant) -> Page:
        facts = {
            "Time zone of the books": merchant.time_zone,
            "Return hosts": ", ".join(merchant.return_hosts) or "None",
            **{
                f"{label} without approval": describe_limits(merchant.thresholds.get(action, {}))
                for action, label in THRESHOLDS.items()
            },
            "Id": code(merchant.pk),
        }
        rows = [
            [money(amount, balance.currency) for amount in (balance.payable, balance.held, balance.releasable)]
            for balance in merchant_balances(merchant.pk)
        ]
        balances = Table("Balances", [">Payable", ">Held", ">Releasable"], rows, empty="Nothing is captured yet.")
        may_read = request.user.has_perm("ledger.view_account")
        return Page(merchant.name, [Facts("", facts), balances if may_read else None], badges=[mode(merchant)])


class IssueKey(EditTask):
    slug, label, permission, primary = "add", "Issue a key", "access.add_apikey", True
    model, names = ApiKey, ["merchant", "name"]

    def fields(self) -> dict[str, forms.Field]:
        boxes = forms.MultipleChoiceField(
            choices=Scope.choices, initial=Scope.values, widget=forms.CheckboxSelectMultiple
        )
        return super().fields() | {"scopes": boxes}

    def run(self, **data: Any) -> Done:
        key, token = keys.issue_key(actor=self.actor, **data)
        return shown_once(f"Issued the key {key}.", "New API key", token, key)


class RevokeKey(Task):
    slug, label, permission = "revoke", "Revoke", "access.change_apikey"

    def is_offered(self) -> bool:
        return self.subject.revoked_at is None

    def run(self, **data: Any) -> Done:
        keys.revoke_key(self.subject, actor=self.actor, **data)
        return Done("Revoked. Requests with this key are refused from now on.")


def _key_state(key: ApiKey) -> str:
    return badge("failed", "Revoked") if key.revoked_at else badge("succeeded", "Active")


@admin.register(ApiKey)
class KeyAdmin(RecordAdmin):
    list_display = [
        "name",
        "hint",
        "merchant",
        column("Scopes", lambda key: ", ".join(key.scopes)),
        column("State", _key_state),
    ]
    list_filter = [("merchant", OwnedFilter)]
    list_select_related = ["merchant"]
    tasks, list_tasks = [RevokeKey], [IssueKey]

    def page(self, request: HttpRequest, key: ApiKey) -> Page:
        facts = {
            "Key": code(key.hint),
            "Merchant": link_to(key.merchant),
            "May": "; ".join(Scope(scope).label for scope in key.scopes),
            "Issued": when(key.created_at),
            "Revoked": when(key.revoked_at),
        }
        return Page(f"API key {key.name}", [Facts("", facts)], badges=[_key_state(key)])


class EditEndpoint(EditTask):
    slug, label, permission = "edit", "Change endpoint", "webhooks.change_endpoint"
    model, fixed, names = Endpoint, ["merchant"], ["url", "active", "event_types"]

    def fields(self) -> dict[str, forms.Field]:
        boxes = forms.MultipleChoiceField(
            choices=[(name, name) for name in feed.TYPES],
            initial=self.subject.event_types if self.subject else [],
            widget=forms.CheckboxSelectMultiple,
            required=False,
            help_text="With none ticked, it receives all.",
        )
        return super().fields() | {"event_types": boxes}

    def run(self, **data: Any) -> Done:
        endpoint = endpoints.save_endpoint(self.edited(data), actor=self.actor)
        if self.subject or endpoint.secret is None:
            return Done("Saved.")
        return shown_once("Added the endpoint.", "Signing secret", endpoint.secret, endpoint)


class AddEndpoint(EditEndpoint):
    slug, label, permission, primary = "add", "Add endpoint", "webhooks.add_endpoint", True


class RotateSecret(Task):
    slug, label, permission = "rotate", "Rotate the secret", "webhooks.change_endpoint"

    def run(self, **data: Any) -> Done:
        secret = endpoints.rotate_secret(self.subject.pk, actor=self.actor, **data)
        return shown_once("For 24 hours, events are signed with both secrets.", "Signing secret", secret, self.subject)


@admin.register(Endpoint)
class EndpointAdmin(RecordAdmin):
    list_display = [column("Address", str), "merchant", "active"]
    list_select_related = ["merchant"]
    tasks, list_tasks = [EditEndpoint, RotateSecret], [AddEndpoint]

    def page(self, request: HttpRequest, endpoint: Endpoint) -> Page:
        facts = {
            "Address": endpoint,
            "Merchant": link_to(endpoint.merchant),
            "Events": ", ".join(endpoint.event_types) or "All",
            "Old secret signs until": when(endpoint.previous_secret_until),
        }
        state = badge("succeeded", "Active") if endpoint.active else badge("waiting", "Off")
        log = Button("Deliveries", f"/admin/webhooks/delivery/?endpoint__id__exact={endpoint.pk}")
        return Page("Event endpoint", [Facts("", facts)], badges=[state], buttons=[log])

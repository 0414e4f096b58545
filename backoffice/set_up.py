"""The guide from an empty install to a first payment. A step is done when it has been seen to work."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from access.models import ApiKey, Merchant, Scope
from backoffice.ui.cells import url_of
from core import health
from ops.provider_checks import ORDER_PREFIX
from payments.descriptions import describe_failure
from payments.models import Payment
from providers.accounts import webhook_instructions
from providers.health import health_of
from providers.models import ProviderAccount
from providers.registry import adapter_for
from reconciliation.models import BankAccount, Import
from webhooks.models import Delivery, Endpoint

SHIP = "payment.captured"


class Button(NamedTuple):
    label: str
    url: str
    permission: str


@dataclass(frozen=True)
class Step:
    title: str
    # As a badge has it: succeeded, failed or waiting.
    state: str
    text: str
    buttons: Sequence[Button] = ()
    to_copy: dict[str, str] = field(default_factory=dict)


DONE, FAILED, TO_DO = "succeeded", "failed", "waiting"


def guides(merchants: Sequence[Merchant]) -> list[tuple[Merchant, list[Step]]]:
    """A merchant whose first payment has been delivered is marked, so that it is not looked into again."""
    found = []
    for merchant in (merchant for merchant in merchants if merchant.set_up_at is None):
        delivered = Delivery.objects.filter(endpoint__merchant=merchant, status=Delivery.Status.DELIVERED)
        if delivered.filter(event__type=SHIP).exclude(event__payment__order_id__startswith=ORDER_PREFIX).exists():
            Merchant.objects.filter(pk=merchant.pk).update(set_up_at=timezone.now())
        else:
            found.append((merchant, list(_steps(merchant))))
    return found


def _steps(merchant: Merchant) -> Iterator[Step]:
    accounts = list(merchant.provider_accounts.filter(active=True))
    if not accounts:
        yield Step("Provider's key", TO_DO, "No account takes payments.", [_add(ProviderAccount, merchant)])
        yield Step("Provider's webhook", TO_DO, "Its address is shown here once there is an account.")
    for account in accounts:
        yield from _account(account)
    yield _key(merchant)
    yield from map(_endpoint, merchant.endpoints.filter(active=True))
    if not merchant.endpoints.filter(active=True).exists():
        yield Step("Event endpoint", TO_DO, "The storefront hears there when to ship.", [_add(Endpoint, merchant)])
    yield _bank(merchant)
    yield _payment(merchant, accounts)


def _account(account: ProviderAccount) -> Iterator[Step]:
    calls, webhooks, _ = health_of(account)
    check, edit = _action(account, "check", "Check the set-up"), _action(account, "edit", "Change account")
    if calls.is_working:
        yield Step("Provider's key", DONE, f"The provider accepts the key of {account}.")
    else:
        text = calls.cause or f"The key of {account} has not been tried yet."
        yield Step("Provider's key", FAILED if calls.is_failing else TO_DO, text, [check, edit])
    if webhooks.succeeded_at:
        yield Step("Provider's webhook", DONE, f"A signed webhook has arrived for {account}.")
        return
    if webhooks.is_failing:
        text = f"A webhook for {account} arrived, and was refused. {webhooks.cause} Enter its secret again."
    elif account.webhook_secret:
        text = f"No signed webhook has arrived for {account} yet. The next payment at the provider brings one."
    else:
        text = f"Add this webhook at the provider, and enter its secret in {account}."
    state = FAILED if webhooks.is_failing else TO_DO
    yield Step("Provider's webhook", state, text, [edit, check], webhook_instructions(account))


def _key(merchant: Merchant) -> Step:
    keys = list(merchant.api_keys.filter(revoked_at=None, scopes__contains=[Scope.PAY]))
    if used := [key for key in keys if key.first_used_at]:
        return Step("Storefront's key", DONE, f"A request has succeeded with the key {used[0]}.")
    text = "No request has succeeded with it yet. If you did not copy it, issue another."
    tried = {"Try it": f"curl {settings.PUBLIC_URL}/api/v1/payments -H 'Authorization: Bearer YOUR_KEY'"}
    if keys:
        return Step("Storefront's key", TO_DO, text, [_add(ApiKey, merchant)], tried)
    return Step("Storefront's key", TO_DO, "No key may create payments.", [_add(ApiKey, merchant)])


def _endpoint(endpoint: Endpoint) -> Step:
    [seen] = health.read(endpoint.health_subject)
    buttons = [_action(endpoint, "test", "Send a test event"), _action(endpoint, "edit", "Change endpoint")]
    if endpoint.event_types and SHIP not in endpoint.event_types:
        return Step("Event endpoint", TO_DO, f"{endpoint} does not receive {SHIP}.", buttons[1:])
    if seen.is_working:
        return Step("Event endpoint", DONE, f"{endpoint} accepts events.")
    text = f"{endpoint}: {seen.cause or 'Nothing has been sent to it yet.'}"
    return Step("Event endpoint", FAILED if seen.is_failing else TO_DO, text, buttons)


def _bank(merchant: Merchant) -> Step:
    banks = list(merchant.bank_accounts.all())
    if read := Import.objects.filter(bank_account__in=banks, status=Import.Status.IMPORTED).first():
        return Step("Bank account", DONE, f"The statement {read} has been imported.")
    if banks:
        text = f"No statement of {banks[0]} has been imported yet. That takes the finance role. Payments do not wait."
        return Step(
            "Bank account",
            TO_DO,
            text,
            [Button("Upload a statement", f"{url_of(Import)}add/", "reconciliation.add_import")],
        )
    return Step("Bank account", TO_DO, "Payouts are matched with its statements.", [_add(BankAccount, merchant)])


def _payment(merchant: Merchant, accounts: Sequence[ProviderAccount]) -> Step:
    own = Payment.objects.filter(merchant=merchant).exclude(order_id__startswith=ORDER_PREFIX)
    latest = own.order_by("-pk").first()
    to_copy = {"Try it": _request(accounts[0], latest)} if accounts and not merchant.livemode else {}
    if latest is None:
        return Step("First payment", TO_DO, f"This guide leaves once a {SHIP} is delivered.", to_copy=to_copy)
    if latest.is_paid:
        text = f"{latest} is captured, and no endpoint has accepted its {SHIP}."
    else:
        failure = describe_failure(latest.failure_code, latest.failure_message)
        text = f"{latest}: {latest.get_status_display().lower()}. {failure}"
    buttons = [Button("Open the payment", latest.admin_link, "payments.view_payment")]
    return Step("First payment", FAILED if latest.is_closed else TO_DO, text, buttons, to_copy)


def _request(account: ProviderAccount, latest: Payment | None) -> str:
    """With an order that is new, so that it can be sent again after a mistake."""
    order = f"first-{latest.pk[-6:]}" if latest else "first"
    body = {"order_id": order, "amount": 1000, "currency": [*account.currencies, "EUR"][0], "capture": "automatic"}
    body |= {"payment_method": token} if (token := adapter_for(account).token_for_setup_check()) else {}
    headers = f"-H 'Authorization: Bearer YOUR_KEY' -H 'Idempotency-Key: {order}'"
    return f"curl {settings.PUBLIC_URL}/api/v1/payments {headers} -d '{json.dumps(body)}'"


def _add(model: type[Model], merchant: Merchant) -> Button:
    return Button(f"Add {model._meta.verbose_name}", f"{url_of(model)}add/?merchant={merchant.pk}", _may("add", model))


def _action(row: Model, path: str, label: str) -> Button:
    return Button(label, f"{url_of(type(row))}{row.pk}/{path}/", _may("change", type(row)))


def _may(verb: str, model: type[Model]) -> str:
    return f"{model._meta.app_label}.{verb}_{model._meta.model_name}"

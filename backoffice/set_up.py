"""The guide from an empty install to a first payment or, by following, to a payout at the bank.

A step is done when it has been seen to work.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings
from django.db.models import Model, Q
from django.utils import timezone

from access.models import ApiKey, Merchant, Scope
from backoffice.forms.following import FollowForm
from backoffice.ui.cells import url_of
from core import health
from ops.provider_checks import ORDER_PREFIX
from payments.descriptions import describe_failure
from payments.models import Payment
from providers.accounts import webhook_instructions
from providers.health import health_of
from providers.models import ProviderAccount
from providers.registry import adapter_for
from reconciliation.models import BankAccount, Deposit, Import, Setup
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
        accounts = list(merchant.provider_accounts.filter(Q(active=True) | Q(follows=True)))
        if _is_set_up(merchant, accounts):
            Merchant.objects.filter(pk=merchant.pk).update(set_up_at=timezone.now())
        else:
            found.append((merchant, list(_steps(merchant, accounts))))
    return found


def _is_set_up(merchant: Merchant, accounts: Sequence[ProviderAccount]) -> bool:
    if accounts and not any(account.active for account in accounts):
        at_the_bank = Deposit.objects.filter(payout__account__in=accounts).values("payout__account").distinct()
        return at_the_bank.count() == len(accounts)
    delivered = Delivery.objects.filter(endpoint__merchant=merchant, status=Delivery.Status.DELIVERED)
    return delivered.filter(event__type=SHIP).exclude(event__payment__order_id__startswith=ORDER_PREFIX).exists()


def _steps(merchant: Merchant, accounts: Sequence[ProviderAccount]) -> Iterator[Step]:
    add = _add(ProviderAccount, merchant)
    follow = add._replace(label="Follow my shop's payments", url=f"{add.url}&follows=1")
    if not accounts:
        text = (
            "Tillbook can follow the payments that your shop takes already, with a key that may only read and no "
            "change to the checkout. Or your storefront can take its payments through Tillbook's API."
        )
        yield Step("Follow or take payments?", TO_DO, text, [follow, add._replace(label="Take payments")])
        return
    for account in accounts:
        yield from _account(account) if account.api_key else ()
        yield from [_history(account)] if account.follows else ()
    if not (taking := [account for account in accounts if account.active]):
        yield _bank(merchant)
        text = "This guide leaves once a payout of each account has been found on a bank statement."
        yield Step("From card to bank", TO_DO, text, [follow._replace(label="Follow another account")])
        return
    yield _key(merchant)
    yield from map(_endpoint, merchant.endpoints.filter(active=True))
    if not merchant.endpoints.filter(active=True).exists():
        yield Step("Event endpoint", TO_DO, "The storefront hears there when to ship.", [_add(Endpoint, merchant)])
    yield _bank(merchant)
    yield _payment(merchant, taking)


def _history(account: ProviderAccount) -> Step:
    setup = Setup.objects.filter(pk=account.pk).first()
    if FollowForm.is_due(account) or setup is None:
        text = f"Say where the payments of {account} have their order number, and from which day to book them."
        return Step("History", TO_DO, text, [_action(account, FollowForm.url_path, FollowForm.title)])
    if setup.pull_error:
        return Step("History", FAILED, f"{account}: {setup.pull_error}")
    if setup.is_loading:
        progress = Button("See how far it is", url_of(ProviderAccount, account.pk), _may("view", ProviderAccount))
        return Step("History", TO_DO, f"The history of {account} is being loaded.", [progress])
    if setup.pulled_until or Import.objects.filter(account=account, status=Import.Status.IMPORTED).exists():
        return Step("History", DONE, f"The reports of {account} are booked.")
    return Step("History", TO_DO, f"Upload the reports of {account}. That takes the finance role.", [_upload("report")])


def _upload(what: str) -> Button:
    return Button(f"Upload a {what}", f"{url_of(Import)}add/", "reconciliation.add_import")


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
    text += " Until then, its payments come with the daily report." * (not account.active)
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
        return Step("Bank account", TO_DO, text, [_upload("statement")])
    return Step("Bank account", TO_DO, "Payouts are matched with its statements.", [_add(BankAccount, merchant)])


def _payment(merchant: Merchant, accounts: Sequence[ProviderAccount]) -> Step:
    own = Payment.objects.filter(merchant=merchant, followed=False).exclude(order_id__startswith=ORDER_PREFIX)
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

"""Begin to follow an account: see its latest payments, say where their order number is, and load its history."""

from contextlib import suppress
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from access.audit import Actor
from core import http
from ops.account_changes import ANSWER_SECONDS
from providers.accounts import order_field_of, save_account
from providers.adapter import Adapter
from providers.following import OrderField, Sale
from providers.models import ProviderAccount
from providers.registry import adapter_for
from providers.reports import Category, ReportsUnavailable
from reconciliation import opening, topics
from reconciliation.accounts import lock_books
from reconciliation.matching.followed_lines import sale_of
from reconciliation.models import Match, Setup
from reconciliation.models.setups import PULL_AGAIN
from webhooks.models import Receipt

SHOWN = 5
RECENT = timedelta(days=30)
LOOKED_AT = 100


def recent_sales(account: ProviderAccount) -> list[Sale]:
    """From the provider's API, or else from the webhooks and the report lines that are here."""
    adapter = adapter_for(account)
    sales = _from_api(adapter) or _from_webhooks(adapter) or _from_lines(adapter)
    return sorted(sales, key=lambda sale: sale.created_at, reverse=True)[:SHOWN]


@transaction.atomic
def choose_order_field(account: ProviderAccount, field: OrderField, *, actor: Actor) -> None:
    """Where the provider can be asked, the payments that are here take their number from it too."""
    has_changed = field != order_field_of(account)
    account.order_field, account.order_pattern = field.name, field.pattern
    save_account(account, actor=actor)
    if has_changed:
        lock_books(account.merchant_id)
        Setup.objects.filter(pk=account.pk).update(**PULL_AGAIN)
    topics.run_soon(account.merchant_id)


def load_history(account: ProviderAccount, since: date, *, actor: Actor) -> None:
    """For an account that has no start yet. One that has is corrected, with a preview."""
    opening.set_start(account, since, {}, actor=actor, reason="", worked_out=opening.can_work_out(account))


def _from_api(adapter: Adapter) -> list[Sale]:
    now = timezone.now()
    with suppress(ReportsUnavailable), http.deadline(ANSWER_SECONDS):
        if reports := adapter.reports():
            return [row.sale for row in reports.rows(now - RECENT, now + timedelta(seconds=1), "")[0] if row.sale]
    return []


def _from_webhooks(adapter: Adapter) -> list[Sale]:
    kept = Receipt.objects.filter(account=adapter.account, payload__isnull=False).order_by("-pk")[:LOOKED_AT]
    facts = (fact for receipt in kept if receipt.payload for fact in adapter.read_webhook_event(receipt.payload))
    return list({fact.payment_reference: fact.sale for fact in facts if fact.sale}.values())


def _from_lines(adapter: Adapter) -> list[Sale]:
    lines = Match.objects.filter(line__account=adapter.account, line__category=Category.CAPTURE, named_payment="")
    return [sale_of(adapter, match) for match in lines.select_related("line").order_by("-line")[:SHOWN]]

"""Where each provider account stands, and how it is reconciled."""

from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import Sum
from django.http import HttpRequest

from access.ownership import visible_to
from backoffice.forms import reconciliation as forms
from backoffice.month_checks import provider_balances
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    column,
    when,
)
from backoffice.ui.ownership import staff_of
from ledger.balances import balances
from ledger.models import Account, AccountKind
from providers.models import ProviderAccount
from reconciliation import accounts
from reconciliation.findings.operations import SIGNED_AMOUNT, unreported
from reconciliation.intake import coverage
from reconciliation.models import Rule, Setup

POSITIONS = [AccountKind.RECEIVABLE, AccountKind.IN_TRANSIT, AccountKind.SUSPENSE]


@admin.register(Setup)
class SetupAdmin(BackofficeAdmin):
    starts = column("Starts", lambda setup: when(setup.start_date))
    reconciled = column("Last reconciled", lambda setup: when(setup.reconciled_at) or "Not yet")
    list_display = [
        column("Provider account", str),
        column("Merchant", lambda setup: setup.account.merchant),
        starts,
        reconciled,
    ]
    list_select_related = ["account__merchant"]
    ordering = ["account__name"]
    settings = [
        reconciled,
        starts,
        column("A line may take", lambda setup: f"{setup.settlement_days} days"),
        column("A payout may be late by", lambda setup: f"{setup.payout_days} days"),
        column("Zone of its files", lambda setup: setup.report_time_zone),
    ]
    fieldsets = [("Settings", {"fields": settings})]
    actions_list = ["run_all"]
    actions_detail = ["run", "edit", "set_start", "adopt", "add_rule", "remove_rule"]

    run_all = form_action(forms.RunNowForm)
    run = form_action(forms.RunNowForm)
    edit = form_action(forms.SetupForm)
    set_start = form_action(forms.SetStartForm)
    adopt = form_action(forms.AdoptForm)
    add_rule = form_action(forms.AddRuleForm)
    remove_rule = form_action(forms.RemoveRuleForm)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        for account in visible_to(staff_of(request), ProviderAccount.objects.filter(setup=None)):
            accounts.setup_of(account)
        return super().changelist_view(request, extra_context)

    def get_page_context(self, request: HttpRequest, setup: Setup) -> dict[str, Any]:
        return {
            "positions": _positions(setup),
            "periods": coverage.reported(setup.pk),
            "rules": Rule.objects.filter(account=setup.pk),
        }


def _positions(setup: Setup) -> dict[str, list[int]]:
    """By currency: what its reports say, what is not reported yet, and each of `POSITIONS`."""
    own = Account.objects.filter(merchant=setup.account.merchant_id, scope=setup.pk, kind__in=POSITIONS)
    booked = {(account.kind, account.currency): balance for account, balance in balances(own).items()}
    theirs = provider_balances(setup.account, date.max)
    unsettled = dict(unreported(setup).values_list("payment__currency").annotate(total=Sum(SIGNED_AMOUNT)))
    return {
        currency: [
            theirs[currency],
            int(unsettled.get(currency, 0)),
            *(booked.get((k, currency), 0) for k in POSITIONS),
        ]
        for currency in sorted({currency for _, currency in booked})
    }

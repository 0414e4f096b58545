"""Where each provider account stands, and how it is reconciled."""

from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import Sum
from django.http import HttpRequest

from access.ownership import visible_to
from backoffice.forms import reconciliation as forms
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    column,
    marked,
    when,
    with_note,
)
from backoffice.ui.ownership import staff_of
from ledger.balances import balances
from ledger.models import Account, AccountKind
from providers.models import ProviderAccount
from reconciliation import accounts, opening
from reconciliation.findings.operations import SIGNED_AMOUNT, unreported
from reconciliation.findings.proof import provider_balances
from reconciliation.intake import coverage
from reconciliation.models import Rule, Setup

POSITIONS = [AccountKind.RECEIVABLE, AccountKind.IN_TRANSIT, AccountKind.SUSPENSE]


@admin.register(Setup)
class SetupAdmin(BackofficeAdmin):
    starts = column("Starts", lambda setup: when(setup.start_date))
    proven = column("Proven up to", lambda setup: when(setup.proven_until) or "No day yet")
    reconciled = column(
        "Last reconciled",
        lambda setup: with_note(
            when(setup.reconciled_at) or "Not yet", setup.pull_error and marked("The last pull failed")
        ),
    )
    list_display = [
        column("Provider account", str),
        column("Merchant", lambda setup: setup.account.merchant),
        starts,
        proven,
        reconciled,
    ]
    list_select_related = ["account__merchant"]
    ordering = ["account__name"]
    settings = [
        proven,
        reconciled,
        starts,
        column("A line may take", lambda setup: f"{setup.settlement_days} days"),
        column("A payout may be late by", lambda setup: f"{setup.payout_days} days"),
        column("Zone of its files", lambda setup: setup.report_time_zone),
    ]
    fieldsets = [("Settings", {"fields": settings})]
    actions_list = ["run_all"]
    actions_detail = ["run", "edit", "set_start", "adopt", "add_rule", "change_rule", "remove_rule"]

    run_all = form_action(forms.RunNowForm)
    run = form_action(forms.RunNowForm)
    edit = form_action(forms.SetupForm)
    set_start = form_action(forms.SetStartForm)
    adopt = form_action(forms.AdoptForm)
    add_rule = form_action(forms.AddRuleForm)
    change_rule = form_action(forms.ChangeRuleForm)
    remove_rule = form_action(forms.RemoveRuleForm)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        for account in visible_to(staff_of(request), ProviderAccount.objects.filter(setup=None)):
            accounts.setup_of(account)
        return super().changelist_view(request, extra_context)

    def get_page_context(self, request: HttpRequest, setup: Setup) -> dict[str, Any]:
        return {
            "positions": _positions(setup),
            "openings": _openings(setup),
            "periods": coverage.reported(setup.pk),
            "refresh_seconds": 3 * setup.is_loading,
            "rules": Rule.objects.filter(account=setup.pk),
        }


def _openings(setup: Setup) -> dict[str, tuple[int, int | None]]:
    """By currency: as it was given, and as the provider's own balance has it."""
    given, surplus = opening.opening_balances(setup), setup.provider_surplus
    return {
        code: (given.get(code, 0), given.get(code, 0) + surplus.get(code, 0) if setup.compared_at else None)
        for code in sorted({*given, *surplus})
    }


def _positions(setup: Setup) -> dict[str, list[int]]:
    """By currency: what its reports say, what is not reported yet, and each of `POSITIONS`."""
    own = Account.objects.filter(merchant=setup.account.merchant_id, scope=setup.pk, kind__in=POSITIONS)
    booked = {(account.kind, account.currency): balance for account, balance in balances(own).items()}
    theirs = provider_balances(setup.pk, date.max)
    unsettled = dict(unreported(setup).values_list("payment__currency").annotate(total=Sum(SIGNED_AMOUNT)))
    return {
        currency: [
            theirs[currency],
            int(unsettled.get(currency, 0)),
            *(booked.get((k, currency), 0) for k in POSITIONS),
        ]
        for currency in sorted({currency for _, currency in booked})
    }

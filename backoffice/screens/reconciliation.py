"""Where each provider account stands, and how it is reconciled."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Sum
from django.http import HttpRequest

from access import audit
from access.ownership import visible_to
from backoffice.month_checks import provider_balances
from backoffice.ui.cells import money, url_of, when
from backoffice.ui.choosers import merchants_of
from backoffice.ui.fields import MoneyListField, day_field
from backoffice.ui.pages import Block, Facts, Notice, Page, Table
from backoffice.ui.records import RecordAdmin, column
from backoffice.ui.tasks import Done, EditTask, Task, staff_of
from ledger.balances import balances
from ledger.models import Account, AccountKind
from providers.models import ProviderAccount
from providers.registry import adapter_for
from reconciliation import accounts, runs
from reconciliation.findings.operations import SIGNED_AMOUNT, unreported
from reconciliation.intake import coverage, import_jobs
from reconciliation.models import Import, Rule, Setup

CHANGE = "reconciliation.change_setup"
POSITIONS = [AccountKind.RECEIVABLE, AccountKind.IN_TRANSIT, AccountKind.SUSPENSE]


class RunNow(Task):
    slug, label, permission = "run", "Reconcile now", "reconciliation.run_reconciliation"
    primary, needs_reason = True, False

    def explain(self) -> Sequence[Block]:
        return [Notice("This does now what happens by itself every day, and after every upload.", "info")]

    def run(self, **data: Any) -> Done:
        for merchant in [self.subject.account.merchant] if self.subject else merchants_of(self.request):
            runs.request_run(merchant.pk, actor=self.actor)
        return Done("It has started. “Last reconciled” shows when it is done.")


class EditSetup(EditTask):
    slug, label, permission = "edit", "Change settings", CHANGE
    model, names = Setup, ["settlement_days", "payout_days", "report_time_zone", "bank_name"]

    def run(self, **data: Any) -> Done:
        setup = self.edited(data)
        setup.clean_fields(exclude=["start_date"])
        setup.save(update_fields=self.names)
        summary = f"Changed how {setup} is reconciled: " + ", ".join(f"{name} {value}" for name, value in data.items())
        audit.record(self.actor, "setup.changed", setup.pk, merchant_id=setup.account.merchant_id, summary=summary)
        return Done("Saved.")


class SetStart(Task):
    slug, label, permission = "start", "Set the start", CHANGE

    def explain(self) -> Sequence[Block]:
        return [Notice("For an account with history. Lines from before this day raise nothing.", "info")]

    def fields(self) -> dict[str, forms.Field]:
        how = "All that the provider held as that day began, pending and available, such as 1250.00 EUR; 80.50 USD."
        return {
            "day": day_field(label="Start date", initial=self.subject.start_date),
            "opening": MoneyListField(label="Opening balance", help_text=how),
        }

    def run(self, **data: Any) -> Done:
        accounts.set_start(self.subject.account, actor=self.actor, **data)
        runs.request_run(self.subject.account.merchant_id)
        return Done("Saved, and being reconciled.")


class Adopt(Task):
    slug, label, permission = "adopt", "Adopt payments", CHANGE

    def is_offered(self) -> bool:
        return adapter_for(self.subject.account).reports() is not None

    def explain(self) -> Sequence[Block]:
        return [Notice("Payments made without Tillbook can then be searched and refunded. No events are sent.", "info")]

    def fields(self) -> dict[str, forms.Field]:
        return {"since": day_field(label="Made since")}

    def run(self, **data: Any) -> Done:
        source = import_jobs.request_adoption(self.subject.account, actor=self.actor, **data)
        return Done("The payments are being fetched.", url_of(Import, source.pk))


class AddRule(Task):
    slug, label, permission = "rule", "Add a rule", CHANGE

    def explain(self) -> Sequence[Block]:
        return [Notice("Payments that are not ours and fit the rule are booked as another system's.", "info")]

    def fields(self) -> dict[str, forms.Field]:
        return dict(forms.fields_for_model(Rule, ["text"]))

    def run(self, **data: Any) -> Done:
        accounts.add_rule(self.subject.account, actor=self.actor, **data)
        runs.request_run(self.subject.account.merchant_id)
        return Done("Added. Open discrepancies that it fits close in a moment.")


class RemoveRule(Task):
    slug, label, permission = "unrule", "Remove a rule", CHANGE

    def is_offered(self) -> bool:
        return Rule.objects.filter(account=self.subject.pk).exists()

    def fields(self) -> dict[str, forms.Field]:
        return {"rule": forms.ModelChoiceField(Rule.objects.filter(account=self.subject.pk))}

    def run(self, **data: Any) -> Done:
        accounts.remove_rule(actor=self.actor, **data)
        return Done("Removed. What it has booked stays booked.")


@admin.register(Setup)
class SetupAdmin(RecordAdmin):
    list_display = [
        column("Provider account", str),
        column("Merchant", lambda setup: setup.account.merchant),
        column("Starts", lambda setup: when(setup.start_date)),
        column("Last reconciled", lambda setup: when(setup.reconciled_at) or "Not yet"),
    ]
    list_select_related = ["account__merchant"]
    ordering = ["account__name"]
    tasks, list_tasks = [RunNow, EditSetup, SetStart, Adopt, AddRule, RemoveRule], [RunNow]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        for account in visible_to(staff_of(request), ProviderAccount.objects.filter(setup=None)):
            accounts.setup_of(account)
        return super().changelist_view(request, extra_context)

    def page(self, request: HttpRequest, setup: Setup) -> Page:
        facts = {
            "Last reconciled": when(setup.reconciled_at) or "Not yet",
            "Starts": when(setup.start_date),
            "A line may take": f"{setup.settlement_days} days",
            "A payout may be late by": f"{setup.payout_days} days",
            "Zone of its files": setup.report_time_zone,
            "Rules": "; ".join(map(str, Rule.objects.filter(account=setup.pk))),
        }
        periods = [(when(period.start), when(period.end)) for period in coverage.reported(setup.pk)]
        return Page(
            str(setup),
            [_position(setup), Table("Reports cover", ["From", "To"], periods, "No report has arrived yet.")],
            aside=[Facts("Settings", facts)],
        )


def _position(setup: Setup) -> Table:
    own = Account.objects.filter(merchant=setup.account.merchant_id, scope=setup.pk, kind__in=POSITIONS)
    booked = {(account.kind, account.currency): balance for account, balance in balances(own).items()}
    theirs = provider_balances(setup.account, date.max)
    unsettled = dict(unreported(setup).values_list("payment__currency").annotate(total=Sum(SIGNED_AMOUNT)))
    rows = [
        [
            money(int(amount), currency)
            for amount in (
                theirs[currency],
                unsettled.get(currency, 0),
                *(booked.get((kind, currency), 0) for kind in POSITIONS),
            )
        ]
        for currency in sorted({currency for _, currency in booked})
    ]
    headers = [">By its reports", ">Not reported yet", ">Receivable", ">In transit", ">Suspense"]
    return Table(
        "What the provider owes", headers, rows, "Nothing is booked yet.", note="The first two make the third."
    )

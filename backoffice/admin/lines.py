"""The lines of providers' reports and of bank statements."""

from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from backoffice.admin.payouts import STEPS
from backoffice.forms.bank_lines import ClassifyForm, UnclassifyForm, class_of
from backoffice.forms.corrections import UndoMatchForm
from backoffice.forms.matching import MatchLineForm
from backoffice.ui import days
from backoffice.ui.actions import bulk_action, form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    code,
    column,
    link,
    link_to,
    money,
    shortened,
    status,
    url_of,
    when,
)
from backoffice.ui.ownership import OwnedFilter
from ledger.models import Journal
from reconciliation.models import BankLine, Deposit, LineClass, Payout, ReportLine, State
from reconciliation.payouts.candidates import UNCLASSIFIED
from reconciliation.payouts.payout_journals import lines_of


def _journal(journal_id: int | None) -> str:
    return link(url_of(Journal, journal_id), f"Journal {journal_id}") if journal_id else ""


def _payouts(line: BankLine, text: str | None = None) -> str:
    if hasattr(line, "withdrawal"):
        return badge("withdrawn")
    links = [(link_to(deposit.payout, text),) for deposit in line.deposits.all() if deposit.payout]
    return format_html_join(", ", "{}", links)


class BankLineState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("free", "Not explained"), *LineClass.choices, ("withdrawn", "Withdrawn")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        lines = queryset.filter(withdrawal__isnull=self.value() != "withdrawn")
        if self.value() in LineClass.values:
            return lines.filter(classification__kind=self.value())
        return lines.filter(UNCLASSIFIED, deposits=None).exclude(amount=0) if self.value() == "free" else lines


class LineState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, str(label)) for value, label in State.choices if value in (State.NEW, State.UNEXPLAINED)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(match__state=self.value()) if self.value() else queryset


class OfPayout(admin.SimpleListFilter):
    title = parameter_name = "payout"
    template = "backoffice/nothing.html"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("", "")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        payout = Payout.objects.filter(pk=self.value()).first()
        return lines_of(payout, queryset) if payout else queryset.none()


@admin.register(ReportLine)
class ReportLineAdmin(BackofficeAdmin):
    list_display = [
        column("Time", lambda line: when(line.occurred_at)),
        column("Type", lambda line: line.type),
        column("Amount", lambda line: money(line.gross, line.currency)),
        column("Net", lambda line: money(line.net, line.currency)),
        column("State", lambda line: status(line.match, "state")),
        column("Payment", lambda line: link_to(line.match.payment)),
        column("Provider's id", lambda line: line.key[:32], export=lambda line: line.key),
    ]
    list_filter = [LineState, ("account", OwnedFilter), OfPayout]
    search_fields = ["key"]
    search_help_text = "The provider's id of the line"
    ordering, indexed_owner, says_whose = ["-id"], "account", True
    exportable = True
    export_extras = [
        column("Fee", lambda line: money(line.fee, line.currency)),
        column("Available", lambda line: when(line.available_on)),
        column("Description", lambda line: line.description),
        column("Payment id", lambda line: line.match.payment_id),
        column("Provider's reference", lambda line: line.match.reference),
        column("Payout", lambda line: line.match.payout_reference),
        column("Journal", lambda line: line.match.journal_id),
        column("Import", lambda line: line.source_id),
        column("Provider account", lambda line: line.account),
    ]
    fields = [
        column("Time", lambda line: when(line.occurred_at, seconds=True)),
        column("Available", lambda line: when(line.available_on)),
        "description",
        column(
            "The buyer's amount",
            lambda line: (m := line.match).payment_currency and money(m.payment_amount, m.payment_currency),
        ),
        column("Gross", lambda line: money(line.gross, line.currency)),
        column("Fee", lambda line: money(line.fee, line.currency)),
        column("Net", lambda line: money(line.net, line.currency)),
        column("Payment", lambda line: link_to(line.match.payment)),
        column("Booked as", lambda line: STEPS.get(line.match.purpose)),
        column("Booked in", lambda line: _journal(line.match.journal_id)),
        column("Came with", lambda line: link_to(line.source)),
        column("Provider's id", lambda line: code(line.key)),
        column("Provider's reference", lambda line: code(line.match.reference)),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("match__payment")

    def get_export_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.prefetch_related("account")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return queryset.filter(key=search_term.strip()) if search_term else queryset, False

    def get_page_context(self, request: HttpRequest, line: ReportLine) -> dict[str, Any]:
        payouts = Payout.objects.filter(
            account=line.account_id, reference=line.match.payout_reference, currency=line.currency
        )
        payout = "By an external acquirer" if line.is_external else link_to(payouts.first())
        return {"title": f"Report line: {line.type}", "state": status(line.match, "state"), "payout": payout}


@admin.register(BankLine)
class BankLineAdmin(BackofficeAdmin):
    list_display = [
        column("Booked", lambda line: when(line.booked_on), ordering="booked_on"),
        column("Amount", lambda line: money(line.amount, line.currency)),
        column("From or to", lambda line: shortened(line.counterparty, 40), export=lambda line: line.counterparty),
        column("Text", lambda line: shortened(line.text, 80), export=lambda line: line.text),
        column("Payout", lambda line: _payouts(line, "Matched")),
        column("Account", lambda line: line.bank_account),
        column("Classified as", class_of),
    ]
    list_filter = [BankLineState, ("bank_account", OwnedFilter), *days.between("booked_on")]
    list_before_template = days.TEMPLATE
    list_select_related, says_whose = ["bank_account", "withdrawal", "classification"], True
    search_fields = ["text", "counterparty", "classification__order_id"]
    ordering = ["-booked_on", "-id"]
    exportable = True
    export_extras = [
        column("Bank's reference", lambda line: line.reference),
        column("Payouts", lambda line: ", ".join(part.payout.reference for part in line.deposits.all() if part.payout)),
        column("Import", lambda line: line.source_id),
    ]
    fields = [
        column("Account", lambda line: line.bank_account),
        column("Booked", lambda line: when(line.booked_on)),
        column("From or to", lambda line: line.counterparty),
        "text",
        column("Bank's reference", lambda line: code(line.reference)),
        column("Payout", _payouts),
        column(
            "Classified as", lambda line: class_of(line) and f"{class_of(line)}, by {line.classification.classified_by}"
        ),
        column("Booked in", lambda line: (deposit := line.deposits.first()) and _journal(deposit.journal_id)),
        column("Came with", lambda line: link_to(line.source)),
    ]
    actions = [bulk_action(ClassifyForm)]
    actions_detail = ["match_by_hand", "unmatch", "classify", "unclassify"]

    match_by_hand = form_action(MatchLineForm)
    unmatch = form_action(UndoMatchForm)
    classify = form_action(ClassifyForm)
    unclassify = form_action(UnclassifyForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        deposits = Prefetch("deposits", Deposit.objects.select_related("payout"))
        return super().get_queryset(request).prefetch_related(deposits)

    def get_page_context(self, request: HttpRequest, line: BankLine) -> dict[str, Any]:
        state = badge("withdrawn") if hasattr(line, "withdrawal") else ""
        return {"title": "Bank line", "amount": money(line.amount, line.currency), "state": state}

"""Each payout from gross to its deposit, and the lines on either side of it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from backoffice.home import overdue
from backoffice.ui.cells import badge, code, link, link_to, money, number, status, url_of, when
from backoffice.ui.pages import Block, Button, Facts, Notice, Page, Table
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, Task
from core.money import format_money
from ledger.models import Journal
from providers.reports import Category, Purpose
from reconciliation.models import BankLine, Deposit, Payout, ReportLine, State
from reconciliation.payouts import deposits, top_ups_and_returns
from reconciliation.payouts.payout_journals import line_sums, lines_of
from reconciliation.runs import request_run

MOST_CANDIDATES = 60
STEPS: dict[str, str] = {
    Category.CAPTURE: "Captures",
    Purpose.INSTALLMENT: "Further installments",
    Purpose.UNCAPTURED: "Authorized and not captured",
    Category.CAPTURE_REVERSAL: "Captures taken back",
    Category.REFUND: "Refunds",
    Category.REFUND_REVERSAL: "Refunds that came back",
    Purpose.UNCLEARED_REFUND: "Refunds that did not clear",
    Category.CHARGEBACK: "Chargebacks",
    Category.RESERVE: "Reserves",
    Category.FEE: "Other fees",
    Purpose.EXPENSE: "Other expenses",
    Purpose.LOAN: "Loans",
    Purpose.CARD_SPENDING: "Spending on issued cards",
    Purpose.PLATFORM_INCOME: "Platform income",
    Purpose.TRANSFER: "Transfers",
    Purpose.CUSTOMER_FUNDS: "Customers' funds",
    Purpose.TOP_UP: "Top-ups",
    Purpose.TOP_UP_REVERSAL: "Failed top-ups",
    Category.PAYOUT_REVERSAL: "Failed payouts",
    Category.CARRY: "Carried over",
    Category.OTHER: "Other lines",
}


def state(payout: Payout) -> str:
    if payout.has_failed or payout.is_before_start:
        return badge("failed") if payout.has_failed else badge("earlier", "Before the start")
    if not payout.outstanding:
        return badge("paid", "Settled")
    return badge("in_transit") if payout.outstanding == payout.booked else badge("failed", "Differs")


class MatchByHand(Task):
    slug, label, permission, primary = "match", "Match by hand", "reconciliation.repair_discrepancy", True

    def is_offered(self) -> bool:
        return bool(self.subject.outstanding)

    def explain(self) -> Sequence[Block]:
        payout = self.subject
        facts = {"Payout": code(payout.reference), "Created": when(payout.created_at)}
        return [Facts("", facts | {"Outstanding": money(payout.outstanding, payout.currency)})]

    def fields(self) -> dict[str, forms.Field]:
        payout = self.subject
        free = deposits.free_lines(payout.account.merchant_id).filter(
            currency=payout.currency, booked_on__gte=payout.created_at.date() - timedelta(days=7)
        )
        self.nearest = sorted(free[:2000], key=lambda line: abs(line.amount - payout.outstanding))[:MOST_CANDIDATES]
        choices = [(line.pk, f"{format_money(line.amount, line.currency)} on {line}") for line in self.nearest]
        hint = (
            "Closest amounts first. Tick several if it came in parts." if choices else "No bank line is free to match."
        )
        return {
            "lines": forms.MultipleChoiceField(
                label="Bank lines", choices=choices, widget=forms.CheckboxSelectMultiple, help_text=hint
            )
        }

    def run(self, **data: Any) -> Done:
        lines = [line for line in self.nearest if str(line.pk) in data["lines"]]
        deposits.match_by_hand(self.subject, lines, actor=self.actor, reason=data["reason"])
        request_run(self.subject.account.merchant_id)
        return Done("Matched. Its discrepancy closes in a moment, if nothing is left outstanding.")


class RecordReturn(Task):
    slug, label, permission = "return", "Record its return", "reconciliation.repair_discrepancy"

    def is_offered(self) -> bool:
        return bool(top_ups_and_returns.possible_returns(self.subject))

    def explain(self) -> Sequence[Block]:
        return [Notice("This marks it as failed, and cannot be undone. Ask the bank which one came back.", "info")]

    def fields(self) -> dict[str, forms.Field]:
        choices = [
            (line.pk, f"{line.type} of {line.occurred_at:%Y-%m-%d} {line.description}".strip())
            for line in top_ups_and_returns.possible_returns(self.subject)
        ]
        return {"line": forms.TypedChoiceField(label="Report line", choices=choices, coerce=int)}

    def run(self, **data: Any) -> Done:
        top_ups_and_returns.record_return(self.subject, data["line"], actor=self.actor, reason=data["reason"])
        return Done("Recorded. The line leaves suspense in a moment.")


class PayoutFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("outstanding", "Outstanding"), ("overdue", "Overdue"), ("failed", "Failed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "overdue":
            return overdue(queryset)
        return queryset.filter(
            {"outstanding": ~Q(outstanding=0), "failed": Q(has_failed=True)}.get(self.value() or "", Q())
        )


@admin.register(Payout)
class PayoutAdmin(RecordAdmin):
    list_display = [
        column("Created", lambda payout: when(payout.created_at.date()), order="created_at"),
        column("Amount", lambda payout: money(payout.amount, payout.currency)),
        column("State", state),
        column("Expected", lambda payout: when(payout.arrives_on)),
        column("Provider", lambda payout: payout.account),
        column("Reference", lambda payout: payout.reference),
    ]
    list_filter = [PayoutFilter, ("account", OwnedFilter)]
    list_select_related = ["account"]
    search_fields = ["reference", "bank_reference"]
    ordering = ["-created_at"]
    exportable = True
    tasks = [MatchByHand, RecordReturn]

    def page(self, request: HttpRequest, payout: Payout) -> Page:
        arrived = [
            (
                link_to(d.line, when(d.line.booked_on)),
                d.line.text[:80],
                d.matched_by,
                money(d.line.amount, payout.currency),
            )
            for d in payout.deposits.select_related("line")
        ]
        facts = {
            "Provider": payout.account,
            "Created": when(payout.created_at),
            "Expected": when(payout.arrives_on),
            "Outstanding": money(payout.outstanding, payout.currency) if payout.outstanding else None,
            "Reference": code(payout.reference),
            "Returned by": link_to(payout.return_line),
            "At the bank": code(payout.bank_reference),
        }
        lines = f"{url_of(ReportLine)}?payout={payout.pk}"
        return Page(
            f"{'Top-up' if payout.is_top_up else 'Payout'} of {payout.created_at.day} {payout.created_at:%b %Y}",
            subtitle=money(payout.amount, payout.currency),
            badges=[state(payout)],
            blocks=[
                *(Notice(link_to(found), "bad") for found in payout.discrepancies.filter(status="open")),
                None if payout.is_top_up else _breakdown(payout),
                Table("At the bank", ["Booked", "Text", "Matched by", ">Amount"], arrived, "No deposit yet."),
            ],
            aside=[Facts("Details", facts)],
            buttons=[] if payout.is_top_up else [Button("Its report lines", lines)],
        )


def _breakdown(payout: Payout) -> Table:
    currency, sums = payout.currency, line_sums(payout)
    rows: list[tuple[object, ...]] = []
    for purpose, label in STEPS.items():
        groups = [group for group in sums if group.purpose == purpose]
        if own := [group for group in groups if group.paid_in in ("", currency)]:
            rows.append((label, number(sum(g.lines for g in own)), money(sum(g.gross for g in own), currency)))
        for group in (group for group in groups if group not in own):
            converted = f"{label}, converted from {format_money(abs(group.paid), group.paid_in)}"
            rows.append((converted, number(group.lines), money(group.gross, currency)))
    if fees := sum(group.fee for group in sums):
        rows.append(("Fees on those lines", "", money(-fees, currency)))
    if rest := payout.amount - sum(group.gross - group.fee for group in sums):
        rows.append(("Not itemized by the provider", "", money(rest, currency)))
    return Table(
        "From gross to payout", ["", ">Lines", ">Amount"], rows, total=("Paid out", "", money(payout.amount, currency))
    )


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
class ReportLineAdmin(RecordAdmin):
    list_display = [
        column("Time", lambda line: when(line.occurred_at)),
        column("Type", lambda line: line.type),
        column("Amount", lambda line: money(line.gross, line.currency)),
        column("Net", lambda line: money(line.net, line.currency)),
        column("State", lambda line: status(line.match, "state")),
        column("Payment", lambda line: link_to(line.match.payment)),
        column("Provider's id", lambda line: line.key[:32]),
    ]
    list_filter = [LineState, ("account", OwnedFilter), OfPayout]
    search_fields = ["key"]
    search_help_text = "The provider's id of the line"
    ordering, listed_by = ["-id"], "account"
    exportable = True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("match__payment")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return queryset.filter(key=search_term.strip()) if search_term else queryset, False

    def page(self, request: HttpRequest, line: ReportLine) -> Page:
        match = line.match
        payouts = Payout.objects.filter(
            account=line.account_id, reference=match.payout_reference, currency=line.currency
        )
        facts = {
            "Time": when(line.occurred_at, seconds=True),
            "Available": when(line.available_on),
            "Description": line.description,
            "The buyer's amount": money(match.payment_amount, match.payment_currency)
            if match.payment_currency
            else None,
            "Gross": money(line.gross, line.currency),
            "Fee": money(line.fee, line.currency),
            "Net": money(line.net, line.currency),
            "Payment": link_to(match.payment),
            "Payout": "By an external acquirer" if line.is_external else link_to(payouts.first()),
            "Booked as": STEPS.get(match.purpose),
            "Booked in": _journal(match.journal_id),
            "Came with": link_to(line.source),
            "Provider's id": code(line.key),
            "Provider's reference": code(match.reference),
        }
        return Page(f"Report line: {line.type}", [Facts("", facts)], badges=[status(match, "state")])


def _journal(journal_id: int | None) -> str:
    return link(url_of(Journal, journal_id), f"Journal {journal_id}") if journal_id else ""


def _deposit(line: BankLine) -> Deposit | None:
    return getattr(line, "deposit", None)


@admin.register(BankLine)
class BankLineAdmin(RecordAdmin):
    list_display = [
        column("Booked", lambda line: when(line.booked_on), order="booked_on"),
        column("Amount", lambda line: money(line.amount, line.currency)),
        column("From or to", lambda line: line.counterparty[:40]),
        column("Text", lambda line: line.text[:80]),
        column("Payout", lambda line: (deposit := _deposit(line)) and link_to(deposit.payout, "Matched")),
        column("Account", lambda line: line.bank_account),
    ]
    list_filter = [("bank_account", OwnedFilter)]
    list_select_related = ["bank_account", "deposit__payout"]
    search_fields = ["text", "counterparty"]
    ordering = ["-booked_on", "-id"]
    exportable = True

    def page(self, request: HttpRequest, line: BankLine) -> Page:
        deposit = _deposit(line)
        facts = {
            "Account": line.bank_account,
            "Booked": when(line.booked_on),
            "From or to": line.counterparty,
            "Text": line.text,
            "Bank's reference": code(line.reference),
            "Payout": deposit and link_to(deposit.payout),
            "Booked in": deposit and _journal(deposit.journal_id),
            "Came with": link_to(line.source),
        }
        return Page("Bank line", [Facts("", facts)], subtitle=money(line.amount, line.currency))

"""Each payout, from gross to its deposit."""

from typing import Any, cast

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from backoffice.forms.matching import MatchPayoutForm
from backoffice.forms.payouts import RecordReturnForm
from backoffice.queues import overdue
from backoffice.ui import days
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    code,
    column,
    link_to,
    money,
    when,
)
from backoffice.ui.ownership import OwnedFilter
from core.money import format_money
from providers.reports import Category, Purpose
from reconciliation.models import Deposit, Payout
from reconciliation.payouts.payout_journals import line_sums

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
    Purpose.CONVERSION: "Conversions",
    Purpose.TOP_UP: "Top-ups",
    Purpose.TOP_UP_REVERSAL: "Failed top-ups",
    Category.PAYOUT_REVERSAL: "Failed payouts",
    Category.CARRY: "Carried over",
    Category.OTHER: "Other lines",
}
BADGES = {
    "before_start": ["earlier", "Before the start"],
    "written_off": ["failed", "Written off"],
    "settled": ["paid", "Settled"],
    "differs": ["failed", "Differs"],
}


def state(payout: Payout) -> str:
    if payout.status == "in_transit" and getattr(payout, "was_deposited", False):
        return badge("failed", "Failed at the bank")
    return badge(*BADGES.get(payout.status, [payout.status]))


class PayoutFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("outstanding", "Outstanding"), ("overdue", "Overdue"), ("failed", "Failed"), ("gone", "Withdrawn")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        queryset = queryset.filter(is_withdrawn=self.value() == "gone")
        if self.value() == "overdue":
            return overdue(queryset)
        return queryset.filter(
            {"outstanding": ~Q(outstanding=0), "failed": Q(has_failed=True)}.get(self.value() or "", Q())
        )


@admin.register(Payout)
class PayoutAdmin(BackofficeAdmin):
    list_display = [
        column(
            "Created", lambda p: when(p.created_at.astimezone(p.account.merchant.zone).date()), ordering="created_at"
        ),
        column("Amount", lambda payout: money(payout.amount, payout.currency)),
        column("State", state),
        column("Expected", lambda payout: when(payout.arrives_on)),
        column("Provider", lambda payout: payout.account),
        column("Reference", lambda payout: payout.reference),
    ]
    list_filter = [PayoutFilter, ("account", OwnedFilter), *days.between("created_at")]
    list_before_template = days.TEMPLATE
    list_select_related, says_whose = ["account__merchant"], True
    search_fields = ["reference", "bank_reference"]
    ordering = ["-created_at"]
    exportable = True
    export_extras = [
        column("Outstanding", lambda payout: money(payout.outstanding, payout.currency)),
        column("Bank fee", lambda payout: money(payout.bank_fee, payout.currency)),
        column("Written off", lambda payout: money(payout.written_off, payout.currency)),
        column("At the bank", lambda payout: payout.bank_reference),
    ]
    details = [
        column("Provider", lambda payout: payout.account),
        column("Created", lambda payout: when(payout.created_at)),
        column("Expected", lambda payout: when(payout.arrives_on)),
        column("Outstanding", lambda payout: payout.outstanding and money(payout.outstanding, payout.currency)),
        column("Written off", lambda payout: payout.written_off and money(payout.written_off, payout.currency)),
        column("Bank fee", lambda payout: payout.bank_fee and money(payout.bank_fee, payout.currency)),
        column("Reference", lambda payout: code(payout.reference)),
        column("Returned by", lambda payout: link_to(payout.return_line)),
        column("At the bank", lambda payout: code(payout.bank_reference)),
    ]
    fieldsets = [("Details", {"fields": details})]
    actions_detail = ["match_by_hand", "record_return"]

    match_by_hand = form_action(MatchPayoutForm)
    record_return = form_action(RecordReturnForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        was_deposited = Exists(Deposit.objects.filter(payout=OuterRef("pk")))
        return cast(QuerySet[Any], super().get_queryset(request).annotate(was_deposited=was_deposited))

    def get_page_context(self, request: HttpRequest, payout: Payout) -> dict[str, Any]:
        return {
            "title": f"{'Top-up' if payout.is_top_up else 'Payout'} of {payout.created_at:%-d %b %Y}",
            "amount": money(payout.amount, payout.currency),
            "state": state(payout),
            "discrepancies": payout.discrepancies.filter(status="open"),
            "breakdown": [] if payout.is_top_up else _breakdown(payout),
            "deposits": payout.deposits.select_related("line").order_by("pk"),
            "undone": payout.undone_matches.select_related("line").order_by("pk"),
        }


def _breakdown(payout: Payout) -> list[tuple[str, int, int]]:
    """Each step from gross to payout, with its number of lines and its amount."""
    sums, rows = line_sums(payout), []
    for purpose, label in STEPS.items():
        groups = [group for group in sums if group.purpose == purpose]
        if own := [group for group in groups if group.paid_in in ("", payout.currency)]:
            rows.append((label, sum(group.lines for group in own), sum(group.gross for group in own)))
        for group in (group for group in groups if group not in own):
            converted = f"{label}, converted from {format_money(abs(group.paid), group.paid_in)}"
            rows.append((converted, group.lines, group.gross))
    if fees := sum(group.fee for group in sums):
        rows.append(("Fees on those lines", 0, -fees))
    if rest := payout.amount - sum(group.gross - group.fee for group in sums):
        rows.append(("Not itemized by the provider", 0, rest))
    return rows

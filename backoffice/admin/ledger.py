from typing import Any, cast

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from access.models import AuditEntry
from backoffice import search
from backoffice.forms.journals import PostJournalForm, ReverseJournalForm
from backoffice.ui import days
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    badge,
    column,
    link,
    money,
    url_of,
    when,
    with_note,
    wrapping,
)
from backoffice.ui.ownership import OwnedFilter
from backoffice.views.ledger import account_statement, trial_balance
from core.money import format_money
from ledger import manual_journals
from ledger.models import Account, Hold, Journal
from payments.models import Payment


@admin.register(Account)
class AccountAdmin(BackofficeAdmin):
    """Its list and its page are reports, so they are views of their own."""

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return trial_balance(request)

    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        return account_statement(request, self.get_object(request, object_id))


def _size(journal: Journal) -> str:
    debits = [entry for entry in journal.entries.all() if entry.amount > 0]
    currency = debits[0].currency
    return money(sum(entry.amount for entry in debits if entry.currency == currency), currency)


def _side(journal: Journal, sign: int) -> str:
    entries = (entry for entry in sorted(journal.entries.all(), key=lambda one: one.line) if entry.amount * sign > 0)
    return "; ".join(f"{e.account.get_kind_display()} {format_money(abs(e.amount), e.currency)}" for e in entries)


def _reversal(journal: Any) -> str:
    return badge("failed", "Reversed") if journal.reversed_by else ""


@admin.register(Journal)
class JournalAdmin(BackofficeAdmin):
    date = column("Date", lambda journal: when(journal.effective_date))
    owner = column("Merchant", lambda journal: journal.merchant)
    list_display = [
        column("Journal", lambda journal: journal.pk),
        date,
        column(
            "Description", lambda j: with_note(wrapping(j.description), _reversal(j)), export=lambda j: j.description
        ),
        column("Amount", _size),
        owner,
    ]
    list_filter = [("merchant", OwnedFilter), *days.between("effective_date")]
    list_before_template = days.TEMPLATE
    search_fields = ["description"]
    search_help_text = "Number, order, payment or words"
    ordering, indexed_owner = ["-id"], "merchant"
    exportable = True
    export_extras = [
        column("Debited", lambda journal: _side(journal, 1)),
        column("Credited", lambda journal: _side(journal, -1)),
        column("Payment", lambda journal: journal.payment_id),
        column("Posted", lambda journal: when(journal.posted_at)),
        column("Reversed by", lambda journal: journal.reversed_by),
    ]
    details = [
        "description",
        owner,
        date,
        column("Posted", lambda journal: when(journal.posted_at, seconds=True)),
        column("Payment", lambda j: j.payment_id and link(url_of(Payment, j.payment_id), "Open the payment")),
        column(
            "Reversed by", lambda j: j.reversed_by and link(url_of(Journal, j.reversed_by), f"Journal {j.reversed_by}")
        ),
    ]
    fieldsets = [("Details", {"fields": details})]
    actions_list, actions_detail = ["add"], ["reverse"]

    add = form_action(PostJournalForm)
    reverse = form_action(ReverseJournalForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        journals = super().get_queryset(request).prefetch_related("entries", "merchant")
        return cast(QuerySet[Any], journals.annotate(reversed_by=manual_journals.REVERSED_BY))

    def get_export_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.prefetch_related("entries__account")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return search.find_journals(queryset, search_term.strip()) if search_term.strip() else queryset, False

    def get_page_context(self, request: HttpRequest, journal: Journal) -> dict[str, Any]:
        return {
            "state": _reversal(journal),
            "entries": journal.entries.select_related("account").order_by("line"),
            "by_hand": AuditEntry.objects.filter(subject=journal.source_key, action="journal.posted").first(),
        }


@admin.register(Hold)
class HoldAdmin(BackofficeAdmin):
    times = [
        column("Since", lambda hold: when(hold.created_at)),
        column("Released", lambda hold: when(hold.released_at)),
    ]
    list_display = [
        column("Reason", str),
        column("Amount", lambda hold: money(hold.amount, hold.currency)),
        column("Merchant", lambda hold: hold.merchant),
        *times,
    ]
    list_filter = [("released_at", admin.EmptyFieldListFilter), ("merchant", OwnedFilter)]
    list_select_related = ["merchant"]
    ordering = ["-released_at", "-id"]
    fields = ["reason", *times]

    def get_page_context(self, request: HttpRequest, hold: Hold) -> dict[str, Any]:
        return {"title": "Hold", "amount": money(hold.amount, hold.currency)}

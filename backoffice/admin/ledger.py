from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from access.models import AuditEntry
from backoffice.forms.journals import PostJournalForm, ReverseJournalForm
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import (
    column,
    link,
    money,
    url_of,
    when,
)
from backoffice.ui.ownership import OwnedFilter
from backoffice.views.ledger import account_statement, trial_balance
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


@admin.register(Journal)
class JournalAdmin(BackofficeAdmin):
    date = column("Date", lambda journal: when(journal.effective_date))
    owner = column("Merchant", lambda journal: journal.merchant)
    list_display = [
        column("Journal", lambda journal: journal.pk),
        date,
        column("Description", lambda journal: journal.description),
        column("Amount", _size),
        owner,
    ]
    list_filter = [("merchant", OwnedFilter)]
    ordering, indexed_owner = ["-id"], "merchant"
    exportable = True
    details = [
        "description",
        owner,
        date,
        column("Posted", lambda journal: when(journal.posted_at, seconds=True)),
        column("Payment", lambda j: j.payment_id and link(url_of(Payment, j.payment_id), "Open the payment")),
    ]
    fieldsets = [("Details", {"fields": details})]
    actions_list, actions_detail = ["add"], ["reverse"]

    add = form_action(PostJournalForm)
    reverse = form_action(ReverseJournalForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("entries", "merchant")

    def get_page_context(self, request: HttpRequest, journal: Journal) -> dict[str, Any]:
        return {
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

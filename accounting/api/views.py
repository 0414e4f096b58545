"""The books, to be read."""

from typing import Any, ClassVar

from django.db.models import Prefetch, QuerySet
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from rest_framework.request import Request

from access.api.paging import json_response, newest_first
from access.api.views import MerchantView
from access.models import Scope
from accounting import figures
from accounting.api import inputs
from ledger.models import Entry, Journal
from payments.events.snapshots import Json, timestamp
from reconciliation.models import Deposit, Discrepancy, Payout


class BooksView(MerchantView):
    scopes = {"GET": Scope.BOOKS}
    # What `from` and `to` are held against.
    dated_by: ClassVar[str]

    def rows(self) -> QuerySet[Any]:
        return self.own(self.model._default_manager.all())

    def show(self, row: Any) -> Json:
        raise NotImplementedError

    def find(self, id: str) -> Any:
        return self.rows().filter(pk=id).first()

    def get(self, request: Request, id: str = "") -> HttpResponse:
        if id:
            return json_response(self.show(self.object))
        query = self.read_query(self.query_class)
        for name, lookup in [("from", "gte"), ("to", "lte")]:
            if name in query:
                query[f"{self.dated_by}__{lookup}"] = query.pop(name)
        return newest_first(request, self.rows(), query, self.show)


class PayoutView(BooksView):
    model, dated_by = Payout, "day"

    def rows(self) -> QuerySet[Any]:
        deposits = Prefetch("deposits", Deposit.objects.select_related("line").order_by("pk"))
        payouts = super().rows().alias(day=TruncDate("created_at", tzinfo=self.merchant.zone))
        return payouts.select_related("account").prefetch_related(deposits)  # type: ignore[no-any-return]

    def show(self, payout: Payout) -> Json:
        return {
            "id": payout.pk,
            "provider": payout.account.provider,
            "provider_account_id": payout.account_id,
            "provider_reference": payout.reference,
            "status": payout.status,
            **{
                name: getattr(payout, name) for name in ("amount", "currency", "outstanding", "bank_fee", "written_off")
            },
            "arrives_on": payout.arrives_on,
            "created_at": timestamp(payout.created_at),
            "deposits": [
                {"bank_account_id": part.line.bank_account_id, "booked_on": part.line.booked_on, "amount": part.amount}
                for part in payout.deposits.all()
            ],
        }


class PayoutsView(PayoutView):
    query_class = inputs.PayoutQuery


class JournalView(BooksView):
    model, dated_by = Journal, "effective_date"

    def rows(self) -> QuerySet[Any]:
        entries = Entry.objects.select_related("account").order_by("line")
        return super().rows().prefetch_related(Prefetch("entries", entries))

    def find(self, id: str) -> Any:
        return super().find(id) if id.isascii() and id.isdigit() else None

    def show(self, journal: Journal) -> Json:
        return {
            "id": journal.pk,
            "date": journal.effective_date,
            "description": journal.description,
            "payment_id": journal.payment_id or None,
            "posted_at": timestamp(journal.posted_at),
            "entries": [
                {
                    "account": entry.account.kind,
                    "account_of": entry.account.scope or None,
                    "amount": entry.amount,
                    "currency": entry.currency,
                }
                for entry in journal.entries.all()
            ],
        }


class JournalsView(JournalView):
    query_class = inputs.JournalQuery


class DiscrepancyView(BooksView):
    model = Discrepancy

    def show(self, found: Discrepancy) -> Json:
        return {
            "id": found.pk,
            **{name: getattr(found, name) for name in ("kind", "status", "amount", "currency", "summary")},
            "risk": found.get_risk_display().lower(),
            "provider_account_id": found.account_id,
            "payment_id": found.payment_id,
            "payout_id": found.payout_id,
            "created_at": timestamp(found.created_at),
            "closed_at": timestamp(found.closed_at),
        }


class DiscrepanciesView(DiscrepancyView):
    query_class = inputs.DiscrepancyQuery


class SummaryView(MerchantView):
    scopes = {"GET": Scope.BOOKS}
    query_class = inputs.SummaryQuery

    def get(self, request: Request) -> HttpResponse:
        period = self.read_query(self.query_class)
        totals = figures.summed(
            figures.by_day(self.merchant.pk, period["from"], period["to"]), lambda one: one.currency
        )
        results = [
            {"currency": code} | {name: totals[code][name] for name in figures.DEFINITIONS} for code in sorted(totals)
        ]
        return json_response({"results": results})

"""The queue of disputes."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.utils.html import format_html

from access.models import Approval
from backoffice import search
from backoffice.disputes import BY_DEADLINE, TONES, deadline, history, standing
from backoffice.screens.payment_tasks import awaiting
from backoffice.screens.queues import Queue, assignee_field, note_field
from backoffice.ui.cells import badge, code, link_to, money, shortened, when
from backoffice.ui.pages import Block, Button, Facts, Moment, Notice, Page, Table, Timeline
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, Task
from core.money import format_money
from payments.disputes import handling
from payments.disputes.reasons import describe_reason
from payments.models import Dispute, Payment
from providers.evidence import Stage
from providers.registry import adapter_for


def _amount(dispute: Dispute) -> str:
    return money(dispute.amount, dispute.payment.currency)


def _reason(dispute: Dispute) -> str:
    return describe_reason(dispute.reason, dispute.reason_code)


class DisputeTask(Task):
    permission, needs_reason = "payments.handle_dispute", False

    def explain(self) -> Sequence[Block]:
        rows = [(dispute, _amount(dispute), standing(dispute), deadline(dispute)) for dispute in self.subjects]
        return [Table("", ["Dispute", ">Amount", "Status", "Answer by"], rows)]


class Assign(DisputeTask):
    slug, label = "assign", "Assign"

    def is_offered(self) -> bool:
        return bool(self.subject.is_open)

    def fields(self) -> dict[str, forms.Field]:
        merchant_ids = (dispute.payment.merchant_id for dispute in self.subjects)
        return {"assignee": assignee_field(self.permission, merchant_ids, initial=self.staff)}

    def run(self, **data: Any) -> Done:
        for dispute in self.subjects:
            handling.assign(dispute, actor=self.actor, **data)
        return Done(f"Assigned to {data['assignee'] or 'nobody'}.")


class AddNote(DisputeTask):
    slug, label = "note", "Add a note"

    def fields(self) -> dict[str, forms.Field]:
        return {"text": note_field()}

    def run(self, **data: Any) -> Done:
        handling.add_note(self.subject, actor=self.actor, **data)
        return Done("Noted.")


class RecordOutcome(DisputeTask):
    slug, label, permission, needs_reason = "outcome", "Record the outcome", "payments.resolve_operation", True

    def is_offered(self) -> bool:
        return not handling.why_not_record_outcome(self.subject)

    def explain(self) -> Sequence[Block]:
        text = (
            "Use this only if the provider's page shows an end that Tillbook has not heard of. Winning a chargeback "
            "lets its amount be refunded, so a second person has to approve that. The provider's word outranks yours."
        )
        return [*super().explain(), Notice(text, "info")]

    def fields(self) -> dict[str, forms.Field]:
        outcomes = [("won", "Won, or over without a chargeback"), ("lost", "Lost, or accepted")]
        return {"outcome": forms.ChoiceField(choices=outcomes, widget=forms.RadioSelect)}

    def run(self, **data: Any) -> Done:
        won = data.pop("outcome") == "won"
        approval = handling.record_outcome(self.subject, won=won, staff=self.staff, **data)
        return awaiting(approval) if approval else Done("Recorded.")


class DisputeQueue(Queue):
    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        """A search, or a filter by outcome, is not only among the open ones."""
        looks_for_any = not self.value() and (request.GET.get("q") or request.GET.get("status__exact"))
        return queryset if looks_for_any else super().queryset(request, queryset)


@admin.register(Dispute)
class DisputeAdmin(RecordAdmin):
    list_display = [
        column("Order", lambda dispute: dispute.payment.order_id),
        column("Amount", _amount),
        column("Status", standing),
        column("Stage", lambda dispute: dispute.get_stage_display()),
        column("Answer by", deadline, order="respond_by", export=lambda dispute: when(dispute.respond_by)),
        column("Reason", lambda dispute: shortened(_reason(dispute), 70), export=_reason),
        column("Assigned", lambda dispute: dispute.assignee),
    ]
    list_filter = [DisputeQueue, "status", "stage", ("payment__merchant", OwnedFilter)]
    list_select_related = ["payment", "assignee"]
    search_fields = ["reference"]
    search_help_text = "Order, email, amount or reference"
    ordering = [*BY_DEADLINE]
    exportable = True
    export_extras = [
        column("Opened", lambda dispute: when(dispute.opened_at)),
        column("Payment", lambda dispute: dispute.payment_id),
        column("Provider's reference", lambda dispute: dispute.reference if dispute.is_named else ""),
    ]
    tasks, bulk_tasks = [Assign, AddNote, RecordOutcome], [Assign]

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not (term := search_term.strip()):
            return queryset, False
        payments = search.matching(Payment.objects.all(), term).values("pk")
        return queryset.filter(Q(pk=term) | Q(reference=term) | Q(payment__in=payments)), False

    def page(self, request: HttpRequest, dispute: Dispute) -> Page:
        payment = dispute.payment
        adapter = adapter_for(payment.account)
        url = adapter.dispute_url(dispute.reference, payment.provider_reference)
        verb = "Submit evidence" if dispute.needs_response else "See it"
        waiting = Approval.objects.filter(subject=dispute.pk, status=Approval.Status.WAITING)
        facts = {
            "Payment": link_to(payment),
            "Customer": payment.customer_email or payment.customer_id,
            "Description": payment.description,
            "Captured": money(payment.captured_amount, payment.currency),
            "Opened": when(dispute.opened_at),
            "Answer by": deadline(dispute),
            "Assigned to": dispute.assignee or ("Nobody" if dispute.is_open else None),
            "Provider": payment.account,
            "Their reason": " ".join(
                filter(None, [dispute.reason, dispute.reason_code and f"({dispute.reason_code})"])
            ),
            "Their reference": code(dispute.reference) if dispute.is_named else None,
            "Our reference": code(dispute.pk),
        }
        return Page(
            str(dispute),
            subtitle=_amount(dispute),
            badges=[standing(dispute), *([] if payment.livemode else [badge("test")])],
            blocks=[
                Notice(
                    _reason(dispute), "busy" if dispute.needs_response else "plain", _what_now(dispute, adapter.label)
                ),
                _already_refunded(dispute),
                *(Notice(format_html("Waiting for a second person: {}", link_to(approval))) for approval in waiting),
                _money(request, dispute),
                Timeline("History", _moments(dispute)),
            ],
            aside=[Facts("Details", facts)],
            buttons=[Button(f"{verb} at {adapter.label}", url, dispute.needs_response, external=True)] if url else [],
        )


def _what_now(dispute: Dispute, provider: str) -> str:
    is_inquiry = dispute.stage == Stage.INQUIRY
    if dispute.status == Dispute.Status.LOST:
        return "The buyer has the money back through their bank. Do not refund it as well."
    if dispute.status == Dispute.Status.WON:
        return "It ended without a chargeback." if is_inquiry else "The money is yours again."
    if not dispute.needs_response:
        unless = (
            "" if is_inquiry else " Money that has come back can be taken again until then, so it cannot be refunded."
        )
        return f"Nothing is needed from you. {provider} will tell the bank's decision.{unless}"
    if is_inquiry:
        return f"No money has been taken. Answer at {provider}, or refund the payment, to avoid a chargeback."
    return f"Submit evidence at {provider} before the deadline, or accept it there. Without an answer it is lost."


def _already_refunded(dispute: Dispute) -> Notice | None:
    payment = dispute.payment
    if not (dispute.amount_at_stake and payment.refunded_amount + payment.disputed_amount > payment.captured_amount):
        return None
    refunded, captured = (format_money(n, payment.currency) for n in (payment.refunded_amount, payment.captured_amount))
    disputed = format_money(payment.disputed_amount, payment.currency)
    text = f"Of {captured}, {refunded} has been refunded and {disputed} is disputed."
    return Notice(
        "The buyer is getting back more than they paid",
        "bad",
        text + " Say so in your evidence." * dispute.needs_response,
    )


def _money(request: HttpRequest, dispute: Dispute) -> Table:
    lines = [link.line for link in dispute.lines.select_related("line").order_by("line__occurred_at", "line")]
    may_open = request.user.has_perm("reconciliation.view_reportline")
    rows = []
    for line in lines:
        what = "Taken" if line.gross < 0 else "Returned" if line.gross else "Fee"
        amounts = (money(amount, line.currency) for amount in (line.gross, -line.fee, line.net))
        rows.append((link_to(line, what) if may_open else what, when(line.occurred_at.date()), *amounts))
    total: list[object] = []
    if len(lines) > 1 and len({line.currency for line in lines}) == 1:
        sums = sum(line.gross for line in lines), -sum(line.fee for line in lines), sum(line.net for line in lines)
        total = ["In all", "", *(money(amount, lines[0].currency) for amount in sums)]
    is_inquiry = dispute.stage == Stage.INQUIRY
    empty = "An inquiry takes no money." if is_inquiry else "The provider's reports do not show this dispute yet."
    note = "" if is_inquiry else "From the provider's reports, which can be a few days behind."
    return Table("Money", ["", "Day", ">Amount", ">Fee", ">Net"], rows, empty, total, note if rows else "")


def _moments(dispute: Dispute) -> list[Moment]:
    moments = [
        Moment(at, "gavel", text, fact.provider_status, TONES.get(fact.verdict, "plain"))
        for at, text, fact in history(dispute)
    ]
    moments += [Moment(note.created_at, "comment", note.text, note.author, "info") for note in dispute.notes.all()]
    return sorted(moments, key=lambda moment: moment.at)

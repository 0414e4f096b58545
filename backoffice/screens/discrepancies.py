"""The triage queue."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from access.models import Approval
from backoffice.screens.journals import entries_table
from backoffice.screens.payment_tasks import awaiting
from backoffice.screens.queues import Queue, assignee_field, note_field
from backoffice.ui.cells import age, badge, link, link_to, marked, money, status, url_of, when
from backoffice.ui.pages import Block, Button, Facts, Moment, Notice, Page, Table, Timeline
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, Task
from core.errors import Refusal
from ledger.models import Journal
from reconciliation.discrepancies import repair_options, repairs
from reconciliation.models import Discrepancy, Payout

TRIAGE = "reconciliation.repair_discrepancy"
CHANGED = "This discrepancy has changed since the form was opened. Look at it again first."


def risk(discrepancy: Discrepancy) -> str:
    return badge(discrepancy.get_risk_display().lower())


def _previews(discrepancy: Discrepancy, *, most: int) -> list[Table]:
    fitting = repair_options.repair_options_for(discrepancy)[:most]
    return [entries_table(f"“{r.label}” would post", [entry for entry in r.entries if entry.amount]) for r in fitting]


class TriageTask(Task):
    permission = TRIAGE

    def is_offered(self) -> bool:
        return bool(self.subject.status == Discrepancy.Status.OPEN)

    def explain(self) -> Sequence[Block]:
        rows = [(found.summary, money(found.amount, found.currency)) for found in self.subjects]
        return [Table("", ["Discrepancy", ">Amount"], rows)]


class Decision(TriageTask):
    def fields(self) -> dict[str, forms.Field]:
        return {"seen": forms.CharField(widget=forms.HiddenInput, initial=self._fingerprint())}

    def run(self, **data: Any) -> Done:
        if data.pop("seen") != self._fingerprint():
            raise Refusal(CHANGED)
        results = [self.decide(found, **data) for found in self.subjects]
        waiting = [result for result in results if isinstance(result, Approval)]
        if len(results) == 1 and waiting:
            return awaiting(waiting[0])
        closed = f"Closed: {len(results) - len(waiting)}."
        one_per_merchant = {approval.merchant_id: approval for approval in waiting}.values()
        warning = max((awaiting(approval).warning for approval in one_per_merchant), default="")
        return Done(closed + f" Waiting for approval: {len(waiting)}." * bool(waiting), warning=warning)

    def decide(self, discrepancy: Discrepancy, **data: Any) -> object:
        raise NotImplementedError

    def _fingerprint(self) -> str:
        return " ".join(f"{found.status}:{found.amount}" for found in sorted(self.subjects, key=lambda found: found.pk))


class Repair(Decision):
    slug, label, primary = "repair", "Repair", True

    def is_offered(self) -> bool:
        return super().is_offered() and bool(repair_options.repair_options_for(self.subject))

    def explain(self) -> Sequence[Block]:
        return [*super().explain(), *(_previews(self.subjects[0], most=9) if len(self.subjects) == 1 else [])]

    def fields(self) -> dict[str, forms.Field]:
        each = [
            {option.type: option.label for option in repair_options.repair_options_for(found)}
            for found in self.subjects
        ]
        common = [(name, label) for name, label in each[0].items() if all(name in fitting for fitting in each)]
        choice = forms.ChoiceField(
            label="Repair",
            choices=common,
            initial=common[0][0] if common else None,
            widget=forms.RadioSelect,
            help_text="" if common else "No one repair fits all of these. Choose fewer.",
        )
        return super().fields() | {"repair_type": choice}

    def decide(self, discrepancy: Discrepancy, **data: Any) -> object:
        return repairs.request_repair(discrepancy, staff=self.staff, **data)


class Dismiss(Decision):
    slug, label = "dismiss", "Dismiss"

    def explain(self) -> Sequence[Block]:
        return [
            *super().explain(),
            Notice("Nothing is booked. Any hold ends, and what is in suspense stays there.", "info"),
        ]

    def decide(self, discrepancy: Discrepancy, **data: Any) -> object:
        return repairs.request_dismissal(discrepancy, staff=self.staff, **data)


class Assign(TriageTask):
    slug, label, needs_reason = "assign", "Assign", False

    def fields(self) -> dict[str, forms.Field]:
        return {"assignee": assignee_field(TRIAGE, (found.merchant_id for found in self.subjects), initial=self.staff)}

    def run(self, **data: Any) -> Done:
        for found in self.subjects:
            repairs.assign(found, actor=self.actor, **data)
        return Done(f"Assigned to {data['assignee'] or 'nobody'}.")


class AddNote(TriageTask):
    slug, label, needs_reason = "note", "Add a note", False

    def is_offered(self) -> bool:
        return True

    def fields(self) -> dict[str, forms.Field]:
        return {"text": note_field()}

    def run(self, **data: Any) -> Done:
        repairs.add_note(self.subject, actor=self.actor, **data)
        return Done("Noted.")


@admin.register(Discrepancy)
class DiscrepancyAdmin(RecordAdmin):
    list_display = [
        column("What", str),
        column("Risk", lambda found: risk(found) if found.status == "open" else status(found), order="risk"),
        column("Kind", lambda found: found.get_kind_display(), order="kind"),
        column("Amount", lambda found: money(found.amount, found.currency)),
        column("Age", lambda found: age(found.created_at), order="-created_at"),
        column("Assigned", lambda found: found.assignee),
    ]
    list_filter = [Queue, "risk", "kind", ("merchant", OwnedFilter)]
    list_select_related = ["assignee"]
    search_fields = ["summary"]
    ordering = ["risk", "created_at"]
    exportable = True
    tasks, bulk_tasks = [Repair, Dismiss, Assign, AddNote], [Assign, Repair, Dismiss]

    def page(self, request: HttpRequest, found: Discrepancy) -> Page:
        is_open = found.status == Discrepancy.Status.OPEN
        rows = [(label, ours, theirs if ours == theirs else marked(theirs)) for label, ours, theirs in found.comparison]
        waiting = Approval.objects.filter(subject=found.pk, status=Approval.Status.WAITING)
        notes = [Moment(note.created_at, "comment", note.text, note.author) for note in found.notes.order_by("pk")]
        repair = found.repairs.exclude(journal_id=None).first()
        facts = {
            "Provider": found.account,
            "Payment": link_to(found.payment),
            "Report line": link_to(found.line, found.line and found.line.key),
            "Payout": link_to(found.payout),
            "Bank line": link_to(found.bank_line),
            "Found": when(found.created_at),
            "Assigned to": found.assignee,
            "Repaired in": repair and link(url_of(Journal, repair.journal_id), f"Journal {repair.journal_id}"),
        }
        by_hand = is_open and found.payout and found.payout.outstanding and request.user.has_perm(TRIAGE)
        return Page(
            found.get_kind_display(),
            subtitle=money(found.amount, found.currency),
            badges=[status(found), badge(found.get_risk_display().lower(), f"{found.get_risk_display()} risk")],
            blocks=[
                Notice(f"{found.summary}.", "plain"),
                *(Notice(format_html("Waiting for a second person: {}", link_to(approval))) for approval in waiting),
                Table("Side by side", ["", "Ours", "Theirs"], rows),
                *(_previews(found, most=1) if is_open else []),
                Timeline("Notes", notes) if notes else None,
            ],
            aside=[Facts("Details", facts)],
            buttons=[Button("Match by hand", f"{url_of(Payout)}{found.payout_id}/match/")] if by_hand else [],
        )

"""The ways back. Each shows what it would do, and does that or nothing."""

import hashlib
from typing import Any, cast

from django import forms

from access.models import Staff
from backoffice.ui.forms import ActionForm, Done, awaiting
from core.errors import Refusal
from reconciliation.corrections import withdrawals
from reconciliation.corrections.base import Correction, Effects
from reconciliation.corrections.decisions import Reopen, ReverseRepair, UndoMatch
from reconciliation.discrepancies import repair_options
from reconciliation.models import BankLine, Discrepancy, DiscrepancyKind, Import


class CorrectionForm(ActionForm):
    """A form that `asks_first` shows the effects once it is filled in, and is then sent a second time."""

    permission, page_template = "reconciliation.repair_discrepancy", "backoffice/actions/correction.html"
    asks_first = False
    effects: Effects | None = None
    obstacle = ""
    is_being_tried = False

    previewed = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.is_bound and not self.asks_first:
            self.initial["previewed"] = self._preview()

    def correction(self) -> Correction:
        raise NotImplementedError

    def effects_of(self, correction: Any) -> Effects | None:
        return cast(Correction, correction).preview()

    def is_valid(self) -> bool:
        if not super().is_valid():
            return False
        self.data["previewed"] = self._preview()  # type: ignore[index]
        return bool(self.effects) and self.data["previewed"] == self.cleaned_data["previewed"]

    def perform(self) -> Done:
        assert self.effects
        approval = self.correction().request(self.effects, staff=self.staff, reason=self.cleaned_data["reason"])
        return awaiting(approval) if approval else Done(self.outcome())

    def outcome(self) -> str:
        return "Done. The books are being reconciled again."

    def _preview(self) -> str:
        correction = self.correction()
        try:
            self.effects = self.effects_of(correction)
        except Refusal as refusal:
            self.obstacle = str(refusal)
        return hashlib.sha256(repr((correction.arguments, self.effects)).encode()).hexdigest()


class WithdrawForm(CorrectionForm):
    url_path, title = "withdraw", "Withdraw"

    @classmethod
    def is_offered(cls, staff: Staff, source: Import) -> bool:
        return not withdrawals.why_not_withdraw(source)

    def correction(self) -> Correction:
        return withdrawals.WithdrawImport(self.subject.pk)

    def effects_of(self, correction: withdrawals.WithdrawImport) -> Effects | None:
        if cause := withdrawals.why_not_withdraw(self.subject):
            raise Refusal(cause)
        if not correction.takes_long:
            return correction.preview()
        if not self.is_bound:
            withdrawals.try_soon(self.subject)
        trial = withdrawals.last_trial(self.subject)
        if trial and trial.obstacle:
            raise Refusal(trial.obstacle)
        self.is_being_tried = trial is None
        return trial.effects if trial else None

    def outcome(self) -> str:
        self.subject.refresh_from_db()
        return "It is withdrawn." if self.subject.status == Import.Status.WITHDRAWN else "It is being withdrawn."


class UndoMatchForm(CorrectionForm):
    url_path, title = "unmatch", "Undo the match"

    @classmethod
    def is_offered(cls, staff: Staff, line: BankLine) -> bool:
        return any(deposit.payout_id for deposit in line.deposits.all())

    def correction(self) -> Correction:
        return UndoMatch(str(self.subject.pk))


class ReverseRepairForm(CorrectionForm):
    url_path, title = "reverse", "Reverse the repair"

    @classmethod
    def is_offered(cls, staff: Staff, found: Discrepancy) -> bool:
        standing = found.repairs.filter(reversal=None).exclude(repair_type=repair_options.IMPORT)
        return found.status == Discrepancy.Status.REPAIRED and standing.exists()

    def correction(self) -> Correction:
        return ReverseRepair(self.subject.pk)


class ReopenForm(CorrectionForm):
    url_path, title = "reopen", "Reopen"

    @classmethod
    def is_offered(cls, staff: Staff, found: Discrepancy) -> bool:
        return found.status == Discrepancy.Status.DISMISSED and found.kind != DiscrepancyKind.HELD_TWICE

    def correction(self) -> Correction:
        return Reopen(self.subject.pk)

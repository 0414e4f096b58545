"""Withdraw an import. What another import has too stays, with all that was done about it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from access import audit
from access.audit import COMMAND_LINE, Actor
from core import outbox
from core.errors import Refusal
from core.models import Job
from reconciliation import topics
from reconciliation.corrections import withdrawn_reports, withdrawn_statements
from reconciliation.corrections.base import Correction, Effects, Sizes
from reconciliation.intake import layouts, rereading
from reconciliation.models import API, STANDING, Import, Layout, Preview

# Beyond this, a worker makes the preview and the withdrawal.
MOST_LINES_AT_ONCE = 20_000
TRIAL_IS_SHOWN_FOR = timedelta(minutes=10)


@dataclass(frozen=True)
class Trial:
    """A worker's preview."""

    made_at: datetime
    effects: Effects | None = None
    obstacle: str = ""


def why_not_withdraw(source: Import, statuses: tuple[Import.Status, ...] = (Import.Status.IMPORTED,)) -> str:
    if source.status not in statuses:
        return f"Only an imported file can be withdrawn, and {source} is: {source.get_status_display()}."
    if not source.sha256 or source.adopts:
        return "What was pulled from the provider, and payments that were adopted, cannot be withdrawn."
    return ""


class WithdrawImport(Correction):
    action = "import.withdrawn"

    def __init__(self, subject: str) -> None:
        super().__init__(subject)
        self._source = source = Import.objects.get(pk=subject)
        self.merchant, self.link = source.merchant, source.admin_link
        self._side = withdrawn_statements if source.bank_account_id else withdrawn_reports
        self.summary = f"Withdraw {source} from {source.account or source.bank_account}"

    @cached_property
    def takes_long(self) -> bool:
        """The account's other files count too, as they may have to be read again."""
        files = rereading.standing_files(self._source)
        return files.filter(Q(lines__gt=MOST_LINES_AT_ONCE) | Q(has_sightings=False)).exists()

    def apply(self, *, actor: Actor, reason: str) -> list[str]:
        earlier = list(rereading.standing_files(self._source).filter(has_sightings=False))
        unread = [note for file in earlier if (note := rereading.note_sightings(file)) and file != self._source]
        source = Import.objects.get(pk=self.subject)
        if cause := why_not_withdraw(source, STANDING):
            raise Refusal(cause)
        source.status, source.withdrawn_at = Import.Status.WITHDRAWN, timezone.now()
        source.withdrawn_by, source.withdrawal_reason = actor.name, reason
        source.save()
        notes = self._side.withdraw(source, actor=actor, reason=reason)
        for layout in Layout.objects.filter(source=source):
            notes.append(f"The layout “{layout}”, which was saved with it, is deleted.")
            layouts.delete(layout, actor=actor)
        if earlier:  # Nor did 0.1.0 note what its pulls had.
            notes += rereading.bring_back(source, {API})
        return list(dict.fromkeys([*notes, *unread]))

    @transaction.atomic
    def start(self, *, actor: Actor, reason: str, most: Sizes) -> None:
        if not self.takes_long:
            super().start(actor=actor, reason=reason, most=most)
            return
        source = Import.objects.select_for_update(no_key=True).get(pk=self.subject)
        if cause := why_not_withdraw(source):
            raise Refusal(cause)
        source.status, source.withdrawn_by, source.withdrawal_sizes = Import.Status.WITHDRAWING, actor.name, most
        source.withdrawal_reason = audit.check_reason(reason)
        source.save()
        Preview.objects.filter(source=source).delete()
        outbox.enqueue(topics.WITHDRAW, source.pk, lane=topics.lane(source.merchant_id))
        summary = f"Asked for: {self.summary}"
        audit.record(
            actor, "import.withdrawing", source.pk, merchant_id=source.merchant_id, summary=summary, reason=reason
        )

    @transaction.atomic
    def carry_out_by_command(self, reason: str) -> Effects:
        """A command has no login with which to ask a second person. It may still take back what a command imported."""
        effects = self.carry_out(actor=COMMAND_LINE, reason=reason)
        if self.needs_approval(effects) and self._source.imported_by != COMMAND_LINE.name:
            raise Refusal(f"This is over the threshold for repairs, and takes two people. Ask for it at {self.link}")
        return effects


def last_trial(source: Import) -> Trial | None:
    preview = Preview.objects.filter(source=source, is_current=True).first()
    return msgspec.convert(preview.content, Trial) if preview else None


@transaction.atomic
def try_soon(source: Import) -> None:
    """Unless a trial is recent, or under way."""
    trial = last_trial(source)
    if trial and trial.made_at < timezone.now() - TRIAL_IS_SHOWN_FOR:
        Preview.objects.filter(source=source).delete()
    if Preview.objects.get_or_create(source=source, defaults={"is_current": False, "content": {}})[1]:
        outbox.enqueue(topics.TRY_WITHDRAWAL, source.pk, lane=topics.previews_lane(source.merchant_id))


def trial_job(job: Job) -> None:
    try:
        effects, obstacle = WithdrawImport(job.subject).preview(), ""
    except Refusal as refusal:
        effects, obstacle = None, str(refusal)
    content = msgspec.to_builtins(Trial(timezone.now(), effects, obstacle))
    Preview.objects.filter(source=job.subject).update(is_current=True, content=content)


def run_job(job: Job) -> None:
    withdrawing = Import.objects.filter(pk=job.subject, status=Import.Status.WITHDRAWING)
    try:
        if source := withdrawing.first():
            actor, most = Actor(source.withdrawn_by), source.withdrawal_sizes
            WithdrawImport(source.pk).carry_out(actor=actor, reason=source.withdrawal_reason, most=most)
    except Refusal as refusal:
        message = f"It was not withdrawn. {refusal}"
        withdrawing.update(status=Import.Status.IMPORTED, message=message, withdrawn_by="", withdrawal_reason="")

"""Undo matches and repairs. Call these with the books locked."""

from django.db.models import F, QuerySet

from access.audit import Actor
from core.errors import Refusal
from ledger import reversals
from ledger.models import Journal
from reconciliation import opening
from reconciliation.accounts import setup_of
from reconciliation.discrepancies import register, repair_options
from reconciliation.findings.operations import look_at_all_again
from reconciliation.matching import booking
from reconciliation.models import (
    Cleared,
    Deposit,
    Discrepancy,
    Match,
    Payout,
    Repair,
    RepairReversal,
    State,
    UndoneMatch,
    standing_repairs,
)
from reconciliation.payouts import payout_journals

PROVIDERS_WORD = (
    "This repair booked what the provider reports on the payment, and the storefront has been told. That stays. "
    "If the provider takes it back, its report will say so."
)


def undo_matches(deposits: QuerySet[Deposit], *, actor: Actor, reason: str, rejects: bool = False) -> None:
    """With the lines that were matched together with them, and the repairs that were made on what they left over."""
    together = Deposit.objects.filter(first_line__in=list(deposits.values_list("first_line", flat=True)))
    for part in list(together.order_by("-pk")):
        if part.payout_id is None:
            reverse_repairs(standing_repairs().filter(discrepancy__bank_line=part.line_id), actor=actor, reason=reason)
            continue
        later = standing_repairs().filter(discrepancy__payout=part.payout_id, journal_id__gt=part.journal_id or 0)
        reverse_repairs(later, actor=actor, reason=reason)
        _reverse_deposit(part, part.payout_id)
        UndoneMatch.objects.create(
            line_id=part.line_id,
            payout_id=part.payout_id,
            amount=part.amount,
            matched_by=part.matched_by,
            undone_by=actor.name,
            reason=reason,
            has_rejected=rejects,
        )


def reverse_repairs(repairs: QuerySet[Repair], *, actor: Actor, reason: str) -> None:
    """The latest first. One that booked an operation stays."""
    for pk in list(repairs.exclude(repair_type=repair_options.IMPORT).order_by("-pk").values_list("pk", flat=True)):
        if repair := standing_repairs().filter(pk=pk).first():
            reverse_repair(repair, actor=actor, reason=reason)


def reverse_repair(repair: Repair, *, actor: Actor, reason: str) -> None:
    discrepancy = repair.discrepancy
    if repair.repair_type == repair_options.IMPORT:
        raise Refusal(PROVIDERS_WORD)
    RepairReversal.objects.create(repair=repair, operator=actor.name, reason=reason)
    if reported := discrepancy.line:
        with opening.kept(setup_of(discrepancy.account)):
            line = Match.objects.filter(pk=reported.pk)
            line.update(state=State.UNEXPLAINED, operation=discrepancy.operation_id)
        booking.note_change(discrepancy.account, reported.occurred_at, reported.occurred_at)
    elif discrepancy.operation_id:
        Cleared.objects.filter(pk=discrepancy.operation_id).delete()
    elif discrepancy.payout_id:
        _await_again(discrepancy, repair, actor, reason)
    elif discrepancy.bank_line_id:
        Deposit.objects.filter(line=discrepancy.bank_line_id).delete()
    else:  # Each imbalance of an account and currency is what the repairs before it have left.
        later = standing_repairs().filter(source_key__startswith=discrepancy.key.rpartition(":")[0], pk__gt=repair.pk)
        reverse_repairs(later, actor=actor, reason=reason)
    if discrepancy.operation_id:
        look_at_all_again(discrepancy.account_id)
    if repair.journal_id:
        reversals.reverse(Journal.objects.get(pk=repair.journal_id))
    register.reopen(discrepancy, actor.name, f"The repair was reversed. {reason}")


def reset_payout(payout: Payout, *, actor: Actor, reason: str) -> Payout:
    """As it was before it was first booked. It is not saved."""
    undo_matches(payout.deposits.all(), actor=actor, reason=reason)
    reverse_repairs(standing_repairs().filter(discrepancy__payout=payout), actor=actor, reason=reason)
    payout = Payout.objects.get(pk=payout.pk)
    payout_journals.unbook(payout)
    return payout


def unbook_payout(payout: Payout, *, actor: Actor, reason: str) -> Payout:
    """It keeps its deposits and repairs, unless it is from before the start: their journals then rest on its own."""
    if payout.is_before_start:
        return reset_payout(payout, actor=actor, reason=reason)
    payout_journals.unbook(payout)
    return payout


def _reverse_deposit(part: Deposit, payout_id: str) -> None:
    given_up_again = {name: F(name) + amount for name, amount in part.recovered.items()}
    outstanding = F("outstanding") + part.amount - sum(part.recovered.values())
    Payout.objects.filter(pk=payout_id).update(outstanding=outstanding, **given_up_again)
    journals = [*reversals.unreversed(f"deposit:{part.line_id}").filter(pk=part.journal_id or 0)]
    if part.recovered:  # 0.1.0 gave that a journal of its own.
        journals += reversals.unreversed(f"payout:{payout_id}:recovered")
    for journal in journals:
        reversals.reverse(journal)
    if part.journal_id:
        opening.leave_out_of_transit(payout_id, part.amount - sum(part.recovered.values()), f"deposit:{part.pk}")
    part.delete()


def _await_again(discrepancy: Discrepancy, repair: Repair, actor: Actor, reason: str) -> None:
    """What was done about the payout since rests on this repair, and goes first."""
    later = standing_repairs().filter(discrepancy__payout=discrepancy.payout_id, pk__gt=repair.pk)
    reverse_repairs(later, actor=actor, reason=reason)
    recoveries = Deposit.objects.filter(payout=discrepancy.payout_id, journal_id__gt=repair.journal_id or 0)
    given_up = repair_options.PAYOUT_FIELDS[repair.repair_type]
    undo_matches(recoveries.filter(recovered__has_key=given_up), actor=actor, reason=reason)
    changes = {"outstanding": F("outstanding") - discrepancy.amount, given_up: F(given_up) + discrepancy.amount}
    Payout.objects.filter(pk=discrepancy.payout_id or "").update(**changes)
    opening.leave_out_of_transit(discrepancy.payout_id or "", -discrepancy.amount, f"repair:{repair.pk}")

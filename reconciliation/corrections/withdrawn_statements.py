"""The bank's side of a withdrawal."""

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from access.audit import Actor
from core import alerts
from reconciliation.corrections import undoing
from reconciliation.discrepancies import register
from reconciliation.findings.bank import BankSide
from reconciliation.intake import rereading
from reconciliation.intake.statements import UNBALANCED
from reconciliation.models import (
    STANDING,
    BankAccount,
    BankLine,
    BankSighting,
    Deposit,
    Discrepancy,
    Import,
    Payout,
    WithdrawnLine,
)
from reconciliation.payouts import candidates


def withdraw(source: Import, *, actor: Actor, reason: str) -> list[str]:
    sighted = BankSighting.objects.filter(source=source).values("line")
    its = BankLine.objects.filter(Q(source=source) | Q(pk__in=sighted), withdrawal=None)
    elsewhere = BankSighting.objects.filter(line=OuterRef("pk"), source__status__in=STANDING)
    # One that another file words differently is replaced by that file's, unless it is matched.
    stays = Exists(elsewhere.filter(is_exact=True)) | (
        Exists(elsewhere) & Exists(Deposit.objects.filter(line=OuterRef("pk")))
    )
    going = list(its.exclude(source__status__in=STANDING).exclude(stays).values_list("pk", flat=True))
    WithdrawnLine.objects.bulk_create([WithdrawnLine(line_id=pk, source=source) for pk in going], batch_size=5000)
    undoing.undo_matches(Deposit.objects.filter(line__withdrawal__source=source), actor=actor, reason=reason)
    notes = [f"Bank lines that are withdrawn: {len(going):,}."]
    if staying := its.count():
        notes.append(f"Lines that stay, as another import has them too: {staying:,}.")
    if source.gave_number:
        BankAccount.objects.filter(pk=source.bank_account_id or "").update(number="")
        notes.append(f"{source.bank_account} got its account number from this file, and forgets it.")
    for statement in source.statements.filter(balanced=False):
        alerts.resolve(UNBALANCED, str(statement.pk))
    reworded = BankSighting.objects.filter(line__withdrawal__source=source)
    notes += rereading.bring_back(source, set(reworded.values_list("source", flat=True).distinct()))
    _close_discrepancies(source, actor)
    return notes


def _close_discrepancies(source: Import, actor: Actor) -> None:
    """Those of its lines, and of the payouts that only its statements showed to be missing."""
    bank, statements = BankSide(source.merchant_id, [], timezone.now().date()), list(source.statements.all())

    def rested_on_it(payout: Payout) -> bool:
        first_day, last_day = candidates.expected_on(payout), candidates.due_on(payout)
        covered = (
            s.currency == payout.currency and s.first_day <= last_day and first_day <= s.last_day for s in statements
        )
        return any(covered) and not bank.has_statements_for(payout)

    on_file = Discrepancy.objects.filter(merchant=source.merchant_id, status__in=["open", "dismissed"])
    overdue = on_file.filter(kind__in=["missing_settlement", "payout_differs"], payout__deposits=None)
    unproven = [found for found in overdue if found.payout and rested_on_it(found.payout)]
    for found in (*on_file.filter(bank_line__withdrawal__source=source), *unproven):
        register.close(found, Discrepancy.Status.EXPLAINED, actor.name, f"{source} was withdrawn.")

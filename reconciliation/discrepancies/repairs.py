"""Repair, dismiss and triage discrepancies. A repair only appends, and happens once."""

from django.db import transaction
from django.db.models import F

from access import approvals, audit
from access.audit import Actor
from access.models import Approval, Staff
from core.errors import Refusal
from ledger import posting
from ledger.models import AccountKind
from payments.changes import changing
from payments.events import feed
from payments.models import Disposition
from reconciliation import runs
from reconciliation.accounts import lock_books, setup_of
from reconciliation.discrepancies import register, repair_options
from reconciliation.matching import booking, clearing, line_evidence, report_lines
from reconciliation.models import Cleared, Deposit, Discrepancy, Match, Note, Payout, Repair, RepairReversal, State
from reconciliation.payouts.candidates import free_lines

REPAIR = "discrepancy.repair"
DISMISS = "discrepancy.dismiss"
OUTDATED = "New data has changed this discrepancy. Reconcile now, and look at it again."


def request_repair(discrepancy: Discrepancy, repair_type: str, *, staff: Staff, reason: str) -> Repair | Approval:
    option = _remedy(discrepancy, repair_type)
    size = [(abs(entry.amount), entry.currency) for entry in option.entries]
    if not any(approvals.is_needed(discrepancy.merchant, "repair", *money) for money in size):
        return repair(
            discrepancy.pk, repair_type, amount=discrepancy.amount, actor=Actor.of_staff(staff), reason=reason
        )
    return _ask(REPAIR, discrepancy, {"type": repair_type}, f"{option.label}: {discrepancy}", staff, reason)


def request_dismissal(discrepancy: Discrepancy, *, staff: Staff, reason: str) -> Approval | None:
    """Dismissing lets go of the hold, so it has the threshold of a repair."""
    if approvals.is_needed(discrepancy.merchant, "repair", abs(discrepancy.amount), discrepancy.currency):
        return _ask(DISMISS, discrepancy, {}, f"Dismiss: {discrepancy}", staff, reason)
    dismiss(discrepancy.pk, amount=discrepancy.amount, actor=Actor.of_staff(staff), reason=reason)
    return None


@transaction.atomic
def repair(discrepancy_id: str, repair_type: str, *, amount: int, actor: Actor, reason: str) -> Repair:
    """Journal, discrepancy and event commit together. `amount` is the one that the operator saw."""
    discrepancy = _lock(discrepancy_id)
    if done := discrepancy.repairs.filter(repair_type=repair_type, reversal=None).first():
        return done
    _check_open(discrepancy, amount)
    audit.check_reason(reason)
    option = _remedy(discrepancy, repair_type)
    journal_id, source_key = None, _source_key(discrepancy, repair_type)
    if repair_type == repair_options.IMPORT:
        _import_operation(discrepancy)
    else:
        if any(entry.amount for entry in option.entries):
            journal_id = posting.post(
                f"repair:{repair_type}:{source_key}",
                option.entries,
                merchant_id=discrepancy.merchant_id,
                payment_id=discrepancy.payment_id or "",
                description=f"{option.label}: {discrepancy}",
                effective=repair_options.date_of_fact(discrepancy),
            )
        _settle(discrepancy, repair_type, journal_id, actor)
    register.close(discrepancy, Discrepancy.Status.REPAIRED, actor.name, f"{option.label}. {reason}")
    _announce(discrepancy, repair_type)
    _audit(discrepancy, actor, "repaired", f"{option.label}: {discrepancy}", reason)
    return Repair.objects.create(
        discrepancy=discrepancy,
        source_key=source_key,
        repair_type=repair_type,
        operator=actor.name,
        reason=reason,
        journal_id=journal_id,
    )


@transaction.atomic
def dismiss(discrepancy_id: str, *, amount: int, actor: Actor, reason: str) -> None:
    """Books nothing. What is in suspense stays there."""
    discrepancy = _lock(discrepancy_id)
    _check_open(discrepancy, amount)
    audit.check_reason(reason)
    register.close(discrepancy, Discrepancy.Status.DISMISSED, actor.name, f"Dismissed. {reason}")
    _audit(discrepancy, actor, "dismissed", f"Dismissed: {discrepancy}", reason)


@transaction.atomic
def assign(discrepancy: Discrepancy, assignee: Staff | None, *, actor: Actor) -> None:
    Discrepancy.objects.filter(pk=discrepancy.pk).update(assignee=assignee)
    add_note(discrepancy, f"Assigned to {assignee or 'nobody'}.", actor=actor)


def add_note(discrepancy: Discrepancy, text: str, *, actor: Actor) -> None:
    Note.objects.create(discrepancy=discrepancy, author=actor.name, text=text)


@approvals.action(REPAIR, "reconciliation.repair_discrepancy")
def _approved_repair(approval: Approval) -> None:
    actor, arguments = Actor.of_approval(approval), approval.arguments
    repair(approval.subject, arguments["type"], amount=arguments["amount"], actor=actor, reason=approval.reason)


@approvals.action(DISMISS, "reconciliation.repair_discrepancy")
def _approved_dismissal(approval: Approval) -> None:
    actor = Actor.of_approval(approval)
    dismiss(approval.subject, amount=approval.arguments["amount"], actor=actor, reason=approval.reason)


@approvals.withdrawn_when(REPAIR, DISMISS)
def _has_moved_on(approval: Approval) -> str:
    discrepancy = Discrepancy.objects.get(pk=approval.subject)
    if discrepancy.status != Discrepancy.Status.OPEN:
        return f"The discrepancy has since been closed: {discrepancy.get_status_display().lower()}."
    return (
        "" if discrepancy.amount == approval.arguments["amount"] else "New data has changed the discrepancy's amount."
    )


def _lock(discrepancy_id: str) -> Discrepancy:
    lock_books(Discrepancy.objects.values_list("merchant", flat=True).get(pk=discrepancy_id))
    return Discrepancy.objects.get(pk=discrepancy_id)


def _source_key(discrepancy: Discrepancy, repair_type: str) -> str:
    """The same until its repair is reversed, so the database still refuses to repair it twice."""
    key, attempt = discrepancy.key, 1
    while RepairReversal.objects.filter(repair__source_key=key, repair__repair_type=repair_type).exists():
        attempt += 1
        key = f"{discrepancy.key}#{attempt}"
    return key


def _check_open(discrepancy: Discrepancy, amount: int) -> None:
    if discrepancy.status != Discrepancy.Status.OPEN:
        raise Refusal(f"This discrepancy is already closed: {discrepancy.get_status_display().lower()}.")
    if discrepancy.amount != amount:
        raise Refusal(OUTDATED)


def _remedy(discrepancy: Discrepancy, repair_type: str) -> repair_options.RepairOption:
    for option in repair_options.repair_options_for(discrepancy):
        if option.type == repair_type:
            return option
    raise Refusal("That repair does not fit this discrepancy.")


def _import_operation(discrepancy: Discrepancy) -> None:
    match = Match.objects.get(pk=discrepancy.line_id or 0)
    if match.state != State.UNEXPLAINED:
        raise Refusal(OUTDATED)
    confirmed = line_evidence.apply_line(match) in (Disposition.APPLIED, Disposition.STALE)
    report_lines.match_payment(setup_of(discrepancy.account), match.payment_id or "")
    if not confirmed or Match.objects.get(pk=match.pk).state != State.MATCHED:
        raise Refusal("It does not fit the payment as it stands, so nothing was booked. See the payment's timeline.")


def _settle(discrepancy: Discrepancy, repair_type: str, journal_id: int | None, actor: Actor) -> None:
    """Mark what the journal has dealt with. If that has moved on since it was found, the repair rolls back."""
    if reported := discrepancy.line:
        operation_id = discrepancy.operation_id if repair_type == repair_options.ACCEPT else None
        line = Match.objects.filter(pk=reported.pk, state=State.UNEXPLAINED)
        is_current = not _has_line(operation_id) and line.update(state=State.REPAIRED, operation=operation_id) > 0
        if operation_id:
            clearing.undo(operation_id)
        booking.note_change(discrepancy.account, reported.occurred_at, reported.occurred_at)
    elif discrepancy.operation_id:
        _, is_new = Cleared.objects.get_or_create(
            operation_id=discrepancy.operation_id, defaults={"against": AccountKind.WRITE_OFFS}
        )
        is_current = is_new and not _has_line(discrepancy.operation_id)
    elif discrepancy.payout_id:
        payout = Payout.objects.filter(pk=discrepancy.payout_id, outstanding=-discrepancy.amount)
        given_up = repair_options.PAYOUT_FIELDS[repair_type]
        is_current = payout.update(outstanding=0, **{given_up: F(given_up) - discrepancy.amount}) > 0
    elif bank_line := discrepancy.bank_line:
        details = {"amount": bank_line.amount, "first_line": bank_line, "journal_id": journal_id}
        is_current = free_lines(discrepancy.merchant_id).filter(pk=bank_line.pk).exists()
        if is_current:
            Deposit.objects.create(line=bank_line, matched_by=actor.name, **details)
    else:
        is_current = True
        runs.request_run(discrepancy.merchant_id)
    if not is_current:
        raise Refusal(OUTDATED)


def _has_line(operation_id: str | None) -> bool:
    lines = Match.objects.filter(operation=operation_id, state__in=[State.MATCHED, State.REPAIRED])
    return operation_id is not None and lines.exists()


def _announce(discrepancy: Discrepancy, repair_type: str) -> None:
    about = {
        "discrepancy": {
            "id": discrepancy.pk,
            "kind": discrepancy.kind,
            "amount": discrepancy.amount,
            "currency": discrepancy.currency,
            "repair": repair_type,
        }
    }
    if discrepancy.payment_id:
        with changing(discrepancy.payment_id) as change:
            change.emit("discrepancy.repaired", about)
    else:
        feed.store_without_payment(discrepancy.merchant_id, "discrepancy.repaired", about)


def _audit(discrepancy: Discrepancy, actor: Actor, verb: str, summary: str, reason: str) -> None:
    about = {"merchant_id": discrepancy.merchant_id, "summary": summary, "reason": reason}
    audit.record(
        actor, f"discrepancy.{verb}", discrepancy.pk, **about, money=(discrepancy.amount, discrepancy.currency)
    )


def _ask(
    action: str, discrepancy: Discrepancy, arguments: dict[str, object], summary: str, staff: Staff, reason: str
) -> Approval:
    _check_open(discrepancy, discrepancy.amount)
    audit.check_reason(reason)
    return approvals.request_approval(
        action,
        discrepancy.pk,
        {"amount": discrepancy.amount, **arguments},
        merchant_id=discrepancy.merchant_id,
        summary=summary,
        link=discrepancy.admin_link,
        staff=staff,
        reason=reason,
    )

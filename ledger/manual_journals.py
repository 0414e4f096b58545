"""Journals that a person writes. Nothing is ever edited, so a mistake is mended by another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date

from django.db import transaction
from django.db.models.expressions import RawSQL
from django.utils import timezone

from access import approvals, audit
from access.audit import Actor
from access.models import Approval, Merchant, Staff
from core import sql
from core.errors import InvalidField, Refusal
from core.ids import new_id
from core.money import format_money
from ledger import months, posting, reversals
from ledger.models import AccountKind, Journal
from ledger.posting import Line

POST = "journal.post"
PREFIX = "manual:"
# For a query of journals: the id of the one that reverses each, be that by hand or by a correction.
REVERSED_BY = RawSQL(
    f"""SELECT min(mirror.id) FROM ledger_journal mirror WHERE mirror.source_key IN (
        '{reversals.PREFIX}' || ledger_journal.source_key, '{PREFIX}undo_' || ledger_journal.id)""",
    [],
)


@transaction.atomic
def request_journal(
    merchant: Merchant, lines: Sequence[Line], *, day: date, description: str, staff: Staff, reason: str, key: str = ""
) -> Journal | Approval:
    key = key or new_id("jnl")
    posting.check_balanced(lines)
    _check_day(merchant, day)
    debits: Counter[str] = Counter()
    for line in lines:
        debits[line.currency] += max(line.amount, 0)
    if not any(approvals.is_needed(merchant, "journal", total, currency) for currency, total in debits.items()):
        return _post(merchant, key, lines, day, description, Actor.of_staff(staff), reason)
    sides = [
        f"{'debit' if line.amount > 0 else 'credit'} {line.kind.label} {format_money(abs(line.amount), line.currency)}"
        for line in lines
    ]
    return approvals.request_approval(
        POST,
        key,
        {"lines": [asdict(line) for line in lines], "day": day.isoformat(), "description": description},
        merchant_id=merchant.pk,
        summary=f"Post “{description}” on {day}: {', '.join(sides)}",
        link="",
        staff=staff,
        reason=reason,
    )


def can_reverse(journal: Journal) -> bool:
    """Any other journal follows from a fact, and is mended by repairing that."""
    return journal.source_key.startswith(PREFIX) and not _is_posted(f"undo_{journal.pk}")


def request_reversal(journal: Journal, *, staff: Staff, reason: str) -> Journal | Approval:
    if not can_reverse(journal):
        raise Refusal("Only a manual journal can be reversed, and only once.")
    today = timezone.now().astimezone(journal.merchant.zone).date()
    description = f"Reversal of journal {journal.pk}"
    return request_journal(
        journal.merchant,
        reversals.mirror_of(journal),
        day=today,
        description=description,
        staff=staff,
        reason=reason,
        key=f"undo_{journal.pk}",
    )


def lines_of(approval: Approval) -> list[Line]:
    return [Line(**line | {"kind": AccountKind(line["kind"])}) for line in approval.arguments["lines"]]


@approvals.action(POST, "ledger.post_journal")
def _approved(approval: Approval) -> None:
    arguments = approval.arguments
    day, actor = date.fromisoformat(arguments["day"]), Actor.of_approval(approval)
    _check_day(approval.merchant, day)
    _post(
        approval.merchant, approval.subject, lines_of(approval), day, arguments["description"], actor, approval.reason
    )


def _check_day(merchant: Merchant, day: date) -> None:
    if months.closing_of(merchant.pk, day):
        raise InvalidField("day", f"{day:%B %Y} is closed. Date the journal in an open month.")
    if day > timezone.now().astimezone(merchant.zone).date():
        raise InvalidField("day", "A journal cannot be dated in the future.")


def _is_posted(key: str) -> bool:
    return Journal.objects.filter(source_key=PREFIX + key).exists()


def _post(
    merchant: Merchant, key: str, lines: Sequence[Line], day: date, description: str, actor: Actor, reason: str
) -> Journal:
    sql.lock_name(PREFIX + key)
    if _is_posted(key):
        raise Refusal("This journal has already been posted.")
    journal_id = posting.post(PREFIX + key, lines, merchant_id=merchant.pk, description=description, effective=day)
    _check_day(merchant, day)  # The posting may have waited for its month to be closed, and been moved out of it.
    summary = f"Posted journal {journal_id}: {description}"
    currency = lines[0].currency
    size = sum(max(line.amount, 0) for line in lines if line.currency == currency), currency
    audit.record(
        actor, "journal.posted", PREFIX + key, merchant_id=merchant.pk, summary=summary, reason=reason, money=size
    )
    return Journal.objects.get(pk=journal_id)

"""Say what the bank lines are that belong to no payout, by rule or by hand, to explain a statement in full."""

import re
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from access import audit
from access.audit import Actor
from core.errors import InvalidField, Refusal
from core.money import format_money
from providers.following import ORDER
from reconciliation import topics
from reconciliation.accounts import lock_books
from reconciliation.models import BankLine, BankRule, Classification, Discrepancy, LineClass, Setup
from reconciliation.payouts.candidates import free_lines, names_provider

NOT_IN_A_WORD = r"(?:(?<!\w)|(?!\w))"


@transaction.atomic
def classify(lines: Sequence[BankLine], *, kind: str, order_id: str = "", actor: Actor, reason: str = "") -> None:
    """An empty `kind` takes a classification back."""
    for merchant_id in sorted({line.bank_account.merchant_id for line in lines}):
        lock_books(merchant_id)
        topics.run_soon(merchant_id)
    if bool(order_id) != (kind == LineClass.TRANSFER):
        raise InvalidField("order_id", "A customer's transfer has an order number, and nothing else has.")
    taken = BankLine.objects.filter(
        Q(deposits__isnull=False) | Q(withdrawal__isnull=False), pk__in=[one.pk for one in lines]
    )
    if line := taken.first():
        raise Refusal(f"The line {line} is matched to a payout, was repaired or was withdrawn.")
    if kind and (found := Discrepancy.objects.filter(bank_line__in=lines, status="open").first()):
        raise Refusal(f"The line {found.bank_line} seems to come from a provider. Deal with its discrepancy instead.")
    for line in lines:
        made = Classification(line=line, kind=kind, order_id=order_id, classified_by=actor.name)
        made.save()
        amount = format_money(line.amount, line.currency)
        summary = f"The bank line of {amount} on {line.booked_on}: {str(made) or 'unclassified'}"
        about = {"merchant_id": line.bank_account.merchant_id, "summary": summary, "reason": reason}
        audit.record(actor, "line.classified", f"bankline:{line.pk}", money=None, **about)


def lines_fitting(rule: BankRule) -> list[Classification]:
    """Unsaved. A line that names a provider is left to the payouts, however the rule is worded."""
    before, has_order, after = rule.text.partition(ORDER)
    words = re.escape(before) + r"(\w(?:[\w/-]{0,98}\w)?)" * bool(has_order) + re.escape(after)
    pattern = re.compile(NOT_IN_A_WORD + words + NOT_IN_A_WORD, re.I)
    setups = list(Setup.objects.filter(account__merchant=rule.merchant_id).select_related("account"))
    lines = free_lines(rule.merchant_id).filter(Q(amount__gt=0) if has_order else Q(), classification=None)
    lines = lines.filter(Q(text__icontains=before or after) | Q(counterparty__icontains=before or after))
    return [
        Classification(line=line, kind=rule.kind, order_id=found[1] if has_order else "", classified_by="a rule")
        for line in lines.iterator()
        if (found := pattern.search(line.text) or pattern.search(line.counterparty))
        and not any(names_provider(line, setup) for setup in setups)
    ]


def check_rule(rule: BankRule) -> None:
    if rule.text.count(ORDER) != (rule.kind == LineClass.TRANSFER) or not rule.text.replace(ORDER, "").strip():
        raise InvalidField("text", f"A rule for transfers has some words and {ORDER}, once. Any other has only words.")


@transaction.atomic
def apply_rules(merchant_id: str) -> None:
    """After the payouts have had their pick. Of two rules that fit, the older counts."""
    for rule in BankRule.objects.filter(merchant=merchant_id).order_by("pk"):
        lock_books(merchant_id)
        fitting = lines_fitting(rule)
        for classification in fitting:
            classification.rule = rule
        Classification.objects.bulk_create(fitting, batch_size=1_000)


@transaction.atomic
def add_rule(rule: BankRule, *, actor: Actor) -> None:
    check_rule(rule)
    lock_books(rule.merchant_id)
    rule.save()
    apply_rules(rule.merchant_id)
    audit.record(
        actor, "rule.added", rule.merchant_id, merchant_id=rule.merchant_id, summary=f"Added the bank rule {rule}"
    )


@transaction.atomic
def remove_rule(rule: BankRule, *, actor: Actor) -> None:
    """The lines that it has classified are unexplained again."""
    merchant_id, summary = rule.merchant_id, f"Removed the bank rule {rule}"
    lock_books(merchant_id)
    rule.delete()
    topics.run_soon(merchant_id)
    audit.record(actor, "rule.removed", merchant_id, merchant_id=merchant_id, summary=summary)

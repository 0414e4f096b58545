"""What reconciliation has to be told about an account."""

import re

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from access import audit, differences
from access.audit import Actor
from core import sql
from core.errors import Refusal
from core.money import EXPONENTS
from providers.models import ProviderAccount
from reconciliation import topics
from reconciliation.models import BankAccount, Import, Rule, Setup

# The holder of the books may be reading a large file.
IDLE_SECONDS = 600
BANK_SETTINGS = ["name", "number", "currency", "date_order"]
SETUP_SETTINGS = ["settlement_days", "payout_days", "report_time_zone", "bank_name"]


def lock_books(merchant_id: str) -> None:
    """Imports, matching and repairs of one merchant take turns. Payments never wait for this."""
    sql.lock_name(f"reconciliation:{merchant_id}", idle_seconds=IDLE_SECONDS)


def try_lock_books(merchant_id: str) -> bool:
    return sql.try_lock_name(f"reconciliation:{merchant_id}", idle_seconds=IDLE_SECONDS)


def lock_books_of(setup: Setup) -> None:
    """A run outlasts its locks, and the start may have been corrected between two of them."""
    lock_books(setup.account.merchant_id)
    setup.start_date = Setup.objects.values_list("start_date", flat=True).get(pk=setup.pk)


def setup_of(account: ProviderAccount) -> Setup:
    setup = Setup.objects.get_or_create(account=account)[0]
    setup.account = account
    return setup


@transaction.atomic
def save_setup(setup: Setup, *, actor: Actor) -> None:
    summary = f"Changed how {setup} is reconciled. {differences.describe_row(setup, *SETUP_SETTINGS)}"
    setup.save(update_fields=SETUP_SETTINGS)
    audit.record(actor, "setup.changed", setup.pk, merchant_id=setup.account.merchant_id, summary=summary)


@transaction.atomic
def add_rule(account: ProviderAccount, text: str, *, actor: Actor, reason: str) -> Rule:
    rule = Rule.objects.get_or_create(account=account, text=text)[0]
    topics.run_soon(account.merchant_id)
    summary = f"Added a rule to {account}: {rule}"
    audit.record(actor, "rule.added", account.pk, merchant_id=account.merchant_id, summary=summary, reason=reason)
    return rule


@transaction.atomic
def remove_rule(rule: Rule, *, actor: Actor, reason: str) -> None:
    account, summary = rule.account, f"Removed a rule from {rule.account}: {rule}"
    rule.delete()
    audit.record(actor, "rule.removed", account.pk, merchant_id=account.merchant_id, summary=summary, reason=reason)


@transaction.atomic
def save_bank_account(bank: BankAccount, *, actor: Actor) -> BankAccount:
    verb = "Created" if bank._state.adding else "Changed"
    bank.currency, bank.number = bank.currency.upper(), normalize_reference(bank.number)
    if bank.currency and bank.currency not in EXPONENTS:
        raise ValidationError({"currency": "Give an ISO 4217 currency code, such as EUR."})
    bank.full_clean()
    Import.objects.filter(bank_account=bank.pk).exclude(bank_account__number=bank.number).update(gave_number=False)
    summary = f"{verb} the bank account {bank}. {differences.describe_row(bank, *BANK_SETTINGS)}"
    bank.save()
    audit.record(actor, f"bank.{verb.lower()}", bank.pk, merchant_id=bank.merchant_id, summary=summary)
    return bank


def find_any_account(name_or_id: str) -> ProviderAccount | BankAccount:
    every: list[ProviderAccount | BankAccount] = [*ProviderAccount.objects.all(), *BankAccount.objects.all()]
    found = [account for account in every if name_or_id in (account.pk, account.name)]
    found = found or list(BankAccount.objects.filter(Q(number=normalize_reference(name_or_id)) & ~Q(number="")))
    if len(found) == 1:
        return found[0]
    known = ", ".join(f"{account.pk} ({account})" for account in found or every) or "none"
    raise Refusal(f"“{name_or_id}” does not name exactly one provider or bank account. Accounts: {known}.")


def normalize_reference(text: str) -> str:
    """Letters and digits only, since banks wrap, space and recase what they pass on."""
    return re.sub(r"[\W_]", "", text).upper()

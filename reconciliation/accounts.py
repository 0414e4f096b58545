"""What reconciliation has to be told about an account."""

import re
from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from access import audit
from access.audit import Actor
from core import sql
from core.errors import Refusal
from core.money import EXPONENTS, format_money
from ledger import posting
from ledger.models import AccountKind, Journal
from providers.models import ProviderAccount
from reconciliation import topics
from reconciliation.matching.booking import add_to_day
from reconciliation.models import BankAccount, DayTotal, Match, Payout, Rule, Setup, State


def lock_books(merchant_id: str) -> None:
    """Imports, matching and repairs of one merchant take turns. Payments never wait for this."""
    sql.lock_name(f"reconciliation:{merchant_id}", idle_seconds=600)  # Its holder may be reading a large file.


def setup_of(account: ProviderAccount) -> Setup:
    setup = Setup.objects.get_or_create(account=account)[0]
    setup.account = account
    return setup


@transaction.atomic
def set_start(account: ProviderAccount, day: date, opening: dict[str, int], *, actor: Actor, reason: str) -> None:
    """`opening` is the provider's whole balance, pending and available, as that day began."""
    lock_books(account.merchant_id)
    setup = setup_of(account)
    if setup.start_date not in (None, day):
        raise Refusal(f"{account} already starts on {setup.start_date}. Only its opening balances can be corrected.")
    if unknown := opening.keys() - EXPONENTS.keys():
        raise Refusal(f"“{min(unknown)}” is not a currency. Give an ISO 4217 code, such as EUR.")
    if day > timezone.now().astimezone(account.merchant.zone).date():
        raise Refusal("The start date cannot be in the future, since its opening balance is not known yet.")
    Setup.objects.filter(pk=account.pk).update(start_date=day, pulled_until=None, pull_window_end=None, pull_cursor="")
    if setup.start_date is None:
        booked = DayTotal.objects.filter(account=account).values_list("currency", flat=True)
        opening = dict.fromkeys(booked, 0) | opening
    setup.start_date = day
    _leave_earlier_payouts(setup)
    for currency, amount in opening.items():
        _open_with(setup, day, currency, amount)
    topics.run_soon(account.merchant_id)
    balances = ", ".join(format_money(amount, currency) for currency, amount in opening.items()) or "no balance"
    summary = f"Started {account} on {day} with {balances}"
    audit.record(actor, "account.started", account.pk, merchant_id=account.merchant_id, summary=summary, reason=reason)


@transaction.atomic
def add_rule(account: ProviderAccount, text: str, *, actor: Actor, reason: str) -> Rule:
    rule = Rule.objects.get_or_create(account=account, text=text)[0]
    topics.run_soon(account.merchant_id)
    summary = f"Added a rule to {account}: {rule}"
    audit.record(actor, "rule.added", account.pk, merchant_id=account.merchant_id, summary=summary, reason=reason)
    return rule


@transaction.atomic
def remove_rule(rule: Rule, *, actor: Actor, reason: str) -> None:
    """What it has booked stays booked."""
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
    bank.save()
    summary = f"{verb} the bank account {bank}"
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


def _leave_earlier_payouts(setup: Setup) -> None:
    """No deposit is awaited any longer for those that were booked before the start was set."""
    for payout in Payout.objects.filter(account=setup.pk, created_at__lt=setup.starts_at, is_before_start=False):
        if payout.outstanding:
            posting.post(
                f"payout:{payout.pk}:before_start",
                posting.transfer(
                    payout.outstanding,
                    payout.currency,
                    debit=AccountKind.OPENING,
                    credit=AccountKind.IN_TRANSIT,
                    scope=setup.pk,
                ),
                merchant_id=setup.account.merchant_id,
                description=f"{payout} of {setup.account} is from before the start date",
                effective=payout.created_at,
            )
        payout.is_before_start = True
        payout.save(update_fields=["is_before_start"])


def _open_with(setup: Setup, day: date, currency: str, amount: int) -> None:
    """Earlier lines that were booked before the start was set, and an earlier opening, count towards it.

    Those in suspense do not, since the next run takes them out again.
    """
    account, eve = setup.account, date.fromordinal(day.toordinal() - 1)
    earlier = DayTotal.objects.filter(account=account, currency=currency, day__lte=eve).aggregate(net=Sum("net"))
    in_suspense = Match.objects.filter(
        account=account, state=State.UNEXPLAINED, line__currency=currency, line__occurred_at__lt=setup.starts_at
    ).aggregate(net=Sum("line__net", filter=Q(line__is_external=False)))
    if missing := amount - int(earlier["net"] or 0) + int(in_suspense["net"] or 0):
        key = f"opening:{account.pk}:{currency}:"
        posting.post(
            f"{key}{Journal.objects.filter(source_key__startswith=key).count()}",
            posting.transfer(
                missing, currency, debit=AccountKind.RECEIVABLE, credit=AccountKind.OPENING, scope=account.pk
            ),
            merchant_id=account.merchant_id,
            description=f"Opening balance of {account}",
            effective=eve,
        )
        add_to_day(account.pk, currency, eve, missing)

"""The day on which an account's books begin, and what the provider then held."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta

from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from access import audit
from access.audit import Actor
from core import alerts
from core.errors import Refusal
from core.money import EXPONENTS, format_money
from ledger import posting, reversals
from ledger.models import AccountKind, Journal
from providers.adapter import Adapter
from providers.models import ProviderAccount
from providers.registry import adapter_for
from providers.reports import ReportsUnavailable
from reconciliation import topics
from reconciliation.accounts import lock_books, lock_books_of, setup_of
from reconciliation.findings.proof import provider_balances
from reconciliation.matching.booking import add_to_day
from reconciliation.models import DayTotal, Match, Payout, Setup, State
from reconciliation.models.setups import PULL_AGAIN

DIFFERS = "opening_differs"
WORKED_OUT = "an opening balance that is worked out from the provider's"


@transaction.atomic
def set_start(
    account: ProviderAccount, day: date, opening: dict[str, int], *, actor: Actor, reason: str, worked_out: bool = False
) -> None:
    """`opening` is the provider's whole balance, pending and available, as that day began.

    One that is to be `worked_out` is put right by `compare`, once the reports since that day are in.
    """
    lock_books(account.merchant_id)
    setup = setup_of(account)
    if setup.start_date not in (None, day):
        raise Refusal(f"{account} already starts on {setup.start_date}. Correct the start to move it.")
    if unknown := opening.keys() - EXPONENTS.keys():
        raise Refusal(f"“{min(unknown)}” is not a currency. Give an ISO 4217 code, such as EUR.")
    if day > timezone.now().astimezone(account.merchant.zone).date():
        raise Refusal("The start date cannot be in the future, since its opening balance is not known yet.")
    Setup.objects.filter(pk=account.pk).update(
        start_date=day, compared_at=None, provider_surplus={}, works_out_opening=worked_out, **PULL_AGAIN
    )
    if setup.start_date is None:
        booked = DayTotal.objects.filter(account=account).values_list("currency", flat=True)
        opening = dict.fromkeys(booked, 0) | opening
    setup.start_date = day
    _leave_earlier_payouts(setup)
    for currency, amount in opening.items():
        open_with(setup, currency, amount)
    topics.run_soon(account.merchant_id)
    balances = ", ".join(format_money(amount, currency) for currency, amount in opening.items()) or "no balance"
    summary = f"Started {account} on {day} with {WORKED_OUT if worked_out else balances}"
    audit.record(actor, "account.started", account.pk, merchant_id=account.merchant_id, summary=summary, reason=reason)


def opening_balances(setup: Setup) -> dict[str, int]:
    """Earlier lines in suspense do not count, since the next run takes them out again."""
    if setup.start_date is None:
        return {}
    held = provider_balances(setup.pk, setup.start_date - timedelta(days=1))
    in_suspense = Match.objects.filter(account=setup.pk, state=State.UNEXPLAINED, line__occurred_at__lt=setup.starts_at)
    totals = in_suspense.values_list("line__currency").annotate(net=Sum("line__net", filter=Q(line__is_external=False)))
    held.subtract({currency: int(net or 0) for currency, net in totals})
    return dict(sorted(held.items()))


def open_with(setup: Setup, currency: str, amount: int) -> None:
    """Earlier lines that were booked before the start was set, and an earlier opening, count towards it."""
    if setup.start_date and (missing := amount - opening_balances(setup).get(currency, 0)):
        key, eve = f"opening:{setup.pk}:{currency}:", setup.start_date - timedelta(days=1)
        posting.post(
            f"{key}{Journal.objects.filter(source_key__startswith=key).count()}",
            posting.transfer(
                missing, currency, debit=AccountKind.RECEIVABLE, credit=AccountKind.OPENING, scope=setup.pk
            ),
            merchant_id=setup.account.merchant_id,
            description=f"Opening balance of {setup.account}",
            effective=eve,
        )
        add_to_day(setup.pk, currency, eve, missing)


@contextmanager
def kept(setup: Setup) -> Iterator[None]:
    """For taking back what was booked before the start was set, and so counts towards the opening balance."""
    before = opening_balances(setup)
    yield
    for currency, amount in before.items():
        open_with(setup, currency, amount)


def fetch_balance(setup: Setup) -> dict[str, int] | None:
    with suppress(ReportsUnavailable):
        return adapter_for(setup.account).fetch_balance() if setup.start_date else None
    return None


def compare(setup: Setup, held_before: dict[str, int] | None) -> None:
    """The provider's balance, less all that it has reported since the start, is what it held then.

    That holds only if the balance stood still from before the pull until now, so a busy account's is compared seldom.
    """
    waiting = Match.objects.filter(account=setup.pk, state=State.NEW)
    if held_before is None or waiting.exists() or fetch_balance(setup) != held_before:
        return
    _work_out(setup, held_before)
    difference = Counter(held_before)
    difference.subtract(provider_balances(setup.pk, date.max))
    surplus = {currency: amount for currency, amount in sorted(difference.items()) if amount}
    Setup.objects.filter(pk=setup.pk).update(compared_at=timezone.now(), provider_surplus=surplus)
    if not surplus:
        alerts.resolve(DIFFERS, setup.pk)
        return
    amounts = ", ".join(f"{format_money(abs(n), code)} {'more' if n > 0 else 'less'}" for code, n in surplus.items())
    alerts.raise_alert(
        DIFFERS,
        setup.pk,
        merchant_id=setup.account.merchant_id,
        title=f"The provider holds {amounts} for {setup.account} than its opening balance and its reports make",
        advice="Check the opening balance. It is all that the provider held as that day began, pending or available.",
        link=f"/admin/reconciliation/setup/{setup.pk}/change/",
    )


def can_work_out(account: ProviderAccount) -> bool:
    adapter = adapter_for(account)
    return adapter.reports() is not None and type(adapter).fetch_balance is not Adapter.fetch_balance


@transaction.atomic
def _work_out(setup: Setup, held: dict[str, int]) -> None:
    lock_books_of(setup)
    # A start that was moved during this run has no pull yet.
    awaiting = Setup.objects.filter(pk=setup.pk, works_out_opening=True, pulled_until__isnull=False)
    if awaiting.update(works_out_opening=False):
        opening = Counter(held)
        opening.subtract(provider_balances(setup.pk, date.max))
        opening.update(opening_balances(setup))
        for currency, amount in sorted(opening.items()):
            open_with(setup, currency, amount)


def leave_out_of_transit(payout_id: str, amount: int, cause: str) -> None:
    """If the payout is from before the start, it is not awaited, though this much of it was booked as under way."""
    payout = Payout.objects.filter(pk=payout_id, is_before_start=True).first()
    if payout and amount:
        posting.post(
            reversals.next_key(f"payout:{payout.pk}:{cause}"),
            posting.transfer(
                amount,
                payout.currency,
                debit=AccountKind.OPENING,
                credit=AccountKind.IN_TRANSIT,
                scope=payout.account_id,
            ),
            merchant_id=payout.account.merchant_id,
            description=f"{payout} of {payout.account} is from before the start date",
            effective=payout.created_at,
        )


def _leave_earlier_payouts(setup: Setup) -> None:
    for payout in Payout.objects.filter(account=setup.pk, created_at__lt=setup.starts_at, is_before_start=False):
        Payout.objects.filter(pk=payout.pk).update(is_before_start=True)
        leave_out_of_transit(payout.pk, payout.outstanding, "before_start")

"""The rows that make up a figure. Each kind of row has a `day` and a `value`, and the values add up to the figure."""

from datetime import date
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce, Concat, Substr, TruncDate

from accounting import figures, roll_forward
from accounting.reports import measures, unsettled
from accounting.reports.selection import DAY, NO_PAYMENT, NOT_A_CARD, Selection
from ledger.models import Account, AccountKind, Entry, Journal
from payments.effects.movements import journal_key
from payments.models import Dispute, Kind, Operation
from providers.evidence import Stage
from providers.reports import Category, Purpose
from reconciliation.findings.operations import SIGNED_AMOUNT
from reconciliation.models import Payout, ReportLine, State

# A queryset of any model, with the two annotations.
Rows = Any

STEP_OF = {
    f"step-{step.lower().replace(' ', '-')}": step for step in (*roll_forward.CAUSES.values(), roll_forward.OTHER)
}
TITLES = {
    **{name: name.capitalize() for name in figures.DEFINITIONS},
    measures.APPROVED: "Authorizations",
    measures.DECLINED: "Declines",
    measures.CAPTURES: "Captures",
    measures.DISPUTES: "Disputes",
    measures.AT_BANK: "Captures that have reached the bank",
    **unsettled.STAGES,
    **STEP_OF,
}
OURS = Q(match__state__in=[State.MATCHED, State.BOOKED]) | Q(
    match__state=State.REPAIRED, match__operation__isnull=False
)


def rows_of(name: str, selection: Selection, *, decline: str = "") -> list[Rows]:
    """`selection` names a currency. A figure that is a sum or a difference of others has several sets of rows."""
    if name == figures.NET:
        costs = (figures.REFUNDS, figures.CHARGEBACKS, figures.FEES)
        return [*rows_of(figures.SALES, selection), *(rows for cost in costs for rows in _money(cost, selection, -1))]
    if name in figures.DEFINITIONS:
        return _money(name, selection, 1)
    if name in STEP_OF:
        return [_step(STEP_OF[name], selection)]
    if name in unsettled.STAGES:
        return [_unsettled(name, account, selection) for account in selection.accounts]
    if name == measures.CAPTURES:
        return _money(figures.SALES, selection, 1)
    if name == measures.AT_BANK:
        return [_arrived(selection)]
    return [_disputes(selection) if name == measures.DISPUTES else _authorizations(name, selection, decline)]


def _money(name: str, selection: Selection, sign: int) -> list[Rows]:
    if name in figures.KINDS:
        operation = Operation.objects.filter(
            _method(selection, "payment__"),
            pk=Substr(OuterRef("journal__source_key"), len(journal_key("")) + 1),
            kind__in=figures.KINDS[name],
        )
        entries = _entries(AccountKind.RECEIVABLE, selection).filter(Exists(operation))
        return [entries.annotate(value=F("amount") * (sign if name == figures.SALES else -sign))]
    entries = _entries(figures.ACCOUNTS[name], selection).annotate(value=F("amount") * sign)
    if selection.method is None:
        return [entries]
    # The lines of a day share a journal, so only they say which payment an amount was for.
    lines = _lines(selection).filter(match__payment__isnull=False, currency=selection.currency)
    lines = lines.annotate(day=_booked_on(selection)).filter(day__range=(selection.first, selection.last))
    lines = lines.exclude(fee=0) if name == figures.FEES else lines.filter(category=Category.CHARGEBACK)
    amount = F("fee") if name == figures.FEES else -F("gross")
    if selection.method == NO_PAYMENT:
        return [entries, lines.annotate(value=amount * -sign)]
    return [lines.filter(_method(selection, "match__payment__")).annotate(value=amount * sign)]


def _entries(kind: AccountKind, selection: Selection) -> Rows:
    accounts = Account.objects.filter(kind=kind, currency=selection.currency, scope__in=_account_ids(selection))
    entries = Entry.objects.filter(account__in=list(accounts), effective_date__range=(selection.first, selection.last))
    return entries.annotate(day=F("effective_date"))


def _step(step: str, selection: Selection) -> Rows:
    period = (selection.first, selection.last)
    entries = roll_forward.explaining(selection.merchant.pk, selection.account_id, selection.currency, *period)
    kinds = [kind for kind in AccountKind.values if roll_forward.CAUSES.get(kind, roll_forward.OTHER) == step]
    return entries.filter(account__kind__in=kinds).annotate(day=F("effective_date"), value=-F("amount"))


def _authorizations(name: str, selection: Selection, decline: str) -> Rows:
    declined = Q(status="failed") & ~Q(failure_code__in=["", *measures.NOT_DECLINES])
    found = Operation.objects.filter(
        Q(status="succeeded") if name == measures.APPROVED else declined,
        Q(failure_code=decline) if decline else Q(),
        _method(selection, "payment__"),
        account__in=selection.accounts,
        kind=Kind.AUTHORIZE,
        follows=None,
        finished_at__gte=selection.start - DAY,  # For the index. A provider's clock may be a little ahead of ours.
        payment__currency=selection.currency,
    )
    return _within(found, Coalesce("occurred_at", "finished_at"), selection).annotate(value=F("amount"))


def _disputes(selection: Selection) -> Rows:
    own = Q(payment__account__in=selection.accounts, payment__currency=selection.currency)
    disputes = Dispute.objects.filter(own, _method(selection, "payment__")).exclude(stage=Stage.INQUIRY)
    return _within(disputes, F("opened_at"), selection).annotate(value=F("amount"))


def _arrived(selection: Selection) -> Rows:
    payout = Payout.objects.filter(
        account=OuterRef("account"), reference=OuterRef("match__payout_reference"), currency=OuterRef("currency")
    ).filter(outstanding=0, has_failed=False, deposits__isnull=False)
    sale = Journal.objects.filter(source_key=Concat(Value(journal_key("")), OuterRef("match__operation")))
    lines = _lines(selection).filter(
        Exists(payout),
        _method(selection, "match__payment__"),
        category=Category.CAPTURE,
        match__payment__currency=selection.currency,
    )
    sales = lines.annotate(day=Subquery(sale.values("effective_date")), value=F("match__operation__amount"))
    last_deposit = payout.order_by("-deposits__line__booked_on").values("deposits__line__booked_on")[:1]
    sales = sales.annotate(arrived_on=Subquery(last_deposit))
    return sales.filter(day__range=(selection.first, selection.last))


def _unsettled(stage: str, account: Any, selection: Selection) -> Rows:
    rows: Rows
    if stage == unsettled.UNREPORTED:
        rows = unsettled.operations(account).filter(payment__currency=selection.currency).annotate(value=SIGNED_AMOUNT)
    elif stage == unsettled.IN_TRANSIT:
        rows = unsettled.payouts(account).filter(currency=selection.currency).annotate(value=F("outstanding"))
    else:
        rows = _lines(selection).filter(account=account, currency=selection.currency, match__payout_reference="")
        rows = _within(rows.exclude(category__in=unsettled.NO_MOVEMENT), F("occurred_at"), selection)
        since = unsettled.paid_out_until(account).get(selection.currency, date.min)
        rows = rows.filter(is_external=False, day__gt=since).annotate(value=F("net"))
    return rows.filter(day__range=(selection.first, selection.last))


def _lines(selection: Selection) -> Rows:
    return ReportLine.objects.filter(OURS, ~Q(match__purpose=Purpose.NOTICE), account__in=selection.accounts)


def _booked_on(selection: Selection) -> Coalesce:
    journal = Journal.objects.filter(pk=OuterRef("match__journal_id")).values("effective_date")
    return Coalesce(Subquery(journal), TruncDate("occurred_at", tzinfo=selection.merchant.zone))


def _within(rows: Rows, moment: Any, selection: Selection) -> Rows:
    dated = rows.alias(at=moment).filter(at__gte=selection.start, at__lt=selection.end)
    return dated.annotate(day=TruncDate(moment, tzinfo=selection.merchant.zone))


def _method(selection: Selection, path: str) -> Q:
    if selection.method is None:
        return Q()
    if selection.method.startswith(NOT_A_CARD):
        return Q(**{f"{path}method": selection.method.removeprefix(NOT_A_CARD)})
    return Q(**{f"{path}card_brand": selection.method, f"{path}method__in": ["", "card"]})


def _account_ids(selection: Selection) -> list[str]:
    return [account.pk for account in selection.accounts]

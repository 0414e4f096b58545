"""The provider's side of a withdrawal."""

from collections import defaultdict
from copy import copy

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from access.audit import Actor
from ledger.models import AccountKind
from payments import retractions
from payments.descriptions import describe_evidence
from payments.models import Disposition, EvidenceRecord, Source
from providers.evidence import Evidence
from reconciliation import opening
from reconciliation.accounts import setup_of
from reconciliation.corrections import undoing
from reconciliation.corrections.base import first_few
from reconciliation.corrections.taking_back import take_back
from reconciliation.discrepancies import register
from reconciliation.intake import coverage, mentions, rereading
from reconciliation.matching import booking
from reconciliation.models import (
    Cleared,
    Discrepancy,
    Import,
    Match,
    Payout,
    ReportSighting,
    Setup,
    State,
)
from reconciliation.models.setups import LONG_AGO


def withdraw(source: Import, *, actor: Actor, reason: str) -> list[str]:
    setup = _setup(source)
    made = _made_by(source)
    stays = _what_stays(source, but=_payments(made))
    count = take_back(setup, _going(source), becomes=State.WITHDRAWN, actor=actor, reason=reason)
    _retract(setup, made, actor, reason)
    payouts = Payout.objects.filter(mentions__witness=source.pk, is_withdrawn=False).distinct()
    with opening.kept(setup):
        gone = sum(_rework(payout, actor, reason) for payout in list(payouts))
    returned = Payout.objects.filter(account=setup.pk, is_withdrawn=True).exclude(return_line=None)
    take_back(setup, Match.objects.filter(pk__in=returned.values("return_line")), actor=actor, reason=reason)
    returned.update(return_line=None, has_failed=False)
    coverage.rebuild(setup)
    notes = [f"Report lines that are withdrawn: {count:,}. Payouts that no other import tells of: {gone:,}."]
    if made:
        notes.append(f"Followed payments whose sale or refund only it told of, and is taken back: {len(made):,}.")
    if staying := _its_lines(source).count():
        notes.append(f"Lines that stay, as another import or the provider's API has them too: {staying:,}.")
    _close_discrepancies(source, actor)
    return [*notes, *_bring_back(source), *stays]


def _made_by(source: Import) -> dict[str, set[str]]:
    """By followed payment, the operations that nothing but its lines vouches for."""
    made: dict[str, set[str]] = defaultdict(set)
    if source.account and source.account.follows:
        lines = _going(source).filter(state=State.MATCHED, payment__in=retractions.known_only_from_reports())
        for payment_id, operation_id in lines.values_list("payment", "operation"):
            made[payment_id].add(operation_id)
    return made


def _payments(made: dict[str, set[str]]) -> RawSQL:
    """As one parameter, since they can be more than a statement takes."""
    return RawSQL("SELECT unnest(%s::text[])", [list(made)])


def _retract(setup: Setup, made: dict[str, set[str]], actor: Actor, reason: str) -> None:
    """Other imports' lines about those payments are matched afresh."""
    take_back(setup, Match.objects.filter(payment__in=_payments(made)), actor=actor, reason=reason)
    for payment_id, operation_ids in made.items():
        unexpected = retractions.retract(payment_id, operation_ids)
        cleared = [Cleared(operation_id=one.pk, against=AccountKind.PAYABLE) for one in unexpected]
        Cleared.objects.bulk_create(cleared, ignore_conflicts=True)


def _close_discrepancies(source: Import, actor: Actor) -> None:
    on_file = Discrepancy.objects.filter(merchant=source.merchant_id, status__in=["open", "dismissed"])
    for found in on_file.filter(Q(line__match__state=State.WITHDRAWN) | Q(payout__is_withdrawn=True)).iterator():
        register.close(found, Discrepancy.Status.EXPLAINED, actor.name, f"{source} was withdrawn.")


def _bring_back(source: Import) -> list[str]:
    """What others have with another time."""
    sighted = ReportSighting.objects.filter(witness=source.pk).values("line")
    differing = ReportSighting.objects.filter(Q(line__source=source) | Q(line__in=sighted), is_exact=False)
    return rereading.bring_back(source, set(differing.values_list("witness", flat=True).distinct()))


def _what_stays(source: Import, but: RawSQL) -> list[str]:
    """A payment follows the provider's word, whichever way that came, and the storefront has been told."""
    from_reports = EvidenceRecord.objects.filter(source=Source.REPORT, disposition=Disposition.APPLIED)
    payments = Match.objects.filter(line__source=source).exclude(payment__in=but).values("payment")
    records = from_reports.filter(payment__in=payments, created_at__gte=source.created_at).select_related("payment")
    return first_few(
        [
            f"Order {record.payment.order_id} keeps what a report confirmed, with its journal and its event: "
            f"{describe_evidence(Evidence.from_json(record.content))}."
            for record in records.order_by("pk")
        ]
    )


def _setup(source: Import) -> Setup:
    assert source.account
    return setup_of(source.account)


def _its_lines(source: Import) -> QuerySet[Match]:
    sighted = ReportSighting.objects.filter(witness=source.pk).values("line")
    either = Match.objects.filter(line__source=source).values("pk").union(sighted)
    return Match.objects.filter(pk__in=either).exclude(state=State.WITHDRAWN)


def _going(source: Import) -> QuerySet[Match]:
    elsewhere = ReportSighting.objects.filter(
        mentions.witness_stands(source.account_id), line=OuterRef("pk"), is_exact=True
    )
    return _its_lines(source).filter(~Exists(elsewhere), line__source__status=Import.Status.WITHDRAWN)


def _rework(payout: Payout, actor: Actor, reason: str) -> bool:
    """Whether it is gone. One that changes keeps its deposits."""
    payout.refresh_from_db()
    mentions.replay(after := copy(payout))
    if after.is_withdrawn:
        payout = undoing.reset_payout(payout, actor=actor, reason=reason)
    elif _facts(after) != _facts(payout):
        payout = undoing.unbook_payout(payout, actor=actor, reason=reason)
    amount = payout.amount
    mentions.replay(payout)
    if payout.is_withdrawn:
        payout.stated_amount, payout.lines_total, payout.line_sums, payout.lines_pulled = amount, None, [], False
        named = Match.objects.filter(account=payout.account_id, payout_reference=payout.reference)
        standing = named.exclude(state__in=[State.NEW, State.WITHDRAWN])
        if standing.filter(line__currency=payout.currency).update(payout_reference=""):
            booking.note_change(payout.account, LONG_AGO, timezone.now())
    payout.save()
    return payout.is_withdrawn


def _facts(payout: Payout) -> tuple[object, ...]:
    return payout.stated_amount, payout.has_failed, payout.created_at.date()

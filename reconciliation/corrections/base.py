"""A correction is previewed by making it and rolling that back, so the preview shows the very journals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from django.db import transaction
from django.db.models import Max, Q, Sum
from django.utils import timezone

from access import approvals, audit
from access.audit import SYSTEM, Actor
from access.models import Approval, Merchant, Staff
from core.errors import Refusal
from core.money import format_money
from ledger.models import AccountKind, ClosedMonth, Entry, Journal
from ledger.posting import Line
from payments.retractions import IS_RETRACTIONS_JOURNAL
from reconciliation import topics
from reconciliation.accounts import lock_books
from reconciliation.models import RepairReversal, Setup, UndoneMatch

MOST_NAMED = 20
# These are posted beside a correction, as they do not wait for the lock on the books.
OTHERS_JOURNALS = (Q(source_key__startswith="operation:") & ~IS_RETRACTIONS_JOURNAL) | Q(
    source_key__startswith="manual:"
)

# By currency, what is held against the merchant's threshold for repairs.
Sizes = dict[str, int]


@dataclass(frozen=True)
class Effects:
    notes: list[str]
    # Net, by kind of account.
    entries: list[Line]
    sizes: Sizes


class Correction:
    """It is kept in an approval as its subject's id and its arguments, so those are plain JSON."""

    action: ClassVar[str]
    merchant: Merchant
    summary: str
    link: str

    def __init__(self, subject: str, **arguments: Any) -> None:
        self.subject, self.arguments = subject, arguments
        # By currency, the most that the next run will book for one line because of it. `apply` fills it in.
        self.sizes_to_come: Sizes = {}

    def __init_subclass__(cls) -> None:
        def approved(approval: Approval) -> None:
            correction, actor = (
                cls(approval.subject, **approval.arguments["given"]),
                Actor.of_approval(approval),
            )
            correction.start(actor=actor, reason=approval.reason, most=approval.arguments["sizes"])

        approvals.action(cls.action, "reconciliation.repair_discrepancy")(approved)

    def apply(self, *, actor: Actor, reason: str) -> list[str]:
        """With the books locked. It reads its subject afresh, and returns what a person should know."""
        raise NotImplementedError

    @transaction.atomic
    def preview(self) -> Effects:
        effects = self._measure(actor=SYSTEM, reason="A preview.")
        transaction.set_rollback(True)
        return effects

    def needs_approval(self, effects: Effects) -> bool:
        return any(approvals.is_needed(self.merchant, "repair", size, code) for code, size in effects.sizes.items())

    @transaction.atomic
    def request(self, effects: Effects, *, staff: Staff, reason: str) -> Approval | None:
        """`effects` are those that the requester has just been shown."""
        if not self.needs_approval(effects):
            self.start(actor=Actor.of_staff(staff), reason=reason, most=effects.sizes)
            return None
        booked = "; ".join(f"{e.kind.label} {format_money(e.amount, e.currency)}" for e in effects.entries)
        return approvals.request_approval(
            self.action,
            self.subject,
            {"given": self.arguments, "sizes": effects.sizes},
            merchant_id=self.merchant.pk,
            summary=self.summary,
            link=self.link,
            staff=staff,
            reason=audit.check_reason(reason),
            details={"What follows": " ".join(effects.notes), "Debits, and credits with a minus": booked},
        )

    def start(self, *, actor: Actor, reason: str, most: Sizes) -> None:
        """One that takes long may leave the rest to a worker."""
        self.carry_out(actor=actor, reason=reason, most=most)

    @transaction.atomic
    def carry_out(self, *, actor: Actor, reason: str, most: Sizes | None = None) -> Effects:
        """It is refused if it turns out larger than `most`, the sizes that were shown or approved."""
        effects = self._measure(actor=actor, reason=audit.check_reason(reason))
        if most is not None and any(size > most.get(code, 0) for code, size in effects.sizes.items()):
            raise Refusal("It would now take back more than was asked for. Ask for it again.")
        audit.record(
            actor, self.action, self.subject, merchant_id=self.merchant.pk, summary=self.summary, reason=reason
        )
        # A review that is under way has seen the books as they were, and begins again.
        Setup.objects.filter(account__merchant=self.merchant).update(reviewed_at=timezone.now())
        topics.run_soon(self.merchant.pk)
        return effects

    def _measure(self, *, actor: Actor, reason: str) -> Effects:
        lock_books(self.merchant.pk)
        journal, match, repair = (_last_id(model) for model in (Journal, UndoneMatch, RepairReversal))
        notes = self.apply(actor=actor, reason=reason)
        journals = Journal.objects.filter(merchant=self.merchant, pk__gt=journal).exclude(OTHERS_JOURNALS)
        effects = _effects(
            journals, [*notes, *_undone(self.merchant, match, repair), *_closed(self.merchant, journals)]
        )
        for currency, size in self.sizes_to_come.items():
            effects.sizes[currency] = max(effects.sizes.get(currency, 0), size)
        return effects


def first_few(sentences: list[str]) -> list[str]:
    rest = len(sentences) - MOST_NAMED
    return sentences[:MOST_NAMED] + [f"And {rest:,} more."] * (rest > 0)


def _last_id(model: Any) -> int:
    return int(model.objects.aggregate(last=Max("pk"))["last"] or 0)


def _effects(journals: Any, notes: list[str]) -> Effects:
    by_account = Entry.objects.filter(journal__in=journals).values_list("currency", "account__kind")
    turnover = by_account.annotate(net=Sum("amount"), debits=Sum("amount", filter=Q(amount__gt=0), default=0))
    entries, sizes = [], dict[str, int]()
    for currency, kind, net, debits in turnover.order_by("currency", "-net", "account__kind"):
        sizes[currency] = max(sizes.get(currency, 0), int(debits), int(debits - net))
        entries += [Line(AccountKind(kind), int(net), currency)] if net else []
    return Effects(notes, entries, sizes)


def _undone(merchant: Merchant, after_match: int, after_repair: int) -> Iterator[str]:
    matches = UndoneMatch.objects.filter(pk__gt=after_match, payout__account__merchant=merchant)
    yield from first_few(
        [
            f"{match.payout} is no longer matched to {format_money(match.amount, match.payout.currency)} "
            f"at the bank on {match.line.booked_on}."
            for match in matches.select_related("payout", "line").order_by("pk")
        ]
    )
    repairs = RepairReversal.objects.filter(pk__gt=after_repair, repair__discrepancy__merchant=merchant)
    summaries = repairs.order_by("pk").values_list("repair__discrepancy__summary", flat=True)
    yield from first_few([f"The repair of “{summary}” is reversed." for summary in summaries])


def _closed(merchant: Merchant, journals: Any) -> Iterator[str]:
    month = ClosedMonth.objects.filter(merchant=merchant).order_by("last_day").last()
    if month and journals.exists():
        yield f"The books are closed up to {month}. What falls in that time is booked on the first open day."

"""A payout is what its mentions, in reports and in lists of payouts, add up to."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.forms import model_to_dict

from providers.reports import PayoutRow, PayoutState
from reconciliation.intake.stored import Stored
from reconciliation.models import API, STANDING, Import, Payout, PayoutMention


def store_payouts(source: Import, rows: Iterable[PayoutRow], *, changes_payouts: bool = True) -> Stored:
    count = new = 0
    for row in rows:
        mention = PayoutMention(
            is_listed=True,
            created_at=row.created_at,
            amount=row.amount,
            bank_reference=row.bank_reference,
            arrives_on=row.arrives_on,
            has_failed=row.state is PayoutState.FAILED,
            is_manual=not row.itemized,
        )
        new += record(source, row.reference, row.currency, mention, changes_payout=changes_payouts)
        count += 1
    return Stored(count, new)


def record(source: Import, reference: str, currency: str, mention: PayoutMention, *, changes_payout: bool) -> bool:
    """Whether the payout is new."""
    key = {"account_id": source.account_id, "reference": reference, "currency": currency}
    payout = Payout.objects.filter(**key).first() or Payout(**key, is_withdrawn=True)
    is_new = payout.is_withdrawn
    if changes_payout:
        _apply(mention, payout)
        payout.save()
    if not payout.is_withdrawn:
        facts = model_to_dict(mention, exclude=["id", "payout", "witness"])
        payout.mentions.get_or_create(witness=source.witness, **facts)
    return is_new


def witness_stands(account_id: str | None) -> Q:
    """For mentions and sightings: it is the provider's API, or an import that is not withdrawn."""
    return Q(witness=API) | Q(witness__in=Import.objects.filter(account=account_id, status__in=STANDING).values("pk"))


def in_effect(payout: Payout) -> QuerySet[PayoutMention]:
    return payout.mentions.filter(witness_stands(payout.account_id)).order_by("witness", "pk")


def replay(payout: Payout) -> None:
    """Without the imports that were withdrawn. The provider's API has the last word. It is not saved."""
    payout.is_withdrawn, payout.stated_amount, payout.arrives_on, payout.bank_reference = True, None, None, ""
    payout.has_failed, payout.is_manual = payout.return_line_id is not None, False
    for mention in sorted(in_effect(payout), key=lambda mention: mention.witness == API):
        _apply(mention, payout)


def _apply(mention: PayoutMention, payout: Payout) -> None:
    before = payout.stated_amount, payout.has_failed, payout.is_withdrawn
    if mention.amount is not None or payout.is_withdrawn:
        payout.stated_amount, payout.created_at = mention.amount, mention.created_at
    elif payout.stated_amount is None:
        payout.created_at = max(payout.created_at, mention.created_at)
    if mention.is_listed:
        payout.has_failed |= mention.has_failed  # An older export must not bring a failed payout back.
        payout.is_manual, payout.arrives_on = mention.is_manual, mention.arrives_on or payout.arrives_on
        if any(map(str.isdigit, mention.bank_reference)):  # A list without trace ids gives the shop's name instead.
            payout.bank_reference = mention.bank_reference
    else:
        payout.bank_reference = payout.bank_reference or mention.bank_reference
    payout.is_withdrawn = False
    payout.needs_booking |= not mention.is_listed or before != (payout.stated_amount, payout.has_failed, False)

"""Take back what a followed payment knows only from a report that has been withdrawn.

Nobody was told of it and nothing else vouches for it. Its journals are reversed on their own days, and it gives up its
references, so that the right report can book it afresh.
"""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Substr

from payments.changes import changing
from payments.effects.movements import book, journal_key
from payments.models import Dispute, EvidenceRecord, Kind, Operation, Origin, Payment, Source
from payments.models.payment import PAID

WITHDRAWN = "report_withdrawn"
REASON = "The report that told of it was withdrawn."
REVERSALS = {Kind.REFUND: Kind.REFUND_REVERSAL, Kind.CAPTURE: Kind.CAPTURE_REVERSAL}
IS_RETRACTIONS_JOURNAL = Exists(
    Operation.objects.filter(
        pk=Substr(OuterRef("source_key"), len(journal_key("")) + 1), kind__in=REVERSALS.values(), origin=Origin.SYSTEM
    )
)


def known_only_from_reports() -> QuerySet[Payment]:
    """One on which staff have acted, or may have, stays."""
    own = {"payment": OuterRef("pk")}
    return Payment.objects.filter(
        ~Exists(EvidenceRecord.objects.filter(**own).exclude(source=Source.REPORT)),
        ~Exists(Operation.objects.filter(**own, origin__in=[Origin.STAFF, Origin.STOREFRONT])),
        ~Exists(Dispute.objects.filter(**own)),
        followed=True,
        surplus_of=None,
        status__in=PAID,
    )


def retract(payment_id: str, operation_ids: Collection[str]) -> list[Operation]:
    """With its capture, all of the payment goes. Returns the operations for which no line will come any more."""
    with changing(payment_id) as change:
        payment = change.payment
        is_whole = any(one.pk in operation_ids and one.is_in_effect for one in change.of_kind(Kind.CAPTURE))
        moved = change.of_kind(*REVERSALS, *REVERSALS.values())
        going = [one for one in moved if is_whole or (one.follows_id or one.pk) in operation_ids]
        for kind, reversal_kind in REVERSALS.items():
            for standing in [one for one in going if one.kind == kind and one.is_in_effect]:
                standing.reversed = True
                about = {"follows_id": standing.follows_id or standing.pk, "reason": REASON}
                reversal = change.add(reversal_kind, standing.amount, Origin.SYSTEM, **about)
                going.append(book(change, reversal, standing.occurred_at))
        for operation in going:
            operation.reference = ""
        if is_whole:
            payment.reverse_capture()
            payment.cancel(WITHDRAWN, REASON)
            payment.provider_reference = f"withdrawn:{payment.pk}"
        else:
            payment.update_refund_status()
    return going

"""Take a journal back by posting its mirror. The fact can then be booked again, under its next key."""

from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Concat

from ledger import posting
from ledger.models import AccountKind, Journal
from ledger.posting import Line

PREFIX = "reversal:"


def mirror_of(journal: Journal) -> list[Line]:
    entries = journal.entries.select_related("account").order_by("line")
    return [Line(AccountKind(e.account.kind), -e.amount, e.currency, e.account.scope) for e in entries]


def reverse(journal: Journal) -> int:
    """On the journal's own day or, if that month is closed, on the first open one."""
    return posting.post(
        PREFIX + journal.source_key,
        mirror_of(journal),
        merchant_id=journal.merchant_id,
        payment_id=journal.payment_id,
        description=f"Reversal of journal {journal.pk}: {journal.description}",
        effective=journal.effective_date,
    )


def next_key(fact: str) -> str:
    """The same key until its journal is reversed, so the database still refuses to book the fact twice."""
    key, attempt = fact, 1
    while Journal.objects.filter(source_key=PREFIX + key).exists():
        attempt += 1
        key = f"{fact}#{attempt}"
    return key


def unreversed(key_prefix: str) -> QuerySet[Journal]:
    reversal = Journal.objects.filter(source_key=Concat(Value(PREFIX), OuterRef("source_key")))
    return Journal.objects.filter(~Exists(reversal), source_key__startswith=key_prefix).order_by("pk")

"""Metrics of the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError

from core.errors import Refusal
from core.metrics import Counter

REJECTED = Counter(
    "tillbook_journals_rejected_total", "Journals that the ledger refused.", cause=["unbalanced", "constraint"]
)


@contextmanager
def counting_rejections() -> Iterator[None]:
    try:
        yield
    except (Refusal, IntegrityError) as error:
        REJECTED.add("unbalanced" if isinstance(error, Refusal) else "constraint")
        raise

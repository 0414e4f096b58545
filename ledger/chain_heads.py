"""The head of the hash chain. A chain that was cut short still holds, so only a copy kept elsewhere shows the cut."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from core.errors import Refusal
from ledger.models import Seal
from ledger.sealing import seal_journals

FORM = re.compile(r"([0-9]{1,18}):([0-9a-f]{64})")


@dataclass(frozen=True, order=True)
class ChainHead:
    number: int
    digest: str

    def __str__(self) -> str:
        return f"{self.number}:{self.digest}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := FORM.fullmatch(text.strip())):
            raise Refusal(f"“{text[:100]}” is not a head as `tillbook chain_head` prints it, NUMBER:DIGEST.")
        return cls(int(found[1]), found[2])


EMPTY = ChainHead(0, "0" * 64)


def current_head() -> ChainHead:
    """It seals first, so the head vouches for every journal that has committed."""
    seal_journals()
    last = Seal.objects.order_by("number").values_list("number", "digest").last()
    return ChainHead(*last) if last else EMPTY


def lost_heads(heads: Sequence[ChainHead]) -> Iterator[str]:
    stored = dict(Seal.objects.filter(number__in=[head.number for head in heads]).values_list("number", "digest"))
    for head in sorted(set(heads) - {EMPTY}):
        if head.number not in stored:
            yield f"Seal {head.number} is gone: the chain was cut short, or an older backup was restored."
        elif stored[head.number] != head.digest:
            yield f"Seal {head.number} is not the one that was exported: the books were cut short and sealed afresh."

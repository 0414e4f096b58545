"""Tell balances and totals that stand among the entries from entries that are only worded like them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate

from core.tables.cells import quote_cell
from core.tables.headers import is_total
from core.tables.omissions import LeftOut
from reconciliation.formats.bank_table.entries import Entry, UnknownWord
from reconciliation.formats.bank_table.words import label_of
from reconciliation.formats.document import Doubt


@dataclass
class Summaries:
    opening: int | None
    closing: int | None = None
    # Whether the balances of the days between follow from the entries.
    agree: bool = True
    left_out: list[LeftOut] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


def set_apart(rows: list[Entry], opening: int | None) -> tuple[list[Entry], Summaries]:
    """The entries of one currency, and what its other rows state. Sums decide where they can, and else the wording."""
    labelled = [row for row in rows if row.label and row.balance in (None, row.amount)]
    suspects = {row.number: row for row in labelled if not (label_of(row.label) == "total" or is_total([row.label]))}
    plain = [row for row in rows if not row.label]
    totals = {row.number for row in labelled if row.number not in suspects and _adds_up(row, plain)}
    others = [row for row in rows if row.number not in totals and row.number not in suspects]
    implied = _implied_openings(suspects.values(), others)
    votes, numbers = Counter([*implied.values(), opening]), [row.number for row in others]
    inner = range(min(numbers, default=0), max(numbers, default=0))
    balances = {
        number: row
        for number, row in suspects.items()
        if votes[implied[number]] > 1 or _is_balance(row, is_inner=number in inner, has_others=len(suspects) > 1)
    }
    entries = [row for row in rows if row.number not in totals and row.number not in balances]
    found = _stated(sorted(balances.values(), key=lambda row: row.day), entries, opening)
    found.left_out = [row.left_out("A total of other rows") for row in labelled if row.number in totals]
    found.left_out += [row.left_out("A balance") for row in balances.values()]
    return entries, found


def _stated(balances: list[Entry], entries: list[Entry], opening: int | None) -> Summaries:
    found = Summaries(next((row.amount for row in balances if _opens(row)), None) if opening is None else opening)
    last_day, later = max((row.day for row in entries), default=date.min), [r for r in balances if not _opens(r)]
    for row in later:
        if row.day >= last_day or label_of(row.label) == "closing":
            found.closing = row.amount
    daily = _implied_openings((row for row in later if label_of(row.label) != "closing"), entries)
    found.agree = len({*daily.values(), found.opening} - {None}) <= 1
    if len(later) == 1 and found.opening is None:
        found.doubts.append(Doubt(f"Row {later[0].number} is taken for a balance, and no other balance confirms it."))
    return found


def _implied_openings(balances: Iterable[Entry], entries: list[Entry]) -> dict[int, int]:
    """By row number, the opening balance that each would mean."""
    entries = sorted(entries, key=lambda row: row.day)
    days, sums = [row.day for row in entries], [0, *accumulate(row.amount for row in entries)]
    return {row.number: row.amount - (0 if _opens(row) else sums[bisect_right(days, row.day)]) for row in balances}


def _opens(row: Entry) -> bool:
    return label_of(row.label) == "opening"


def _adds_up(total: Entry, entries: list[Entry]) -> bool:
    """Total also sells petrol."""
    for covered in (entries, [entry for entry in entries if entry.day == total.day]):
        net, credits = sum(entry.amount for entry in covered), sum(max(entry.amount, 0) for entry in covered)
        if covered and abs(total.amount) in (abs(net), credits, credits - net):
            return total.label_is_alone or label_of(total.label) == "total"
    return False


def _is_balance(row: Entry, *, is_inner: bool, has_others: bool) -> bool:
    if not label_of(row.label):
        return False
    if (_opens(row) and not is_inner) or (row.label_is_alone and (has_others or not is_inner)):
        return True
    if not row.label_is_alone and (is_inner or row.counterparty):
        return False
    cause = f"{quote_cell(row.label)} may be a balance or an entry. Say whether it is booked (--meaning)."
    raise UnknownWord(f"Row {row.number}: {cause}", row.label)

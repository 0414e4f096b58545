"""Decide what the rows of one account and currency leave open: their signs, their fees, and which are booked."""

from dataclasses import dataclass

from core.tables.cells import quote_cell
from core.tables.errors import UnreadableFile
from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from reconciliation.formats.bank_table import signs
from reconciliation.formats.bank_table.columns import Columns
from reconciliation.formats.bank_table.entries import Entry, UnknownWord
from reconciliation.formats.bank_table.running_balance import Reading, best_reading
from reconciliation.formats.bank_table.titles import NET_AMOUNTS
from reconciliation.formats.document import Doubt

# Fewer entries may well all be credits.
_MANY_CREDITS = 3


@dataclass(frozen=True)
class Interpreted:
    entries: list[Entry]
    running_balance: bool | None
    # The balance is what is owed, as on a card's statement.
    is_owed: bool
    left_out: list[LeftOut]
    doubts: list[Doubt]


def interpret(entries: list[Entry], opening: int | None, columns: Columns, options: ReadOptions) -> Interpreted:
    has_directions = "amount" not in columns.roles or "direction" in columns.roles
    signs_are_known = has_directions or bool(options.signs) or signs.has_repayment(entries, 1)
    reading = best_reading(
        entries,
        opening,
        is_signed=has_directions or any(entry.amount < 0 for entry in entries),
        # Revolut's personal export takes its fee on top of the amount.
        fee_on_top="fee" in options.columns or columns.header.has("Started Date", "Completed Date"),
    )
    booked = [entry for entry in entries if entry.number not in reading.unbooked]
    _ask_about_fees(booked, reading, columns)
    doubts = [*_ask_about_statuses(booked, reading, columns, options), *_breaks(reading)]
    is_owed = reading.sign < 0 and signs_are_known
    for entry in booked:
        entry.amount = _amount(entry, reading, options) * (-1 if is_owed else 1)
    if not signs_are_known:
        signs.refuse_card_signs(columns, booked)
        if len(booked) >= _MANY_CREDITS and not reading.confirmed and all(entry.amount >= 0 for entry in booked):
            doubts.append(Doubt("Every entry is money in. Check that this is right, and say so (--signs)."))
    is_checked = (reading.confirmed or reading.breaks) and not reading.is_hopeless
    left_out = [entry.left_out(reading.unbooked[entry.number]) for entry in entries if entry.number in reading.unbooked]
    return Interpreted(booked, not reading.breaks if is_checked else None, is_owed, left_out, doubts)


def _amount(entry: Entry, reading: Reading, options: ReadOptions) -> int:
    if entry.number in reading.confirmed:
        return reading.confirmed[entry.number]
    if not reading.sign and entry.amount not in (0, entry.balance) and not options.signs:
        raise UnreadableFile(
            f"Row {entry.number}: the amounts have no signs, and no earlier balance shows which way this one went. "
            "Add an opening balance or, if it is money in, say that the signs are as written (--signs)."
        )
    return reading.amount(entry)


def _ask_about_fees(entries: list[Entry], reading: Reading, columns: Columns) -> None:
    charged = [entry for entry in entries if entry.fee]
    is_net = any(columns.header.names[column] in NET_AMOUNTS for column in columns.roles.get("amount", ()))
    if charged and not (reading.fee_on_top or is_net or any(entry.number in reading.confirmed for entry in charged)):
        title = quote_cell(columns.titles("fee")[0])
        raise UnreadableFile(
            f"Row {charged[0].number}: the amount may or may not include the fee in {title}. Name that column as a "
            "fee if it was charged on top, and else as unused (--columns)."
        )


def _ask_about_statuses(entries: list[Entry], reading: Reading, columns: Columns, options: ReadOptions) -> list[Doubt]:
    """With a mapping of its own, a table's unknown statuses count as booked unless it names their column too."""
    if reading.confirmed and not reading.breaks:
        return []
    doubts: dict[str, Doubt] = {}
    for entry in filter(lambda entry: entry.unknown_word, entries):
        cause = f"the status {quote_cell(entry.unknown_word)} may or may not mean booked. Say which (--meaning)."
        if "status" in options.columns or not Columns(columns.header, options.mapped).is_complete:
            raise UnknownWord(f"Row {entry.number}: {cause}", entry.unknown_word)
        doubts.setdefault(entry.unknown_word, Doubt(f"Row {entry.number} is counted, but {cause}"))
    return list(doubts.values())


def _breaks(reading: Reading) -> list[Doubt]:
    if reading.is_hopeless:
        return [Doubt("The balance column follows few of the rows, so it proves nothing. Was the export filtered?")]
    rows = ", ".join(map(str, sorted(reading.breaks)[:5]))
    return [Doubt(f"The running balance jumps at row {rows}, so an entry is missing or wrong.")] * bool(rows)

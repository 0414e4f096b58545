"""Which way an entry goes. Banks say it by a sign, by a column for each way, or by a word beside the amount."""

from collections import Counter
from collections.abc import Iterator

from django.utils.functional import cached_property

from core.tables.amounts import Amounts, is_negative
from core.tables.cells import BadCell, normalize_name, normalize_names, quote_cell
from reconciliation.formats.bank_columns import Columns

_DEBITS = normalize_names("debit,d,dr,db,dbit,debet,débito,s,soll,af,out,withdrawal,belastung,cargo,addebito,借,支出")
_CREDITS = normalize_names("credit,c,cr,crdt,crédito,h,haben,bij,in,deposit,gutschrift,abono,accredito,贷,收入")
_SIGNS = dict.fromkeys((*_DEBITS, "-"), -1) | dict.fromkeys((*_CREDITS, "+"), 1)
_TYPE_COLUMNS = normalize_names("type,transaction type,details,typ,art,tipo")


class Signs:
    def __init__(self, columns: Columns, amounts: Amounts) -> None:
        self._columns = columns
        self._amounts = amounts

    def amount(self, cells: list[str], currency: str) -> int:
        """Positive for a credit."""
        columns, minor = self._columns, self._amounts.minor
        if "amount" not in columns.roles:
            debit = minor(columns.cell(cells, "debit"), currency)
            if debit and not self._debit_sign:
                raise BadCell("as many debits have a minus sign as have none. Write them all the same way.")
            return minor(columns.cell(cells, "credit"), currency) + (debit and debit * self._debit_sign)
        amount = minor(columns.cell(cells, "amount"), currency)
        if amount and self._direction is not None:
            word = "".join(cells[self._direction : self._direction + 1])
            sign = _sign(word)
            if not sign:
                raise BadCell(
                    f"{quote_cell(word)} says neither debit nor credit. Write one of those, or sign the amounts."
                )
            if amount < 0 < sign:
                raise BadCell("a credit has a negative amount. Correct the one or the other.")
            amount = sign * abs(amount)
        return amount - minor(columns.cell(cells, "fee"), currency)

    def _entries(self) -> Iterator[list[str]]:
        return (cells for _, cells in self._columns.header.rows() if self._columns.is_entry(cells))

    @cached_property
    def _debit_sign(self) -> int:
        """Most debits show how the bank writes one. The few that differ are reversals."""
        debits = (self._columns.cell(cells, "debit") for cells in self._entries())
        lead = sum(1 if is_negative(debit) else -1 for debit in debits if set(debit) & set("123456789"))
        return (lead > 0) - (lead < 0)

    @cached_property
    def _direction(self) -> int | None:
        """Amounts without signs may have their direction in a column of any name."""
        columns = self._columns
        if "direction" in columns.roles:
            return columns.roles["direction"][0]
        seen: Counter[tuple[int, int]] = Counter()
        for cells in self._entries():
            if is_negative(columns.cell(cells, "amount")):
                return None
            seen.update((column, _sign(cell)) for column, cell in enumerate(cells))
        for column, name in enumerate(columns.header.names):
            if seen[column, -1] and (name in _TYPE_COLUMNS or (seen[column, 1] and not seen[column, 0])):
                return column
        return None


def _sign(word: str) -> int:
    return _SIGNS.get(normalize_name(word) or word.strip(), 0)

"""A bank's CSV or XLSX export. A row is an entry, is known to be something else, or stops the reading."""

import re
from collections import defaultdict
from dataclasses import replace
from unicodedata import normalize

from core.tables.amounts import Amounts, currency_code, currency_in, is_amount, is_blank
from core.tables.cells import BadCell, normalize_name, normalize_names, quote_cell
from core.tables.dates import Dates, is_date
from core.tables.errors import UnreadableFile
from core.tables.headers import is_total, refusal
from core.tables.options import ReadOptions
from core.tables.rows import Progress, Row
from reconciliation.formats import bank_preamble
from reconciliation.formats.bank_columns import Columns
from reconciliation.formats.bank_signs import Signs
from reconciliation.formats.document import BankFile, BankRow, Statement

FORMAT = "bank-csv"
_NOT_BOOKED = normalize_names(
    "pending,pdng,processing,authorised,authorized,reserved,scheduled,on hold,reverted,declined,failed,rejected,"
    "cancelled,canceled,vorgemerkt,umsatz vorgemerkt,offen,ausstehend,abgelehnt,en attente,en cours,annulé,refusé,"
    "pendiente,pendente,in attesa,non contabilizzato,in behandeling,reserverat"
)
_BOOKED = normalize_names(
    ",booked,book,posted,completed,complete,cleared,settled,processed,executed,reconciled,paid,sent,received,success,"
    "successful,done,ok,gebucht,umsatz gebucht,abgeschlossen,ausgeführt,comptabilisé,exécuté,terminé,geboekt,voltooid,"
    "contabilizado,completado,contabilizzato,eseguito,completato,concluído,udført,成功,交易成功"
)
_LIKE_A_DATE = re.compile("[0-9]{1,4}[-./]|[0-9]+$")
_MAX_CONTINUATIONS = 100


def read_bank_table(columns: Columns, options: ReadOptions, progress: Progress) -> BankFile:
    return BankFile(format=FORMAT, statements=_Reader(columns, options).read(progress))


class _Reader:
    def __init__(self, columns: Columns, options: ReadOptions) -> None:
        header, roles = columns.header, columns.roles
        self._columns = columns
        self._header = header
        self._above = [row for row in header.table.head if row[0] < header.number]
        self._notes = [cells for _, cells in self._above]
        money = [column for role in ("amount", "debit", "credit", "fee", "balance") for column in roles.get(role, ())]
        days = [column for column, name in enumerate(header.names) if "dat" in name or name == "wertstellung"]
        self._amounts = Amounts(options.decimal_mark, lambda: header.cells(money))
        self._dates = Dates(options.date_order, lambda: header.cells([*roles["date"], *days]))
        self._signs = Signs(columns, self._amounts)
        self._currency = columns.currency or bank_preamble.stated_currency(self._notes) or options.currency
        self._account = bank_preamble.stated_account(self._notes)
        self._info = header.find("Info")
        self._rows: defaultdict[tuple[str, str], list[BankRow]] = defaultdict(list)
        self._balances: dict[str, Row] = {}
        # The rows whose last one a line of text would continue.
        self._open: list[BankRow] | None = None
        self._continuations = 0

    def read(self, progress: Progress) -> list[Statement]:
        for number, cells in self._above:
            if not self._keep_balance(number, cells) and self._columns.is_entry(cells) and len(cells) > 2:
                raise UnreadableFile(f"Row {number}: an entry stands above the header. Move it below, or remove it.")
        for number, cells in self._header.rows(progress):
            try:
                self._take(number, [cell.strip() for cell in cells] if self._header.table.sheet is None else cells)
            except BadCell as cause:
                raise refusal(number, cause) from None
        statements = [
            Statement(account=account, currency=currency, rows=rows) for (account, currency), rows in self._rows.items()
        ]
        if not statements and self._balances and self._currency:
            statements = [Statement(account=self._account, currency=self._currency, rows=[])]
        if len(statements) == 1:
            currency = statements[0].currency
            opening, closing = self._balance("opening", currency), self._balance("closing", currency)
            statements = [replace(statements[0], opening=opening, closing=closing)]
        if period := bank_preamble.stated_period(self._notes, self._dates):
            statements = [replace(each, first_day=period[0], last_day=period[1]) for each in statements]
        return statements

    def _take(self, number: int, cells: list[str]) -> None:
        if not any(cells):
            return
        columns = self._columns
        day, money = columns.cell(cells, "date"), [cell for cell in columns.money(cells) if not is_blank(cell)]
        if self._keep_balance(number, cells) or self._is_pending(cells):
            self._open = None
        elif is_date(day):
            if not columns.money(cells):
                raise BadCell("the amount is missing. Fill it in, or remove the row.")
            self._enter(self._header.fit_to_width(cells))
        elif not day and not money and (text := self._text(cells)) and not is_total(cells):
            self._continue(text)
        elif self._is_note(cells, day, money):
            self._open = None
        else:
            self._dates.written(day)
            raise BadCell("it is not an entry. Correct it, or remove it.")

    def _is_pending(self, cells: list[str]) -> bool:
        words = [self._columns.cell(cells, "status"), self._columns.cell(cells, "date")]
        if self._info is not None:
            words += cells[self._info : self._info + 1]
        return any(normalize_name(word) in _NOT_BOOKED for word in words)

    def _is_note(self, cells: list[str], day: str, money: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        if self._header.is_repeated_in(cells):
            return True
        if is_total(filled[:1]) or bank_preamble.mentions_balance(filled[:1]):
            return not day[:1].isdigit()
        if any(map(is_amount, money)) or (len(filled) > 2 and any(map(is_amount, filled))):
            return False
        # An entry that is cut short, or that has another separator, still begins like a date.
        return not _LIKE_A_DATE.match(day or filled[0])

    def _enter(self, cells: list[str]) -> None:
        columns = self._columns
        status = columns.cell(cells, "status")
        if not columns.is_mapped and normalize_name(status) not in _BOOKED:
            raise BadCell(
                f"the status {quote_cell(status)} may or may not mean booked. If it does, map the columns (--columns)."
            )
        written = columns.cell(cells, "currency") or next(filter(None, map(currency_in, columns.money(cells))), "")
        if not (written or self._currency):
            raise BadCell("the file does not name the currency. Give its code (--currency).")
        currency = currency_code(columns.currency or written or self._currency)
        row = BankRow(
            booked_on=self._dates.written(columns.cell(cells, "date")).date(),
            amount=self._signs.amount(cells, currency),
            currency=currency,
            text=self._text(cells),
            counterparty=" ".join(self._counterparties(cells)),
            reference=str(columns.cell(cells, "reference")),
        )
        self._open, self._continuations = self._rows[columns.cell(cells, "account") or self._account, currency], 0
        self._open.append(row)

    def _counterparties(self, cells: list[str]) -> list[str]:
        """Banks that have columns for payer and payee fill in both."""
        return [word for column in self._columns.roles.get("counterparty", ()) for word in cells[column].split()]

    def _text(self, cells: list[str]) -> str:
        columns = [column for column in self._columns.roles.get("text", ()) if column < len(cells)]
        return normalize("NFC", " ".join(word for column in columns for word in cells[column].split()))

    def _continue(self, text: str) -> None:
        self._continuations += 1
        if self._continuations > _MAX_CONTINUATIONS:
            raise BadCell(f"over {_MAX_CONTINUATIONS} rows have text and no date or amount. Export the file again.")
        if self._open:
            self._open[-1] = replace(self._open[-1], text=f"{self._open[-1].text} {text}".strip())

    def _keep_balance(self, number: int, cells: list[str]) -> bool:
        side = bank_preamble.balance_side(cells)
        if side == "closing" or (side and side not in self._balances):
            self._balances[side] = number, cells
        return bool(side)

    def _balance(self, side: str, currency: str) -> int | None:
        if side not in self._balances:
            return None
        number, cells = self._balances[side]
        columns = self._columns
        candidates = [columns.cell(cells, "balance"), *columns.money(cells), *reversed(cells)]
        written = next((cell for cell in candidates if is_amount(cell) and not _is_day(cell)), "")
        try:
            amount = self._amounts.minor(written, currency) if written else None
        except BadCell as cause:
            raise refusal(number, cause) from None
        is_debit = number > self._header.number and written == columns.cell(cells, "debit")
        return -abs(amount) if amount and is_debit else amount


def _is_day(cell: str) -> bool:
    return cell.count(".") == 2 and is_date(cell)

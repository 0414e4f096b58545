"""Take the table row by row. A row is an entry, is known to be something else, or stops the reading."""

import re
from collections import defaultdict
from dataclasses import replace
from unicodedata import normalize

from core.tables.amounts import Amounts, currency_code, currency_in, is_amount, is_blank
from core.tables.cells import BadCell, quote_cell
from core.tables.dates import Dates, fit_either_order, is_date
from core.tables.errors import UnreadableFile
from core.tables.headers import is_total, refusal
from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from core.tables.rows import Progress, Row
from reconciliation.formats.bank_table import FORMAT, preamble
from reconciliation.formats.bank_table.columns import Columns
from reconciliation.formats.bank_table.contents import with_contents
from reconciliation.formats.bank_table.entries import Entry, UnknownWord
from reconciliation.formats.bank_table.interpreting import interpret
from reconciliation.formats.bank_table.signs import Signs
from reconciliation.formats.bank_table.summary_rows import Summaries, set_apart
from reconciliation.formats.bank_table.titles import MONEY_ROLES, names_minor_units
from reconciliation.formats.bank_table.words import Words, label_of, mentions_balance
from reconciliation.formats.document import BankFile, Doubt, Statement, UnclearTable

_LIKE_A_DATE = re.compile("[0-9]{1,4}[-./]|[0-9]+$")
_MAX_CONTINUATIONS = 100
_MOST_WORDS = 20


def read_bank_table(columns: Columns, options: ReadOptions, progress: Progress) -> BankFile:
    words, view = Words(options.meanings), columns.view(options)
    unknown: dict[str, None] = {}
    try:
        reader = _Reader(columns, with_contents(columns, words), words, options)
        view, unknown = reader.columns.view(options), reader.unknown_words
        statements = reader.read(progress)
    except (UnreadableFile, UnknownWord) as error:
        asked = {error.word: None} if isinstance(error, UnknownWord) and error.word else {}
        raise UnclearTable(str(error), replace(view, unknown_words=[*asked | unknown][:_MOST_WORDS])) from None
    view = replace(view, unknown_words=[*unknown][:_MOST_WORDS])
    return BankFile(format=FORMAT, statements=statements, notes=reader.left_out, doubts=reader.doubts, table=view)


class _Reader:
    def __init__(self, titled: Columns, columns: Columns, words: Words, options: ReadOptions) -> None:
        header, roles = columns.header, columns.roles
        self.columns, self._titled, self._header, self._words, self._options = columns, titled, header, words, options
        self.left_out: list[LeftOut] = []
        self.doubts: list[Doubt] = []
        self.unknown_words: dict[str, None] = {}
        self._above = [row for row in header.table.head if row[0] < header.number]
        self._notes = [cells for _, cells in self._above]
        money = [column for role in (*MONEY_ROLES, "fee", "balance") for column in roles.get(role, ())]
        days = [column for column, name in enumerate(header.names) if "dat" in name or name == "wertstellung"]
        amounts = Amounts(options.decimal_mark, lambda: header.cells(money))
        self._dates = Dates(options.date_order, lambda: header.cells([*roles["date"], *days]))
        in_minor_units = options.minor_units or any(map(names_minor_units, columns.titles(*MONEY_ROLES)))
        self._signs = Signs(columns, amounts, words, in_minor_units=in_minor_units)
        self._titled_currency = columns.currency
        self._currency = self._titled_currency or preamble.stated_currency(self._notes) or options.currency
        self._account = preamble.stated_account(self._notes)
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        self._written_days: set[str] = set()
        self._balances: dict[str, Row] = {}
        # The entry that a line of text would continue.
        self._open: Entry | None = None
        self._continuations = 0

    def read(self, progress: Progress) -> list[Statement]:
        for number, cells in self._above:
            if not self._keep_balance(number, cells):
                if self.columns.is_entry(cells) and len(cells) > 2:
                    raise refusal(number, BadCell("an entry stands above the header. Move it below, or remove it."))
                self._leave_out(number, "Above the header", cells)
        for number, cells in self._header.rows(progress):
            try:
                self._take(number, self._header.table.stripped(cells))
            except BadCell as cause:
                raise refusal(number, cause) from None
            except UnknownWord as error:
                raise UnknownWord(f"Row {number}: {error}", error.word) from None
        if not self._entries and self._balances and self._currency:
            self._entries[self._currency] = []
        statements = [each for currency, rows in self._entries.items() for each in self._statements(currency, rows)]
        if period := preamble.stated_period(self._notes, self._dates):
            statements = [replace(each, first_day=period[0], last_day=period[1]) for each in statements]
        if fit_either_order(self._written_days):
            written = min(self._written_days)
            read = f"{quote_cell(written)} is read as {self._dates.written(written):%-d %B %Y}"
            self.doubts.append(Doubt(f"The dates fit either order of day and month: {read} (--date-order).", False))
        return statements

    def _statements(self, currency: str, rows: list[Entry]) -> list[Statement]:
        """Stated balances are of use only in a table of one account and currency."""
        is_only = len(self._entries) == 1 and len({row.account for row in rows if not row.label}) <= 1
        entries, stated = set_apart(rows, self._balance("opening", currency) if is_only else None)
        self.left_out += stated.left_out
        self.doubts += stated.doubts
        if not is_only:
            stated = Summaries(None)
        elif "closing" in self._balances:
            stated.closing = self._balance("closing", currency)
        by_account = defaultdict(list)
        for entry in entries:
            by_account[entry.account].append(entry)
        empty = Statement(account=self._account, currency=currency, rows=[])
        statements = [self._statement(replace(empty, account=key), own, stated) for key, own in by_account.items()]
        return statements or [replace(empty, opening=stated.opening, closing=stated.closing)]

    def _statement(self, empty: Statement, entries: list[Entry], stated: Summaries) -> Statement:
        interpreted = interpret(entries, stated.opening, self.columns, self._options)
        self.doubts += interpreted.doubts
        opening, closing = (end and (-end if interpreted.is_owed else end) for end in (stated.opening, stated.closing))
        return replace(
            empty,
            rows=[entry.row() for entry in interpreted.entries],
            opening=opening,
            closing=closing,
            running_balance=interpreted.running_balance if stated.agree else False,
            left_out=interpreted.left_out,
        )

    def _take(self, number: int, cells: list[str]) -> None:
        if not any(cells):
            return
        columns, continued, self._open = self.columns, self._open, None
        day, money = columns.cell(cells, "date"), [cell for cell in columns.money(cells) if not is_blank(cell)]
        if status := self._not_booked(cells):
            self._leave_out(number, f"Not booked: {status}", cells)
        elif is_date(day) and money:
            self._enter_or_keep_balance(number, cells)
        elif self._keep_balance(number, cells):
            pass
        elif is_date(day) and columns.money(cells):
            self._enter(number, cells)
        elif is_date(day):
            if not is_amount(columns.cell(cells, "balance")) or not mentions_balance(cells):
                raise BadCell("the amount is missing. Fill it in, or remove the row.")
            self._leave_out(number, "A balance", cells)
        elif not day and not money and (text := self._text(cells, self._titled)) and not is_total(cells):
            self._continue(number, continued, text)
        elif self._is_note(cells, day, money):
            self._leave_out(number, "A note, a total or a repeated header", cells)
        else:
            self._dates.written(day)
            raise BadCell("it is not an entry. Correct it, or remove it.")

    def _not_booked(self, cells: list[str]) -> str:
        """The word that says so. In a column of all sorts of words, one such as Processing may mean anything."""
        columns, words = self.columns, self._words
        for column in (*columns.roles.get("status", ()), *columns.roles["date"]):
            word = "".join(cells[column : column + 1])
            if words.meaning(word) == "not-booked":
                if column in columns.roles.get("text", ()) and not words.answer(word):
                    cause = f"{quote_cell(word)} may mean that it is not booked. Say whether it is (--meaning)."
                    raise UnknownWord(cause, word)
                return word
        if "balance" in columns.roles and is_blank(columns.cell(cells, "balance")):
            first_word = columns.cell(cells, "text").partition(" ")[0]
            if words.meaning(first_word) == "not-booked":
                return first_word
        return next((cell for cell in columns.cells(cells, "text") if words.answer(cell) == "not-booked"), "")

    def _is_note(self, cells: list[str], day: str, money: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        if self._header.is_repeated_in(cells):
            return True
        if is_total(filled[:1]) or mentions_balance(filled[:1]) or label_of(filled[0]):
            return not day[:1].isdigit()
        if any(map(is_amount, money)) or (len(filled) > 2 and any(map(is_amount, filled))):
            return False
        # An entry that is cut short, or that has another separator, still begins like a date.
        return not _LIKE_A_DATE.match(day or filled[0])

    def _enter_or_keep_balance(self, number: int, cells: list[str]) -> None:
        """A balance's row may lack what every entry has, such as its currency."""
        try:
            self._enter(number, cells)
        except (BadCell, UnknownWord):
            if self.columns.cell(cells, "counterparty") or not self._keep_balance(number, cells):
                raise

    def _enter(self, number: int, cells: list[str]) -> None:
        columns, cells = self.columns, self._header.fit_to_width(cells)
        written = columns.cell(cells, "currency") or next(filter(None, map(currency_in, columns.money(cells))), "")
        if not (written or self._currency):
            raise BadCell("the file does not name the currency. Give its code (--currency).")
        currency = currency_code(self._titled_currency or written or self._currency)
        day, balance = columns.cell(cells, "date"), columns.cell(cells, "balance")
        entry = Entry(
            number=number,
            day=self._dates.written(day).date(),
            account=columns.cell(cells, "account") or self._account,
            currency=currency,
            amount=self._signs.amount(cells, currency),
            fee=self._signs.size(cells, "fee", currency),
            balance=self._signs.figure(balance, currency) if is_amount(balance) else None,
            text=self._text(cells, columns),
            # Banks that have columns for payer and payee fill in both.
            counterparty=" ".join(" ".join(columns.cells(cells, "counterparty")).split()),
            reference=str(columns.cell(cells, "reference")),
        )
        status = self._titled.cell(cells, "status")
        if status and self._words.meaning(status) != "booked":
            entry.unknown_word, self.unknown_words[str(status)] = str(status), None
        entry.label, entry.label_is_alone = self._label(cells)
        self._written_days.add(str(day))
        self._open, self._continuations = entry, 0
        self._entries[currency].append(entry)

    def _label(self, cells: list[str]) -> tuple[str, bool]:
        """The cell that is worded like a balance or a total, and whether the titled columns say nothing else."""
        said = [cell for role in ("text", "counterparty", "reference") for cell in self.columns.cells(cells, role)]
        labels = [cell for cell in said if label_of(cell)]
        labels = labels or [cell for cell in said if mentions_balance([cell]) or is_total([cell])]
        if not labels or self._words.answer(labels[0]):
            return "", False
        others = [cell for role in ("text", "counterparty") for cell in self._titled.cells(cells, role)]
        has_number = any(map(str.isdigit, preamble.DAY.sub("", labels[0])))
        return str(labels[0]), not has_number and all(cell in labels or mentions_balance([cell]) for cell in others)

    def _text(self, cells: list[str], columns: Columns) -> str:
        return normalize("NFC", " ".join(" ".join(columns.cells(cells, "text")).split()))

    def _continue(self, number: int, entry: Entry | None, text: str) -> None:
        self._open, self._continuations = entry, self._continuations + 1
        if self._continuations > _MAX_CONTINUATIONS:
            raise BadCell(f"over {_MAX_CONTINUATIONS} rows have text and no date or amount. Export the file again.")
        if entry:
            entry.text = f"{entry.text} {text}".strip()
        else:
            self._leave_out(number, "Text that follows no entry", [text])

    def _leave_out(self, number: int, cause: str, cells: list[str]) -> None:
        self.left_out.append(LeftOut(f"Row {number}", cause, " ".join(filter(None, cells))[:200]))

    def _keep_balance(self, number: int, cells: list[str]) -> bool:
        side = next((label for label in map(label_of, filter(None, cells)) if label not in ("", "total")), "")
        if side == "closing" or (side == "opening" and side not in self._balances):
            self._balances[side] = number, cells
        if side:
            self._leave_out(number, "A balance", cells)
        return bool(side)

    def _balance(self, side: str, currency: str) -> int | None:
        if side not in self._balances:
            return None
        number, cells = self._balances[side]
        columns = self.columns
        candidates = [columns.cell(cells, "balance"), *columns.money(cells), *reversed(cells)]
        written = next((cell for cell in candidates if is_amount(cell) and not _is_day(cell)), "")
        try:
            amount = self._signs.figure(written, currency) if written else None
        except BadCell as cause:
            raise refusal(number, cause) from None
        is_debit = written == columns.cell(cells, "debit") or "debit" in map(self._words.meaning, cells[1:])
        return -abs(amount) if amount and is_debit and number > self._header.number else amount


def _is_day(cell: str) -> bool:
    return cell.count(".") == 2 and is_date(cell)

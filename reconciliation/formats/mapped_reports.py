"""The report of a provider that has no reader, by what a person has said its columns and its words are."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.tables.amounts import currency_code
from core.tables.cells import BadCell, normalize_name, quote_cell
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.options import ReadOptions
from core.tables.rows import Progress, Table
from core.tables.time_zones import zone_named
from providers.by_report.rows import FORMAT, RowMaker
from providers.reports import Category, ProviderFile, ReportRow
from reconciliation.formats.bank_table.columns import headers_in
from reconciliation.formats.document import TableView, UnclearTable

# By role, the titles that are taken for it until a person says otherwise.
TITLES = {
    "id": "id,transaction id",
    "date": "date,created,created at,transaction date",
    "type": "type,transaction type",
    "gross": "gross,gross amount,amount",
    "fee": "fee,fees",
    "net": "net,net amount",
    "currency": "currency",
    "order": "order,order id,order number",
    "payout": "payout,payout id,settlement,settlement id",
    "payment": "payment id,original id,original transaction id",
}
MEANINGS = {
    "payment": Category.CAPTURE,
    "refund": Category.REFUND,
    "chargeback": Category.CHARGEBACK,
    "fee": Category.FEE,
    "reserve": Category.RESERVE,
    "payout": Category.PAYOUT,
    "other": Category.OTHER,
}
OUTGOING = {Category.REFUND_REVERSAL, Category.PAYOUT_REVERSAL, Category.CHARGEBACK, Category.FEE}
SYNONYMS = {
    "sale": "payment",
    "charge": "payment",
    "capture": "payment",
    "dispute": "chargeback",
    "withdrawal": "payout",
}
MOST_WORDS = 30
SHOWN_ROWS, SHOWN_CHARACTERS = 8, 80


@dataclass(frozen=True, kw_only=True)
class MappedReport(ProviderFile):
    table: TableView


def read_mapped(tables: list[Table], options: ReadOptions, progress: Progress) -> MappedReport:
    headers = [header for table in tables for header in headers_in(table)]
    if not headers:
        raise UnreadableFile("The file is not a table with a row of titles. Use CSV or XLSX.")
    header = max(headers, key=lambda one: (sum(map(one.has, TITLES.values())), sum(map(bool, one.names))))
    columns = _columns(header, options)
    words = _unknown_words(header, columns, options)
    view = _view(header, columns, options, words)
    if not columns.keys() >= {"id", "date"} or not columns.keys() & {"gross", "net"}:
        raise UnclearTable("Say which columns have the id, the date and the gross or net amount (--columns).", view)
    if "currency" not in columns and not options.currency:
        raise UnclearTable("No column has the currency. Choose one, or give the currency (--currency).", view)
    if words:
        raise UnclearTable(f"Say what the type {quote_cell(words[0])} is (--meaning).", view)
    return MappedReport(
        format=FORMAT, rows=_rows(header, columns, options, progress), omissions=header.omissions, table=view
    )


def _columns(header: Header, options: ReadOptions) -> dict[str, int]:
    if unknown := options.mapped.keys() - {*TITLES, "unused"}:
        raise UnreadableFile(f"{quote_cell(min(unknown))} is no role of a report's column. Use: {', '.join(TITLES)}.")
    answered = {column for found in options.mapped.values() for column in found}
    guessed = {role: at for role, titles in TITLES.items() if (at := header.find(titles)) is not None}
    given = {role: found[0] for role, found in options.mapped.items() if role != "unused"}
    columns = {role: at for role, at in guessed.items() if at not in answered} | given
    return {role: at for role, at in columns.items() if at < len(header.titles)}


def _meaning(word: str, options: ReadOptions) -> str:
    name = normalize_name(word)
    name = next((meaning for said, meaning in options.meanings.items() if normalize_name(said) == name), name)
    return SYNONYMS.get(name, name)


def _unknown_words(header: Header, columns: dict[str, int], options: ReadOptions) -> list[str]:
    title = normalize_name(header.titles[columns["type"]]) if "type" in columns else ""
    unknown: dict[str, None] = {}
    for word in map(str.strip, header.cells([columns.get("type")])):
        if word not in unknown and _meaning(word, options) not in (*MEANINGS, "notbooked", "not-booked", title, ""):
            unknown[str(word)] = None
        if len(unknown) == MOST_WORDS:
            break
    return list(unknown)


def _view(header: Header, columns: dict[str, int], options: ReadOptions, words: list[str]) -> TableView:
    roles, width = {at: role for role, at in columns.items()}, len(header.titles)
    rows = [[*cells, *[""] * width][:width] for number, cells in header.table.head if number > header.number]
    return TableView(
        titles=[str(title)[:200] for title in header.titles],
        roles=[roles.get(column, "unused") for column in range(width)],
        rows=[[str(cell)[:SHOWN_CHARACTERS] for cell in cells] for cells in rows[:SHOWN_ROWS]],
        is_recognised=False,
        unknown_words=words,
        options=options,
    )


def _rows(header: Header, columns: dict[str, int], options: ReadOptions, progress: Progress) -> Iterator[ReportRow]:
    amounts = header.amounts(options, *(columns.get(role) for role in ("gross", "fee", "net")))
    dates, zone, maker = header.dates(options, columns["date"]), zone_named(options.time_zone), RowMaker()

    def convert(
        id: str, day: str, word: str, gross: str, fee: str, net: str, currency: str, order: str, payout: str, of: str
    ) -> ReportRow | None:
        written_at, meaning = dates.written(day), _meaning(word, options)
        if word and meaning not in MEANINGS:
            return None
        currency = currency_code(currency or options.currency)
        stated = [amounts.minor(cell, currency) if cell else None for cell in (gross, fee, net)]
        amount, charged = _gross_and_fee(*stated)
        category = MEANINGS[meaning] if word else Category.CAPTURE
        return maker.row(
            category,
            id=str(id),
            type=str(word),
            written_at=written_at,
            occurred_at=dates.instant(day, zone),
            currency=currency,
            gross=amount,
            fee=charged,
            payment=str(of),
            order=str(order),
            payout=str(payout),
        )

    cells = [columns.get(role) for role in TITLES]
    return _with_signs(filter(None, header.records(convert, cells, dated_by=columns["date"], progress=progress)))


def _with_signs(rows: Iterator[ReportRow]) -> Iterator[ReportRow]:
    """A positive refund is one that came back. In a file without any minus sign, it is more likely not."""
    has_minus, outgoing = False, ""
    for row in rows:
        has_minus |= row.gross < 0
        outgoing = outgoing or row.type * (row.gross > 0 and row.category in OUTGOING)
        yield row
    if outgoing and not has_minus:
        raise UnreadableFile(
            f"No amount is negative, not even for {quote_cell(outgoing)}. Give money that leaves a minus sign."
        )


def _gross_and_fee(gross: int | None, fee: int | None, net: int | None) -> tuple[int, int]:
    """Reports differ in a fee's sign. Without both other amounts to tell it by, a fee is taken to be charged."""
    if gross is not None and net is not None:
        if fee is not None and abs(gross - net) != abs(fee):
            raise BadCell("the gross amount less the fee is not the net. Check which column is which (--columns).")
        return gross, gross - net
    if gross is None and net is None and fee is None:
        raise BadCell("the amount is missing. Fill it in, or export the file again.")
    charged = abs(fee or 0)
    return (gross if gross is not None else 0 if net is None else net + charged), charged

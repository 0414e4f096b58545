"""Mollie's settlement export, in English or Dutch. It has no row for the payout, which is the sum of its rows."""

import re
from collections.abc import Iterator

from core.tables.amounts import currency_code
from core.tables.cells import normalize_name
from core.tables.headers import Header
from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from core.tables.time_zones import zone_named
from providers.by_report.rows import FORMAT, RowMaker
from providers.reports import Category, ProviderFile, ReportRow

may_be_a_statement = True

_DATE, _AMOUNT, _SETTLED = "Date,Datum", "Amount,Bedrag", "Settlement amount,Uitbetalingsbedrag"
_PAYOUT = "Settlement reference,Uitbetalingsreferentie"
_COLUMNS = (
    *(_DATE, "ID", "Currency,Valuta", _AMOUNT, "Description,Omschrijving"),
    *("Settlement currency,Uitbetalingsvaluta", _SETTLED, _PAYOUT),
)
_PREFIXES = {"tr": Category.CAPTURE, "cpt": Category.CAPTURE, "re": Category.REFUND, "chb": Category.CHARGEBACK}


def recognises(header: Header) -> bool:
    return header.has("ID", _SETTLED, _PAYOUT)


def read(header: Header, options: ReadOptions, progress: Progress) -> ProviderFile:
    header.require("Mollie export", *_COLUMNS)
    return ProviderFile(format=FORMAT, rows=_rows(header, options, progress))


def _rows(header: Header, options: ReadOptions, progress: Progress) -> Iterator[ReportRow]:
    amounts, dates = header.amounts(options, _AMOUNT, _SETTLED), header.dates(options, _DATE)
    zone, maker = zone_named(options.time_zone), RowMaker()

    def convert(
        day: str, id: str, paid_in: str, paid: str, text: str, currency: str, settled: str, payout: str
    ) -> ReportRow | LeftOut:
        written_at = dates.written(day)
        if not payout:
            return LeftOut(id, "It is in no settlement yet", f"{day} {text} {paid} {paid_in}")
        currency = currency_code(currency)
        paid_in = currency_code(paid_in) if paid_in else currency
        gross, named = amounts.required(settled, currency), re.search(r"\btr_[A-Za-z0-9]+", text)
        return maker.row(
            _category(id, text),
            id=str(id),
            type="",
            written_at=written_at,
            occurred_at=dates.instant(day, zone),
            currency=currency,
            gross=gross,
            paid=(abs(amounts.minor(paid, paid_in)) * (-1 if gross < 0 else 1), paid_in) if paid else None,
            payment=str(id) if id.startswith("tr_") else named[0] if named else "",
            order=str(text),
            payout=str(payout),
        )

    for row in header.records(convert, _COLUMNS, dated_by=_DATE, progress=progress):
        if isinstance(row, LeftOut):
            header.omissions.rows.append(row)
        else:
            yield row


def _category(id: str, text: str) -> Category:
    """Fees and reserves are lump sums without an id."""
    if id:
        return _PREFIXES.get(id.partition("_")[0], Category.OTHER)
    return Category.RESERVE if "reserv" in normalize_name(text) else Category.FEE

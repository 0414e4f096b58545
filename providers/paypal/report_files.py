"""PayPal's Activity download and its monthly statement, in English, German and French."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from core.money import format_money
from core.tables.amounts import currency_code
from core.tables.cells import BadCell, normalize_name
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from core.tables.time_zones import zone_abbreviated, zone_named
from providers.paypal import kinds
from providers.reports import ProviderFile, ReportRow

# People also keep PayPal as a bank account, and import these files there.
may_be_a_statement = True

_DATE, _ZONE = "Date,Datum", "TimeZone,Zeitzone,Fuseau horaire"
_ID = "Transaction ID,Transaktionscode,Numéro de transaction,N° de transaction"
_TYPE, _CURRENCY = "Type,Typ,Description,Beschreibung", "Currency,Währung,Devise"
_GROSS, _FEE, _NET = "Gross,Brutto,Avant commission,Brut", "Fee,Gebühr,Entgelt,Commission,Frais", "Net,Netto"
_BALANCE = "Balance,Guthaben,Solde"
_REQUIRED = (_DATE, "Time,Uhrzeit,Heure", _ZONE, _TYPE, _CURRENCY, _GROSS, _FEE, _NET, _ID)
_OPTIONAL = (
    "Reference Txn ID,Zugehöriger Transaktionscode,Numéro de la transaction de référence",
    "Invoice Number,Invoice ID,Rechnungsnummer,Numéro de facture",
    "Custom Number,Zollnummer,Numéro de client",
    _BALANCE,
    "Balance Impact,Auswirkung auf Guthaben,Impact sur le solde",
)


def recognises(header: Header) -> bool:
    return header.has(_ID, _ZONE, _GROSS)


def read(header: Header, options: ReadOptions, progress: Progress) -> ProviderFile:
    header.require("PayPal download", *_REQUIRED)
    return ProviderFile(format="paypal", rows=_rows(header, options, progress))


def _rows(header: Header, options: ReadOptions, progress: Progress) -> Iterator[ReportRow]:
    amounts, dates = header.amounts(options, _GROSS, _FEE, _NET, _BALANCE), header.dates(options, _DATE)
    given_zone, balances = zone_named(options.time_zone), _Balances()

    def convert(
        day: str,
        time: str,
        zone: str,
        words: str,
        currency: str,
        written_gross: str,
        written_fee: str,
        written_net: str,
        id: str,
        parent: str,
        invoice: str,
        custom: str,
        balance: str,
        impact: str,
    ) -> ReportRow | LeftOut:
        local = dates.written(f"{dates.written(day):%Y-%m-%d} {time.rpartition(' ')[2] if '-' in time else time}")
        kind = kinds.by_words(words)
        if kind.category is None or normalize_name(impact) == "memo":
            return LeftOut(id, "It does not move the balance", f"{day} {words} {written_gross} {currency}")
        if not id or not words:
            raise BadCell("the transaction id or the type is missing. Download the file again.")
        currency = currency_code(currency)
        gross, fee = amounts.required(written_gross, currency), amounts.minor(written_fee, currency)
        if gross + fee != amounts.required(written_net, currency):
            raise BadCell("the gross amount and the fee do not add up to the net. Use the original download.")
        at = datetime.combine(local, local.time(), zone_abbreviated(zone, local, given_zone)).astimezone(UTC)
        links = {"parent": str(parent), "invoice": str(invoice), "custom": str(custom)}
        row = kinds.movement(kind, str(id), at=at, currency=currency, gross=gross, fee=fee, **links)
        balances.note(row, amounts.minor(balance, currency) if balance else None)
        return row

    for row in header.records(convert, _REQUIRED + _OPTIONAL, dated_by=_DATE, progress=progress):
        if isinstance(row, LeftOut):
            header.omissions.rows.append(row)
        else:
            yield row
    balances.check()


class _Balances:
    """In a whole file, each balance but the last is the one from which another row starts, in whatever order."""

    def __init__(self) -> None:
        self._open_ends: Counter[tuple[str, int]] = Counter()
        self._seen: set[int] = set()
        self._is_stated = True

    def note(self, row: ReportRow, balance: int | None) -> None:
        self._is_stated &= balance is not None
        if balance is not None and hash(row.key) not in self._seen:
            self._seen.add(hash(row.key))
            self._open_ends[row.currency, balance] += 1
            self._open_ends[row.currency, balance - row.net] -= 1

    def check(self) -> None:
        ends = sorted((+self._open_ends).elements())
        for currency, count in Counter(currency for currency, _ in ends).items() if self._is_stated else ():
            if count > 1:
                some = " and ".join([format_money(amount, code) for code, amount in ends if code == currency][:2])
                raise UnreadableFile(
                    f"Rows are missing: none goes on from the balances {some}. Download the file again, with the "
                    "transaction type “Balance affecting”."
                )

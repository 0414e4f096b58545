"""DATEV's EXTF Buchungsstapel, version 13."""

from collections.abc import Iterator
from datetime import date

from accounting.general_ledger.formats.batch import Batch, Line, Transaction
from core.errors import Refusal
from core.money import EXPONENTS, to_major
from core.spreadsheets import as_text
from ledger.models import AccountKind

MOST_ROWS = 99_999
COLUMNS = [
    *("Umsatz (ohne Soll/Haben-Kz)", "Soll/Haben-Kennzeichen", "WKZ Umsatz", "Kurs", "Basis-Umsatz"),
    *("WKZ Basis-Umsatz", "Konto", "Gegenkonto (ohne BU-Schlüssel)", "BU-Schlüssel", "Belegdatum", "Belegfeld 1"),
    *("Belegfeld 2", "Skonto", "Buchungstext", "Postensperre", "Diverse Adressnummer", "Geschäftspartnerbank"),
    *("Sachverhalt", "Zinssperre", "Beleglink"),
    *(f"Beleginfo - {part} {n}" for n in range(1, 9) for part in ("Art", "Inhalt")),
    *("KOST1 - Kostenstelle", "KOST2 - Kostenstelle", "Kost-Menge", "EU-Land u. UStID (Bestimmung)"),
    *("EU-Steuersatz (Bestimmung)", "Abw. Versteuerungsart", "Sachverhalt L+L", "Funktionsergänzung L+L"),
    *("BU 49 Hauptfunktionstyp", "BU 49 Hauptfunktionsnummer", "BU 49 Funktionsergänzung"),
    *(f"Zusatzinformation{part} {n}" for n in range(1, 21) for part in (" - Art", "- Inhalt")),
    *("Stück", "Gewicht", "Zahlweise", "Forderungsart", "Veranlagungsjahr", "Zugeordnete Fälligkeit", "Skontotyp"),
    *("Auftragsnummer", "Buchungstyp", "USt-Schlüssel (Anzahlungen)", "EU-Land (Anzahlungen)"),
    *("Sachverhalt L+L (Anzahlungen)", "EU-Steuersatz (Anzahlungen)", "Erlöskonto (Anzahlungen)", "Herkunft-Kz"),
    *("Buchungs GUID", "KOST-Datum", "SEPA-Mandatsreferenz", "Skontosperre", "Gesellschaftername"),
    *("Beteiligtennummer", "Identifikationsnummer", "Zeichnernummer", "Postensperre bis"),
    *("Bezeichnung SoBil-Sachverhalt", "Kennzeichen SoBil-Buchung", "Festschreibung", "Leistungsdatum"),
    *("Datum Zuord. Steuerperiode", "Fälligkeit", "Generalumkehr (GU)", "Steuersatz", "Land", "Abrechnungsreferenz"),
    *("BVV-Position", "EU-Land u. UStID (Ursprung)", "EU-Steuersatz (Ursprung)", "Abw. Skontokonto"),
]
# Counted from 1, as DATEV does. These are quoted even when empty.
TEXT_COLUMNS = {2, 3, 6, 9, 11, 12, 14, 16, *range(20, 39), 40, 42, *range(48, 88), 91, 95, 96, 98, 102, 103, 105, 107}
TEXT_COLUMNS |= {109, 110, 112, 118, 120, 121, 123}
# In the header and in each row. A 1, or nothing, would lock the whole batch as it is imported.
NOT_LOCKED = "0"


def write(batch: Batch) -> bytes:
    rows = [_header(batch), COLUMNS, *(row for one in batch.transactions for row in _bookings(one, batch))]
    return "".join(";".join(row) + "\r\n" for row in rows).encode("cp1252", "replace")


def _header(batch: Batch) -> list[str]:
    settings = batch.settings
    if not (settings.datev_consultant and settings.datev_client):
        raise Refusal(
            "DATEV needs a Beraternummer and a Mandantennummer. Give them in the export settings and, if the month "
            "is closed, make a new revision of it."
        )
    if EXPONENTS[batch.currency] != 2:
        raise Refusal(f"DATEV takes two decimals, and {batch.currency} does not have two.")
    begins, ends = (
        date(day.year - (day.month < settings.first_month), settings.first_month, 1)
        for day in (batch.first, batch.last)
    )
    if begins != ends:
        raise Refusal(f"DATEV's dates have no year, and a fiscal year begins on {ends}. Export the two years apart.")
    return [
        *('"EXTF"', "700", "21", '"Buchungsstapel"', "13", f"{batch.made_at:%Y%m%d%H%M%S%f}"[:17], ""),
        *('"TB"', '"Tillbook"', '""', str(settings.datev_consultant), str(settings.datev_client)),
        *(f"{begins:%Y%m%d}", str(settings.datev_account_length), f"{batch.first:%Y%m%d}", f"{batch.last:%Y%m%d}"),
        *(f'"Zahlungen {batch.first:%d.%m.}-{batch.last:%d.%m.%Y}"', '""', "1", "0", NOT_LOCKED, f'"{batch.currency}"'),
        *("", '""', "", "", f'"{settings.datev_chart}"', "", "", '""', '""'),
    ]


def _bookings(one: Transaction, batch: Batch) -> Iterator[list[str]]:
    """A booking has two accounts, so each line is paired with the clearing account, or else with the largest."""
    clearing = max(one.lines, key=lambda line: (line.account == AccountKind.RECEIVABLE, abs(line.amount)))
    for line in (line for line in one.lines if _code(line, batch) != _code(clearing, batch)):
        values = {
            1: f"{to_major(abs(line.amount), one.currency):f}".replace(".", ","),
            2: "S" if line.amount > 0 else "H",
            7: line.code,
            8: clearing.code,
            10: f"{one.day:%d%m}",
            11: one.number,
            14: as_text(f"{line.description}: {one.text}", other_separator=",")[:60],
            21: "Tillbook",
            22: as_text(one.text, other_separator=",")[:210],
            114: NOT_LOCKED,
        }
        cells = ((number, values.get(number, "")) for number in range(1, len(COLUMNS) + 1))
        yield [_quoted(value) if number in TEXT_COLUMNS else value for number, value in cells]


def _code(line: Line, batch: Batch) -> str:
    """A customer's or a supplier's account has one digit more than a ledger account."""
    most = batch.settings.datev_account_length + 1
    if not (line.code.isascii() and line.code.isdigit() and len(line.code) <= most):
        raise Refusal(
            f"DATEV takes account codes of up to {most} digits, and that of {line.description} is “{line.code}”."
        )
    return line.code


def _quoted(text: str) -> str:
    return '"' + "".join(character for character in text if character.isprintable()).replace('"', '""') + '"'

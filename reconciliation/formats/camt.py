"""ISO 20022 camt.052, 053 and 054. Elements are found by local name, so every version reads alike."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from io import BytesIO

from lxml import etree
from lxml.etree import _Element as Element

from core.tables.omissions import LeftOut
from core.tables.options import ReadOptions
from reconciliation.formats.bank_fields import (
    collapse_spaces,
    currency_of,
    day_of,
    join_text,
    join_wrapped_lines,
    minor_units,
    quoted,
    refusal,
)
from reconciliation.formats.document import BankRow, Statement

MESSAGE = re.compile(r"BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)|xsd:camt\.05[234]\.")
NOT_BOOKED = ("PDNG", "INFO", "FUTR")
# Elements that say nothing to a person or to a match, or that the row holds already.
NOT_TEXT = {"PstlAdr", "SchmeNm", "Issr", "Domn", "CdtDbtInd", "ChrgInclInd", "Sts", "BookgDt", "ValDt", "Avlbty"}


@dataclass(frozen=True)
class Balance:
    kind: str
    amount: int
    day: date | None


def recognises(head: str) -> bool:
    return bool(re.match(r"\s*.{0,3}<", head[:1024]) and MESSAGE.search(head))


def read(text: str, options: ReadOptions) -> list[Statement]:
    """Each entry is dropped from the tree once read, since a tree takes ten times the memory of its file."""
    body = text.lstrip()
    events = etree.iterparse(
        BytesIO(body.encode()),
        tag=("{*}Ntry", "{*}Stmt", "{*}Rpt", "{*}Ntfctn"),
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    statements: list[Statement] = []
    rows: list[BankRow] = []
    left_out: list[LeftOut] = []
    account_currency: str | None = None
    try:
        for _, element in events:
            if _name(element) != "Ntry":
                statements += _statements(element, rows, left_out, options)
                rows, left_out, account_currency = [], [], None
            elif _is_booked(element):
                if account_currency is None:
                    account_currency = _text(element, "../Acct/Ccy")
                rows.append(_row(element, account_currency, options))
            else:
                left_out.append(LeftOut(f"Line {_line(element)}", "Not booked", join_text(_words(element))[:200]))
            element.clear()
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:  # type: ignore[attr-defined]
            raise MemoryError from error
        raise refusal(error.lineno or 1, "the XML is damaged or cut short") from error
    if rows:
        raise refusal(body.count("\n") + 1, "the file ends with entries that belong to no statement")
    return statements


def _statements(
    report: Element, rows: list[BankRow], left_out: list[LeftOut], options: ReadOptions
) -> Iterator[Statement]:
    """One for each currency, as an account may hold several."""
    stated = _text(report, "Acct/Ccy")
    balances: dict[str, list[Balance]] = defaultdict(list)
    for element in report.iterfind("{*}Bal"):
        kind = _text(element, "Tp/CdOrPrtry/Cd", "Tp/Cd", "Tp/CdOrPrtry/Prtry")
        if kind in ("OPBD", "PRCD", "CLBD", "ITBD"):
            amount, currency = _signed_amount(element, stated, options)
            balances[currency].append(Balance(kind, amount, _day(element, "Dt/Dt", "Dt/DtTm")))
    currencies = list(dict.fromkeys([*balances, *(row.currency for row in rows)]))
    if not currencies and (stated or options.currency):
        currencies = [currency_of(stated, options, _line(report))]
    for currency in currencies:
        opening, closing = _ends(balances[currency])
        yield Statement(
            account=_text(report, "Acct/Id/IBAN", "Acct/Id/Othr/Id", "Acct/Id/BBAN", "Acct/Id/PrtryAcct/Id"),
            currency=currency,
            rows=[row for row in rows if row.currency == currency],
            opening=opening.amount if opening else None,
            closing=closing.amount if closing else None,
            first_day=(opening.day if opening else None) or _day(report, "FrToDt/FrDtTm"),
            last_day=(closing.day if closing else None) or _day(report, "FrToDt/ToDtTm"),
            is_interim=_name(report) != "Stmt",
            left_out=left_out if currency == currencies[0] else [],
        )


def _ends(balances: list[Balance]) -> tuple[Balance | None, Balance | None]:
    """Interim balances (ITBD) stand in at the ends of a page or of an intraday report."""
    ordered = sorted(balances, key=lambda balance: balance.day or date.min)
    opened, previous, closed, interim = (
        [balance for balance in ordered if balance.kind == kind] for kind in ("OPBD", "PRCD", "CLBD", "ITBD")
    )
    closing = closed[-1] if closed else interim.pop() if interim else None
    return next(iter(opened + previous + interim), None), closing


def _is_booked(entry: Element) -> bool:
    status = _text(entry, "Sts/Cd", "Sts/Prtry", "Sts").upper()
    if status != "BOOK" and status not in NOT_BOOKED:
        raise refusal(_line(entry), f"the status {quoted(status)} does not say whether the entry is booked")
    return status == "BOOK"


def _row(entry: Element, account_currency: str, options: ReadOptions) -> BankRow:
    """Only the entry's own amount moved the account. A detail's may be a part, a net or a foreign amount."""
    amount, currency = _signed_amount(entry, account_currency, options)
    booked_on = _day(entry, "BookgDt/Dt", "BookgDt/DtTm", "ValDt/Dt", "ValDt/DtTm")
    if booked_on is None:
        raise refusal(_line(entry), "a booked entry has no date")
    # A reversal keeps the parties of the payment that it undoes.
    reversal = _text(entry, "RvslInd") in ("true", "1")
    party = "Dbtr" if (amount > 0) != reversal else "Cdtr"
    names = [
        _text(detail, f"RltdPties/{party}/Nm", f"RltdPties/{party}/Pty/Nm")
        for detail in entry.iterfind("{*}NtryDtls/{*}TxDtls")
    ]
    return BankRow(
        booked_on=booked_on,
        amount=amount,
        currency=currency,
        text=join_text(word for child in entry if _name(child) != "Amt" for word in _words(child)),
        counterparty=", ".join(name for name in dict.fromkeys(names) if name),
        reference=_text(entry, "AcctSvcrRef", "NtryRef", "NtryDtls/TxDtls/Refs/AcctSvcrRef"),
        # NtryRef is only a place in the file, and Swiss banks write the creditor's own account there.
        reference_is_unique=bool(_text(entry, "AcctSvcrRef")),
    )


def _words(element: Element, label: str = "") -> Iterator[str]:
    name = _name(element)
    value = (element.text or "").strip()
    if name in NOT_TEXT:
        return
    if name == "RvslInd":
        yield "reversal" if value in ("true", "1") else ""
    elif currency := element.get("Ccy"):
        yield f"{label}{value} {currency}"
    else:
        yield value
    if name == "RmtInf":
        yield join_wrapped_lines([line.text or "" for line in element.iterfind("{*}Ustrd")])
    for child in element:
        if name != "RmtInf" or _name(child) != "Ustrd":
            yield from _words(child, "charges " if name == "Chrgs" else label)


def _signed_amount(parent: Element, account_currency: str, options: ReadOptions) -> tuple[int, str]:
    """The sign is that of CdtDbtInd alone, which on a reversal already gives the way the money went."""
    element = parent.find("{*}Amt")
    direction = _text(parent, "CdtDbtInd")
    if element is None or direction not in ("CRDT", "DBIT"):
        raise refusal(_line(parent), f"{_name(parent)} lacks its amount or its CRDT or DBIT mark")
    currency = currency_of(element.get("Ccy") or account_currency, options, _line(element))
    amount = minor_units((element.text or "").strip(), currency, _line(element))
    if amount < 0:
        raise refusal(_line(element), f"the amount has both a minus sign and the mark {direction}")
    return (amount if direction == "CRDT" else -amount), currency


def _day(parent: Element, *paths: str) -> date | None:
    written = _text(parent, *paths)
    return day_of(written, _line(parent)) if written else None


def _text(parent: Element, *paths: str) -> str:
    """The text at the first of the paths that has any."""
    for path in paths:
        if value := collapse_spaces(parent.findtext(("{*}" + path.replace("/", "/{*}")).replace("{*}..", "..")) or ""):
            return value
    return ""


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _line(element: Element) -> int:
    line: object = element.sourceline
    return line if isinstance(line, int) else 1

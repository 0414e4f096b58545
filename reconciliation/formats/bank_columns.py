"""Which column of a bank's table is which: by the names that banks use, or by a mapping."""

import re
from dataclasses import dataclass

from core.money import EXPONENTS
from core.tables.amounts import currency_in, is_amount
from core.tables.cells import normalize_name, normalize_names, quote_cell
from core.tables.dates import is_date
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.options import ReadOptions
from core.tables.rows import Table
from reconciliation.formats.document import COLUMN_ROLES

# Within a role, an earlier name wins: the booking date comes before the value date.
_NAMES = {
    "date": normalize_names(
        "booking date,date booked,booked,book date,posting date,posted date,post date,date posted,completed date,"
        "date completed,entry date,buchungstag,buchungsdatum,buchung,date de comptabilisation,date comptable,"
        "boekdatum,boekingsdatum,fecha contable,data contabile,bokföringsdag,bokföringsdatum,bogføringsdato,"
        "bokføringsdato,kirjauspäivä,data księgowania,记账日期,date,datum,fecha,data,dato,tarih,日期,日付,"
        "transaction date,trans date,txn date,date opération,date d'opération,date de l'opération,transactiedatum,"
        "fecha operación,fecha de operación,data operazione,data movimento,data mov,data lançamento,data operacji,"
        "transaktionsdatum,işlem tarihi,交易日期,交易时间,取引日,date time,date (UTC),value date,wertstellung,"
        "valutadatum,date de valeur,date valeur,fecha valor,data valuta,data valor,rentedatum"
    ),
    "amount": normalize_names(
        "amount,transaction amount,net amount,net,betrag,umsatz,buchungsbetrag,montant,bedrag,transactiebedrag,importe,"
        "monto,importo,valor,montante,belopp,beløb,beløp,määrä,kwota,kwota operacji,částka,tutar,"
        "金额,交易金额,金額,value"
    ),
    "debit": normalize_names(
        "debit,debits,debit amount,amount debit,withdrawal,withdrawals,withdrawal amount,withdrawal amt,paid out,"
        "money out,outflow,out,soll,belastung,ausgang,lastschrift,af,debet,cargo,cargos,debe,débito,addebiti,addebito,"
        "dare,uscite,uttag,obciążenia,borç,支出,支出金额,借方金额,借方发生额,出金,出金額"
    ),
    "credit": normalize_names(
        "credit,credits,credit amount,amount credit,deposit,deposits,deposit amount,deposit amt,paid in,money in,"
        "inflow,in,haben,gutschrift,eingang,bij,abono,abonos,haber,crédito,accrediti,accredito,avere,entrate,"
        "insättning,uznania,alacak,收入,收入金额,贷方金额,贷方发生额,入金,入金額"
    ),
    "direction": normalize_names(
        "direction,debit/credit,credit/debit,dr/cr,cr/dr,d/c,c/d,credit debit indicator,debit credit indicator,"
        "debit or credit,soll/haben,s/h,soll/haben-kennzeichen,af bij,bij/af,debet/credit,sens,借贷标志,收/支"
    ),
    "currency": normalize_names(
        "currency,currency code,account currency,ccy,curr,währung,waehrung,whg,devise,monnaie,monn,munt,muntsoort,"
        "moneda,divisa,moeda,waluta,měna,para birimi,币种,通貨"
    ),
    "text": normalize_names(
        "description,transaction description,narrative,narration,particulars,details,detail,transaction details,memo,"
        "text,label,notes,message,remarks,purpose,payment reference,remittance information,reference,end to end id,"
        "verwendungszweck,vwz,buchungstext,beschreibung,umsatztext,kundenreferenz (end-to-end),libellé,"
        "libellé opération,communication,motif,référence,omschrijving,mededelingen,betalingskenmerk,concepto,"
        "descripción,referencia,descrizione,causale,descrição,histórico,tekst,beskrivning,viesti,tytuł,opis,"
        "opis operacji,aç\u0131klama,摘要,备注,附言,用途"
    ),
    "counterparty": normalize_names(
        "counterparty,counterparty name,payee,payer,payer name,payee name,partner name,beneficiary,name,merchant,"
        "auftraggeber/empfänger,beguenstigter/zahlungspflichtiger,begünstigter/zahlungspflichtiger,"
        "begünstigter/auftraggeber,name zahlungsbeteiligter,zahlungspflichtige*r,zahlungsempfänger*in,auftraggeber,"
        "empfänger,auftraggeber/begünstigter,contrepartie,bénéficiaire,tiers,naam/omschrijving,naam tegenpartij,naam,"
        "beneficiario,ordenante,controparte,kontrahent,对方户名"
    ),
    "reference": normalize_names(
        "transaction id,bank reference,transaction reference,transaction number,reference number,operation number,"
        "n° de transaction,transaktions-nr,referenz,volgnr,id,流水号,交易流水号,reference,référence,referencia"
    ),
    "status": normalize_names("status,state,statut,état,estado,stato,状态"),
    "balance": normalize_names(
        "balance,running balance,running bal,saldo,kontostand,solde,saldo nach buchung,余额,残高"
    ),
    "account": normalize_names("auftragskonto,iban auftragskonto,iban/bban"),
}
_ANY_OF = ("text", "counterparty")
_MONEY_ROLES = ("amount", "debit", "credit")
_UNIT = re.compile(r"(?:\b(?:in|en)\s+)?(?:(?<![A-Za-z])([A-Za-z]{3})|([€£$]|\beuros?))\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    header: Header
    roles: dict[str, list[int]]
    # Named in the title of an amount's column, as in `Withdrawals (SGD)`.
    currency: str = ""
    is_mapped: bool = False

    def cell(self, cells: list[str], role: str) -> str:
        """The first of the role's cells that has anything in it."""
        for column in self.roles.get(role, ()):
            if column < len(cells) and cells[column]:
                return cells[column]
        return ""

    def money(self, cells: list[str]) -> list[str]:
        return [cell for role in _MONEY_ROLES if (cell := self.cell(cells, role))]

    def is_entry(self, cells: list[str]) -> bool:
        return is_date(self.cell(cells, "date")) and any(map(is_amount, self.money(cells)))


def named_columns(header: Header) -> Columns | None:
    roles = _roles(header)
    if "debit" in roles and "credit" in roles:
        roles.pop("amount", None)
    elif "amount" in roles:
        roles.pop("debit", None)
        roles.pop("credit", None)
    else:
        return None
    if "date" not in roles or any(len(roles.get(role, ())) > 1 for role in _MONEY_ROLES):
        return None
    money = [column for role in _MONEY_ROLES for column in roles.get(role, ())]
    roles["date"] = roles["date"][:1]
    if "currency" in roles:
        # Some banks follow both the amount and the balance with a currency.
        roles["currency"] = [max(money) + 1 if max(money) + 1 in roles["currency"] else roles["currency"][0]]
    elif (valuta := header.find("valuta")) is not None and _holds_currencies(header, valuta):
        # The currency in Dutch, Italian and Swedish, and the value date in German.
        roles["currency"] = [valuta]
    if header.has("Started Date", "Completed Date") and (fee := header.find("Fee")) is not None:
        # Revolut takes its fee on top of the amount.
        roles["fee"] = [fee]
    return Columns(header, roles, _titled_currency(header, roles))


def mapped_columns(table: Table, options: ReadOptions) -> Columns | None:
    """None if no row has a date and an amount where the mapping says."""
    _check_mapping(options)
    roles = {role: [column] for role, column in options.columns.items()}
    bare = Columns(Header(table, 0, []), roles)
    first = next((index for index, (_, cells) in enumerate(table.head) if bare.is_entry(cells)), None)
    if first is None:
        return None
    width = len(table.head[first][1])
    if max(options.columns.values()) >= max(len(cells) for _, cells in table.head):
        return None
    header = Header(table, 0, [""] * width)
    for number, cells in table.head[:first]:
        titles = [bare.cell(cells, "date"), *bare.money(cells)]
        if len(titles) > 1 and all(titles) and not any(is_amount(title) or is_date(title) for title in titles):
            header = Header(table, number, cells + [""] * (width - len(cells)))
    named = _roles(header)
    roles |= {role: named[role] for role in ("status", "balance") if role in named}
    return Columns(header, roles, _titled_currency(header, roles), is_mapped=True)


def _check_mapping(options: ReadOptions) -> None:
    for role, column in options.columns.items():
        if role not in COLUMN_ROLES or column < 0:
            raise UnreadableFile(
                f"{quote_cell(role)} cannot be column {column}. Map {', '.join(COLUMN_ROLES)} to numbers from 0."
            )
    money = [role for role in _MONEY_ROLES if role in options.columns]
    if "date" not in options.columns or money not in (["amount"], ["debit", "credit"]):
        raise UnreadableFile("The mapping is incomplete. Give date, and either amount or both debit and credit.")
    if len({options.columns[role] for role in ("date", *money)}) <= len(money):
        raise UnreadableFile("The mapping uses a column twice. Give the date and each amount a column of its own.")


def _roles(header: Header) -> dict[str, list[int]]:
    bare = [normalize_name(_without_unit(title)[0]) for title in header.titles]
    roles = {}
    for role, known in _NAMES.items():
        if role in _ANY_OF:
            found = [column for column, name in enumerate(header.names) if name.rstrip("0123456789") in known]
            # By name, so that the order of the columns does not change the text.
            found.sort(key=lambda column: _rank(header.names[column], known))
        else:
            titles = bare if role in (*_MONEY_ROLES, "balance") else header.names
            best = next((name for name in known if name in titles), None)
            found = [column for column, name in enumerate(titles) if name == best]
        if found:
            roles[role] = found
    return roles


def _rank(name: str, known: tuple[str, ...]) -> tuple[int, int, str]:
    return known.index(name.rstrip("0123456789")), len(name), name


def _without_unit(title: str) -> tuple[str, str]:
    title = title[:100]
    if match := _UNIT.search(title):
        code, symbol = (part.upper() for part in match.groups(""))
        if symbol or code in EXPONENTS:
            return title[: match.start()], code or ("EUR" if symbol.startswith("EURO") else currency_in(f"1 {symbol}"))
    return title, ""


def _titled_currency(header: Header, roles: dict[str, list[int]]) -> str:
    columns = [column for role in _MONEY_ROLES for column in roles.get(role, ()) if column < len(header.titles)]
    codes = {_without_unit(header.titles[column])[1] for column in columns} - {""}
    if len(codes) > 1:
        raise UnreadableFile(
            f"Row {header.number}: debits and credits are in different currencies. Correct the header."
        )
    return codes.pop() if codes else ""


def _holds_currencies(header: Header, column: int) -> bool:
    return any("".join(cells[column : column + 1]).upper() in EXPONENTS for _, cells in header.table.head)

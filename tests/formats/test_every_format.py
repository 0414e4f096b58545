"""One small file of our own for each format, told by its content and totalled as `tillbook inspect` does it.

In each, 100.00 EUR comes in and 25.50 EUR goes out.
"""

import pytest

from reconciliation.formats.reading import read_file
from reconciliation.inspection import summarise

STRIPE = """\
balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category
txn_1,2026-03-14 09:30:00,eur,101.75,1.75,100.00,charge
txn_2,2026-03-14 17:05:00,eur,-25.50,0.00,-25.50,refund
"""
ADYEN = """\
Merchant Account,Psp Reference,Creation Date,TimeZone,Type,Modification Reference,Net Currency,Net Debit (NC),\
Net Credit (NC),Commission (NC),Batch Number
Shop,P1,2026-03-14 09:30:00,CET,Settled,C1,EUR,,100.00,1.75,7
Shop,P1,2026-03-14 17:05:00,CET,Refunded,R1,EUR,25.50,,,7
"""
PAYPAL = """\
Date,Time,TimeZone,Type,Currency,Gross,Fee,Net,Transaction ID,Balance
14/03/2026,09:30:00,CET,Website Payment,EUR,101.75,-1.75,100.00,1AA,100.00
14/03/2026,17:05:00,CET,Payment Refund,EUR,-25.50,0.00,-25.50,2BB,74.50
"""
# The same rows under the other titles, by language and by download.
PAYPAL_VARIANTS = {
    "English statement": "Date;Time;TimeZone;Description;Currency;Gross;Fee;Net;Transaction ID;Balance",
    "German activity": "Datum;Uhrzeit;Zeitzone;Typ;Währung;Brutto;Gebühr;Netto;Transaktionscode;Guthaben",
    "German statement": "Datum;Uhrzeit;Zeitzone;Beschreibung;Währung;Brutto;Entgelt;Netto;Transaktionscode;Guthaben",
    "French activity": "Date;Heure;Fuseau horaire;Type;Devise;Avant commission;Commission;Net;"
    "Numéro de transaction;Solde",
    "French statement": "Date;Heure;Fuseau horaire;Description;Devise;Brut;Frais;Net;N° de transaction;Solde",
}
PAYPAL_TYPES = {
    "English": ("Website Payment", "Payment Refund"),
    "German": ("Website-Zahlung", "Rückzahlung"),
    "French": ("Paiement sur site marchand", "Remboursement de paiement"),
}
CAMT = """\
<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt><Stmt>
  <Id>1</Id>
  <Acct><Id><IBAN>DE89370400440532013000</IBAN></Id><Ccy>EUR</Ccy></Acct>
  <Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp>
    <Amt Ccy="EUR">10.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-14</Dt></Dt></Bal>
  <Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
    <Amt Ccy="EUR">84.50</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-14</Dt></Dt></Bal>
  <Ntry><Amt Ccy="EUR">100.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts>
    <BookgDt><Dt>2026-03-14</Dt></BookgDt></Ntry>
  <Ntry><Amt Ccy="EUR">25.50</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts>
    <BookgDt><Dt>2026-03-14</Dt></BookgDt></Ntry>
</Stmt></BkToCstmrStmt></Document>
"""
MT940 = """\
:20:MARCH
:25:DE89370400440532013000
:28C:1/1
:60F:C260314EUR10,00
:61:2603140314C100,00NTRFNONREF
:86:Payout
:61:2603140314D25,50NTRFNONREF
:86:Postage
:62F:C260314EUR84,50
-
"""
BAI2 = """\
01,BANK,SHOP,260315,0600,1,,,2/
02,SHOP,BANK,1,260314,,EUR,2/
03,532013000,EUR,010,1000,,,015,8450,,/
16,165,10000,Z,B1,,Payout
16,451,2550,Z,B2,,Postage
49,22000,4/
98,22000,1,6/
99,22000,1,8/
"""
OFX = """\
OFXHEADER:100
DATA:OFXSGML
VERSION:102

<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS>
<CURDEF>EUR
<BANKACCTFROM><BANKID>37040044<ACCTID>532013000<ACCTTYPE>CHECKING</BANKACCTFROM>
<BANKTRANLIST><DTSTART>20260314<DTEND>20260314
<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20260314<TRNAMT>100.00<FITID>1<NAME>Payout</STMTTRN>
<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20260314<TRNAMT>-25.50<FITID>2<NAME>Postage</STMTTRN>
</BANKTRANLIST>
<LEDGERBAL><BALAMT>84.50<DTASOF>20260314</LEDGERBAL>
</STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>
"""
BANK_TABLE = """\
Date,Description,Amount,Currency
2026-03-14,Payout,100.00,EUR
2026-03-14,Postage,-25.50,EUR
"""
TABLES = {"stripe": STRIPE, "adyen": ADYEN, "paypal": PAYPAL, "bank-csv": BANK_TABLE}
WITH_BOTH_BALANCES = {"camt": CAMT, "mt940": MT940, "bai2": BAI2}
FILES = TABLES | WITH_BOTH_BALANCES | {"ofx": OFX}


@pytest.fixture
def totals_of(tmp_path):
    def read(content):
        (path := tmp_path / "upload").write_bytes(content)
        summary = summarise(read_file(path))
        return summary.format, summary.lines, dict(summary.net), summary.balanced

    return read


@pytest.mark.parametrize("name", FILES)
def test_file_is_recognised_and_has_its_known_totals(totals_of, name):
    balanced = True if name in WITH_BOTH_BALANCES else None

    assert totals_of(FILES[name].encode()) == (name, 2, {"EUR": 7450}, balanced)


@pytest.mark.parametrize("name", TABLES)
def test_table_has_the_same_totals_as_a_workbook(totals_of, workbook, name):
    sheet = [line.split(",") for line in TABLES[name].splitlines()]

    assert totals_of(workbook(sheet)) == (name, 2, {"EUR": 7450}, None)


@pytest.mark.parametrize("variant", PAYPAL_VARIANTS)
def test_paypals_downloads_give_the_same_rows_in_each_language(rows_of, variant):
    sale, refund = PAYPAL_TYPES[variant.split()[0]]
    content = f"""{PAYPAL_VARIANTS[variant]}
14/03/2026;09:30:00;Europe/Paris;{sale};EUR;101,75;-1,75;100,00;1AA;100,00
14/03/2026;17:05:00;Europe/Paris;{refund};EUR;-25,50;0,00;-25,50;2BB;74,50
"""
    rows = rows_of(content)

    assert [(row.category, row.gross, row.net) for row in rows] == [
        ("capture", 10_175, 10_000),
        ("refund", -2_550, -2_550),
    ]
    assert rows == rows_of(PAYPAL)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("camt", CAMT.replace("84.50", "84.51"), id="camt"),
        pytest.param("mt940", MT940.replace("84,50", "84,51"), id="mt940"),
        pytest.param("bai2", BAI2.replace("8450", "8451").replace("22000", "22001"), id="bai2"),
    ],
)
def test_statement_that_is_a_cent_off_is_read_and_does_not_balance(totals_of, name, content):
    assert totals_of(content.encode()) == (name, 2, {"EUR": 7450}, False)

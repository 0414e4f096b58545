from datetime import date

import pytest

from core.tables.errors import UnreadableFile
from core.tables.options import ReadOptions
from reconciliation.formats.structured import MAX_FILE_BYTES, read_structured
from tests.support.bank_files import (
    ENCODINGS,
    amounts,
    assert_damage_is_read_or_refused,
    assert_refused,
    only_statement,
    read,
)


def camt(*parts, version="053.001.02", message="BkToCstmrStmt", report="Stmt"):
    return (
        f'<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.{version}">\n<{message}><{report}>'
        f"<Acct><Id><IBAN>CH11</IBAN></Id></Acct>\n{''.join(parts)}</{report}></{message}></Document>"
    )


def entry(amount, mark="CRDT", more="", status="BOOK", currency="CHF"):
    return (
        f'<Ntry><Amt Ccy="{currency}">{amount}</Amt><CdtDbtInd>{mark}</CdtDbtInd><Sts>{status}</Sts>'
        f"<BookgDt><Dt>2026-03-02</Dt></BookgDt>{more}</Ntry>\n"
    )


def balance(kind, amount, mark="CRDT"):
    return (
        f'<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp><Amt Ccy="CHF">{amount}</Amt>'
        f"<CdtDbtInd>{mark}</CdtDbtInd><Dt><Dt>2026-03-02</Dt></Dt></Bal>"
    )


def details(*contents):
    return f"<NtryDtls>{''.join(f'<TxDtls>{content}</TxDtls>' for content in contents)}</NtryDtls>"


def test_batch_is_one_row_that_keeps_every_reference():
    batch = details(
        '<Refs><EndToEndId>TX123XT</EndToEndId></Refs><Amt Ccy="CHF">329.56</Amt>',
        '<Amt Ccy="CHF">100</Amt><RmtInf><Ustrd>payout TX4</Ustrd><Ustrd>56XT</Ustrd></RmtInf>',
    )
    [row] = only_statement(camt(entry("429.56", more=batch))).rows
    assert (row.booked_on, row.amount) == (date(2026, 3, 2), 42956)
    assert row.text == "TX123XT 329.56 CHF 100 CHF payout TX456XT"


def test_foreign_payment_is_booked_in_the_currency_of_the_entry():
    [row] = only_statement(camt(entry("93.10", more=details('<Amt Ccy="EUR">100.00</Amt>')))).rows
    assert (row.amount, row.currency, row.text) == (9310, "CHF", "100.00 EUR")


def test_charge_is_booked_and_stays_visible():
    charged = details('<Amt Ccy="CHF">1500</Amt><Chrgs><Rcrd><Amt Ccy="CHF">26</Amt></Rcrd></Chrgs>')
    [row] = only_statement(camt(entry("1526", "DBIT", charged))).rows
    assert (row.amount, row.text) == (-152600, "1500 CHF charges 26 CHF")


def test_reversal_keeps_the_sign_of_its_mark():
    reversal = entry("5", "DBIT", "<RvslInd>true</RvslInd>")
    statement = only_statement(camt(balance("OPBD", "2"), balance("CLBD", "3", "DBIT"), reversal))
    assert (amounts(statement), statement.balanced) == ([-500], True)


@pytest.mark.parametrize("ends", [("PRCD", "CLBD"), ("OPBD", "ITBD"), ("ITBD", "ITBD"), ("ITBD", "CLBD")])
def test_balances_of_statements_and_pages(ends):
    statement = only_statement(camt(balance(ends[0], "1"), balance(ends[1], "3"), balance("CLAV", "9"), entry("2")))
    assert (statement.account, statement.opening, statement.closing) == ("CH11", 100, 300)


@pytest.mark.parametrize(
    ("version", "message", "report"),
    [("052.001.08", "BkToCstmrAcctRpt", "Rpt"), ("054.001.13", "BkToCstmrDbtCdtNtfctn", "Ntfctn")],
)
def test_only_booked_entries_are_read(version, message, report):
    entries = entry("1", status="<Cd>BOOK</Cd>"), entry("2", status="<Cd>PDNG</Cd>"), entry("3", status="INFO")
    assert amounts(only_statement(camt(*entries, version=version, message=message, report=report))) == [100]


def test_each_currency_is_a_statement():
    file = read(camt(entry("1"), entry("1", currency="JPY"), entry("1", currency="KWD")))
    assert file.format == "camt"
    assert [(each.currency, amounts(each)) for each in file.statements] == [
        ("CHF", [100]),
        ("JPY", [1]),
        ("KWD", [1000]),
    ]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(encoding):
    payer = details("<RltdPties><Dbtr><Pty><Nm>Müller</Nm></Pty></Dbtr><Cdtr><Nm>Shop</Nm></Cdtr></RltdPties>")
    content = f'<?xml version="1.0" encoding="{encoding}"?>\r\n{camt(entry("1", more=payer))}'
    assert only_statement(content.encode(encoding)).rows[0].counterparty == "Müller"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (camt(entry("1.005")), "Line 3: 1.005 has more decimals"),
        (camt(entry("-1")), "minus sign"),
        (camt(entry("1", mark="")), "CRDT or DBIT"),
        (camt(entry("1", status="HELD")), "whether the entry is booked"),
        (camt(entry("1", currency="")), "no currency"),
        (camt(entry("1"))[:-5], "cut short"),
        ('<!DOCTYPE Document [<!ENTITY a "1">]>' + camt(entry("&a;")), "DOCTYPE"),
    ],
)
def test_refusals(content, cause):
    assert_refused(content, cause)


def test_size_limit_applies_only_to_a_recognised_file(tmp_path):
    for name, head in ("camt", camt()), ("table", "date,amount\n"):
        with (tmp_path / name).open("w") as file:
            file.write(head.ljust(70_000))
            file.truncate(MAX_FILE_BYTES + 1)
    assert read_structured(tmp_path / "table", ReadOptions()) is None
    with pytest.raises(UnreadableFile, match="larger than 100 MB"):
        read_structured(tmp_path / "camt", ReadOptions())


def test_damaged_files():
    assert_damage_is_read_or_refused(camt(balance("OPBD", "1"), entry("1", more=details("<Id>a</Id>")), entry("2")))

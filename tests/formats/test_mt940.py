from datetime import date

import pytest

from tests.support.bank_files import (
    ENCODINGS,
    amounts,
    assert_damage_is_read_or_refused,
    assert_refused,
    only_statement,
    read,
)

CREDIT = ":61:2601020102C5,NTRFNONREF//B1"


def mt940(*lines, opening=":60F:C260101EUR10,", closing=":62F:C260102EUR15,", account="DE11"):
    return "\n".join([":20:REF", f":25:{account}", ":28C:1/1", opening, *lines, closing, "-", ""])


@pytest.mark.parametrize(
    ("mark", "amount"), [("C", 550), ("D", -550), ("RC", -550), ("RD", 550), ("CR", 550), ("RCR", -550)]
)
def test_marks_and_reversals(mark, amount):
    assert amounts(only_statement(mt940(f":61:260102{mark}5,5NTRFNONREF"))) == [amount]


@pytest.mark.parametrize(
    ("dates", "day"),
    [("2601011230", date(2025, 12, 30)), ("2512310102", date(2026, 1, 2)), ("260230", date(2026, 2, 28))],
)
def test_booking_day(dates, day):
    assert only_statement(mt940(f":61:{dates}C5,NTRFNONREF")).rows[0].booked_on == day


@pytest.mark.parametrize(
    ("information", "text", "counterparty"),
    [
        ("payout TX12\n3XT at 14\n:20:05", "payout TX123XT at 14:20:05", ""),
        ("166?00CREDIT?20EREF+TX1?2\n123XT?22SVWZ+May?32Ady?33en", "EREF+TX123XT SVWZ+May Adyen CREDIT 166", "Adyen"),
        ("/NAME/Ady\nen/REMI/TX123XT", "/NAME/Adyen/REMI/TX123XT", "Adyen"),
    ],
)
def test_wrapped_text_is_rejoined(information, text, counterparty):
    [row] = only_statement(mt940(CREDIT, f":86:{information}", closing=":62F:C260102EUR15,\n:86:Advert")).rows
    assert (row.text, row.counterparty, row.reference) == (f"{text} B1", counterparty, "B1")


def test_padding_splits_no_word_and_a_wrapped_space_still_does():
    content = mt940(CREDIT, ":86:payout TX12", "3XT")

    assert read(content.replace("\n", "  \n")) == read(content)
    assert only_statement(mt940(CREDIT, ":86:payout ", "TX123XT")).rows[0].text == "payout TX123XT B1"


def test_pages_in_envelopes_are_joined_by_account():
    pages = [
        mt940(CREDIT, closing=":62M:C260102EUR15,"),
        mt940(CREDIT, account="DE22"),
        mt940(CREDIT, opening=":60M:C260102EUR15,", closing=":62F:C260103EUR20,"),
    ]
    file = read("".join(f"{{1:F01BANK}}{{2:O940}}{{4:\n{page.rstrip()}}}{{5:{{CHK:1}}}}" for page in pages))
    assert file.format == "mt940"
    assert [(each.account, amounts(each), each.balanced, each.last_day.day) for each in file.statements] == [
        ("DE11", [500, 500], True, 3),
        ("DE22", [500], True, 2),
    ]


def test_interim_report_leaves_out_expected_entries():
    report = f":20:R\n:25:DE11\n:34F:EUR0,\n:13D:2601021200+0100\n{CREDIT}\n:61:260102EC9,NTRFX\n:90C:2EUR14,\n"
    assert amounts(only_statement(report)) == [500]
    assert_refused(report.replace(":90C:2", ":90C:3"), "counts 3 entries")


def test_currency_may_be_given():
    assert amounts(only_statement(mt940(CREDIT).replace("EUR", ""), currency="JPY")) == [5]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(encoding):
    content = mt940(CREDIT, ":86:Überweisung für Müller").replace("\n", "\r\n")
    assert only_statement(content.encode(encoding)).rows[0].text == "Überweisung für Müller B1"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (mt940(CREDIT, closing=""), "cut short"),
        (mt940(":61:260102C1.234,50NTRF"), "Line 5: .* not a statement line"),
        (mt940(":61:261302C5,NTRF"), "not a date"),
        (mt940(closing=":62F:C260102USD10,"), "closes in USD"),
        (mt940().replace("EUR", ""), "no currency"),
    ],
)
def test_refusals(content, cause):
    assert_refused(content, cause)


def test_damaged_files():
    assert_damage_is_read_or_refused(mt940(CREDIT, ":86:166?20one?32two", CREDIT))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Société prélèvement", "cp1252"),
        ("Gebühr für Überweisung", "cp850"),
        ("Оплата по счету", "cp1251"),
        (";€1", "utf-8"),
    ],
)
def test_code_pages(text, encoding):
    assert only_statement(mt940(CREDIT, f":86:{text}").encode(encoding)).rows[0].text == f"{text} B1"

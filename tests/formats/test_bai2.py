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


def bai2(*records, total, account="03,111,,,,,/", status=1):
    head = ["01,BANK,SHOP,260303,0200,1,,,2/", f"02,SHOP,BANK,{status},260302,,,2/", account]
    return "\n".join([*head, *records, f"49,{total},3/", f"98,{total},1,5/", f"99,{total},1,7/", ""])


def test_summary_continues_in_the_middle_of_a_group():
    content = bai2("88,-100,,,015/", "88,400,,/", "16,195,500,,,,/", account="03,111,EUR,010/", total=800)
    statement = only_statement(content)
    assert (statement.currency, statement.opening, statement.closing, statement.balanced) == ("EUR", -100, 400, True)


@pytest.mark.parametrize("end", ["", "/"])
def test_text_keeps_slashes_and_commas_and_is_rejoined(end):
    [row] = only_statement(bai2("16,195,5,,B1,,paid 13/05/24, payout TX12" + end, "88,3XT" + end, total=5)).rows
    assert (row.booked_on, row.text) == (date(2026, 3, 2), "paid 13/05/24, payout TX123XT B1")


@pytest.mark.parametrize("funds", ["", "Z", "1", "V,260303,", "S,1,2,2", "D,2,0,1/\n88,1,4"])
def test_funds_types(funds):
    [row] = only_statement(bai2(f"16,475,5,{funds},B1,C1,rent/", total=5)).rows
    assert (row.amount, row.reference, row.text) == (-5, "B1", "rent C1 B1")


def test_banks_own_codes_and_notes():
    assert amounts(only_statement(bai2("16,930,1/", "16,970,2/", "16,890,,,,,note", total=3))) == [1, -2]


@pytest.mark.parametrize(("given", "currency"), [("", "USD"), ("JPY", "JPY"), ("KWD", "KWD")])
def test_amounts_are_minor_units_of_any_currency(given, currency):
    [row] = only_statement(bai2("16,195,1234/", total=1234), currency=given).rows
    assert (row.amount, row.currency) == (1234, currency)


def test_padding_splits_no_word():
    content = bai2("16,195,5,,B1,,payout TX12", "88,3XT", total=5)
    assert read(content.replace("\n", "  \n")) == read(content)


def test_file_on_one_line():
    content = bai2("16,195,5,,,,on 13/05/24/", total=5)
    assert read(content.replace("\n", "")) == read(content)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(encoding):
    content = bai2("16,195,5,,,,Überweisung für Müller", total=5).replace("\n", "\r\n")
    assert only_statement(content.encode(encoding)).rows[0].text == "Überweisung für Müller"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bai2("16,195,5/", total=6), "Line 5: the control total is 6"),
        (bai2("16,195,5/", total=5).partition("99,")[0], "cut short"),
        (bai2("16,195,5.00/", total=5), "not a whole number"),
        (bai2("16,721,5/", total=5), "neither a credit nor a debit"),
        (bai2("16,195,5/", total=5, status=4), "marked as a test"),
    ],
)
def test_refusals(content, cause):
    assert_refused(content, cause)


def test_damaged_files():
    assert_damage_is_read_or_refused(bai2("16,195,5,D,1,0,5,B1,,one", "88,two", "16,475,2/", total=7))

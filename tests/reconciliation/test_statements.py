import pytest

from access.audit import SYSTEM
from reconciliation.accounts import save_bank_account
from reconciliation.intake import files
from reconciliation.models import BankAccount, BankLine, Import

IBAN = "DE89370400440532013000"
COLUMNS = {"columns": {"date": 0, "text": 1, "amount": 2}, "currency": "EUR"}


def mt940(opening, closing, *days, account=IBAN):
    """Each line credits 10.00, and they read alike."""
    lines = "".join(f":61:2603{day:02}C10,00NTRFNONREF\n:86:Membership\n" for day in days)
    return (
        f":20:STATEMENT\n:25:{account}\n:28C:1\n:60F:C2603{days[0]:02}EUR{opening},00\n"
        f"{lines}:62F:C2603{days[-1]:02}EUR{closing},00\n-\n"
    )


def booked_days():
    return sorted(line.booked_on.day for line in BankLine.objects.all())


def test_identical_lines_stay_two_and_overlaps_add_nothing(books):
    statements = [mt940(0, 30, 2, 3, 3), mt940(0, 30, 2, 3, 3), mt940(10, 50, 3, 3, 3, 4)]

    assert [books.upload(statement, books.bank).new_lines for statement in statements] == [3, 0, 2]
    assert books.upload("Date,Amount,Currency,Text\n2026-03-04,10.00,EUR,Club dues\n", books.bank).new_lines == 0
    assert booked_days() == [2, 3, 3, 3, 4]


def test_a_table_that_comes_again_with_notes_or_without_them_adds_nothing(books):
    def table(*rows):
        return "Date,Amount,Currency,Text,Notes,Transaction ID\n" + "".join(f"2026-03-04,10,EUR,{r}\n" for r in rows)

    tables = [
        table("Dues May,,", "Dues April,paid late,", "Rent,,B1"),
        table("Dues May,checked,", "Dues April,,", "Rent,checked,B1"),
        table("Dues June,,", "Rent,garage,B2"),
    ]

    assert [books.upload(content, books.bank).new_lines for content in tables] == [3, 0, 2]


@pytest.mark.parametrize(
    ("content", "days"),
    [(mt940(0, 10, 2) + mt940(10, 20, 2), [2, 2]), (mt940(0, 30, 2, 3, 4) + mt940(10, 40, 3, 4, 5), [2, 3, 4, 5])],
    ids=["pages", "overlap"],
)
def test_statements_within_one_file(books, content, days):
    books.upload(content, books.bank)

    assert booked_days() == days


def test_a_statement_that_does_not_add_up_is_flagged_until_a_whole_one_comes(books):
    source = books.upload(mt940(0, 30, 2, 4), books.bank)
    assert (source.status, books.open_alerts()) == ("imported", ["statement_unbalanced"])
    assert "10.00" in source.message

    books.upload(mt940(0, 30, 2, 3, 4), books.bank)

    assert (booked_days(), books.open_alerts()) == ([2, 3, 4], [])


def test_a_gap_is_flagged_until_it_is_filled(books):
    for statement in (mt940(0, 10, 2), mt940(20, 30, 4), mt940(30, 40, 20)):
        books.upload(statement, books.bank)
    books.reconcile()
    assert books.open_alerts() == ["statement_gap"]

    books.upload(mt940(10, 20, 3), books.bank)
    books.reconcile()

    assert books.open_alerts() == []


def test_only_the_accounts_own_statements_are_taken(shop, books):
    numbers = [IBAN, "0532013000", "DE02120300000000202051", "13"]
    second = save_bank_account(BankAccount(merchant=shop.merchant, name="Second"), actor=SYSTEM)

    sources = [books.upload(mt940(0, 10, 2 + n, account=number), books.bank) for n, number in enumerate(numbers)]

    assert [source.status for source in sources] == ["imported", "imported", "refused", "refused"]
    assert "statement of Bank" in books.upload(mt940(0, 10, 2), second).message
    assert booked_days() == [2, 3]


@pytest.mark.parametrize("asked", [True, False], ids=["after a preview", "given at once"])
def test_a_mapping_is_saved_for_files_of_the_same_shape(workers, books, asked):
    source = books.upload("2026-03-02,Rent,-900.00\n", books.bank, options=None if asked else COLUMNS)
    if asked:
        assert (source.status, source.preview) == ("refused", [["2026-03-02", "Rent", "-900.00"]])
        files.try_again(source, COLUMNS, actor=SYSTEM)
        workers.drain()
    assert Import.objects.get(pk=source.pk).status == "imported"
    books.bank.refresh_from_db()

    books.upload("2026-03-03,Wages,-5.00\n", books.bank, options={"currency": "USD"})
    wider = books.upload("2026-03-04,Wages,17,-5.00\n", books.bank)

    assert sorted(BankLine.objects.values_list("amount", "currency")) == [(-90_000, "EUR"), (-500, "USD")]
    assert wider.status == "refused"

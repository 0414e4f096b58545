from io import BytesIO

from access.audit import SYSTEM
from access.models import Approval
from reconciliation.intake import files, held_files, inbox
from reconciliation.models import BankLine, Discrepancy, Import, Layout, PreviewPage, Rule
from tests.backoffice.staff_client import StaffClient, limit
from tests.reconciliation.test_withdrawals import HEADER, fee
from tests.support.books import bank_csv

ONLY_CREDITS = bank_csv(*[(f"2026-03-0{day}", "5", "Dues") for day in (2, 3, 4)])


def drop(books, content):
    source = files.receive(BytesIO(content.encode()), "dropped.csv", books.bank, actor=inbox.FOLDER)
    books.workers.drain()
    return f"reconciliation/import/{source.pk}/"


def test_a_doubtful_file_that_came_by_itself_waits_and_its_answers_serve_the_next(workers, books, finance):
    path = drop(books, ONLY_CREDITS)
    assert (books.open_alerts(), BankLine.objects.count()) == (["import_held"], 0)
    assert "is money in. Check that this is right, and say so in the field “Signs”." in finance.read(f"{path}look/")
    stale = finance.open(f"{path}look/")

    finance.do(f"{path}answers/", signs="as-written")
    workers.drain()
    assert "have changed since this page was shown" in finance.send(f"{path}look/", stale)
    finance.do(f"{path}look/", layout_name="Dues")
    workers.drain()
    drop(books, ONLY_CREDITS.replace("-03-0", "-03-1"))

    assert (BankLine.objects.count(), "import_held" in books.open_alerts()) == (6, False)
    layout = f"reconciliation/layout/{Layout.objects.get().pk}/"
    assert "Signs As written" in finance.read(f"{layout}change/")
    finance.do(f"{layout}edit/", signs="inverted")
    drop(books, ONLY_CREDITS.replace("-03-0", "-03-2"))
    assert BankLine.objects.filter(amount=-500).count() == 3
    assert "Deleted." in finance.do(f"{layout}remove/")


def test_the_preview_warns_of_days_far_away_and_of_lines_that_the_file_lacks(books, finance):
    books.upload(bank_csv(("2026-03-02", "-1", "A"), ("2026-03-03", "-2", "B")), books.bank)

    far = drop(books, bank_csv(("2025-03-02", "-1", "A")))
    lacking = drop(books, bank_csv(("2026-03-02", "-1", "A"), ("2026-03-04", "-3", "C")))

    assert "are far from those of Bank" in finance.read(f"{far}look/")
    shown = finance.read(f"{lacking}look/")
    assert ("such as -2.00 EUR on 2026-03-03" in shown, "1 new, 1 known" in shown) == (True, True)
    assert "Discarded." in finance.do(f"{far}discard/")
    assert (BankLine.objects.count(), books.open_alerts().count("import_held")) == (2, 1)


def test_a_reports_preview_has_every_line_and_says_what_is_left_out(workers, books, finance):
    books.upload(HEADER + fee(119))
    rows = [fee(number).replace("\n", ",x\n") for number in (*range(120), 118)]
    content = "Balance of January\n" + HEADER.replace("\n", ",tax_id\n") + "".join(rows) + "Total,,,-121,0,-121\n"
    source = held_files.hold(BytesIO(content.encode()), "r.csv", books.provider.account, actor=SYSTEM, adopts=False)
    workers.drain()
    path = f"reconciliation/import/{source.pk}/look/"

    assert "119 new, 2 known" in (shown := finance.read(path))
    assert "Rows left out 2 Columns not used tax_id" in shown
    left_out, lines = finance.tables(path, page=3)[-2:]
    assert [row[:2] for row in left_out[1:]] == [["Row 1", "Above the header"], ["Row 124", "A total"]]
    assert [row[2] for row in lines[1:]] == ["New"] * 19 + ["Known"] * 2
    finance.do(path)
    assert PreviewPage.objects.count() == 0


def test_a_withdrawal_over_the_threshold_takes_a_second_person(shop, books, finance):
    source = books.upload(HEADER + fee("a", "60.00"))
    books.reconcile()
    limit(shop, repair=5_000)

    assert "Waiting for a second person" in finance.do(f"reconciliation/import/{source.pk}/withdraw/")
    assert Import.objects.get().status == "imported"
    StaffClient("approver").do(f"access/approval/{Approval.objects.get().pk}/approve/")

    assert (Import.objects.get().withdrawn_by, books.ledger()) == ("finance", {})


def test_a_correction_whose_effects_have_changed_is_shown_again(books, finance):
    source = books.upload(HEADER + fee("a"))
    path = f"reconciliation/import/{source.pk}/withdraw/"
    opened_before_booking = finance.open(path)
    books.reconcile()

    answer = finance.send(path, opened_before_booking)

    assert ("Nothing is done yet" in answer, "Provider fees 1.00 EUR" in answer) == (True, True)
    assert Import.objects.get().status == "imported"


def test_a_rule_is_previewed_before_it_is_added(provider, books, finance):
    books.plant("external_charge", amount=2_000, text="Till 3")
    books.reconcile()

    answer = finance.do(f"reconciliation/setup/{provider.account.pk}/rule/", text="till")

    assert ("charge of 20.00 EUR: Till 3" in answer, Rule.objects.count()) == (True, 0)


def test_a_list_says_whose_a_row_is_to_those_who_see_several_merchants(open_shop, shop, books, finance):
    books.plant("external_charge")
    books.reconcile()
    open_shop("Another")
    local = StaffClient("local", "finance", only=shop.merchant)

    [row], [own] = (staff.csv("reconciliation/discrepancy/") for staff in (finance, local))

    assert (list(row), row["Merchant"]) == ([*own, "Merchant"], str(Discrepancy.objects.get().merchant))

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from access.audit import SYSTEM
from core.errors import Refusal
from core.models import Job
from ledger import months
from ledger.models import Journal
from payments.models import Operation
from reconciliation.accounts import save_bank_account
from reconciliation.corrections import withdrawals
from reconciliation.intake import files, held_files, progress
from reconciliation.models import BankAccount, BankLine, Coverage, Discrepancy, Import, Layout, Payout, ReportLine
from tests.backoffice.staff_client import StaffClient, limit
from tests.reconciliation.test_planted import plant_every_kind
from tests.support.books import bank_csv
from tests.support.provider import PROVIDERS

HEADER = "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category\n"
on_both = pytest.mark.parametrize("shop", PROVIDERS, indirect=True)


@pytest.fixture
def shop(open_shop, request):
    return open_shop(provider=getattr(request, "param", "stripe"))


@pytest.fixture
def by_files(books, provider, monkeypatch):
    books.by_files_alone(monkeypatch)


def fee(key, amount="1.00", day="2026-01-05"):
    return f"txn_{key},{day} 10:00:00,eur,-{amount},0.00,-{amount},fee\n"


def run(*arguments):
    call_command(*map(str, arguments), stdout=(output := StringIO()), stderr=StringIO())
    return output.getvalue()


@on_both
def test_a_report_is_taken_back_to_the_cent_and_can_be_read_again(shop, provider, workers, books, by_files):
    shop.refund(shop.captured_payment(), amount=1_000)
    provider.in_dashboard("dispute", shop.captured_payment(5_000), amount=2_000)
    shop.captured_payment(7_000, "SEK")
    books.plant("external_charge", amount=1_100)
    books.plant("fee", amount=300)
    books.plant("reserve", amount=200)
    workers.drain()
    unreconciled = books.ledger()
    books.pay_out()
    workers.wait(days=7)
    books.upload_report()
    books.upload_statement()
    books.reconcile()
    books.repair("other_system")
    reconciled = books.ledger()

    for source in Import.objects.filter(account=provider.account, status="imported"):
        effects = books.withdraw(source)

    assert (books.ledger(), set(books.states()), Coverage.objects.count()) == (unreconciled, {"withdrawn"}, 0)
    assert "Report lines that are withdrawn" in effects.notes[0]
    assert books.open_discrepancies() == []

    books.upload_report()
    books.reconcile()
    books.repair("other_system")
    assert (books.ledger(), books.open_discrepancies()) == (reconciled, [])


def test_a_statement_takes_its_matches_and_repairs_with_it(shop, provider, workers, books):
    plant_every_kind(shop, provider, workers, books)
    books.repair("bank_fee", kind="payout_differs")
    books.repair("other_system", kind="stray_deposit")
    source = Import.objects.get(bank_account=books.bank)

    books.withdraw(source)

    assert not {"bank", "bank_fees", "other_system"} & {kind for kind, _ in books.ledger()}
    assert not Discrepancy.objects.filter(status="open").exclude(payout=None, bank_line=None).exists()
    assert (books.open_alerts().count("statement_missing"), books.bank.__class__.objects.get().number) == (1, "")
    with pytest.raises(Refusal, match="Only an imported file"):
        books.withdraw(source)

    again = held_files.read_again(source, actor=SYSTEM)
    workers.drain()
    held_files.accept(again, layout_name="", actor=SYSTEM)
    workers.drain()
    books.repair("bank_fee", kind="payout_differs")
    assert Import.objects.get(pk=again.pk).new_lines == source.new_lines


@pytest.mark.parametrize("from_0_1_0", [False, True])
def test_what_another_file_has_too_stays_until_that_goes(workers, books, from_0_1_0):
    days = ["2026-03-02", "2026-03-03", "2026-03-04"]
    reports = [books.upload(HEADER + fee("a") + fee("b", "2.00")), books.upload(HEADER + fee("b", "2.00") + fee("c"))]
    tables = [books.upload(bank_csv(*[(day, "-5", "Rent") for day in own]), books.bank) for own in (days[:2], days[1:])]
    books.reconcile()
    if from_0_1_0:
        Import.objects.update(has_sightings=False, first_at=None, last_at=None)
        for model in ("ReportSighting", "BankSighting"):
            Import._meta.app_config.get_model(model).objects.all().delete()
    left = []

    for pair in zip(reports, tables, strict=True):
        for source in pair:
            withdrawal = withdrawals.WithdrawImport(source.pk)
            withdrawal.start(actor=SYSTEM, reason="A slip.", most=withdrawal.preview().sizes)
        workers.drain()
        left.append((books.ledger().get(("processor_fees", "EUR")), BankLine.objects.filter(withdrawal=None).count()))

    assert left == [(300, 2), (None, 0)]


def test_a_line_that_was_read_with_the_wrong_day_comes_back_with_the_right_one(books):
    wrong = books.upload(HEADER + fee("a", day="05/01/2026"), options={"date_order": "mdy"})
    books.upload(HEADER + fee("a"))
    books.reconcile()

    effects = books.withdraw(wrong)

    assert "Lines that upload has in another form, which takes their place: 1." in effects.notes
    assert str(ReportLine.objects.get(match__state="booked").occurred_at.date()) == "2026-01-05"
    assert books.ledger()["processor_fees", "EUR"] == 100


def test_what_the_api_has_too_stays(shop, books):
    shop.captured_payment()
    books.pay_out()
    source = books.upload_report()
    books.reconcile()

    effects = books.withdraw(source)

    assert (effects.entries, Payout.objects.get().is_withdrawn) == ([], False)
    assert "Lines that stay" in effects.notes[1]


def test_an_operation_that_the_file_confirmed_stays_and_the_preview_says_so(shop, provider, workers, books, by_files):
    payment = shop.captured_payment(order_id="A-1")
    provider.lose_webhooks()
    provider.in_dashboard("refund", payment, amount=660)
    source = books.upload_report()
    books.reconcile()
    books.repair("import_operation")

    effects = books.withdraw(source)

    assert [note for note in effects.notes if note.startswith("Order A-1 keeps what a report confirmed")]
    assert Operation.objects.get(kind="refund").status == "succeeded"


def test_a_closed_month_stays_as_it_was(shop, books):
    source = books.upload(HEADER + fee("a", day="2025-01-05"))
    books.reconcile()
    booked = Journal.objects.get()
    months.close_month(shop.merchant, booked.effective_date, checklist=[], actor=SYSTEM, reason="Done.")

    effects = books.withdraw(source)

    assert str(Journal.objects.exclude(pk=booked.pk).get().effective_date) == "2025-02-01"
    assert "closed up to January 2025" in effects.notes[-1]


def test_a_large_import_is_withdrawn_by_a_worker(workers, books, monkeypatch):
    monkeypatch.setattr(withdrawals, "MOST_LINES_AT_ONCE", 1)
    source = books.upload(HEADER + fee("a") + fee("b"))
    books.reconcile()
    finance, path = StaffClient("finance"), f"reconciliation/import/{source.pk}/withdraw/"

    assert "Working out what would happen" in finance.read(path)
    workers.drain()
    assert ("Provider fees 2.00 EUR" in finance.read(path), Import.objects.get().status) == (True, "imported")
    assert "It is being withdrawn." in finance.do(path)
    workers.drain()

    assert (Import.objects.get().status, books.ledger()) == ("withdrawn", {})


def test_a_worker_takes_back_no_more_than_was_shown(workers, books, monkeypatch):
    monkeypatch.setattr(withdrawals, "MOST_LINES_AT_ONCE", 1)
    source = books.upload(HEADER + fee("a") + fee("b"))
    withdrawal = withdrawals.WithdrawImport(source.pk)
    before_booking = withdrawal.preview()
    books.reconcile()

    withdrawal.start(actor=SYSTEM, reason="A slip.", most=before_booking.sizes)
    workers.drain()

    source.refresh_from_db()
    assert (source.status, books.ledger()["processor_fees", "EUR"]) == ("imported", 200)
    assert "more than was asked for" in source.message


def test_the_command_needs_two_people_over_the_threshold_unless_a_command_imported_the_file(shop, books, tmp_path):
    uploaded, small = books.upload(HEADER + fee("a", "60.00")), books.upload(HEADER + fee("b"))
    (path := tmp_path / "report.csv").write_text(HEADER + fee("c", "70.00"))
    by_command = json.loads(run("import", path, "--account", books.provider.account.pk, "--json"))["import_id"]
    limit(shop, repair=5_000)

    with pytest.raises(CommandError, match=f"takes two people. Ask for it at {uploaded.admin_link}"):
        run("undo_import", uploaded.pk, "--reason", "A slip.")
    for import_id in (small.pk, by_command):
        run("undo_import", import_id, "--reason", "A slip.")

    assert books.ledger()["processor_fees", "EUR"] == 6_000


def test_a_missing_payout_is_closed_only_with_a_statement_that_showed_it_missing(shop, workers, books):
    shop.captured_payment()
    books.plant("unrelated")
    books.plant("lost_payout")
    books.close_cycle()
    proof = Import.objects.get(bank_account=books.bank)
    savings = save_bank_account(BankAccount(merchant=shop.merchant, name="Savings"), actor=SYSTEM)
    long_ago = [books.upload(bank_csv((day, "-1", "Tea")), savings) for day in ("2020-01-02", "2020-01-03")]

    books.withdraw(long_ago[0])
    assert books.open_discrepancies() == [("missing_settlement", -9_825, "EUR")]
    books.withdraw(proof)
    assert books.open_discrepancies() == []


def test_the_commands_try_out_import_and_withdraw(books, tmp_path):
    (path := tmp_path / "bank.csv").write_text("Tag;Summe\n2026-03-02;-9\n2026-03-03;4\n")
    arguments = ["import", path, "--account", "Bank", "--json", "--columns=date=0,amount=1", "--currency=EUR"]

    assert json.loads(run(*arguments, "--dry-run")) == {"import_id": None, "new": 2, "known": 0, "net": {"EUR": -500}}
    assert (Import.objects.count(), Layout.objects.count(), Job.objects.filter(subject__startswith="imp").count()) == (
        0,
        0,
        0,
    )
    first = json.loads(run(*arguments))
    assert json.loads(run(*arguments, "--dry-run")) == {"import_id": None, "new": 0, "known": 2, "net": {}}

    assert "withdrawn: 2" in run("undo_import", first["import_id"], "--reason", "The wrong account.")
    assert Layout.objects.count() == 0
    assert json.loads(run(*arguments))["net"] == first["net"] == {"EUR": -500}
    for import_id, cause in [(first["import_id"], "Only an imported file"), ("imp_0", "There is no import")]:
        with pytest.raises(CommandError, match=cause):
            run("undo_import", import_id, "--reason", "Again.")


def test_an_interrupted_import_says_that_it_stopped_and_a_killed_one_resumes(workers, books, tmp_path):
    (path := tmp_path / "report.csv").write_text(HEADER + fee("a"))

    def interrupt(fraction):
        raise KeyboardInterrupt

    with path.open("rb") as file:
        stopped, killed = (
            files.receive(file, "report", books.provider.account, actor=SYSTEM, in_background=False) for _ in range(2)
        )
    with pytest.raises(KeyboardInterrupt):
        files.run_import(stopped, interrupt)
    assert not progress.has_stopped(killed)
    workers.wait(minutes=2)

    assert (stopped.status, stopped.message) == ("refused", files.STOPPED)
    assert Import.objects.get(pk=killed.pk).new_lines == 1


def test_the_export_of_one_payout_and_the_balance_report_are_the_same_lines(shop, provider, books, by_files):
    def export(charge):
        return (
            "Type,ID,Created,Amount,Currency,Converted Amount,Fees,Net,Converted Currency\n"
            f"Charge,{charge['id']},{timezone.now():%Y-%m-%d %H:%M},100.00,eur,100.00,1.75,98.25,eur\n"
        )

    shop.captured_payment()
    shop.captured_payment()
    first, second = provider._call("GET", "charges")["data"]

    sources = [books.upload(export(first)), books.upload_report(), books.upload(export(second))]
    books.reconcile()

    assert ([source.new_lines for source in sources], books.states()) == ([1, 1, 0], {"matched": 2})

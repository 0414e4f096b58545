"""A month in three currencies, exported and read back."""

import hashlib
import io
import zipfile
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from access.audit import SYSTEM
from access.models import Approval
from accounting.audit_file import audit_file
from accounting.general_ledger import codes, exchange_rates, export, revisions
from accounting.general_ledger.formats import FORMATS
from accounting.models import ExchangeRate, ExportSettings
from core.errors import Refusal
from core.spreadsheets import to_csv
from ledger import months, posting
from ledger.chain_heads import current_head
from ledger.models import AccountKind, Entry
from reconciliation.models import Import, Match, Payout
from tests.accounting.test_month_end import journal
from tests.backoffice.browsing import follow, log_in, press, sees
from tests.backoffice.staff_client import limit, rows_of
from tests.support import ledger_readers as readers

JANUARY = date(2025, 1, 1), date(2025, 1, 31)


def ecb(first, rate_on):
    days = [first + timedelta(days=n) for n in range(31, -2, -1)]
    return (
        "Date,USD,JPY,RUB,GBP,\n" + "".join(f"{day},1.1,160,N/A,{rate_on(day)},\n" for day in days if day.weekday() < 5)
    ).encode()


def exported(shop, name, first, last, **more):
    [file] = export.export(shop.merchant, first, last, name, actor=SYSTEM, split=True, **more)
    return file.content


def book(shop, day, amount, currency, debit=AccountKind.RECEIVABLE, credit=AccountKind.PLATFORM_INCOME):
    lines = posting.transfer(amount, currency, debit=debit, credit=credit, scope=shop.provider.account.pk)
    posting.post(
        f"manual:{day}{amount}{debit}", lines, merchant_id=shop.merchant.pk, description="Made up", effective=day
    )


@pytest.fixture
def coded(shop):
    months.save_codes(shop.merchant, codes.starting_chart("english", [], []), actor=SYSTEM)
    ExportSettings.objects.create(merchant=shop.merchant, currency="EUR", datev_consultant=1001, datev_client=7)


def test_a_month_in_three_currencies_is_closed_in_a_browser_and_every_export_balances(
    page, first, open_shop, shop, workers, books, tmp_path
):
    """Euros; pounds, which the provider holds and pays out; and francs, which it converts."""
    open_shop("A first shop")
    shop.refund(payment := shop.captured_payment(10_000), amount=2_500)
    shop.captured_payment(8_000, "GBP"), shop.captured_payment(5_000, "CHF")
    books.plant("short_payout", amount=88, currency="EUR")
    books.close_cycle()
    books.repair("bank_fee")
    workers.wait(days=25)
    books.reconcile()
    last, francs = months.last_day_of(first), Match.objects.get(payment_currency="CHF").line
    log_in(page, "finance")

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("button", name=name, exact=True).click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    follow(page, "Month end")
    page.evaluate("chooser.onchange = null")  # As if a button were pressed before the page had followed the choice.
    page.get_by_label("Merchant").select_option(shop.merchant.pk)
    press(page, "DATEV")
    sees(
        page,
        "The books are in CHF, EUR, GBP, and no reporting currency is set. There is no account code for: Bank fees",
    )
    press(page, "Set account codes")
    press(page, "Start from SKR03")
    press(page, "Set account codes")
    press(page, "Set up the export")
    for label, text in [("Reporting currency", "eur"), ("Beraternummer", "1001"), ("Mandantennummer", "7")]:
        page.get_by_label(label).fill(text)
    press(page, "Set up the export")
    sees(page, f"There is no exchange rate into EUR for GBP on {first}")
    month_end = page.url
    follow(page, "Exchange rates")
    press(page, "Import the ECB's rates")
    page.get_by_label("Merchant").select_option(shop.merchant.pk)
    rates = ecb(first, lambda day: "0.8" if day <= first + timedelta(days=9) else "0.64")
    page.set_input_files("[name=file]", {"name": "eurofxref-hist.csv", "mimeType": "text/csv", "buffer": rates})
    press(page, "Import the ECB's rates")
    page.goto(month_end)
    press(page, "Close the month")
    page.get_by_label("Reason").fill("All is in order.")
    press(page, "Close the month")
    sees(page, f"{first:%B %Y} is closed.")

    for month in (timezone.now(), first):
        with page.expect_navigation():
            page.select_option("[name=month]", f"{month:%Y-%m}")
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()
    sees(page, "Receivable from")
    with page.expect_download() as journals:
        press(page, "Journals as CSV")
    rows = rows_of(journals.value.path().read_bytes())
    sides = [
        (Decimal(row["Debit"] or 0), Decimal(row["Credit"] or 0)) for row in rows if row["Payment"] == payment["id"]
    ]
    assert (sides, len(rows)) == ([(100, 0), (0, 100), (0, 25), (25, 0)], Entry.objects.count())

    converted, its_fee = (Decimal(amount).scaleb(-2) for amount in (francs.gross, francs.fee))
    pounds_fee = Decimal(books.ledger()["processor_fees", "GBP"]).scaleb(-2)
    pounds_fee_in_euros = round(pounds_fee / Decimal("0.8") + Decimal("0.0001"), 2)
    fees, sales = Decimal("1.75") + its_fee + pounds_fee_in_euros, 100 + converted + 100
    in_transit = sales - 25 - fees - Decimal("0.88")
    name, content = download("DATEV")
    assert name == f"EXTF_corner-shop-{first:%Y-%m}.csv"
    by_code = readers.datev(content, tmp_path)
    left_over = {code: by_code.pop(code, 0) for code in ("2150", "2660", "4900")}
    assert max(map(abs, left_over.values())) <= Decimal("0.01")
    in_transit -= sum(left_over.values())
    assert by_code == {"8200": -sales, "8700": 25, "4970": fees + Decimal("0.88"), "1360": in_transit}
    assert readers.xero(download("Xero")[1]) == readers.datev(content, tmp_path)
    by_name = readers.quickbooks(download("QuickBooks Online")[1])
    assert (by_name["Sales"], by_name["Provider fees"], by_name["Payouts in transit"]) == (-sales, fees, in_transit)

    plain = readers.hledger(download("hledger")[1])
    assert plain == readers.beancount(download("beancount")[1])
    kinds = {
        standard.name: "merchant_payable" if kind in ("sales", "refunds") else kind
        for kind, standard in codes.STANDARD_ACCOUNTS.items()
    }
    balances = Counter()
    for (account, currency), amount in plain.items():
        balances[kinds[account.rpartition(":")[0]], currency] += 100 * amount
    assert balances == books.ledger()

    with zipfile.ZipFile(io.BytesIO(download("Everything for an auditor")[1])) as archive:
        for digest, listed in map(str.split, archive.read("SHA256SUMS").decode().splitlines()):
            assert hashlib.sha256(archive.read(listed)).hexdigest() == digest
        traced = rows_of(archive.read("payouts.csv"))
        statement = Import.objects.get(bank_account=books.bank)
        assert {(row["Payout"], row["SHA-256"]) for row in traced} == {
            (one.reference, statement.sha256) for one in Payout.objects.all()
        }
        assert statement.sha256 in archive.read("source-files.csv").decode()
        assert archive.read("chain-head.txt").decode().strip() == str(current_head())
        closing = {
            (row["Account"], row["Currency"]): 100 * Decimal(row["Closing"])
            for row in rows_of(archive.read("trial-balance.csv"))
        }
        assert {key: n for key, n in closing.items() if n} == {
            (AccountKind(kind).label, code): n for (kind, code), n in books.ledger().items()
        }

    ExportSettings.objects.update(bank_feed="none")
    revisions.revise(shop.merchant, first, actor=SYSTEM, reason="No feed after all.")
    with_bank = readers.xero(exported(shop, "xero", first, last))
    pounds_at_bank = round(Decimal(books.ledger()["bank", "GBP"]) / 64 + Decimal("0.0001"), 2)
    assert with_bank["1200"] == Decimal(books.ledger()["bank", "EUR"]).scaleb(-2) + pounds_at_bank
    assert "1360" not in with_bank
    assert exported(shop, "datev", first, last, revision=1) == content


def test_a_foreign_balance_is_revalued_at_each_months_end_and_rounding_has_its_own_line(shop, coded):
    for day, rate in [("01-10", "0.5"), ("01-31", "0.6"), ("02-10", "0.55")]:
        exchange_rates.type_rate(
            shop.merchant, date.fromisoformat(f"2025-{day}"), "USD", "EUR", Decimal(rate), actor=SYSTEM
        )
    book(shop, date(2025, 1, 10), 10_001, "USD")
    book(shop, date(2025, 1, 10), 1, "USD", credit=AccountKind.FEES)
    book(shop, date(2025, 2, 12), 10_002, "USD", debit=AccountKind.FEES, credit=AccountKind.RECEIVABLE)

    january = readers.xero(exported(shop, "xero", *JANUARY))
    both = readers.xero(exported(shop, "xero", JANUARY[0], date(2025, 2, 28)))

    assert {code: str(n) for code, n in january.items()} == {
        "1110": "60.01",
        "4800": "-50.01",
        "6100": "-0.01",
        "6990": "0.01",
        "4900": "-10.00",
    }
    assert ("1110" in both, both["6900"]) == (False, 5)


def test_a_closed_month_keeps_its_rates_and_codes_until_it_is_revised(shop, coded, finance):
    book(shop, date(2025, 1, 28), 1_000, "KWD")
    finance.do("accounting/exchangerate/add/", day="2025-01-20", base="kwd", quote="EUR", rate="3")
    revisions.close_month(shop.merchant, JANUARY[0], checklist=[], actor=SYSTEM, reason="Done.")
    with pytest.raises(Refusal, match=r"no exchange rate into EUR for KWD on 2025-01-28 .* make a new revision"):
        exported(shop, "xero", *JANUARY)
    query = "?month=2025-01"

    finance.do("accounting/exchangerate/add/", day="2025-01-27", base="EUR", quote="KWD", rate="0.25", anyway="on")
    assert "Revision 2 of January 2025 is made." in finance.do(f"month/revise/{query}")
    second = exported(shop, "xero", *JANUARY)
    finance.do("accounting/exchangerate/add/", day="2025-01-28", base="KWD", quote="EUR", rate="9", anyway="on")
    finance.do(f"month/codes/{query}", **{f"processor_receivable:{shop.provider.account.pk}": "1234"})
    assert exported(shop, "xero", *JANUARY) == second
    finance.do(f"month/revise/{query}")

    assert readers.xero(second) == {"1110": 4, "4800": -4}
    assert exported(shop, "xero", *JANUARY) == second.replace(b",1110,", b",1234,")
    detailed = [finance.csv("month/", month="2025-01", **asked)[0]["Account code"] for asked in ({}, {"revision": 3})]
    assert detailed == ["1110", "1234"]


def test_odd_names_stay_text_and_a_long_period_is_split_between_journals(shop, coded, tmp_path, capsysbinary):
    account = shop.provider.account
    account.name = '=中文 "a";b\\ [2020-01-01]\né'
    account.save()
    for n in range(151):
        book(shop, JANUARY[0] + timedelta(days=n), 100, "EUR")
    period = JANUARY[0], date(2025, 5, 31)

    parts = export.export(shop.merchant, *period, "xero", actor=SYSTEM, split=True)
    call_command("export", shop.merchant.name, f"--from={period[0]}", f"--to={period[1]}", "--format=xero")

    assert [readers.xero(part.content)["1110"] for part in parts] == [149, 2]
    whole = capsysbinary.readouterr()
    assert (readers.xero(whole.out)["1110"], b"--output FILE.zip splits them" in whole.err) == (151, True)
    assert readers.datev(exported(shop, "datev", *period), tmp_path) == {"1110": 151, "4800": -151}
    assert readers.hledger(exported(shop, "hledger", *period)) == readers.beancount(
        exported(shop, "beancount", *period)
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"--from": "2024-12-01"}, "a fiscal year begins on 2025-01-01"),
        ({"--from": "2025-02-01"}, "must end on or after"),
        ({"--revision": "2"}, "has no revision 2"),
        ({"--output": "/no/such/folder/file"}, "cannot be written"),
        ({"platform_income": "Other income"}, "that of Platform income is “Other income”"),
        ({"platform_income": ""}, "There is no account code for: Platform income"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(shop, coded, changes, cause):
    book(shop, JANUARY[0], 100, "EUR")
    months.save_codes(shop.merchant, months.codes_for(shop.merchant.pk, date.max) | changes, actor=SYSTEM)
    flags = {"--from": JANUARY[0], "--to": JANUARY[1], "--format": "datev"} | changes

    with pytest.raises(CommandError, match=cause):
        call_command(
            "export", shop.merchant.pk, *(f"{flag}={value}" for flag, value in flags.items() if flag[0] == "-")
        )


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        (b"Date, USD, JPY, \n{day:%d %B %Y}, 1.0835, 160.5, \n", "Imported 2 rates"),
        (b"Rates\r\nDate;USD;JPY;RUB\r\n{day:%d.%m.%Y};1,0835;160,5;N/A\r\n", "Imported 2 rates"),
        (b"Date,USD,JPY\n{day},-1,160\n", "Row 2: '-1' is not a rate"),
        (b"Date,USD,JPY\n1999-01-04,1.1,133\n", "It has no rate from"),
        (b"Date,Amount\n{day},5\n", "No row has the titles Date, USD and JPY"),
        (b"PK\x03\x04\x00\x00", "The file is not text"),
    ],
)
def test_the_ecbs_file(shop, finance, content, answer):
    file = io.BytesIO(content.decode().format(day=timezone.now().date().replace(day=20)).encode())
    file.name = "rates.csv"

    assert answer in finance.do("accounting/exchangerate/import/", file=file)
    assert set(map(str, ExchangeRate.objects.all())) <= {"1 EUR = 1.0835 USD", "1 EUR = 160.5 JPY"}


def test_a_wrong_rate_is_corrected_in_a_revision_and_the_next_month_follows(shop, coded):
    def rate(day, worth):
        exchange_rates.type_rate(shop.merchant, date.fromisoformat(day), "USD", "EUR", Decimal(worth), actor=SYSTEM)

    def receivable(last):
        return readers.xero(exported(shop, "xero", JANUARY[0], last))["1110"]

    book(shop, date(2025, 1, 31), 100_000, "USD")
    rate("2025-01-31", "6"), rate("2025-02-28", "0.5")
    months.close_month(shop.merchant, JANUARY[0], checklist=[], actor=SYSTEM, reason="As 0.1.0 did.")
    revisions.close_month(shop.merchant, date(2025, 2, 1), checklist=[], actor=SYSTEM, reason="Done.")
    rate("2025-01-31", "0.6")
    assert (receivable(JANUARY[1]), receivable(date(2025, 2, 28))) == (6_000, 500)

    made = revisions.revise(shop.merchant, JANUARY[0], new_rates=True, actor=SYSTEM, reason="A slipped point.")

    assert list(map(str, made)) == ["Revision 2 of January 2025", "Revision 2 of February 2025"]
    assert (receivable(JANUARY[1]), receivable(date(2025, 2, 28))) == (600, 500)


def test_a_sale_and_its_refund_at_two_stated_rates_need_no_rounding(shop, coded, books, monkeypatch):
    books.by_files_alone(monkeypatch)
    shop.refund(shop.captured_payment(500_000, "CHF"))
    books.workers.drain()
    rows = rows_of(books.download("report"))
    rows[1] |= {"gross": "-5300.00", "net": "-5300.00"}
    books.upload(to_csv([list(rows[0])]) + "".join(",".join(row.values()) + "\n" for row in rows).encode())
    books.reconcile()
    today = timezone.now().date()

    found = readers.xero(exported(shop, "xero", today, today))

    assert (found["4000"], found["4100"], "6990" in found) == (-Decimal(rows[0]["gross"]), 5_300, False)
    assert export.batch_of(shop.merchant, today, today, FORMATS["xero"]).name.endswith("-provisional")


def test_the_auditor_gets_the_approval_of_a_journal_that_was_dated_back(shop, finance, approver):
    limit(shop, journal=1)
    finance.do("ledger/journal/add/", **journal(shop, day=JANUARY[1]))
    approver.do(f"access/approval/{Approval.objects.get().pk}/approve/")

    with zipfile.ZipFile(io.BytesIO(audit_file(shop.merchant, JANUARY[0], actor=SYSTEM).content)) as archive:
        assert [row["Decided by"] for row in rows_of(archive.read("approvals.csv"))] == ["approver"]


def test_a_typed_rate_far_from_the_last_is_questioned(shop, finance):
    exchange_rates.import_rates(shop.merchant, [(date(2025, 1, 30), "GBP", Decimal("0.8"))], actor=SYSTEM)
    path, typed = "accounting/exchangerate/add/", {"day": "2025-01-31", "base": "GBP", "quote": "EUR"}

    assert "Until now 1 GBP was 1.25 EUR on that day." in finance.do(path, rate="125", **typed)
    assert ExchangeRate.objects.count() == 1
    assert "Saved" in finance.do(path, rate="1.26", **typed)
    assert "Saved" in finance.do(path, rate="2", anyway="on", **typed)


def test_a_starting_chart_is_named_in_the_datev_header(shop, coded, finance):
    finance.do("month/codes/?chart=skr04")

    assert ExportSettings.objects.values_list("currency", "datev_chart").get() == ("EUR", "04")


def test_closing_checks_the_export_of_the_earlier_months_that_it_closes(shop, coded, finance):
    book(shop, JANUARY[0], 1_000, "GBP", debit=AccountKind.BANK_FEES)

    assert "no exchange rate into EUR for GBP on 2025-01-01" in finance.do("month/close/?month=2025-02")

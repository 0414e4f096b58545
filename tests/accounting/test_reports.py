"""One month with a bit of everything, whose figures are worked out by hand."""

from datetime import date, timedelta
from decimal import Decimal
from urllib.parse import parse_qs, urlsplit

import lxml.html
import pytest
from django.utils import timezone

from access.models import Merchant, Staff
from accounting import totals
from accounting.reports.selection import Selection
from backoffice import daily_email
from ledger.months import last_day_of
from tests.backoffice.staff_client import StaffClient, on

MONEY = ["Sales", "Refunds", "Chargebacks", "Fees", "Net"]


@pytest.fixture
def month(first, shop, provider, workers, books):
    """The sandbox's fee is 1.5% and 0.25, and 15.00 for a chargeback."""
    returned, disputed, refunded = (shop.captured_payment(amount) for amount in (30_000, 20_000, 10_000))
    shop.refund(returned), shop.refund(refunded, amount=2_500)
    shop.authorized_payment(4_000)
    shop.create(token="pm_card_visa_chargeDeclinedInsufficientFunds")
    shop.cancel(shop.create(token=None))
    workers.drain()
    provider.in_dashboard("fail_refund", returned)
    provider.in_dashboard("dispute", disputed, amount=6_000)
    books.plant("unknown_type", amount=4_000)
    books.close_cycle()
    books.repair("fee")
    shop.captured_payment(1_000)
    totals.add_up(now=timezone.now())
    return {"first": first, "last": last_day_of(first), "refunded": refunded}


def number(text):
    return Decimal(text.split()[0].replace("\N{MINUS SIGN}", "-").replace(",", "").rstrip("%"))


def test_every_screen_and_route_has_the_same_true_figures_and_each_opens_its_rows(month, shop):
    finance, period = StaffClient("finance"), {name: month[name] for name in ("first", "last")}
    true = dict(zip(MONEY, map(Decimal, ["610", "25", "60", "64.75", "460.25"]), strict=True))

    for by in ("day", "month", "account", "currency", "method"):
        rows = finance.csv("reports/", by=by, **period)
        assert {name: sum(Decimal(row[name]) for row in rows) for name in MONEY} == true, by
    assert {row["Payment method"]: row["Fees"] for row in rows} == {"Card, Visa": "24.75", "Of no payment": "40.00"} | {
        row["Payment method"]: "0.00" for row in rows if "unknown" in row["Payment method"]
    }
    [summary] = shop.get("/reports/summary", **{"from": month["first"], "to": month["last"]}).json()["results"]
    assert summary == {"currency": "EUR"} | {name.lower(): 100 * amount for name, amount in true.items()}
    rolled = finance.csv("month/", month=f"{month['first']:%Y-%m}", **{"roll-forward": ""})
    steps = {row["Step"]: Decimal(row["Amount"]) for row in rolled if Decimal(row["Amount"])}
    assert steps == {
        "Captures": 610,
        "Refunds": -25,
        "Fees": -true["Fees"],
        "Chargebacks": -60,
        "Payouts": Decimal("-450.25"),
        "Closing": 10,
    }

    [row] = finance.csv("reports/", by="currency", **period)
    assert {name.removesuffix(" rate, %"): value for name, value in row.items() if "rate" in name} == {
        "Authorization": "83.33",
        "Capture": "80.00",
        "Refund": "4.10",
        "Dispute": "25.00",
        "Settlement": "75.00",
        "Effective fee": "10.79",
    }
    assert (row["Days to the bank, median"], row["Days to the bank, 95th percentile"]) == ("3", "3")
    shown = finance.read("reports/", **period)
    assert "insufficient_funds There is not enough money on the card. EUR 1 100.00%" in shown
    assert "Not reported yet 10.00 EUR 0.00 EUR" in shown
    backwards = finance.read("reports/", first=month["last"], last=month["first"])
    assert "not before “From”" in backwards
    assert "Sales" not in backwards
    assert {row["Authorization rate, %"] for row in finance.csv("reports/", by="method", **period)} == {""}

    pages = [finance.get("reports/", by="method", **period), finance.get("month/", month=f"{month['first']:%Y-%m}")]
    links = {
        a.get("href"): a.text_content()
        for page in pages
        for a in lxml.html.fromstring(page.content.decode()).find_class("tb-figure")
    }
    counts = {"approved": 5, "captures": 4, "disputes": 1, "at-bank": 3, "declined": 1}
    for link, text in links.items():
        query = {name: value for name, [value] in parse_qs(urlsplit(link).query, keep_blank_values=True).items()}
        if "EUR" in text and "figure" in query:
            total = sum(Decimal(row["Amount"]) for row in finance.csv("reports/rows/", **query))
            assert abs(total) == abs(number(text)), link
        elif query.get("figure") in counts and "method" not in query:
            assert f"in {counts.pop(query['figure'])} row" in finance.read("reports/rows/", **query), link
    assert counts == {}

    read = shop.read(month["refunded"])
    assert (read["fee"], read["net"], read["settlement_currency"]) == (175, 7_325, "EUR")
    assert (read["origin"], read["provider"], read["provider_reference"][:3]) == ("api", "stripe", "pi_")
    assert "Fee 1.75 EUR Net 73.25 EUR" in finance.read(on(read))
    [exported] = finance.csv("payments/payment/", q=read["id"])
    assert (exported["Fee"], exported["Net"], exported["Settlement currency"]) == ("1.75", "73.25", "EUR")


def test_a_withdrawn_report_leaves_the_reports(first, shop, books, finance, monkeypatch):
    books.by_files_alone(monkeypatch)
    payment, source = shop.captured_payment(), books.upload_report(layout="full")
    books.reconcile()

    def fees():
        totals.add_up(now=timezone.now())
        return [(row["Fees"], row["Effective fee rate, %"]) for row in finance.csv("reports/", by="method")], shop.read(
            payment
        )["fee"]

    assert fees() == ([("1.75", "1.75")], 175)
    books.withdraw(source)
    assert fees() == ([("0.00", "")], None)


def test_a_day_is_the_merchants_in_reports_and_lists_and_times_are_in_the_viewers_zone(first, open_shop, clock):
    tokyo, london = open_shop("Tokyo"), open_shop("London")
    Merchant.objects.filter(name="Tokyo").update(time_zone="Asia/Tokyo")
    clock.advance(hours=8)
    payments, finance = [shop.captured_payment() for shop in (tokyo, london)], StaffClient("finance")

    for day, shop, payment in zip([first + timedelta(days=1), first], (tokyo, london), payments, strict=True):
        period = {"from": day, "to": day}
        assert [row["Id"] for row in finance.csv("payments/payment/", **period)] == [payment["id"]]
        assert [shop.get("/reports/summary", **period).json()["results"][0]["sales"]] == [10_000]
    assert f"20:{timezone.now():%M} UTC" in finance.read("payments/payment/")
    assert "Saved." in finance.do("preferences/", time_zone="Asia/Tokyo")
    assert all(text in finance.read(on(payments[1])) for text in ("05:", " JST", "(JST)"))
    assert " 20:" in finance.csv("payments/payment/")[0]["Created"]


@pytest.mark.parametrize(
    ("period", "before"),
    [
        ("2026-03-01 2026-03-31", "2026-02-01 2026-02-28"),
        ("2026-01-01 2026-03-31", "2025-10-01 2025-12-31"),
        ("2026-03-01 2026-03-10", "2026-02-19 2026-02-28"),
    ],
)
def test_the_period_before(period, before):
    found = Selection(Merchant(), *map(date.fromisoformat, period.split())).before()

    assert f"{found.first} {found.last}" == before


def test_the_morning_email_comes_once_a_day_and_only_when_something_needs_its_reader(
    first, shop, workers, books, finance, mailoutbox
):
    assert "has no email address" in finance.do("preferences/", daily_email="on")
    Staff.objects.update(email="finance@example.com")
    finance.do("preferences/", daily_email="on", time_zone="America/New_York")

    def sent_after(**span):
        workers.clock.advance(**span)
        daily_email.send_due(now=timezone.now())
        workers.drain()
        return len(mailoutbox)

    assert sent_after(minutes=1) == 0
    books.plant("external_charge")
    books.reconcile()
    assert [sent_after(hours=20), sent_after(hours=4), sent_after(hours=1)] == [0, 1, 1]
    assert "Open discrepancies: 1\n" in mailoutbox[0].body

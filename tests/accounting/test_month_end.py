from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

from django.db import connection
from django.utils import timezone

from access.audit import SYSTEM
from access.models import Approval
from accounting.general_ledger.codes import starting_chart
from backoffice import month_checks
from ledger import manual_journals, months, posting
from ledger.models import Account, AccountKind, ClosedMonth, Journal
from reconciliation.models import Payout
from tests.backoffice.staff_client import StaffClient, limit, rows_of
from tests.support.races import at_once, uncommitted, wait_until_blocked
from tests.support.verification import find_faults

ADD = "ledger/journal/add/"


def journal(shop, **fields):
    sides = {"debit": "bank_fees", "credit": "write_offs"}
    return {"account": shop.provider.account.pk, "description": "A fee", "amount": "12.50 EUR", **sides, **fields}


def lines(shop, amount):
    return posting.transfer(
        amount, "EUR", debit=AccountKind.BANK_FEES, credit=AccountKind.WRITE_OFFS, scope=shop.provider.account.pk
    )


def test_the_reports_agree_after_a_reconciled_cycle(first, shop, provider, workers, books):
    refunded, disputed = shop.captured_payment(10_000), shop.captured_payment(20_000)
    shop.refund(refunded, amount=2_500)
    provider.in_dashboard("dispute", disputed, amount=6_000)
    workers.drain()
    books.close_cycle()
    finance, fees = StaffClient("finance"), Decimal(books.ledger()["processor_fees", "EUR"]).scaleb(-2)
    paid = 300 - 25 - 60 - fees

    trial = {row["Account"]: (row["Debit"], row["Credit"]) for row in finance.csv("ledger/account/")}
    assert {name: sides for name, sides in trial.items() if any(sides)} == {
        "Bank": (str(paid), ""),
        "Provider fees": (str(fees), ""),
        "Chargebacks": ("60.00", ""),
        "Payable to the merchant": ("", "275.00"),
    }
    assert finance.tables("ledger/account/")[0][-1] == ["Total", "", "275.00 EUR", "275.00 EUR"]
    assert finance.csv("ledger/account/", as_of=first - timedelta(days=1)) == []

    payable = f"ledger/account/{Account.objects.get(kind='merchant_payable').pk}/change/"
    assert [row["Balance"] for row in finance.csv(payable)] == ["-100.00", "-300.00", "-275.00"]
    assert "Opening balance \N{MINUS SIGN}275.00 EUR" in finance.read(payable, first=first + timedelta(days=1))
    assert refunded["id"] in finance.get(payable).content.decode()

    rolled = finance.csv("month/", month=f"{first:%Y-%m}", **{"roll-forward": ""})
    steps = {row["Step"]: Decimal(row["Amount"]) for row in rolled if Decimal(row["Amount"])}
    assert steps == {"Captures": 300, "Refunds": -25, "Fees": -fees, "Chargebacks": -60, "Payouts": -paid}

    breakdowns = [finance.tables(f"reconciliation/payout/{payout.pk}/change/")[0] for payout in Payout.objects.all()]
    amounts = [[Decimal(row[2][:-4].replace("\N{MINUS SIGN}", "-")) for row in rows[1:]] for rows in breakdowns]
    assert [sum(parts) - total for *parts, total in amounts] == [0] * len(amounts)
    assert sum(total for *_, total in amounts) == paid
    assert "Not itemized" not in str(breakdowns)
    assert f"Authorized 300.00 EUR Sales 300.00 EUR Refunds 25.00 EUR Paid out {paid} EUR" in finance.read("")


def test_a_manual_journal_is_posted_and_reversed_once(shop, books, finance):
    for fields, problem in [
        ({"amount": "12.50"}, "End the amount with its currency"),
        ({"amount": "12.5 JPY"}, "JPY has no decimals"),
        ({"credit": "bank_fees"}, "two different accounts"),
        ({"day": "2199-01-01"}, "in the future"),
    ]:
        assert problem in finance.do(ADD, **journal(shop, **fields))
    finance.do(ADD, **journal(shop))
    assert books.ledger() == {("bank_fees", "EUR"): 1_250, ("write_offs", "EUR"): -1_250}
    path = f"ledger/journal/{Journal.objects.get().pk}/reverse/"
    forms = [(staff_client, staff_client.open(path)) for staff_client in (finance, StaffClient("colleague", "finance"))]

    answers = at_once(
        *(lambda staff_client=staff_client, form=form: staff_client.send(path, form) for staff_client, form in forms),
        behind=f"SELECT pg_advisory_xact_lock(hashtextextended('books:{shop.merchant.pk}', 0))",
    )

    assert sorted("already been posted" in answer for answer in answers) == [False, True]
    assert (books.ledger(), find_faults()) == ({}, [])


def test_a_journal_of_a_fact_cannot_be_reversed(shop, finance):
    shop.captured_payment()

    assert "Only a manual journal" in finance.do(f"ledger/journal/{Journal.objects.get().pk}/reverse/")


def test_the_threshold_is_on_the_whole_journal(shop, books, finance, approver):
    limit(shop, journal=1_000)

    asked = manual_journals.request_journal(
        shop.merchant,
        lines(shop, 600) * 2,
        day=timezone.now().date(),
        description="Two",
        staff=finance.staff,
        reason="Split",
    )

    assert books.ledger() == {}
    approver.do(f"access/approval/{asked.pk}/approve/")
    assert books.ledger()["bank_fees", "EUR"] == 1_200


def test_a_journal_is_refused_when_its_month_closes_first(shop, finance, approver):
    day = timezone.now().date().replace(day=1) - timedelta(days=1)
    limit(shop, journal=2_000)
    finance.do(ADD, **journal(shop, day=day, amount="50 EUR"))
    form = finance.open(ADD) | journal(shop, day=day)

    def send():
        try:
            return finance.send(ADD, form)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with uncommitted(lambda: months.close_month(shop.merchant, day, checklist=[], actor=SYSTEM, reason="Done")):
            racing = pool.submit(send)
            wait_until_blocked(1)
        assert "is closed" in racing.result()

    assert "is closed" in approver.do(f"access/approval/{Approval.objects.get().pk}/approve/")
    assert not Journal.objects.exists()


def test_a_closed_month_never_changes(first, shop, workers, books, clock):
    shop.captured_payment()
    books.close_cycle()
    query = f"?merchant={shop.merchant.pk}&month={first:%Y-%m}"
    assert "not over yet" in StaffClient("early", "finance").do(f"month/close/{query}", anyway="on")
    clock.advance(days=25)
    books.reconcile()
    finance = StaffClient("finance")
    finance.do(f"month/codes/{query}", **starting_chart("english", [], []))

    assert "its reports add up to 0.00 EUR" in finance.do(f"month/close/{query}", **{shop.provider.account.pk: "5 EUR"})
    assert f"{first:%B %Y} is closed." in finance.do(f"month/close/{query}", **{shop.provider.account.pk: "0 EUR"})
    assert "already closed" in finance.do(f"month/close/{query}")
    frozen = [finance.download(f"month/{query}&export={format}") for format in ("csv", "xlsx")]

    clock.advance(hours=1)
    finance.do(f"month/codes/{query}", merchant_payable="9999")
    late = posting.post("late", lines(shop, 5), merchant_id=shop.merchant.pk, description="Late", effective=first)

    assert [finance.download(f"month/{query}&export={format}") for format in ("csv", "xlsx")] == frozen
    assert {row["Account code"] for row in rows_of(frozen[0])} == {"1000", "1100", "1110", "2100", "6100"}
    assert Journal.objects.get(pk=late).effective_date == ClosedMonth.objects.get().last_day + timedelta(days=1)
    assert [row["Description"] for row in finance.csv("month/", month=f"{timezone.now():%Y-%m}")] == ["Late"] * 2


def test_open_points_are_listed_and_closing_over_them_is_recorded(first, shop, books, clock):
    books.plant("external_charge", amount=1_100)
    books.close_cycle()
    clock.advance(days=25)
    finance = StaffClient("finance")

    refused = finance.do("month/close/")

    for point in [
        "are missing for part of the month",
        "Open discrepancies: 1.",
        "Accounts without a code: Pay",
        "Settle that first",
    ]:
        assert point in refused
    assert not ClosedMonth.objects.exists()
    finance.do("month/close/", anyway="on")
    assert [False, "Open discrepancies: 1."] in ClosedMonth.objects.get().checklist
    assert "Open discrepancies: none." in finance.read("month/", month=f"{first - timedelta(days=1):%Y-%m}")


def test_last_months_repairs_are_dated_with_their_facts_and_the_month_ties(first, shop, books, clock):
    books.plant("wrong_amount", shop.captured_payment(), amount=-300)
    books.plant("missing", shop.captured_payment(2_000))
    books.plant("short_payout", amount=88)
    books.close_cycle()
    clock.advance(days=25)
    books.reconcile()

    for repair, kind in [
        ("accept_theirs", "wrong_amount"),
        ("write_off", "missing_at_provider"),
        ("bank_fee", "payout_differs"),
    ]:
        books.repair(repair, kind=kind)

    dates = Journal.objects.filter(source_key__startswith="repair:").values_list("effective_date", flat=True)
    assert [day.replace(day=1) for day in dates] == [first] * 3
    points = month_checks.checklist(shop.merchant, months.last_day_of(first))
    assert [text.partition(":")[0] for is_in_order, text in points if not is_in_order] == ["Accounts without a code"]


def test_a_journal_that_waits_for_approval_is_on_the_checklist(shop, finance):
    limit(shop, journal=1)
    finance.do(ADD, **journal(shop, day=timezone.now().date().replace(day=1) - timedelta(days=1)))

    assert "Journals that wait for approval: 1." in finance.do("month/close/")
    assert not ClosedMonth.objects.exists()


def test_journals_are_found_by_day_and_by_words_and_a_reversed_one_is_marked(shop, finance):
    shop.captured_payment(order_id="A-1001")
    finance.do(ADD, **journal(shop, day="2025-03-04"))
    capture, by_hand = Journal.objects.order_by("pk").values_list("pk", flat=True)
    finance.do(f"ledger/journal/{by_hand}/reverse/")

    def found(**query):
        return [int(row["Id"]) for row in finance.csv("ledger/journal/", **query)]

    assert (found(q="a-1001"), found(q="a fee"), found(q=f"#{capture}")) == ([capture], [by_hand], [capture])
    assert found(**{"from": "2025-03-04", "to": "2025-03-04"}) == [by_hand]
    [row] = finance.csv("ledger/journal/", q="a fee")
    assert (row["Debited"], row["Credited"], row["Reversed by"]) == (
        "Bank fees 12.50 EUR",
        "Written off 12.50 EUR",
        str(by_hand + 1),
    )
    assert finance.read("ledger/journal/").count("Reversed") == 1


def test_a_stray_deposit_that_is_found_next_month_is_on_its_own_months_checklist(first, shop, books, clock):
    books.plant("stray_deposit", amount=9_900)
    clock.advance(days=35)
    books.close_cycle()

    assert (False, "Open discrepancies: 1.") in month_checks.checklist(shop.merchant, months.last_day_of(first))

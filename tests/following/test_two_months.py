"""A shop trades at three providers for two months. Tillbook is given keys and bank statements, and nothing else."""

import csv
import io
from collections import Counter
from decimal import Decimal
from random import Random
from unittest import mock

import pytest
import requests

from ledger.models import AccountKind
from payments.models import Dispute, Event
from reconciliation.intake.pulls import Pull
from reconciliation.models import Setup
from tests.support.followed import PREFIXES
from tests.support.workers import Killed

CURRENCIES = ["EUR", "EUR", "EUR", "USD", "CHF"]
FAULTS = ["reorder", "drop", "duplicate", "drop"]


class Trading:
    """Keeps its own account of what it has done."""

    def __init__(self, account):
        self.account, self.random = account, Random(account.name)
        self.sales, self.captured, self.refunded, self.disputes = [], {}, Counter(), {}

    def trade(self, day, sales):
        if day >= 30:
            self.account.control("faults", call="webhook", fault=FAULTS[day % 4], times=1 + day % 3)
        for number in range(sales):
            order, amount = f"{self.account.name}-{day}-{number}", self.random.randrange(4_000, 20_000)
            self.sales.append((order, self.account.sell(amount, self.random.choice(CURRENCIES), order)))
            self.captured[order] = amount
        if day % 3 == 2:
            order, sale = self.sales.pop(self.random.randrange(len(self.sales)))
            for part in (700, 1_100)[: 1 + day % 2]:
                self.account.in_dashboard("refund", sale, amount=part)
                self.refunded[order] += part
        if day % 12 == 4:
            self.disputed = self.sales.pop(0)
            self.account.in_dashboard("dispute", self.disputed[1])
        if self.account.name == "adyen":  # Nothing else tells of a decision there, or of a report.
            self.account.control("faults", "DELETE")
        if day % 12 == 9:
            self.disputes[self.disputed[0]] = status = "won" if day % 24 == 9 else "lost"
            self.account.in_dashboard("close_dispute", self.disputed[1], status=status)
        if day % 7 == 6:
            self.account.own("settle")
        self.account.control("faults", "DELETE")


def held_at(account):
    """Asked of the provider, with none of the product's code."""
    url, held = account.sandbox.url, Counter()
    if account.name == "stripe":
        balance = requests.get(f"{url}/v1/balance", auth=(account.api_key, ""), timeout=30).json()
        for part in balance["available"] + balance["pending"]:
            held[part["currency"].upper()] += part["amount"]
    elif account.name == "paypal":
        rows = csv.DictReader(io.StringIO(account.download("report").decode("utf-8-sig")))
        held.update({row["Currency"]: int(Decimal(row["Balance"]) * 100) for row in rows})
    else:  # What is not paid out is carried to the next batch, by a transfer that only that batch will show.
        for row in csv.DictReader(io.StringIO(account.download("report").decode("utf-8-sig"))):
            if row["Type"] != "Balancetransfer":
                net = Decimal(row["Net Credit (NC)"] or 0) - Decimal(row["Net Debit (NC)"] or 0)
                held[row["Net Currency"]] += int(net * 100)
    return {currency: amount for currency, amount in held.items() if amount}


def test_two_months_end_with_no_discrepancy_and_the_providers_balances(open_account, today, workers, reconcile):
    accounts = stripe, adyen, paypal = [open_account(name) for name in PREFIXES]
    shops = [Trading(account) for account in accounts]
    adyen.connect(since=today, read_only=True)  # A key gives no history at Adyen.

    def pass_day(day):
        for shop in shops:
            shop.trade(day, sales=4 if day < 30 and shop.account is stripe else 1)
        workers.wait(days=1)

    for day in range(30):
        pass_day(day)

    for account in (stripe, paypal):
        account.connect(since=today, read_only=True)
    store, pages = Pull._store, iter(range(100))

    def die_on_second_page(pull, rows):
        store(pull, rows)
        if pull._setup.pk == stripe.account.pk and next(pages) == 1:
            raise Killed

    with mock.patch.object(Pull, "_store", die_on_second_page), pytest.raises(Killed):
        workers.run_jobs()
    assert Setup.objects.get(pk=stripe.account.pk).pull_cursor
    assert 0 < stripe.payments().count() < len(shops[0].captured)
    workers.wait(hours=1)

    for day in range(30, 60):
        pass_day(day)

    workers.wait(days=3)
    adyen.own("settle")
    workers.wait(days=2)
    for account in accounts:
        account.upload_statement()

    assert reconcile() == []
    assert Event.objects.count() == 0
    for shop in shops:
        account = shop.account
        expected = {order: (amount, shop.refunded[order]) for order, amount in shop.captured.items()}
        assert {order: found[1:] for order, found in account.booked().items()} == expected
        assert account.ledger(AccountKind.RECEIVABLE) == held_at(account)
        assert account.ledger(AccountKind.IN_TRANSIT) == account.ledger(AccountKind.SUSPENSE) == {}
        disputes = Dispute.objects.filter(payment__account=account.account)
        assert dict(disputes.values_list("payment__order_id", "status")) == shop.disputes
    assert held_at(stripe)
    assert held_at(paypal)

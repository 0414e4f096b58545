import subprocess
import sys
from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest
import requests
from django.conf import settings
from django.utils import timezone

from access.audit import SYSTEM
from access.models import Approval, AuditEntry, Merchant
from accounting import totals
from accounting.general_ledger.export import export
from accounting.models import ExportSettings
from core.models import Alert, Job
from core.money import to_major
from ledger.models import Journal
from ops.demo.history import prepare_demo
from ops.demo.sandbox import control
from payments.commands.resolutions import can_resolve
from payments.models import Dispute, Operation, Payment
from reconciliation.models import Deposit, Discrepancy, Payout
from reconciliation.runs import reconcile
from tests.backoffice.staff_client import StaffClient
from tests.ops import demo_figures
from tests.support import ledger_readers as readers
from tests.support.verification import find_faults
from webhooks.models import Receipt

NAMES = ["Sales", "Refunds", "Chargebacks", "Fees", "Net"]


@pytest.fixture
def sandbox_url(tmp_path):
    """In a process of its own, as in the demo. In this one its clock would be turned back twice."""
    command = [sys.executable, "-m", "sandbox", "--port", "0", "--data-dir", tmp_path]
    with subprocess.Popen(command, cwd=settings.BASE_DIR, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().split()[-1]
        process.terminate()


def values(rows, field):
    return set(rows.values_list(field, flat=True))


def sizes():
    return [model.objects.count() for model in (Payment, Journal, Discrepancy, AuditEntry)]


def summed(figures):
    sums = Counter()
    for currency, name, amount in figures:
        sums[currency, name.lower()] += Decimal(amount)
    return {key: amount for key, amount in sums.items() if amount}


def assert_all_agree_with_the_sandbox(merchant, api_key, sandbox_url, site_url, folder):
    reconcile(merchant)
    totals.add_up(now=timezone.now())
    account, today = merchant.provider_accounts.get(), timezone.now().astimezone(merchant.zone).date()
    ours = values(Payment.objects.filter(merchant=merchant), "pk")
    true = demo_figures.figures(sandbox_url, account.provider, account.api_key.reveal(), ours)
    assert {name for _, name in true} == set(map(str.lower, NAMES))
    staff, first = StaffClient(merchant.pk, "finance", only=merchant), (today - timedelta(days=32)).replace(day=1)
    months = [
        {"month": month} for month in {f"{first + timedelta(days=n):%Y-%m}" for n in range((today - first).days + 1)}
    ]

    headers, period = {"Authorization": f"Bearer {api_key}"}, {"from": first, "to": today}
    route = requests.get(f"{site_url}/api/v1/reports/summary", period, headers=headers, timeout=30).json()["results"]
    assert (
        summed((row["currency"], name, to_major(row[name.lower()], row["currency"])) for row in route for name in NAMES)
        == true
    )
    for by in ("day", "month", "account", "currency", "method"):
        rows = staff.csv("reports/", first=first, last=today, by=by)
        assert summed((row["Net currency"], name, row[name]) for row in rows for name in NAMES) == true, by
    screen = [row for table in staff.tables("reports/", first=first, last=today) for row in table if row[0] in NAMES]
    assert summed((now[-3:], name, as_number(now)) for name, now, *_ in screen) == true
    pages = [table for month in months for table in staff.tables("month/", **month) if table[0] == NAMES]
    assert (
        summed(
            (cell[-3:], name, as_number(cell))
            for _, *rows in pages
            for row in rows
            for name, cell in zip(NAMES, row, strict=True)
        )
        == true
    )

    parts = {key: amount for key, amount in true.items() if key[1] != "net"}
    steps = [row for month in months for row in staff.csv("month/", **month, **{"roll-forward": ""})]
    signs = {
        "Captures": ("sales", 1),
        "Refunds": ("refunds", -1),
        "Chargebacks": ("chargebacks", -1),
        "Fees": ("fees", -1),
    }
    assert (
        summed(
            (row["Amount currency"], name, sign * Decimal(row["Amount"]))
            for row in steps
            if row["Step"] in signs
            for name, sign in [signs[row["Step"]]]
        )
        == parts
    )

    def exported(name):
        return export(merchant, first, today, name, actor=SYSTEM, split=False)[0].content

    signs = {
        "Sales": ("sales", -1),
        "Refunds": ("refunds", 1),
        "Chargebacks": ("chargebacks", 1),
        "ProviderFees": ("fees", 1),
    }
    plain = readers.hledger(exported("hledger"))
    assert plain == readers.beancount(exported("beancount"))
    named = ((currency, signs.get(name.split(":")[1]), amount) for (name, currency), amount in plain.items())
    assert summed((currency, found[0], found[1] * amount) for currency, found, amount in named if found) == parts
    assert sum(map(abs, readers.quickbooks(exported("quickbooks")).values())) > 0
    first = max(first, today.replace(month=1, day=1))  # DATEV takes one year at a time.
    ExportSettings.objects.update(currency="EUR")  # Its reader takes no other.
    assert readers.xero(exported("xero")) == readers.datev(exported("datev"), folder)


def as_number(cell):
    return cell[:-4].replace(",", "").replace("\N{MINUS SIGN}", "-")


def test_the_history_verifies_fills_every_screen_has_true_figures_and_is_made_once(db, site_url, sandbox_url, tmp_path):
    began = timezone.now()

    credentials = prepare_demo(sandbox_url, empty=False, days=30)

    assert find_faults() == []
    assert timezone.now() > began
    assert control(sandbox_url, "clock", advance_seconds=0)["offset_seconds"] == 0
    assert values(Job.objects, "last_error") == {""}

    payments = Payment.objects.all()
    assert values(payments, "currency") == {"EUR", "USD", "GBP", "JPY", "CHF", "KWD"}
    assert values(payments, "status") == set(Payment.Status.values) - {"created"}
    ours, followed = payments.filter(followed=False), payments.filter(followed=True)
    assert all(p.customer_id and p.description and p.customer_email.endswith("@example.com") for p in ours)
    assert values(followed, "account__provider") == {"stripe", "paypal"}
    assert values(Deposit.objects.filter(payout__account__follows=True), "payout__account__provider") == {
        "stripe",
        "paypal",
    }
    assert any(0 < payment.captured_amount < payment.amount for payment in payments)
    assert values(Dispute.objects, "status") == {"open", "won", "lost"}
    assert Operation.objects.filter(kind="refund_reversal").exists()
    assert values(Operation.objects.filter(kind="refund"), "origin") == {"storefront", "staff", "provider"}
    assert can_resolve(Operation.objects.get(kind="capture", status="unknown"))
    assert "authorization_lapsing" in values(Alert.objects.filter(resolved_at=None), "kind")
    assert values(Receipt.objects, "status") == {"processed", "ignored", "foreign"}
    assert not Receipt.objects.filter(account__provider="stripe", received_at__lt=began).exists()

    for merchant in Merchant.objects.exclude(provider_accounts__follows=True):
        assert {action: limits["EUR"] for action, limits in merchant.thresholds.items()} == dict.fromkeys(
            ["refund", "repair", "journal"], 50_000
        )
        assert Deposit.objects.filter(line__bank_account=merchant.bank_accounts.get()).exists()
        assert Payout.objects.filter(
            account__merchant=merchant, created_at__date=began.date(), outstanding__gt=0
        ).exists()

    still_open = Discrepancy.objects.filter(status="open")
    assert sorted(still_open.values_list("kind", flat=True)) == [
        "duplicate_reference",
        "external_only",
        "missing_at_provider",
        "missing_settlement",
        "payout_differs",
        "wrong_amount",
    ]
    assert not still_open.filter(created_at__lt=began - timedelta(days=21)).exists()
    assert still_open.get(assignee__username="finance").notes.count() == 2
    assert values(Discrepancy.objects, "status") == {"open", "repaired", "dismissed"}
    assert sorted(Approval.objects.values_list("status", "requested_by__username")) == [
        ("approved", "finance"),
        ("waiting", "finance"),
    ]

    for merchant in Merchant.objects.filter(provider_accounts__follows=False):
        assert_all_agree_with_the_sandbox(
            merchant, credentials["api_keys"][merchant.name], sandbox_url, site_url, tmp_path
        )

    before = sizes()
    control(sandbox_url, "clock", offset_seconds=-86_400)  # As a killed start leaves it.

    assert prepare_demo(sandbox_url, empty=False, days=30) == credentials
    assert sizes() == before
    assert control(sandbox_url, "clock", advance_seconds=0)["offset_seconds"] == 0

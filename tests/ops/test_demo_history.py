import subprocess
import sys
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from access.models import Approval, AuditEntry, Merchant
from core.models import Alert, Job
from ledger.models import Journal
from ops.demo.history import prepare_demo
from ops.demo.sandbox import control
from payments.commands.resolutions import can_resolve
from payments.models import Dispute, Operation, Payment
from reconciliation.models import Deposit, Discrepancy, Payout
from tests.support.verification import find_faults
from webhooks.models import Receipt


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


def test_the_history_verifies_fills_every_screen_and_is_made_once(db, site_url, sandbox_url):
    began = timezone.now()

    credentials = prepare_demo(sandbox_url, empty=False, days=30)

    assert find_faults() == []
    assert timezone.now() > began
    assert control(sandbox_url, "clock", advance_seconds=0)["offset_seconds"] == 0
    assert values(Job.objects, "last_error") == {""}

    payments = Payment.objects.all()
    assert values(payments, "currency") == {"EUR", "USD", "GBP", "JPY", "CHF", "KWD"}
    assert values(payments, "status") == set(Payment.Status.values) - {"created"}
    assert all(p.customer_id and p.description and p.customer_email.endswith("@example.com") for p in payments)
    assert any(0 < payment.captured_amount < payment.amount for payment in payments)
    assert values(Dispute.objects, "status") == {"open", "won", "lost"}
    assert Operation.objects.filter(kind="refund_reversal").exists()
    assert values(Operation.objects.filter(kind="refund"), "origin") == {"storefront", "staff", "provider"}
    assert can_resolve(Operation.objects.get(kind="capture", status="unknown"))
    assert "authorization_lapsing" in values(Alert.objects.filter(resolved_at=None), "kind")
    assert values(Receipt.objects, "status") == {"processed", "ignored", "foreign"}
    assert not Receipt.objects.filter(account__provider="stripe", received_at__lt=began).exists()

    for merchant in Merchant.objects.all():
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

    before = sizes()
    control(sandbox_url, "clock", offset_seconds=-86_400)  # As a killed start leaves it.

    assert prepare_demo(sandbox_url, empty=False, days=30) == credentials
    assert sizes() == before
    assert control(sandbox_url, "clock", advance_seconds=0)["offset_seconds"] == 0

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from django.db import DatabaseError, IntegrityError

from access import approvals
from access.audit import SYSTEM
from access.models import Approval, AuditEntry, Merchant
from core import sql
from core.errors import Refusal
from ledger.models import Journal
from payments.models import Event
from reconciliation.discrepancies import repairs
from reconciliation.models import Discrepancy, Repair
from tests.support.factories import SuperuserFactory
from tests.support.races import at_once
from tests.support.verification import find_faults


@pytest.fixture
def short(shop, books):
    """A capture that the provider reports 3.00 short."""
    books.plant("wrong_amount", shop.captured_payment(3_300), amount=-300)
    books.reconcile()
    return Discrepancy.objects.get()


def written():
    journals = Journal.objects.filter(source_key__startswith="repair:")
    return journals.count(), Event.objects.filter(type="discrepancy.repaired").count(), Repair.objects.count()


def accept(discrepancy, **changes):
    details = {"amount": discrepancy.amount, "actor": SYSTEM, "reason": "Checked."} | changes
    return repairs.repair(discrepancy.pk, "accept_theirs", **details)


def heard_of(shop):
    return sum(event["type"] == "discrepancy.repaired" for event in shop.events.values())


@pytest.mark.parametrize(
    ("moment", "committed", "published"), [("before commit", 0, 0), ("after commit", 1, 0), ("after publishing", 1, 1)]
)
def test_a_killed_repair_that_is_run_again_leaves_one_journal_and_one_event(
    shop, workers, books, short, services, settings, moment, committed, published
):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TILLBOOK_")} | {
        "DJANGO_SETTINGS_MODULE": "config.settings",
        "PYTHONPATH": str(settings.BASE_DIR),
        "DATABASE_URL": services.database_url,
        "REDIS_URL": services.redis_url,
        "TILLBOOK_SECRET_KEY": settings.SECRET_KEY,
        "TILLBOOK_LEDGER_KEY": settings.LEDGER_KEY,
        "TILLBOOK_ENCRYPTION_KEYS": ",".join(settings.ENCRYPTION_KEYS),
        "TILLBOOK_ALLOWED_PRIVATE_NETWORKS": "127.0.0.0/8",
    }
    command = [sys.executable, Path(__file__).with_name("killed_repair.py"), short.pk, str(short.amount), moment]
    killed = subprocess.run(command, env=environment, capture_output=True, timeout=120)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert (written(), heard_of(shop)) == ((committed,) * 3, published)

    accept(short)
    workers.wait(minutes=5)

    assert (written(), heard_of(shop)) == ((1, 1, 1), 1)
    assert (books.open_discrepancies(), books.held(), find_faults()) == ([], {}, [])


def test_two_repairs_at_once_make_one(short):
    lock = f"SELECT pg_advisory_xact_lock(hashtextextended('reconciliation:{short.merchant_id}', 0))"

    first, second = at_once(partial(accept, short), partial(accept, short), behind=lock)

    assert first == second
    assert written() == (1, 1, 1)


def test_of_two_different_repairs_at_once_one_is_refused(shop, books):
    books.plant("external_charge")
    books.reconcile()

    def attempt(repair_type):
        try:
            return repairs.repair(found.pk, repair_type, amount=found.amount, actor=SYSTEM, reason="Checked.").operator
        except Refusal as refusal:
            return str(refusal)

    found = Discrepancy.objects.get()
    lock = f"SELECT pg_advisory_xact_lock(hashtextextended('reconciliation:{shop.merchant.pk}', 0))"
    outcomes = at_once(partial(attempt, "write_off"), partial(attempt, "other_system"), behind=lock)

    assert set(outcomes) == {SYSTEM.name, "This discrepancy is already closed: repaired."}
    assert written() == (1, 1, 1)


def test_a_repair_needs_a_reason_the_current_amount_and_a_type_that_fits(short):
    for changes, cause in [({"reason": " "}, "Give a reason"), ({"amount": -1}, "New data")]:
        with pytest.raises(Refusal, match=cause):
            accept(short, **changes)
    with pytest.raises(Refusal, match="does not fit"):
        repairs.repair(short.pk, "bank_fee", amount=short.amount, actor=SYSTEM, reason="Checked.")

    assert written() == (0, 0, 0)


def test_a_large_repair_takes_two_people(short):
    Merchant.objects.update(thresholds={"repair": {"EUR": 100}})
    asker, approver = (SuperuserFactory(username=name) for name in ("ann", "bob"))
    approval = repairs.request_repair(Discrepancy.objects.get(), "accept_theirs", staff=asker, reason="Agreed.")
    assert (isinstance(approval, Approval), written()) == (True, (0, 0, 0))
    with pytest.raises(IntegrityError):
        sql.rows("UPDATE access_approval SET status = 'approved', decided_by_id = requested_by_id, decided_at = now()")

    approvals.approve(approval.pk, staff=approver)

    assert Repair.objects.values_list("operator", "reason").get() == ("ann", "Agreed.")
    assert AuditEntry.objects.filter(action="discrepancy.repaired").count() == 1


def test_a_dismissal_lets_go_of_the_hold_books_nothing_and_lasts(books, short):
    before = books.ledger()
    assert books.held() == {"EUR": 300}

    repairs.dismiss(short.pk, amount=short.amount, actor=SYSTEM, reason="Raised with the provider.")
    books.reconcile()

    assert Discrepancy.objects.get().status == "dismissed"
    assert (books.held(), books.open_alerts(), books.ledger()) == ({}, [], before)


@pytest.mark.parametrize("reported", ["20.00", "19.00"])
def test_a_line_that_comes_after_a_write_off_undoes_it(shop, workers, books, reported):
    payment = shop.captured_payment(2_000)
    books.plant("missing", payment)
    workers.wait(days=4)
    books.reconcile()
    books.repair("write_off")
    books.upload(
        "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,"
        "payment_metadata[tillbook_payment]\n"
        f"txn_late,{payment['created_at']},eur,{reported},0.00,{reported},charge,{payment['id']}\n"
    )
    books.reconcile()
    if reported == "19.00":
        books.repair("accept_theirs")
    books.reconcile()

    assert books.ledger().get(("write_offs", "EUR"), 0) == (100 if reported == "19.00" else 0)
    assert (books.open_discrepancies(), find_faults()) == ([], [])


def test_the_database_refuses_a_second_repair_and_any_change_to_what_was_imported(books, short):
    accept(short)
    books.plant("unrelated")
    books.upload_statement()
    columns = "discrepancy_id, source_key, repair_type, operator, reason, created_at"

    with pytest.raises(IntegrityError, match="repaired_once"):
        sql.rows(f"INSERT INTO reconciliation_repair ({columns}) SELECT {columns} FROM reconciliation_repair")
    for table in ("reportline", "bankline", "importchunk", "repair"):
        for statement in ("UPDATE {} SET id = id", "DELETE FROM {}", "TRUNCATE {} CASCADE"):
            with pytest.raises(DatabaseError, match="reconciliation_"):
                sql.rows(statement.format(f"reconciliation_{table}"))
        assert sql.rows(f"SELECT count(*) FROM reconciliation_{table}") == [(1,)]

"""Someone who has switched the guards off is still found out."""

from django.db import transaction

from core import sql
from ledger import verification as ledger
from ops.verification import CHECKS
from payments import verification as payments
from tests.invariants.statements import FIRST_JOURNAL, change_paid, copy, journal, second_operation, second_payment
from tests.support.verification import find_faults


def without(table, constraint):
    return f"ALTER TABLE {table} DROP CONSTRAINT {constraint};"


TAMPERING = {
    "The database's guards are on": ["ALTER TABLE ledger_entry DISABLE TRIGGER refuse"],
    "Amounts are within their bounds": [
        without("payments_payment", "captured_within_authorized") + change_paid("authorized_amount = 101")
    ],
    "Totals equal their operations": [
        change_paid("captured_amount = 99"),
        change_paid("refunded_amount = 31"),
        change_paid("pending_refund_amount = 1"),
        "UPDATE payments_payment SET authorized_amount = 1 WHERE order_id = 'open'",
    ],
    "Disputed amounts equal their disputes": [change_paid("disputed_amount = 1")],
    "Statuses fit their totals": [change_paid("status = 'refunded'"), change_paid("status = 'canceled'")],
    "An order has one payment": ["DROP INDEX one_payment_per_order;" + second_payment()],
    "Operations have no rivals": [
        "DROP INDEX one_capture_or_cancel;" + second_operation("kind = 'capture'", kind="'cancel'"),
        "DROP INDEX one_open_authorization;" + second_operation("status = 'pending'"),
    ],
    "A key names one request": [
        without("payments_idempotencyrecord", "one_request_per_key") + copy("payments_idempotencyrecord", "true", id=-1)
    ],
    "Operations equal their journals": [
        "UPDATE ledger_entry SET amount = amount * 2",
        f"DELETE FROM ledger_journal WHERE id = {FIRST_JOURNAL}",
        "UPDATE ledger_journal SET payment_id = 'pay_other'",
        journal(5, -5, source_key="'operation:op_none'"),
    ],
    "Open operations have a next check": ["DELETE FROM core_job"],
    "Journals balance": ["UPDATE ledger_entry SET amount = amount + 1 WHERE line = 1"],
    "Journals are whole": [f"DELETE FROM ledger_entry WHERE journal_id = {FIRST_JOURNAL}"],
    "Entries fit their accounts": [
        "UPDATE ledger_entry SET effective_date = '2000-01-01'",
        "UPDATE ledger_account SET currency = 'USD'",
        f"DELETE FROM ledger_journal WHERE id = {FIRST_JOURNAL}",
    ],
    "Each fact is booked once": [
        without("ledger_journal", "one_journal_per_fact") + journal(5, -5, source_key="old.source_key")
    ],
    "Each journal is in the chain": [
        journal(5, -5),
        "DELETE FROM ledger_seal WHERE number = 2",
        f"INSERT INTO ledger_unsealed VALUES ({FIRST_JOURNAL})",
        f"DELETE FROM ledger_journal WHERE id = {FIRST_JOURNAL}",
    ],
    "The chain holds": [
        "UPDATE ledger_entry SET amount = amount * 2",
        "UPDATE ledger_journal SET description = 'Other'",
        "UPDATE ledger_journal SET posted_at = posted_at + '1 microsecond'",
        "UPDATE ledger_account SET kind = 'bank' WHERE kind = 'processor_receivable'",
        "DELETE FROM ledger_seal WHERE number = 1",
        "UPDATE ledger_seal SET journal_ids = '{}'",
    ],
    "Checkpoints equal their entries": [
        "UPDATE ledger_checkpoint SET debits = debits + 1",
        "UPDATE ledger_checkpoint SET day = day - 1",
    ],
}


def test_every_check_is_tried():
    assert set(TAMPERING) >= {*ledger.CHECKS, *payments.CHECKS}


def test_each_kind_of_tampering_is_found_by_its_check(history):
    missed = []
    for name, statements in TAMPERING.items():
        for statement in statements:
            with transaction.atomic():
                sql.rows(f"SET LOCAL session_replication_role = replica; {statement}")
                if not list(CHECKS[name]()):
                    missed.append((name, statement))
                transaction.set_rollback(True)

    assert (missed, find_faults()) == ([], [])


def test_faults_name_their_objects(history):
    [(journal_id, payment_id)] = sql.rows(f"SELECT id, payment_id FROM ledger_journal WHERE id = {FIRST_JOURNAL}")
    with transaction.atomic():
        sql.rows("SET LOCAL session_replication_role = replica;" + change_paid("refunded_amount = 31"))
        sql.rows(f"UPDATE ledger_entry SET amount = amount + 1 WHERE amount > 0 AND journal_id = {journal_id}")

    totals, balance, seal, checkpoint = find_faults()

    assert totals == f"The totals of payment {payment_id} differ from its operations."
    assert balance == f"Journal {journal_id} is out of balance by 1 minor units of EUR."
    assert seal.startswith(f"Seal 1 (journals {journal_id} to {journal_id}) does not match")
    assert checkpoint.startswith("The checkpoint of account")

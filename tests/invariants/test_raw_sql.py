"""Each invariant holds against SQL that goes around the application."""

import pytest
from django.db import IntegrityError, transaction

from core import sql
from tests.invariants.statements import FIRST_JOURNAL, change_paid, copy, journal, second_operation, second_payment
from tests.support.verification import find_faults

OPEN_AUTHORIZATION, CAPTURE = "kind = 'authorize' AND status = 'pending'", "kind = 'capture'"
DOLLARS = copy("ledger_account", "true", id="'00000000-0000-0000-0000-000000000001'", currency="'USD'")
IN_DOLLARS = {"amount": -5, "currency": "'USD'", "account_id": "'00000000-0000-0000-0000-000000000001'"}
STRANGER = copy("access_merchant", "true", id="'mer_2'", name="'Stranger'")
APPEND_ONLY = ["ledger_journal", "ledger_entry", "ledger_account", "ledger_seal", "access_auditentry"]

ATTACKS = {
    "1 amounts are positive and fixed": [
        (second_payment(order_id="'new'", amount=0), "amount_is_positive"),
        (second_payment(order_id="'new'", amount=-1), "amount_is_positive"),
        (second_payment(order_id="'new'", currency="'eur'"), "currency_is_a_code"),
        (second_operation("kind = 'refund'", amount=0), "operation_amount_is_positive"),
        (change_paid("amount = 101"), "never change"),
        (change_paid("currency = 'USD'"), "never change"),
        ("UPDATE payments_operation SET amount = 1", "never change"),
        ("DELETE FROM payments_payment", "refuses DELETE"),
        ("TRUNCATE payments_operation CASCADE", "refuses TRUNCATE"),
    ],
    "2 totals stay within each other": [
        (change_paid("authorized_amount = 101"), "captured_within_authorized"),
        (change_paid("captured_amount = 101"), "captured_within_authorized"),
        (change_paid("authorized_amount = 99"), "captured_within_authorized"),
        (change_paid("refunded_amount = 101"), "refunded_within_captured"),
        (change_paid("pending_refund_amount = 71"), "refunded_within_captured"),
        (change_paid("refunded_amount = 101, pending_refund_amount = -1"), "refunded_within_captured"),
        (change_paid("captured_amount = 0"), "refunded_within_captured"),
        (change_paid("refunded_amount = 101, overdrawn_amount = 1"), "overdrawn_only_without_capture"),
    ],
    "3 an order has one payment": [
        (second_payment(), "one_payment_per_order"),
        (second_payment(order_id="'paid'"), "one_payment_per_order"),
        (second_payment(status="'lost'", order_id="'new'"), "payment_status_is_known"),
        (second_payment(status="'failed'") + "UPDATE payments_payment SET status = 'created'", "stays so"),
        (change_paid("order_id = 'other'"), "never change"),
    ],
    "4 operations have no rivals": [
        (second_operation(OPEN_AUTHORIZATION), "one_open_authorization"),
        (second_operation(OPEN_AUTHORIZATION, status="'unknown'"), "one_open_authorization"),
        *(
            (second_operation(CAPTURE, kind=kind, status=status), "one_capture_or_cancel")
            for kind in ("'capture'", "'cancel'")
            for status in ("'pending'", "'unknown'", "'succeeded'")
        ),
        (second_operation(CAPTURE, status="'pending'", reversed="true"), "only_success_reverses"),
        (f"UPDATE payments_operation SET status = 'failed' WHERE {CAPTURE}", "stays so"),
    ],
    "5 a key names one request": [
        (copy("payments_idempotencyrecord", "true", id=-1, digest="'other'"), "one_request_per_key"),
        ("UPDATE payments_idempotencyrecord SET key = 'same'", "one_request_per_key"),
    ],
    "6 journals are whole and balanced": [
        (journal(), "lacks entries or does not balance"),
        (journal(5), "lacks entries or does not balance"),
        (journal(5, -4), "lacks entries or does not balance"),
        (journal(5, -5, entry_count=4), "lacks entries or does not balance"),
        (DOLLARS + journal(5, IN_DOLLARS), "lacks entries or does not balance"),
        (journal(5, entry_count=1), "two_or_more_entries"),
        (journal(0, 0), "entry_is_not_zero"),
        (journal(5, -5, source_key="old.source_key"), "one_journal_per_fact"),
        (journal(5, {"amount": -5, "currency": "'USD'"}), "must fit"),
        (journal(5, IN_DOLLARS), "must fit"),
        (journal(5, -5, effective_date="'2000-01-01'"), "must fit"),
        (STRANGER + journal(5, -5, merchant_id="'mer_2'"), "must fit"),
    ],
    "6 the books only grow": [
        *((copy("ledger_entry", f"journal_id = {FIRST_JOURNAL}", id=-1, line=n), "must fit") for n in (0, 3)),
        (copy("ledger_entry", "true", id=-1), "one_entry_per_line"),
        ("UPDATE ledger_journal SET entry_count = 4", "refuses UPDATE"),
        ("UPDATE ledger_entry SET amount = -amount", "refuses UPDATE"),
        ("UPDATE ledger_account SET scope = 'x'", "refuses UPDATE"),
        ("UPDATE ledger_seal SET digest = ''", "refuses UPDATE"),
        ("UPDATE access_auditentry SET actor = ''", "refuses UPDATE"),
        *((f"DELETE FROM {table}", f"{table} refuses DELETE") for table in APPEND_ONLY),
        *((f"TRUNCATE {table} CASCADE", f"{table} refuses TRUNCATE") for table in APPEND_ONLY),
    ],
}


@pytest.mark.parametrize("invariant", ATTACKS)
def test_database_refuses(history, invariant):
    for statement, objection in ATTACKS[invariant]:
        with pytest.raises(IntegrityError, match=objection), transaction.atomic():
            sql.rows(statement)

    assert find_faults() == []


def test_database_allows_what_the_invariants_allow(history):
    with transaction.atomic():
        sql.rows(second_payment(status="'failed'") + second_operation(CAPTURE, status="'failed'") + journal(5, -5))

    assert sql.rows("SELECT journal_id FROM ledger_unsealed") == [(-1,)]
    assert find_faults() == []

"""What 0.1.0 stored about disputes and returned refunds fills the queues."""

DISPUTES = """
    SELECT reference, dispute.status, needs_response, disputed_amount,
        EXISTS (SELECT FROM core_job WHERE topic = 'dispute.watch' AND subject = dispute.id)
    FROM payments_dispute dispute JOIN payments_payment payment ON payment.id = payment_id
"""
OWED = """
    SELECT owed_amount, title FROM payments_payment payment
    LEFT JOIN core_alert ON subject = payment.id AND kind = 'refund_reversed' AND resolved_at IS NULL
    WHERE owed_amount > 0 OR title IS NOT NULL
"""
ON_STRIPE = {
    ("du_6629c7e1b509a632daa21d69", "won", False, 0, False),
    ("du_8b2f80f0be8312dd9173d655", "open", True, 2_900, True),
}
# As 0.1.0 would have stored it, had Adyen's chargeback been reversed and nothing more.
ONLY_REVERSED = """
    UPDATE webhooks_receipt SET type = 'CHARGEBACK_REVERSED' WHERE type = 'SECOND_CHARGEBACK';
    UPDATE payments_payment SET disputed_amount = 0
    WHERE id IN (SELECT payment_id FROM payments_dispute WHERE status = 'lost');
    UPDATE payments_dispute SET status = 'won' WHERE status = 'lost';
"""
OPENING_UNHEARD = "DELETE FROM webhooks_receipt WHERE type IN ('CHARGEBACK', 'NOTIFICATION_OF_CHARGEBACK');"
# A second refund of the payment, which failed with no alert.
ALSO_REFUSED = """
    INSERT INTO payments_operation SELECT (jsonb_populate_record(old, '{"id": "op_refused", "status": "failed",
        "amount": 500, "reference": "", "reversed": false}')).*
    FROM payments_operation old WHERE kind = 'refund' AND reversed;
"""
PAID_BY_HAND = """
    UPDATE payments_payment SET pending_refund_amount = 0 WHERE order_id = 'OUT-10018';
    UPDATE payments_operation SET awaits_retry = false;
    UPDATE core_alert SET resolved_at = '2026-12-23' WHERE kind = 'refund_reversed';
    INSERT INTO access_auditentry (id, created_at, actor, action, subject, summary, reason)
    SELECT 1000000, resolved_at, 'finance', 'alert.resolved', id, title, 'Sent by bank transfer.'
    FROM core_alert WHERE kind = 'refund_reversed';
"""


def test_disputes_get_their_names_and_a_returned_refund_is_owed(upgrade):
    found = upgrade().rows

    assert found(DISPUTES) == {*ON_STRIPE, ("XVAMAGCE9QWD97PM", "lost", False, 8_875, False)}
    assert found("SELECT data->'dispute'->>'stage' FROM payments_event WHERE type LIKE 'dispute.%'") == {
        ("chargeback",)
    }
    assert found(OWED) == {(20_525, "The buyer of order OUT-10018 is owed 205.25 USD")}


def test_a_reversal_is_open_again_and_an_alert_resolved_by_hand_is_a_settlement(upgrade):
    found = upgrade(ONLY_REVERSED + PAID_BY_HAND).rows

    assert found(DISPUTES) == {*ON_STRIPE, ("XVAMAGCE9QWD97PM", "open", False, 8_875, True)}
    assert found(OWED) == set()
    settlements = "SELECT amount, method, recorded_by, reason FROM payments_owedsettlement"
    assert found(settlements) == {(20_525, "paid", "finance", "Sent by bank transfer.")}


def test_a_reversal_alone_is_no_win_and_an_alert_settled_only_the_amount_that_it_named(upgrade):
    found = upgrade(ONLY_REVERSED + OPENING_UNHEARD + PAID_BY_HAND + ALSO_REFUSED).rows

    assert {dispute[1:] for dispute in found(DISPUTES) - ON_STRIPE} == {("open", False, 8_875, True)}
    assert found(OWED) == {(500, None)}

from core.checks import Check, by_query
from payments.topics import DRIVE_OPERATION

OUT_OF_BOUNDS = """
    SELECT id FROM payments_payment
    WHERE NOT (amount > 0 AND captured_amount BETWEEN 0 AND authorized_amount AND authorized_amount <= amount
               AND least(refunded_amount, pending_refund_amount) >= 0
               AND refunded_amount + pending_refund_amount <= captured_amount + overdrawn_amount)
"""
WRONG_TOTALS = """
    SELECT payment.id FROM payments_payment payment LEFT JOIN payments_operation op ON op.payment_id = payment.id
    GROUP BY payment.id
    HAVING (captured_amount, refunded_amount, pending_refund_amount) <> (
        coalesce(sum(op.amount) FILTER (WHERE kind = 'capture' AND op.status = 'succeeded' AND NOT reversed), 0),
        coalesce(sum(op.amount) FILTER (WHERE kind = 'refund' AND op.status = 'succeeded' AND NOT reversed), 0),
        coalesce(sum(op.amount) FILTER (
            WHERE kind = 'refund' AND (op.status IN ('pending', 'unknown') OR awaits_retry)), 0)
    ) OR (authorized_amount > 0 AND count(*) FILTER (WHERE kind = 'authorize' AND op.status = 'succeeded') = 0)
      OR (overdrawn_amount > 0 AND count(*) FILTER (WHERE kind = 'capture_reversal') = 0)
"""
WRONG_STATUS = """
    SELECT id, status FROM payments_payment
    WHERE NOT CASE
        WHEN captured_amount = 0 AND authorized_amount = 0
            THEN status IN ('created', 'requires_action', 'failed', 'canceled')
        WHEN captured_amount = 0 THEN status IN ('authorized', 'failed', 'canceled')
        WHEN refunded_amount = 0 THEN status = 'captured'
        WHEN refunded_amount < captured_amount THEN status = 'partially_refunded'
        ELSE status = 'refunded' END
"""
ORDER_PAID_TWICE = """
    SELECT order_id FROM payments_payment WHERE status NOT IN ('failed', 'canceled')
    GROUP BY merchant_id, order_id HAVING count(*) > 1
"""
RIVAL_OPERATIONS = """
    SELECT payment_id FROM payments_operation GROUP BY payment_id
    HAVING count(*) FILTER (WHERE kind = 'authorize' AND status IN ('pending', 'unknown')) > 1
        OR count(*) FILTER (WHERE kind IN ('capture', 'cancel') AND status <> 'failed' AND NOT reversed) > 1
"""
KEY_USED_TWICE = "SELECT key FROM payments_idempotencyrecord GROUP BY merchant_id, key HAVING count(*) > 1"
WRONG_JOURNALS = """
    WITH moved AS (
        SELECT 'operation:' || op.id AS source_key, op.payment_id, payment.merchant_id, payment.currency,
               CASE WHEN kind IN ('capture', 'refund_reversal') THEN -op.amount ELSE op.amount END AS amount
        FROM payments_operation op JOIN payments_payment payment ON payment.id = op.payment_id
        WHERE op.status = 'succeeded' AND kind IN ('capture', 'refund', 'capture_reversal', 'refund_reversal')
    ), booked AS (
        SELECT source_key, payment_id, journal.merchant_id, entry.currency,
               sum(amount) FILTER (WHERE kind = 'merchant_payable') AS amount
        FROM ledger_journal journal
        JOIN ledger_entry entry ON entry.journal_id = journal.id
        JOIN ledger_account account ON account.id = entry.account_id
        WHERE starts_with(source_key, 'operation:')
        GROUP BY 1, 2, 3, 4
    )
    SELECT substr(source_key, 11) FROM moved FULL JOIN booked USING (source_key)
    WHERE (moved.payment_id, moved.merchant_id, moved.currency, moved.amount)
          IS DISTINCT FROM (booked.payment_id, booked.merchant_id, booked.currency, booked.amount)
"""
FORGOTTEN = f"""
    SELECT id FROM payments_operation op WHERE status IN ('pending', 'unknown')
    AND NOT EXISTS (SELECT FROM core_job WHERE topic = '{DRIVE_OPERATION}' AND subject = op.id)
"""

WRONG_DISPUTED = """
    SELECT payment.id FROM payments_payment payment LEFT JOIN payments_dispute dispute ON payment_id = payment.id
    WHERE disputed_amount <> 0 OR dispute.id IS NOT NULL GROUP BY payment.id
    HAVING disputed_amount
        <> coalesce(sum(dispute.amount) FILTER (WHERE stage <> 'inquiry' AND dispute.status <> 'won'), 0)
"""

CHECKS: dict[str, Check] = {
    "Amounts are within their bounds": by_query("Payment {0} has totals that exceed each other.", OUT_OF_BOUNDS),
    "Totals equal their operations": by_query("The totals of payment {0} differ from its operations.", WRONG_TOTALS),
    "Disputed amounts equal their disputes": by_query("Payment {0} differs from its disputes.", WRONG_DISPUTED),
    "Statuses fit their totals": by_query("Payment {0} is {1}, which its totals contradict.", WRONG_STATUS),
    "An order has one payment": by_query("Order {0} has more than one payment that counts.", ORDER_PAID_TWICE),
    "Operations have no rivals": by_query("Payment {0} has operations that rule each other out.", RIVAL_OPERATIONS),
    "A key names one request": by_query("The idempotency key {0} names several requests.", KEY_USED_TWICE),
    "Operations equal their journals": by_query(
        "Operation {0} and its journal differ, or one is missing.", WRONG_JOURNALS
    ),
    "Open operations have a next check": by_query(
        "Operation {0} is open and has no job. The next reconciliation gives it one.", FORGOTTEN
    ),
}

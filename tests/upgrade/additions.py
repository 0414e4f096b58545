"""What 0.1.0 could have stored, and its frozen database lacks. None touches another, so one upgrade serves all."""

QUOTED = """
    INSERT INTO access_auditentry (merchant_id, created_at, actor, action, subject, summary, reason)
    SELECT merchant_id, now(), 'finance', 'payment.checked', id, 'Checked', customer_email || ' and a@shop.test wrote.'
    FROM payments_payment WHERE customer_email <> '';
"""
MAPPED = """
    UPDATE reconciliation_import SET options = '{"columns": {"date": 0, "amount": 1}}',
        preview = '[["Bank of Elsewhere"], ["Tag", "Summe"], ["02.03.2026", "9,00"]]'
    WHERE id = (SELECT min(id) FROM reconciliation_import WHERE bank_account_id IS NOT NULL);
    UPDATE reconciliation_bankaccount bank SET mapping = jsonb_build_object('width', 2, 'options', options)
    FROM reconciliation_import WHERE bank_account_id = bank.id AND preview <> '[]';
"""
# It has not been given the last three events that have a position, nor those that have none yet.
ENDPOINT_BEHIND = """
    INSERT INTO webhooks_endpoint (id, url, event_types, active, position, created_at, merchant_id)
    SELECT 'end_behind', 'https://shop.example/events', '{}', true, max(position) - 3, now(), merchant_id
    FROM payments_event WHERE position IS NOT NULL GROUP BY merchant_id ORDER BY merchant_id LIMIT 1;
"""

ADDITIONS = {"0.1.0": QUOTED + MAPPED + ENDPOINT_BEHIND}

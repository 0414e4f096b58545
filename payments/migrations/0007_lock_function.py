from django.db import migrations

# One statement could not do this: after waiting for the lock, it would show the operations as they were before.
LOCK = """
CREATE FUNCTION payments_lock(wanted json, skip_locked boolean, wait text, idle text) RETURNS SETOF text
LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ids text[] := ARRAY(SELECT json_array_elements_text(wanted));
BEGIN
    PERFORM set_config('lock_timeout', wait, true), set_config('idle_in_transaction_session_timeout', idle, true);
    IF skip_locked THEN
        ids := ARRAY(SELECT id FROM payments_payment WHERE id = ANY(ids) ORDER BY id FOR NO KEY UPDATE SKIP LOCKED);
    ELSE
        PERFORM FROM payments_payment WHERE id = ANY(ids) ORDER BY id FOR NO KEY UPDATE;
    END IF;
    RETURN QUERY
    SELECT json_build_array(
        payment,
        (SELECT json_agg(operation ORDER BY created_at, id) FROM payments_operation operation
         WHERE payment_id = payment.id),
        (SELECT account FROM providers_provideraccount account WHERE id = payment.account_id)
    )::text
    FROM payments_payment payment WHERE id = ANY(ids);
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("payments", "0006_stored_refunds")]
    operations = [migrations.RunSQL([LOCK], "DROP FUNCTION payments_lock")]

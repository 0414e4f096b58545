from django.db import migrations

# An endpoint that is off gets no jobs. The lock makes switching it on wait until these deliveries can be found.
# An event that another host's clock dates ahead is due all the same.
FAN_OUT = """
CREATE FUNCTION webhooks_fan_out() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    WITH off AS (
        SELECT id FROM webhooks_endpoint WHERE NOT active AND merchant_id IN (SELECT merchant_id FROM new_events)
        FOR SHARE
    ), delivery AS (
        INSERT INTO webhooks_delivery (endpoint_id, event_id, status, started_at, log)
        SELECT endpoint.id, event.id, 'pending', event.created_at, '[]'
        FROM new_events event JOIN webhooks_endpoint endpoint USING (merchant_id)
        WHERE endpoint.event_types = '{}' OR event.type = ANY(endpoint.event_types)
        ORDER BY event.created_at
        RETURNING id, endpoint_id, started_at
    )
    INSERT INTO core_job (topic, subject, lane, created_at, due_at)
    SELECT 'event.deliver', id, 'deliveries:' || endpoint_id, started_at, least(started_at, clock_timestamp())
    FROM delivery WHERE endpoint_id NOT IN (SELECT id FROM off);
    RETURN NULL;
END $$;

CREATE TRIGGER fan_out AFTER INSERT ON payments_event REFERENCING NEW TABLE AS new_events
FOR EACH STATEMENT EXECUTE FUNCTION webhooks_fan_out();
"""

# An endpoint's position was how far in the feed its deliveries had been made.
CATCH_UP = """
WITH delivery AS (
    INSERT INTO webhooks_delivery (endpoint_id, event_id, status, started_at, log)
    SELECT endpoint.id, event.id, 'pending', now(), '[]'
    FROM webhooks_endpoint endpoint JOIN payments_event event USING (merchant_id)
    WHERE (event.position IS NULL OR event.position > endpoint.position)
      AND (endpoint.event_types = '{}' OR event.type = ANY(endpoint.event_types))
    ORDER BY event.created_at
    ON CONFLICT DO NOTHING
    RETURNING id, endpoint_id, event_id
)
INSERT INTO core_job (topic, subject, lane, created_at, due_at)
SELECT 'event.deliver', delivery.id, 'deliveries:' || endpoint_id, event.created_at, event.created_at
FROM delivery JOIN payments_event event ON event.id = delivery.event_id;

SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    dependencies = [("webhooks", "0002_list_indexes"), ("core", "0002_refuse")]
    operations = [
        migrations.RunSQL([CATCH_UP]),
        migrations.RemoveField("endpoint", "position"),
        migrations.RunSQL([FAN_OUT]),
    ]

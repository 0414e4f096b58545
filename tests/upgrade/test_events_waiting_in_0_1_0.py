"""0.1.0 made an endpoint's deliveries some time after the events, up to its position in the feed."""

OF_ITS_MERCHANT = "SELECT event.id FROM payments_event event JOIN webhooks_endpoint USING (merchant_id)"
DUE = """
    SELECT event_id FROM webhooks_delivery delivery
    JOIN core_job ON (topic, subject, lane) = ('event.deliver', delivery.id::text, 'deliveries:end_behind')
    WHERE status = 'pending' AND due_at <= now()
"""


def test_events_that_an_endpoint_had_not_been_given_are_due_after_the_upgrade(upgrade):
    found = upgrade().rows

    unplaced = found(f"{OF_ITS_MERCHANT} WHERE position IS NULL")
    last_placed = found(f"{OF_ITS_MERCHANT} WHERE position IS NOT NULL ORDER BY position DESC LIMIT 3")
    assert unplaced
    assert found(DUE) == unplaced | last_placed
    assert found("SELECT count(*) FROM webhooks_delivery") == {(len(unplaced) + 3,)}

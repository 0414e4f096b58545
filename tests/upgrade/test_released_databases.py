import json

import pytest

from ops.launcher.interpreter import CODE_ROOT
from tests.support.databases import another_database
from tests.upgrade import sample
from tests.upgrade.databases import load, rows

MONEY = """
    SELECT id, concat_ws(' ', status, amount, currency, captured_amount, refunded_amount) FROM payments_payment
    UNION ALL SELECT id, concat_ws(' ', status, kind, amount) FROM payments_operation
    UNION ALL SELECT id::text, concat_ws(' ', journal_id, account_id, amount, currency) FROM ledger_entry
    UNION ALL SELECT number::text, digest FROM ledger_seal
"""
# Constraints and indexes by name, since a dump rewords their conditions.
SCHEMA = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, character_maximum_length, is_nullable)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT conrelid::regclass || ' ' || conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    UNION ALL SELECT indexname FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT tgrelid::regclass || ' ' || tgname FROM pg_trigger WHERE NOT tgisinternal
    UNION ALL SELECT proname || ' ' || prosrc FROM pg_proc WHERE pronamespace = 'public'::regnamespace
"""


@pytest.mark.parametrize("release", sorted(sample.RELEASED.glob("[0-9]*")), ids=lambda path: path.name)
def test_a_released_database_migrates_verifies_and_remembers_its_requests(services, upgrade, release):
    last = json.loads((release / sample.LAST_EXCHANGE).read_text())
    with another_database(services) as as_released:
        load(as_released, release)
        money = rows(as_released, MONEY)

    database = upgrade(release=release.name)

    assert database.rows(SCHEMA) == rows(services.database_url, SCHEMA), "A released migration was edited."
    script = f"from tests.upgrade.first_use import report; report({last['api_key']!r})"
    found = json.loads(database.run("shell", "-c", script, PYTHONPATH=str(CODE_ROOT)).splitlines()[-1])
    assert found["rows"] > len(money) > 100
    assert found["jobs_without_handler"] == []
    assert set(found["events_as_stored"]) == {True}
    assert found["repeat"] == [201, "true", last["payment_id"]]
    assert database.rows(MONEY) == money

"""A prepared statement keeps the plan that it got while its table was small, so that plan must go by the key."""

import gc
import re

import pytest
from django.db import transaction

from core import sql
from core.postgres.base import BY_INDEX
from core.postgres.statements import Statement

KEY_LEFT_TO_A_FILTER = re.compile(r"Filter: .*\((\w+\.)?id\)?(::text)? = \(?\$\d")


@transaction.atomic
def plan(statement):
    sql.rows(BY_INDEX.decode())
    sql.rows(statement.preparation.decode().replace(statement.name, "explained"))
    execution = statement.execution([b"NULL"] * len(statement.names)).decode().replace(statement.name, "explained")
    lines = sql.rows(f"EXPLAIN {execution}")
    sql.rows("DEALLOCATE explained")
    return "\n".join(line for (line,) in lines)


@pytest.mark.parametrize("housekeeping", ["SELECT", "VACUUM", "VACUUM ANALYZE"])
def test_no_statement_searches_for_a_row_whose_key_it_has(shop, workers, housekeeping):
    payment = shop.captured_payment()
    shop.refund(payment, amount=100)
    workers.drain()
    for route in ("operations", "refunds", "disputes"):
        shop.get(f"/{route}/{payment['operations'][0]['id']}")
    gc.unfreeze()  # Or those made on import are not listed.
    statements = [found for found in gc.get_objects() if type(found) is Statement]
    sql.rows(housekeeping)

    plans = [plan(statement) for statement in statements]

    assert len(plans) > 40
    assert [found for found in plans if KEY_LEFT_TO_A_FILTER.search(found)] == []

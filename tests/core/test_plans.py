"""A prepared statement keeps the plan that it got while its table was small, so that plan must go by an index."""

import re
from itertools import pairwise
from unittest import mock

import pytest
from django.db import transaction

from core import sql

# These have a row for each merchant, account or endpoint, and not for each payment.
SMALL = re.compile(r"on (access_\w+|providers_\w+|webhooks_endpoint)")
KEY_LEFT_TO_A_FILTER = re.compile(r"Filter: .*\((\w+\.)?id\)?(::text)? = ")


@pytest.mark.parametrize("upkeep", ["VACUUM", "ANALYZE", "VACUUM ANALYZE"])
def test_no_statement_reads_a_whole_table_that_grows(shop, workers, upkeep):
    with mock.patch.object(sql.Statement, "rows", autospec=True, side_effect=sql.Statement.rows) as run:
        payment = shop.captured_payment()
        shop.refund(payment, amount=100)
        workers.drain()
        shop.get("/events")
    statements = {call.args[0].text: call.kwargs for call in run.call_args_list}
    sql.rows(upkeep)

    with transaction.atomic():
        sql.rows("SET LOCAL enable_seqscan = off")
        plans = [[line for (line,) in sql.rows(f"EXPLAIN {text}", given)] for text, given in statements.items()]

    steps = [(step, detail) for plan in plans for step, detail in pairwise([*plan, ""]) if "CTE Scan" not in step]
    assert len(plans) > 12
    assert [step for step, _ in steps if "Seq Scan" in step and not SMALL.search(step)] == []
    assert [step for step, detail in steps if KEY_LEFT_TO_A_FILTER.search(detail)] == []

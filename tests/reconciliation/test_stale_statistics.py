"""PostgreSQL plans by what it last counted, which may be nothing of a report that arrived a moment ago."""

from dataclasses import replace

import pytest
from django.db import transaction
from django.utils import timezone

from core import sql
from providers.reports import Category, ReportRow
from reconciliation.intake.lines import store_rows
from reconciliation.models import Import, Match

LINES = 300
LOOKUPS = "SELECT sum(idx_scan + seq_tup_read) FROM pg_stat_xact_user_tables WHERE relname = ANY(%(tables)s)"
TABLES = {"tables": ["reconciliation_match", "reconciliation_reportline"]}
BELIEVE = "UPDATE pg_class SET reltuples = %(rows)s, relpages = 10 WHERE relname = 'reconciliation_match'"


@pytest.mark.parametrize("believed_rows", [0, 1_000])
def test_rows_that_come_again_are_each_looked_up_a_few_times(shop, believed_rows):
    source = Import.objects.create(merchant=shop.merchant, account=shop.provider.account)
    fee = {"category": Category.FEE, "type": "fee", "currency": "EUR", "gross": -1, "fee": 0, "net": -1}
    rows = [ReportRow(key=f"txn_{number}", occurred_at=timezone.now(), **fee) for number in range(LINES)]

    with transaction.atomic():
        store_rows(source, rows, trusted=True)
        sql.rows("SET LOCAL enable_seqscan = off")  # As for a large table.
        sql.rows(BELIEVE, {"rows": believed_rows})
        [(before,)] = sql.rows(LOOKUPS, TABLES)
        store_rows(source, [replace(row, payout_reference="po_1") for row in rows], trusted=True)
        [(after,)] = sql.rows(LOOKUPS, TABLES)
        assert Match.objects.filter(payout_reference="po_1").count() == LINES
        transaction.set_rollback(True)

    assert after - before < 30 * LINES

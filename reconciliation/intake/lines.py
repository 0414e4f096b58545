"""Store report rows. A row that is already there adds no line, but may add to what is known about it."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any

from django.db import connection

from core import alerts, sql
from core.errors import Refusal
from core.models import Severity
from providers.reports import PayoutRow, PayoutState, ReportRow
from reconciliation.models import Import, Payout

CONTRADICTED = "line_contradicted"
COLUMNS = [field.name for field in fields(ReportRow)]
ROWS_AT_ONCE = 20_000

STAGE = """
    CREATE TEMP TABLE staged (
        key varchar(255) COLLATE "C", category text, type text, occurred_at timestamptz, currency text,
        gross bigint, fee bigint, net bigint, available_on date, payment_amount bigint, payment_currency text,
        operation_id text, payment_id text, order_id text, payment_reference text, reference text,
        payout_reference varchar(255), bank_reference text, account_code text, description text,
        is_external boolean, row_number bigserial
    ) ON COMMIT DROP;
    CREATE TEMP TABLE mentions (
        own_key text, reference text, currency text, gross bigint, bank_reference text, at timestamptz
    ) ON COMMIT DROP
"""
COPY = f"COPY staged ({', '.join(COLUMNS)}) FROM STDIN (FORMAT binary)"
NOT_TEXT = {"occurred_at": "timestamptz", "available_on": "date", "is_external": "boolean"}
NOT_TEXT |= dict.fromkeys(["gross", "fee", "net", "payment_amount"], "bigint")
TYPES = [NOT_TEXT.get(name, "text") for name in COLUMNS]
# Another acquirer's lines say nothing of which of the provider's own have arrived.
SURVEY = """
    SELECT min(occurred_at) FILTER (WHERE NOT is_external), max(occurred_at) FILTER (WHERE NOT is_external),
           min(nullif(account_code, '')), max(account_code)
    FROM staged
"""
# By the key alone. PostgreSQL has not seen the lines of this import, and would read all of the account's for each row.
SAME_KEY = "LATERAL (SELECT * FROM reconciliation_reportline WHERE key = staged.key OFFSET 0) line"
# The subqueries stop at their first hit, where a join would read every payment.
KNOWN_HERE = f"""
    SELECT key FROM staged
    WHERE (SELECT account_id FROM payments_payment WHERE id = staged.payment_id) = %(account)s
       OR (SELECT true FROM {SAME_KEY} WHERE account_id = %(account)s AND source_id <> %(source)s) LIMIT 1
"""
KNOWN_ELSEWHERE = f"""
    SELECT key FROM staged
    WHERE (SELECT true FROM payments_payment WHERE id = staged.payment_id)
       OR (SELECT true FROM {SAME_KEY} WHERE account_id <> %(account)s LIMIT 1) LIMIT 1
"""
# A file may repeat a row and say more the second time. An UPDATE would take only one of the two.
MERGED = """(
    SELECT key, count(*) AS times, max(operation_id) AS operation_id, max(payment_id) AS payment_id,
           max(order_id) AS order_id, max(payment_reference) AS payment_reference, max(reference) AS reference,
           max(payout_reference) AS payout_reference, max(payment_amount) AS payment_amount,
           max(payment_currency) AS payment_currency
    FROM staged GROUP BY key
) staged"""
ADD_KNOWLEDGE = f"""
    UPDATE reconciliation_match known SET
        named_operation = coalesce(nullif(named_operation, ''), staged.operation_id),
        named_payment = coalesce(nullif(named_payment, ''), staged.payment_id),
        order_id = coalesce(nullif(known.order_id, ''), staged.order_id),
        payment_reference = coalesce(nullif(known.payment_reference, ''), staged.payment_reference),
        reference = CASE WHEN %(trusted)s THEN staged.reference
                         ELSE coalesce(nullif(known.reference, ''), staged.reference) END,
        payout_reference = coalesce(nullif(known.payout_reference, ''), staged.payout_reference),
        payment_amount = coalesce(known.payment_amount, staged.payment_amount),
        payment_currency = coalesce(nullif(known.payment_currency, ''), staged.payment_currency)
    FROM {MERGED}, {SAME_KEY}
    WHERE known.line_id = line.id AND line.account_id = %(account)s
      AND (staged.times > 1 OR (line.id >= %(first_new)s::bigint) IS NOT TRUE)
      AND (known.state IN ('new', 'unexplained') OR (known.payout_reference = '' AND staged.payout_reference <> ''))
"""
ADD_LINES = f"""
    WITH numbered AS MATERIALIZED (
        SELECT nextval('reconciliation_reportline_id_seq') AS id, * FROM (
            SELECT DISTINCT ON (key) * FROM staged
            WHERE (SELECT true FROM {SAME_KEY} WHERE account_id = %(account)s) IS NULL
            ORDER BY key, row_number
        ) unseen ORDER BY row_number
    ), lines AS (
        INSERT INTO reconciliation_reportline (
            id, account_id, source_id, key, category, type, occurred_at, available_on, currency, gross, fee, net,
            description, is_external)
        SELECT id, %(account)s, %(source)s, key, category, type, occurred_at, available_on, currency, gross, fee, net,
               description, is_external
        FROM numbered
    ), matches AS (
        INSERT INTO reconciliation_match (
            line_id, account_id, named_operation, named_payment, order_id, payment_reference, reference,
            payout_reference, payment_amount, payment_currency)
        SELECT id, %(account)s, operation_id, payment_id, order_id, payment_reference, reference,
               payout_reference, payment_amount, payment_currency
        FROM numbered
    )
    SELECT count(*), min(id) FROM numbered
"""
CONTRADICTION = f"""
    SELECT staged.key FROM staged, {SAME_KEY}
    WHERE line.account_id = %(account)s
      AND (line.currency, line.gross, line.fee) <> (staged.currency, staged.gross, staged.fee) LIMIT 100
"""
# `own_key` is that of a payout's own row, which counts once however often the file repeats it.
KEEP_MENTIONS = """
    INSERT INTO mentions
    SELECT CASE WHEN category = 'payout' THEN key END, payout_reference, currency, min(gross), max(bank_reference),
           max(CASE WHEN category = 'payout' THEN occurred_at
                    ELSE greatest(occurred_at, available_on::timestamp AT TIME ZONE 'UTC') END)
    FROM staged WHERE payout_reference <> '' GROUP BY 1, 2, 3
"""
PAYOUTS = """
    SELECT reference, currency, -sum(gross) FILTER (WHERE own_key IS NOT NULL), max(bank_reference),
           coalesce(max(at) FILTER (WHERE own_key IS NOT NULL), max(at))
    FROM (
        SELECT own_key, reference, currency, min(gross) AS gross, max(bank_reference) AS bank_reference, max(at) AS at
        FROM mentions GROUP BY 1, 2, 3
    ) once GROUP BY 1, 2
"""


@dataclass(frozen=True)
class Stored:
    lines: int
    new_lines: int
    first: datetime | None
    last: datetime | None


def store_rows(source: Import, rows: Iterable[ReportRow], *, account_code: str = "", trusted: bool = False) -> Stored:
    """Call it in a transaction. The rows go in batches, so memory does not grow with their number.

    `trusted` rows come from the provider's API, whose references outrank a file's.
    """
    names = {"account": source.account_id, "source": source.pk, "trusted": trusted}
    count = new = 0
    times: list[datetime] = []
    is_ours, foreign = trusted, ""
    sql.plan_for_bulk()
    sql.rows(STAGE)
    with closing(_staged_batches(rows)) as batches:
        for staged in batches:
            [(first, last, lowest_code, highest_code)] = sql.rows(SURVEY)
            account_code = account_code or lowest_code
            if others := {lowest_code, highest_code} - {None, "", account_code}:
                raise Refusal(f"This report has lines of the account {min(others)}. Import it into that account alone.")
            if not (is_ours := is_ours or bool(sql.rows(KNOWN_HERE, names))):
                foreign = foreign or "".join(key for (key,) in sql.rows(KNOWN_ELSEWHERE, names))
            count, new = count + staged, new + _add_staged(source, staged, names)
            times += [first, last] if first else []
    if foreign and not is_ours:
        raise Refusal(f"The line {foreign} belongs to another account. Import the report into that one.")
    _note_payouts(source)
    sql.rows("DROP TABLE staged, mentions")
    return Stored(count, new, min(times, default=None), max(times, default=None))


def _staged_batches(rows: Iterable[ReportRow]) -> Generator[int, None, None]:
    """The size of each batch, while `staged` holds it. A thread reads the next while PostgreSQL works on this one."""
    unread = map(attrgetter(*COLUMNS), rows)
    batch = list(islice(unread, ROWS_AT_ONCE))
    with ThreadPoolExecutor(1, "report") as reader:
        while batch:
            with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(COPY) as copy:
                copy.set_types(TYPES)
                for values in batch:
                    copy.write_row(values)
            following = reader.submit(lambda: list(islice(unread, ROWS_AT_ONCE)))
            yield len(batch)
            if batch := following.result():
                sql.rows("TRUNCATE staged")


def _add_staged(source: Import, staged: int, names: dict[str, Any]) -> int:
    [(new, first_new)] = sql.rows(ADD_LINES, names)
    if new < staged:
        sql.rows(ADD_KNOWLEDGE, names | {"first_new": first_new})
        for (key,) in sql.rows(CONTRADICTION, names):
            if not names["trusted"]:
                raise Refusal(f"The line {key} is already there with other amounts. Was this file edited?")
            _alert_contradiction(source, key)
    sql.rows(KEEP_MENTIONS)
    return int(new)


def _note_payouts(source: Import) -> None:
    for reference, currency, stated, bank_reference, created_at in sql.rows(PAYOUTS):
        payout = _payout(source, reference, currency, created_at)
        if stated is not None:
            payout.stated_amount, payout.created_at = int(stated), created_at
        elif payout.stated_amount is None:
            payout.created_at = max(payout.created_at, created_at)
        payout.bank_reference = payout.bank_reference or bank_reference
        payout.needs_booking = True
        payout.save()


def store_payouts(source: Import, rows: Iterable[PayoutRow]) -> Stored:
    count = new = 0
    for row in rows:
        payout = _payout(source, row.reference, row.currency, row.created_at)
        count, new = count + 1, new + payout._state.adding
        # An older export must not bring a failed payout back.
        has_failed = payout.has_failed or row.state is PayoutState.FAILED
        payout.needs_booking |= (payout.stated_amount, payout.has_failed) != (row.amount, has_failed)
        payout.stated_amount, payout.has_failed, payout.is_manual = row.amount, has_failed, not row.itemized
        payout.created_at, payout.arrives_on = row.created_at, row.arrives_on or payout.arrives_on
        if any(map(str.isdigit, row.bank_reference)):  # A list without trace ids gives the shop's name instead.
            payout.bank_reference = row.bank_reference
        payout.save()
    return Stored(count, new, None, None)


def _alert_contradiction(source: Import, key: str) -> None:
    """Refusing the provider's own word would stop every later pull at the same line."""
    alerts.raise_alert(
        CONTRADICTED,
        key[:100],
        severity=Severity.CRITICAL,
        merchant_id=source.merchant_id,
        title=f"The provider now gives other amounts for the line {key}",
        advice="It stays booked as first imported. Compare it at the provider, and post a journal for the difference.",
    )


def _payout(source: Import, reference: str, currency: str, created_at: datetime) -> Payout:
    key = {"account_id": source.account_id, "reference": reference, "currency": currency}
    return Payout.objects.filter(**key).first() or Payout(**key, created_at=created_at)

"""Store report rows. A row that is already there adds no line, but may add to what is known about it."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields
from datetime import datetime
from io import BytesIO
from itertools import islice
from operator import attrgetter
from typing import Any

from django.db import connection
from psycopg.copy import Copy, FileWriter

from core import alerts, sql
from core.errors import Refusal
from core.models import Severity
from providers.reports import BY_REFERENCE, ReportRow
from reconciliation.intake import mentions
from reconciliation.intake.stored import Stored
from reconciliation.models import Import, PayoutMention, ReportLine

CONTRADICTED = "line_contradicted"
COLUMNS = [field.name for field in fields(ReportRow) if field.name != "sale"]
ROWS_AT_ONCE = 20_000

# Each row takes an id as it comes, so that lines are in the order of their file with no sort.
STAGE = """
    CREATE TEMP TABLE staged (
        key varchar(255) COLLATE "C", category text, type text, occurred_at timestamptz, currency text,
        gross bigint, fee bigint, net bigint, available_on date, payment_amount bigint, payment_currency text,
        operation_id text, payment_id text, order_id text, payment_reference text, reference text,
        payout_reference varchar(255), bank_reference text, account_code text, description text,
        is_external boolean, id bigint DEFAULT nextval('reconciliation_reportline_id_seq')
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
STAGED_SUMMARY = f"""
    SELECT min(occurred_at) FILTER (WHERE NOT is_external), max(occurred_at) FILTER (WHERE NOT is_external),
           min(nullif(account_code, '')), max(account_code), bool_or(starts_with(key, '{BY_REFERENCE}'))
    FROM staged
"""
# By the key alone. PostgreSQL has not seen the lines of this import, and would read all of the account's for each row.
EVER_OF_KEY = """(
    SELECT *, (SELECT state <> 'withdrawn' FROM reconciliation_match WHERE line_id = id) AS stands
    FROM reconciliation_reportline WHERE key = {key} OFFSET 0
)"""
SAME_KEY = f"LATERAL (SELECT * FROM {EVER_OF_KEY.format(key='staged.key')} ever WHERE stands) line"
# A row and the line that it repeats may be known one by its id and the other by its reference. See `BY_REFERENCE`.
TAKE_REAL_KEYS = f"""
    UPDATE staged SET key = line.key
    FROM reconciliation_match known JOIN reconciliation_reportline line ON line.id = known.line_id
    WHERE starts_with(staged.key, '{BY_REFERENCE}') AND known.account_id = %(account)s AND state <> 'withdrawn'
      AND (known.reference, line.gross) = (staged.reference, staged.gross)
"""
REFERENCE_KEY = f"('{BY_REFERENCE}' || staged.reference || ':' || staged.gross) COLLATE \"C\""
TAKE_REFERENCE_KEYS = f"""
    UPDATE staged SET key = {REFERENCE_KEY}
    WHERE EXISTS (SELECT FROM {EVER_OF_KEY.format(key=REFERENCE_KEY)} line WHERE stands AND account_id = %(account)s)
"""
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
# A file may repeat a row and say more the second time. A statement can update its line only once.
MERGED = """(
    SELECT key, max(id) AS last_id, max(operation_id) AS operation_id, max(payment_id) AS payment_id,
           max(order_id) AS order_id, max(payment_reference) AS payment_reference, max(reference) AS reference,
           max(payout_reference) AS payout_reference, max(payment_amount) AS payment_amount,
           max(payment_currency) AS payment_currency
    FROM staged GROUP BY key
) staged"""
# Every line has its match, so this only updates. As a join, it may be planned to read every row for each match.
ADD_KNOWLEDGE = f"""
    INSERT INTO reconciliation_match AS known (
        line_id, account_id, named_operation, named_payment, order_id, payment_reference, reference,
        payout_reference, payment_amount, payment_currency)
    SELECT line.id, line.account_id, operation_id, payment_id, order_id, payment_reference, reference,
           payout_reference, payment_amount, payment_currency
    FROM {MERGED}, {SAME_KEY}
    WHERE line.account_id = %(account)s AND line.id <> staged.last_id
    ON CONFLICT (line_id) DO UPDATE SET
        named_operation = coalesce(nullif(known.named_operation, ''), excluded.named_operation),
        named_payment = coalesce(nullif(known.named_payment, ''), excluded.named_payment),
        order_id = coalesce(nullif(known.order_id, ''), excluded.order_id),
        payment_reference = coalesce(nullif(known.payment_reference, ''), excluded.payment_reference),
        reference = CASE WHEN %(trusted)s THEN excluded.reference
                         ELSE coalesce(nullif(known.reference, ''), excluded.reference) END,
        payout_reference = coalesce(nullif(known.payout_reference, ''), excluded.payout_reference),
        payment_amount = coalesce(known.payment_amount, excluded.payment_amount),
        payment_currency = coalesce(nullif(known.payment_currency, ''), excluded.payment_currency)
    WHERE known.state IN ('new', 'unexplained') OR (known.payout_reference = '' AND excluded.payout_reference <> '')
"""
# A line that stands has no `generation` to be added in. Most keys are new, which one look at the index shows.
ADD_LINES = f"""
    WITH unseen AS MATERIALIZED (
        SELECT * FROM (
            SELECT *, CASE WHEN (SELECT true FROM reconciliation_reportline WHERE key = staged.key LIMIT 1) THEN (
                SELECT CASE WHEN bool_or(stands) IS NOT TRUE THEN count(*) END
                FROM {EVER_OF_KEY.format(key="staged.key")} line WHERE account_id = %(account)s
            ) ELSE 0 END AS generation
            FROM staged WHERE id NOT IN (
                SELECT unnest((array_agg(id ORDER BY id))[2:]) FROM staged
                WHERE key IN (SELECT key FROM staged GROUP BY key HAVING count(*) > 1) GROUP BY key
            ) OFFSET 0
        ) first_of_key WHERE generation IS NOT NULL
    ), lines AS (
        INSERT INTO reconciliation_reportline (
            id, account_id, source_id, key, category, type, occurred_at, available_on, currency, gross, fee, net,
            description, is_external, generation)
        SELECT id, %(account)s, %(source)s, key, category, type, occurred_at, available_on, currency, gross, fee, net,
               description, is_external, generation
        FROM unseen
    ), matches AS (
        INSERT INTO reconciliation_match (
            line_id, account_id, named_operation, named_payment, order_id, payment_reference, reference,
            payout_reference, payment_amount, payment_currency)
        SELECT id, %(account)s, operation_id, payment_id, order_id, payment_reference, reference,
               payout_reference, payment_amount, payment_currency
        FROM unseen
    )
    SELECT count(*) FROM unseen
"""
# Only a file can be withdrawn, so a line that was pulled needs none. A spreadsheet drops the seconds of a time.
NOTE_SIGHTINGS = f"""
    INSERT INTO reconciliation_reportsighting (line_id, witness, is_exact)
    SELECT line.id, %(witness)s, line.category = staged.category
           AND date_trunc('minute', line.occurred_at) = date_trunc('minute', staged.occurred_at)
    FROM staged, {SAME_KEY}
    WHERE line.account_id = %(account)s AND line.source_id <> %(source)s
      AND (SELECT sha256 <> '' FROM reconciliation_import WHERE id = line.source_id)
    ON CONFLICT DO NOTHING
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


def note_known_rows(source: Import, rows: Iterable[ReportRow]) -> Stored:
    """For an import of 0.1.0: the sightings and mentions that `store_rows` would have made, and no line."""
    times: list[datetime] = []
    sql.rows(STAGE)
    with closing(_staged_batches(rows)) as batches:
        for _ in batches:
            times += filter(None, sql.rows(STAGED_SUMMARY)[0][:2])
            sql.rows(NOTE_SIGHTINGS, {"account": source.account_id, "source": source.pk, "witness": source.witness})
            sql.rows(KEEP_MENTIONS)
    _note_payouts(source, changes_payouts=False)
    return Stored(0, 0, min(times, default=None), max(times, default=None))


def store_rows(source: Import, rows: Iterable[ReportRow], *, account_code: str = "", trusted: bool = False) -> Stored:
    """Call it in a transaction. The rows go in batches, so memory does not grow with their number.

    `trusted` rows come from the provider's API, whose references outrank a file's.
    """
    names = {"account": source.account_id, "source": source.pk, "witness": source.witness, "trusted": trusted}
    has_reference_keys = ReportLine.objects.filter(key__range=(BY_REFERENCE, BY_REFERENCE + "~")).exists()
    count = new = 0
    times: list[datetime] = []
    is_ours, foreign = trusted, ""
    sql.plan_for_bulk()
    sql.rows(STAGE)
    with closing(_staged_batches(rows)) as batches:
        for staged in batches:
            [(first, last, lowest_code, highest_code, lacks_ids)] = sql.rows(STAGED_SUMMARY)
            if lacks_ids or has_reference_keys:
                sql.rows(TAKE_REAL_KEYS if lacks_ids else TAKE_REFERENCE_KEYS, names)
            account_code = account_code or lowest_code
            if others := {lowest_code, highest_code} - {None, "", account_code}:
                raise Refusal(f"This report has lines of the account {min(others)}. Import it into that account alone.")
            if not (is_ours := is_ours or bool(sql.rows(KNOWN_HERE, names))):
                foreign = foreign or "".join(key for (key,) in sql.rows(KNOWN_ELSEWHERE, names))
            count, new = count + staged, new + _add_staged(source, staged, names)
            times += [first, last] if first and not lacks_ids else []  # One payout's lines are not all of their days'.
    if foreign and not is_ours:
        raise Refusal(f"The line {foreign} belongs to another account. Import the report into that one.")
    _note_payouts(source, changes_payouts=True)
    return Stored(count, new, min(times, default=None), max(times, default=None))


def _staged_batches(rows: Iterable[ReportRow]) -> Generator[int, None, None]:
    """The size of each batch, while `staged` holds it. A thread reads the next while PostgreSQL works on this one."""
    unread = map(attrgetter(*COLUMNS), rows)
    with connection.wrap_database_errors, connection.cursor() as cursor, ThreadPoolExecutor(1, "report") as reader:
        count, data = _Batch().read(unread)
        while count:
            with cursor.copy(COPY) as copy:
                copy.write(data)
            following = reader.submit(_Batch().read, unread)
            yield count
            count, data = following.result()
            if count:
                sql.rows("TRUNCATE staged")


class _Batch:
    """Rows as COPY takes them. It is made on the connection's thread, and can be filled on another."""

    def __init__(self) -> None:
        self.data = BytesIO()
        self.copy = Copy(connection.connection.cursor(), binary=True, writer=FileWriter(self.data))
        self.copy.set_types(TYPES)

    def read(self, unread: Iterator[tuple[Any, ...]]) -> tuple[int, bytes]:
        count = 0
        with self.copy:
            for values in islice(unread, ROWS_AT_ONCE):
                self.copy.write_row(values)
                count += 1
        return count, self.data.getvalue()


def _add_staged(source: Import, staged: int, names: dict[str, Any]) -> int:
    [(new,)] = sql.rows(ADD_LINES, names)
    if new < staged:
        sql.rows(ADD_KNOWLEDGE, names)
        sql.rows(NOTE_SIGHTINGS, names)
        for (key,) in sql.rows(CONTRADICTION, names):
            if not names["trusted"]:
                raise Refusal(f"The line {key} is already there with other amounts. Was this file edited?")
            _alert_contradiction(source, key)
    sql.rows(KEEP_MENTIONS)
    return int(new)


def _note_payouts(source: Import, *, changes_payouts: bool) -> None:
    for reference, currency, stated, bank_reference, created_at in sql.rows(PAYOUTS):
        amount = None if stated is None else int(stated)
        mention = PayoutMention(is_listed=False, created_at=created_at, amount=amount, bank_reference=bank_reference)
        mentions.record(source, reference, currency, mention, changes_payout=changes_payouts)
    sql.rows("DROP TABLE staged, mentions")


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

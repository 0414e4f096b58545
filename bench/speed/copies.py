"""Multiply the rows of real payments, by the catalog's columns and indexes, so that no model is named here.

Each copy of the sample is dated earlier than the next. A column that differs from row to row is made to differ from
copy to copy, in a way that keeps references between tables. JSON and encrypted values are copied as they are, and
journals are not sealed: the copies give tables and indexes their true size and shape, and `verify` would refuse them.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import psycopg

from bench.indexes import built_afterwards
from core.ids import first_id

AT_ONCE = 2
# Far above any serial number of the sample's. Copies count down from zero, so that no sequence or cursor must move.
NUMBERS_PER_COPY = 10**9
# The clock of a public id, which is the first 10 of its 26 characters.
ID_CLOCK = "_0[0-9a-z]{9}(?=[0-9a-z]{16}\\M)"

TABLES = "SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
COLUMNS = """
    SELECT quote_ident(attname), format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
"""
INDEXES = """
    SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = %s::regclass ORDER BY indisprimary DESC
"""
COPIES = "unnest(%s::text[], %s::text[], %s::interval[], %s::bigint[]) AS copy (clock, salt, age, shift)"


@dataclass(frozen=True)
class Column:
    name: str
    # Worked out once for each row of the sample, and then from that for each copy.
    prepared: str
    copied: str


def row_counts(database_url: str) -> dict[str, int]:
    with psycopg.connect(database_url) as database:
        tables = [name for (name,) in database.execute(TABLES)]
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0] for name in tables}


def multiply(
    database_url: str, tables: Sequence[str], *, payments: int, times: int, before: datetime, step: timedelta
) -> None:
    """`tables` hold the rows of `payments` payments, made after `before`. They end with `times` as many."""
    ages = [number * step for number in range(times - 1, 0, -1)]
    copies = [
        [first_id("", before - age)[1:11] for age in ages],
        [base64.urlsafe_b64encode(hashlib.sha256(str(age).encode()).digest())[:8].decode() for age in ages],
        ages,
        [age // step * NUMBERS_PER_COPY for age in ages],
    ]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(lambda table: _multiply(database_url, table, payments, copies), tables))


def _multiply(database_url: str, table: str, payments: int, copies: Sequence[object]) -> None:
    with psycopg.connect(database_url, autocommit=True, options="-c statement_timeout=0") as database:
        cursor = database.cursor()
        indexes = cursor.execute(INDEXES, [table]).fetchall()
        columns = _columns(cursor, table, payments, " ".join(text.partition(" USING ")[2] for _, text in indexes))
        names = ", ".join(column.name for column in columns)
        prepared = ", ".join(f"{column.prepared} AS {column.name}" for column in columns)
        cursor.execute(f"CREATE TEMPORARY TABLE sample AS SELECT {names} FROM {table} ORDER BY 1")
        cursor.execute(f"CREATE TEMPORARY TABLE pattern AS SELECT {prepared} FROM sample ORDER BY 1")
        # The sample goes in again last, so that the primary key grows at its end, as it did in life.
        cursor.execute(f"SET session_replication_role = replica; DELETE FROM {table}")
        insert = f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE"
        copied = ", ".join(column.copied for column in columns)
        with database.transaction(), built_afterwards(cursor, table):
            # With wal_level=minimal, nothing is logged for a table whose file is new in this transaction.
            cursor.execute(f"CLUSTER {table} USING {indexes[0][0]}")
            cursor.execute(
                f"{insert} SELECT made.* FROM {COPIES}, LATERAL (SELECT {copied} FROM pattern OFFSET 0) made", copies
            )
            cursor.execute(f"{insert} SELECT * FROM sample")
        cursor.execute(f"VACUUM ANALYZE {table}")


def _columns(cursor: psycopg.Cursor[Any], table: str, payments: int, indexed: str) -> list[Column]:
    columns = []
    for name, kind in cursor.execute(COLUMNS, [table]).fetchall():
        [(values,)] = cursor.execute(f"SELECT count(DISTINCT {name}::text) FROM {table}").fetchall()
        is_indexed = bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", indexed))
        columns.append(_column(name, kind, varies=values >= payments / 2, is_indexed=is_indexed))
    return columns


def _column(name: str, kind: str, *, varies: bool, is_indexed: bool) -> Column:
    own = f"pattern.{name}"
    if kind.startswith("timestamp"):
        return Column(name, name, f"{own} - copy.age")
    if varies and kind == "bigint":
        return Column(name, name, f"{own} - copy.shift")
    if varies and kind == "uuid":
        return Column(name, name, f"md5(copy.salt || {own})::uuid")
    if varies and kind == "bytea" and is_indexed:
        return Column(name, name, f"substr(sha512(copy.salt::bytea || {own}), 1, length({own}))")
    if varies and re.fullmatch(r"text|character varying(\(\d+\))?", kind):
        # An id takes its copy's time. Any other key is scattered over its index, after a prefix such as `pi_`.
        key = f"regexp_replace({name}, '^([a-z]{{2,4}}_)?(?=.)', '\\1' || chr(2))" if is_indexed else name
        with_id = f"regexp_replace({name}, '{ID_CLOCK}', '_' || chr(1), 'g')"
        prepared = f"CASE WHEN {name} ~ '{ID_CLOCK}' THEN {with_id} ELSE {key} END"
        return Column(name, prepared, f"replace(replace({own}, chr(1), copy.clock), chr(2), copy.salt)::{kind}")
    return Column(name, name, own)

"""Seed the tables of models in SQL, side by side."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.db import connection, models, transaction

from bench.indexes import built_afterwards
from core import sql

AT_ONCE = 2


@dataclass(frozen=True)
class Rows:
    """A row of `model` for each of `source`. A column without an expression gets its field's default."""

    model: type[models.Model]
    source: str
    expressions: dict[str, str]


def rows(model: type[models.Model], source: str, /, **expressions: str) -> Rows:
    return Rows(model, source, expressions)


def fill(tables: Sequence[Rows]) -> None:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(_fill, tables))


def _fill(table: Rows) -> None:
    name = table.model._meta.db_table
    with transaction.atomic(), connection.cursor() as cursor, built_afterwards(cursor, name):
        insert(table)
    sql.rows(f"VACUUM ANALYZE {name}")
    connection.close()


def insert(table: Rows) -> None:
    name = table.model._meta.db_table
    defaults = {
        field.attname: field.get_db_prep_save(field.get_default(), connection)
        for field in table.model._meta.concrete_fields
        if field.attname not in table.expressions and not (field.primary_key or field.has_db_default())
    }
    values = {column: text.replace("%", "%%") for column, text in table.expressions.items()}
    values |= {column: f"%({column})s" for column in defaults}
    columns, source = ", ".join(f'"{column}"' for column in values), table.source.replace("%", "%%")
    sql.rows(f"INSERT INTO {name} ({columns}) SELECT {', '.join(values.values())} FROM {source}", defaults)

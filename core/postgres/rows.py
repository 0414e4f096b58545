"""Read and write model instances through prepared statements, which are built from the models once."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Expression, JSONField, Model, QuerySet
from django.db.models.base import ModelState

from core.postgres.statements import Statement
from core.secrets import Sealed, Secret, SecretField, encrypt

Row = TypeVar("Row", bound=Model)

CONVERTERS: dict[type, Callable[[str], Any]] = {SecretField: Sealed, JSONField: json.loads}


class Parameter(Expression):
    """In a `Query`, a value that is given each time it runs."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class Checked(Parameter):
    """A text that a row found by its key must also have. The collation keeps every index on it out of the plan.

    While a table is new, an index on its owner looks as good as its key, and the plan is kept as the table grows.
    """

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return '%s::text COLLATE "POSIX"', (self,)


class Query(Generic[Row]):
    """A queryset of whole rows that is compiled once. It may have `select_related`, and no annotations."""

    def __init__(self, queryset: Callable[[], QuerySet[Row]]) -> None:
        self._queryset = queryset

    def all(self, **given: Any) -> list[Row]:
        statement, constants, shape = self._compiled
        return [_assemble(shape, values) for values in statement.rows(**constants, **given)]

    def first(self, **given: Any) -> Row | None:
        return next(iter(self.all(**given)), None)

    def get(self, **given: Any) -> Row:
        if (row := self.first(**given)) is None:
            raise self._compiled[2]["model"].DoesNotExist
        return row

    @cached_property
    def _compiled(self) -> tuple[Statement, dict[str, Any], dict[str, Any]]:
        compiler: Any = self._queryset().query.get_compiler(DEFAULT_DB_ALIAS)
        compiler.elide_empty = False
        text, params = compiler.as_sql()
        names = [param.name if isinstance(param, Parameter) else f"constant_{n}" for n, param in enumerate(params)]
        constants = {name: param for name, param in zip(names, params, strict=True) if not isinstance(param, Parameter)}
        return Statement(text % tuple(f"%({name})s" for name in names)), constants, compiler.klass_info


@cache
def names(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def columns(model: type[Model]) -> str:
    """For a statement whose rows go to `load`."""
    return _quoted(names(model))


def load(model: type[Row], values: Sequence[Any]) -> Row:
    row = model.__new__(model)
    fields = vars(row)
    fields.update(zip(names(model), values, strict=True))
    for name, convert in _converters(model):
        if (value := fields[name]) is not None:
            fields[name] = convert(value)
    row._state = ModelState()
    _mark_stored(row)
    return row


def new(model: type[Row], **values: Any) -> Row:
    """Like `model(**values)`, which takes several times as long over the fields that keep their default."""
    row = model.__new__(model)
    row._state = ModelState()
    constants, makers, relations = _blueprint(model)
    related = {name: values.pop(name) for name in relations if name in values}
    if unknown := values.keys() - constants.keys():
        raise TypeError(f"{model.__name__} has no field {min(unknown)}.")
    vars(row).update(constants | {name: make() for name, make in makers if name not in values} | values)
    for name, other in related.items():
        setattr(row, name, other)
    return row


def insert(rows: Sequence[Model], *, ignore_conflicts: bool = False) -> None:
    """Rows of one model. An id that the database assigns is not read back."""
    if rows:
        names, statement = _insertion(type(rows[0]), ignore_conflicts)
        statement.write(rows=_as_json([_values(row, names) for row in rows]))
        for row in rows:
            _mark_stored(row)


def update(row: Model, names: Iterable[str], *, key: tuple[str, ...] = ("id",)) -> None:
    """Write these attributes to the row that `key` identifies."""
    if names := tuple(names):
        statement = _updating(type(row), names, key)
        statement.write(row=_as_json(_values(row, names)), **{name: vars(row)[name] for name in key})


def _assemble(shape: dict[str, Any], values: Sequence[Any]) -> Any:
    """`shape` is the compiler's account of which columns are whose."""
    positions = shape["select_fields"]
    row = load(shape["model"], values[positions[0] : positions[-1] + 1])
    for related in shape.get("related_klass_infos", ()):
        related["local_setter"](row, _assemble(related, values))
    return row


def _mark_stored(row: Model) -> None:
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _values(row: Model, names: Sequence[str]) -> dict[str, Any]:
    fields = vars(row)
    return {name: fields[name] for name in names}


def _as_text(value: Any) -> str:
    return encrypt(value) if isinstance(value, Secret) else str(value.isoformat())


_as_json = json.JSONEncoder(default=_as_text, allow_nan=False, separators=(",", ":")).encode


@cache
def _blueprint(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]], list[str]]:
    fields = model._meta.concrete_fields
    return (
        {field.attname: field.get_default() for field in fields},
        [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)],
        [field.name for field in fields if field.is_relation],
    )


@cache
def _converters(model: type[Model]) -> list[tuple[str, Callable[[str], Any]]]:
    converted = [field for field in model._meta.concrete_fields if hasattr(field, "from_db_value")]
    return [(field.attname, CONVERTERS[type(field)]) for field in converted]


@cache
def _insertion(model: type[Model], ignore_conflicts: bool) -> tuple[list[str], Statement]:
    names = [field.attname for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    table, listed = model._meta.db_table, _quoted(names)
    return names, Statement(
        f"INSERT INTO {table} ({listed}) SELECT {listed} FROM json_populate_recordset(NULL::{table}, %(rows)s::json)"
        + " ON CONFLICT DO NOTHING" * ignore_conflicts
    )


@cache
def _updating(model: type[Model], names: tuple[str, ...], key: tuple[str, ...]) -> Statement:
    table, listed = model._meta.db_table, _quoted(names)
    return Statement(
        f"UPDATE {table} SET ({listed}) = (SELECT {listed} FROM json_populate_record(NULL::{table}, %(row)s::json)) "
        f"WHERE {' AND '.join(f'{name} = %({name})s' for name in key)}"
    )


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)

"""Model instances to and from the JSON in which a `Statement` takes and gives whole rows."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

import msgspec
from django.db import DEFAULT_DB_ALIAS
from django.db.models import DateTimeField, Model, UUIDField
from django.db.models.base import ModelState

from core.secrets import Sealed, SecretField, encrypt

Row = TypeVar("Row", bound=Model)

PARSERS: dict[type, Callable[[str], Any]] = {
    DateTimeField: datetime.fromisoformat,
    UUIDField: UUID,
    SecretField: Sealed,
}

_encode = msgspec.json.Encoder(enc_hook=encrypt).encode


def parse(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.ValidationError:  # Metadata may hold a number that is too long for it.
        return json.loads(text)


def to_json(value: Any) -> str:
    """A secret in it is encrypted."""
    return _encode(value).decode()


@cache
def columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def values(row: Model) -> dict[str, Any]:
    fields = vars(row)
    return {name: fields[name] for name in columns(type(row))}


def load(model: type[Row], stored: dict[str, Any]) -> Row:
    """From what PostgreSQL's `to_json` made of a row."""
    row = _instance(model, stored)
    fields = vars(row)
    for name, parser in _parsers(model):
        if fields[name] is not None:
            fields[name] = parser(fields[name])
    mark_stored(row)
    return row


def new(model: type[Row], **given: Any) -> Row:
    """Like `model(**given)`, which takes five times as long over the fields that keep their default."""
    constants, makers = _defaults(model)
    row = _instance(model, constants | {name: make() for name, make in makers})
    for name, value in given.items():
        model._meta.get_field(name)
        setattr(row, name, value)
    return row


def mark_stored(row: Model) -> None:
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _instance(model: type[Row], fields: dict[str, Any]) -> Row:
    """Without `__init__`, as when one is unpickled."""
    row = model.__new__(model)
    vars(row).update(fields, _state=ModelState())
    return row


@cache
def _parsers(model: type[Model]) -> list[tuple[str, Callable[[str], Any]]]:
    return [(field.attname, PARSERS[type(field)]) for field in model._meta.concrete_fields if type(field) in PARSERS]


@cache
def _defaults(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    fields = model._meta.concrete_fields
    return (
        {field.attname: field.get_default() for field in fields},
        [(field.attname, field.default) for field in fields if field.has_default() and callable(field.default)],
    )

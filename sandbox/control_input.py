"""Reads the JSON of control requests strictly: a misspelt fault that was ignored would let a test pass unearned."""

import json
import re
from collections.abc import Collection
from datetime import date
from urllib.parse import parse_qsl

from sandbox.wire import Json, Request

# Far above any amount or Unix time, and far enough below SQLite's largest integer to be added up.
MAX_WHOLE = 10**15
NUMBERS_IN_QUERY = ("amount", "from", "to", "advance_seconds", "offset_seconds")


class BadControl(Exception):
    """The message says what to correct."""


def read_object(body: bytes, fields: Collection[str]) -> Json:
    try:
        order = json.loads(body or b"{}")
        json.dumps(order, ensure_ascii=False).encode()  # SQLite cannot take a lone surrogate.
    except (ValueError, RecursionError):
        raise BadControl("The body is not valid JSON.") from None
    if not isinstance(order, dict):
        raise BadControl("The body must be a JSON object.")
    _refuse_unknown(order, fields)
    return order


def read_order(request: Request, fields: Collection[str]) -> Json:
    """Take fields from the query as well as the body. A null is as good as absent."""
    query = {
        name: int(value) if name in NUMBERS_IN_QUERY and re.fullmatch(r"-?[0-9]{1,18}", value) else value
        for name, value in parse_qsl(request.query, keep_blank_values=True)
    }
    _refuse_unknown(query, fields)
    return query | {name: value for name, value in read_object(request.body, fields).items() if value is not None}


def _refuse_unknown(order: Json, fields: Collection[str]) -> None:
    if unknown := sorted(order.keys() - fields):
        raise BadControl(f"Unknown field {unknown[0]!r}; the fields are: {', '.join(fields)}.")


def texts(order: Json, name: str) -> tuple[str, ...]:
    values = order.get(name)
    if not isinstance(values, list) or not values or not all(isinstance(value, str) and value for value in values):
        raise BadControl(f"{name!r} must be a list of one or more non-empty strings.")
    return tuple(values)


def currency_code(order: Json, name: str) -> str:
    value = order.get(name)
    if not isinstance(value, str) or not re.fullmatch("[A-Za-z]{3}", value):
        raise BadControl(f"{name!r} must be a three-letter currency code.")
    return value.upper()


def day(order: Json, name: str) -> date:
    try:
        return date.fromisoformat(order[name])
    except (TypeError, ValueError):
        raise BadControl(f"{name!r} must be a day, written as YYYY-MM-DD.") from None


def whole(order: Json, name: str) -> int:
    value = order.get(name)
    if type(value) is not int or abs(value) >= MAX_WHOLE:
        raise BadControl(f"{name!r} must be a whole number of at most 15 digits.")
    return value


def text(order: Json, name: str) -> str:
    value = order.get(name)
    if not isinstance(value, str) or not value:
        raise BadControl(f"{name!r} must be a non-empty string.")
    return value


def flag(order: Json, name: str) -> bool:
    value = order.get(name, False)
    if not isinstance(value, bool):
        raise BadControl(f"{name!r} must be true or false.")
    return value


def choice(order: Json, name: str, options: Collection[str]) -> str:
    value = order.get(name)
    if not isinstance(value, str) or value not in options:
        raise BadControl(f"{name!r} must be one of: {', '.join(sorted(options))}.")
    return value


def count(order: Json, name: str, *, default: int | None = None) -> int:
    value = order.get(name, default)
    if type(value) is not int or value < 1:
        raise BadControl(f"{name!r} must be a whole number, 1 or more.")
    return value


def seconds(order: Json, name: str, *, most: float, least: float = 0, default: float | None = None) -> float:
    value = order.get(name, default)
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise BadControl(f"{name!r} must be a number of seconds from {least} to {most}.")
    return float(value)

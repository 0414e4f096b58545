"""Stripe's form encoding, in which `{"a": [{"b": 1}]}` is `a[0][b]=1`."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote_plus


def encode(params: Mapping[str, Any]) -> str:
    """Byte for byte as Stripe's SDK does. The names are ours, and need no escaping. A None is left out."""
    return "&".join(field for name, value in params.items() for field in _fields(name, value))


def _fields(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(f"{name}[{key}]", inner)
    elif isinstance(value, bool):
        yield f"{name}={str(value).lower()}"
    elif value is not None:
        yield f"{name}={quote_plus(str(value), safe='[]')}"

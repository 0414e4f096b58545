"""Read the JSON that providers send."""

import json
from typing import Any

import msgspec


def decode(body: bytes | str) -> Any:
    """Raises `ValueError`. A name that was cut in the middle of a character must not make a payment unreadable."""
    try:
        return msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(body.decode(errors="replace") if isinstance(body, bytes) else body)

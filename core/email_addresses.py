"""Find email addresses in free text."""

import re
from collections.abc import Collection
from typing import Any

EMAIL = re.compile(r"\w[\w.+'%&-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
ERASED = "[erased]"


def found_in(text: str) -> set[str]:
    """In lower case."""
    return {address.lower() for address in EMAIL.findall(text)} if "@" in text else set()


def without(addresses: Collection[str], value: Any) -> Any:
    """A text or any JSON, with these addresses, which are in lower case, taken out."""
    if isinstance(value, dict):
        return {key: without(addresses, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [without(addresses, inner) for inner in value]
    if isinstance(value, str) and "@" in value:
        return EMAIL.sub(lambda found: ERASED if found[0].lower() in addresses else found[0], value)
    return value

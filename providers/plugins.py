"""Finds the installed providers in the entry-point group `tillbook.providers`. See `docs/adding-a-provider.md`.

The entry `acme` names an adapter, and `acme.reports` the reader of its report files. They are apart because
`tillbook inspect` reads files without settings, and so cannot import an adapter. Settings import this module.
"""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.tables.headers import Header
    from providers.reports import ReportReader

GROUP = "tillbook.providers"
READER_SUFFIX = ".reports"
# Listed first, in this order. Their readers are asked last, in reverse: Stripe's takes the most common column names.
BUILT_IN = ("stripe", "adyen", "paypal", "report")


class PluginError(Exception):
    """The installed providers cannot be used. The message says what to do."""


def installed_adapters() -> dict[str, str]:
    """Each provider's name, and the dotted path of its adapter. Imports none of them."""
    adapters = {}
    for entry in _entry_points():
        if entry.name.endswith(READER_SUFFIX):
            continue
        if not entry.attr:
            raise PluginError(f'The entry point {entry.name} in {GROUP} must name a class, as "{entry.module}:Class".')
        adapters[entry.name] = f"{entry.module}.{entry.attr}"
    return adapters


def report_reader_for(header: "Header", *, is_for_a_bank: bool = False) -> "ReportReader | None":
    readers = (one for one in _report_readers() if not (is_for_a_bank and getattr(one, "may_be_a_statement", False)))
    return next((reader for reader in readers if reader.recognises(header)), None)


@cache
def _report_readers() -> "list[ReportReader]":
    return [entry.load() for entry in reversed(_entry_points()) if entry.name.endswith(READER_SUFFIX)]


def _entry_points() -> list[EntryPoint]:
    found: dict[str, EntryPoint] = {}
    for entry in entry_points(group=GROUP):
        # Letting one win would hand an account's keys to whichever package happens to come first on the path.
        if (first := found.setdefault(entry.name, entry)).value != entry.value:
            raise PluginError(f"Two packages provide {entry.name}: {first.value} and {entry.value}. Uninstall one.")
    if not found.keys() >= set(BUILT_IN):
        raise PluginError("Tillbook's own providers are not registered. Install it again, as with `pip install -e .`.")
    return sorted(found.values(), key=_position)


def _position(entry: EntryPoint) -> tuple[int, str]:
    provider = entry.name.removesuffix(READER_SUFFIX)
    return BUILT_IN.index(provider) if provider in BUILT_IN else len(BUILT_IN), entry.name

"""Time zones by name, and by the abbreviations that reports use."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from core.tables.cells import BadCell, quote_cell
from core.tables.errors import UnreadableFile

# CST (Chicago, Shanghai), IST (Dublin, Jerusalem, Kolkata) and AST (Halifax, Riyadh) are left out on purpose.
_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "PDT MST", -6: "MDT", -5: "CDT EST COT PET", -4: "EDT CLT",
    -3.5: "NST", -3: "ADT BRT ART CLST", -2.5: "NDT", -2: "BRST", 0: "UTC GMT WET Z", 1: "CET BST WEST WAT",
    2: "CEST EET SAST CAT", 3: "EEST MSK TRT EAT IDT", 4: "GST", 5: "PKT", 7: "ICT WIB", 8: "SGT HKT MYT PHT AWST",
    9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
_ZONES = {name: timezone(timedelta(hours=hours)) for hours, names in _HOURS.items() for name in names.split()}
_OFFSET = re.compile(r"(?:GMT|UTC)?([+-])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?")


def zone_named(name: str) -> tzinfo:
    try:
        return UTC if name in ("", "UTC") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UnreadableFile(f"{quote_cell(name)} is not a time zone. Give a name such as Europe/Berlin.") from None


def zone_abbreviated(abbreviation: str, local: datetime, given: tzinfo) -> tzinfo:
    """`given` answers for an empty cell, and for an abbreviation that it uses itself at that time."""
    name = abbreviation.upper()
    if not name or (given is not UTC and given.tzname(local) == name):
        return given
    if zone := _ZONES.get(name):
        return zone
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        if "/" in name:
            return zone_named(abbreviation)
    except UnreadableFile:
        pass
    raise BadCell(
        f"the time zone {quote_cell(abbreviation)} is unknown or is the name of several. "
        "Set the account's report time zone (--time-zone), such as America/Chicago or Asia/Shanghai."
    )

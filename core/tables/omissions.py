"""What a file has that its reader does not use."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A row of the file that is not a booked entry. `place` is such as `Row 4` or `Line 12`."""

    place: str
    cause: str
    text: str = ""


@dataclass
class Omissions:
    rows: list[LeftOut] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

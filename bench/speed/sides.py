"""Run the sides of a comparison in turns, and print their figures next to each other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from bench.rig import Rig, running_rig
from bench.versions import Version

Side = TypeVar("Side")
Figures = Mapping[str, float | str]

LEAST_COLUMN_WIDTH = 12


@contextmanager
def running(versions: Sequence[Version], *, web_workers: int = 1) -> Iterator[list[Rig]]:
    with ExitStack() as stack:
        yield [stack.enter_context(running_rig(version=version, web_workers=web_workers)) for version in versions]


def in_turns(sides: Sequence[Side], turns: int) -> Iterator[Side]:
    """A B, B A, A B and so on, so that a machine which steadily slows down favours neither."""
    for turn in range(turns):
        yield from reversed(sides) if turn % 2 else sides


def print_table(title: str, columns: Mapping[str, Figures]) -> None:
    """With two columns, the ratio says how the second differs from the first."""
    labels = dict.fromkeys(label for figures in reversed(list(columns.values())) for label in figures)
    lines = [["", *columns, ""]]
    for label in labels:
        values = [figures.get(label, "") for figures in columns.values()]
        lines.append([label, *map(_cell, values), _ratio(*values) if len(values) == 2 else ""])
    first, *widths = (max(LEAST_COLUMN_WIDTH, *map(len, column)) for column in zip(*lines, strict=True))
    print(f"\n{title}")
    for label, *cells in lines:
        print(label.ljust(first), *map(str.rjust, cells, widths), sep="  ", flush=True)


def _cell(value: float | str) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if value < 10 else f"{value:,.1f}"
    return value if isinstance(value, str) else f"{value:,}"


def _ratio(first: float | str, second: float | str) -> str:
    if isinstance(first, str) or isinstance(second, str) or not (first > 0 and second > 0):
        return ""
    if math.isclose(first, second, rel_tol=0.005):
        return "the same"
    return f"{first / second:.2f}x less" if second < first else f"{second / first:.2f}x more"

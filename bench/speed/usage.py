"""CPU time and memory of a rig's processes."""

import os
import platform
import re
import sys
import time
from collections import Counter
from pathlib import Path

from bench.processes import trees

# With Tillbook's own processes, these make up a total. The sandbox and the load generator are no part of one.
SERVERS = {"postgres": "PostgreSQL", "redis": "Redis"}


def cpu_milliseconds(folder: Path) -> Counter[str]:
    ticks = os.sysconf("SC_CLK_TCK")
    used = Counter({"load generator": round(time.process_time() * 1000)})
    for name, tree in trees(folder).items():
        used[name] = 1000 * sum(int(value) for stat in tree.values() for value in stat[11:15]) // ticks
    return used


def total(used: Counter[str]) -> int:
    return sum(_of_tillbook(used).values()) + sum(used[name] for name in SERVERS)


def rows(title: str, used: Counter[str], count: float = 1) -> dict[str, float]:
    """The total and what it is made of, each divided by `count`."""
    ours = _of_tillbook(used)
    amounts = {
        title: total(used),
        "  Tillbook": sum(ours.values()),
        **{f"    {kind}": amount for kind, amount in ours.items()},
        **{f"  {label}": used[name] for name, label in SERVERS.items() if name in used},
    }
    return {label: amount / count for label, amount in amounts.items()}


def _of_tillbook(used: Counter[str]) -> dict[str, int]:
    workers = sum(amount for name, amount in used.items() if name.startswith("worker"))
    return {"web": used["web"], "workers": workers, "beat": used["beat"]}


def machine() -> str:
    [model, *_] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    python = f"Python {platform.python_version()} from {sys.base_prefix}"
    return f"{os.cpu_count()} cores of {model}, at a load of {os.getloadavg()[0]:.1f}. {python}."


def pss_megabytes(folder: Path) -> Counter[str]:
    """Without PostgreSQL, which takes what it is told to."""

    def pss(pid: int) -> int:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("Pss:"))

    ours = {name: tree for name, tree in trees(folder).items() if name not in ("postgres", "sandbox")}
    return Counter({name: sum(map(pss, tree)) // 1024 for name, tree in ours.items()})

"""CPU time and memory of each of the rig's children with its descendants, from Linux's /proc."""

import os
import platform
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path


def cpu_milliseconds(folder: Path) -> Counter[str]:
    stats, ticks = _stats(), os.sysconf("SC_CLK_TCK")
    used = {
        name: sum(int(value) for pid in pids for value in stats[pid][11:15])
        for name, pids in _trees(folder, stats).items()
    }
    return Counter(
        {"load generator": round(time.process_time() * 1000)} | {n: 1000 * t // ticks for n, t in used.items()}
    )


def cpu_each(folder: Path, before: Counter[str], count: int) -> str:
    used = (cpu_milliseconds(folder) - before).most_common()
    return ", ".join(f"{name} {each:.1f}" for name, total in used if (each := total / max(count, 1)) >= 0.05)


def machine() -> str:
    [model, *_] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return f"{os.cpu_count()} cores of {model}. Python {platform.python_version()} from {sys.base_prefix}."


def pss_megabytes(folder: Path) -> dict[str, int]:
    def pss(pid: int) -> int:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("Pss:"))

    trees = _trees(folder, _stats())
    return {name: sum(map(pss, pids)) // 1024 for name, pids in trees.items() if name not in ("postgres", "sandbox")}


def _stats() -> dict[int, list[str]]:
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    return stats


def _trees(folder: Path, stats: dict[int, list[str]]) -> dict[str, list[int]]:
    def tree(pid: int) -> list[int]:
        return [pid, *(found for child, stat in stats.items() if int(stat[1]) == pid for found in tree(child))]

    roots = {path.stem: int(path.read_text()) for path in folder.glob("run/*/*.pid")}
    return {name: tree(pid) for name, pid in sorted(roots.items()) if pid in stats}

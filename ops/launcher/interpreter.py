"""How a child runs the same Python and the same Tillbook as its parent."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

CODE_ROOT = Path(__file__).resolve().parents[2]


def python_module(module: str, *arguments: str) -> list[str]:
    """-P, because a `config` or `core` folder in the working directory would otherwise be imported in place of ours."""
    return [sys.executable, "-P", "-m", module, *arguments]


def python_environment(base: Mapping[str, str]) -> dict[str, str]:
    # Children start in another working directory, where a relative path would not find the user's settings.
    folders = [Path(folder).resolve() for folder in base.get("PYTHONPATH", "").split(os.pathsep) if folder]
    if (CODE_ROOT / "pyproject.toml").exists():  # A checkout, which need not be the one that is installed.
        folders.insert(0, CODE_ROOT)
    return {**base, "PYTHONUNBUFFERED": "1", "PYTHONPATH": os.pathsep.join(map(str, folders))}

"""The code that a rig runs: this tree, or an earlier revision of it."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ops.launcher.interpreter import CODE_ROOT


@dataclass(frozen=True)
class Version:
    name: str
    root: Path


THIS_TREE = Version("this tree", CODE_ROOT)


@contextmanager
def exported(revision: str) -> Iterator[Version]:
    archive = subprocess.run(["git", "-C", CODE_ROOT, "archive", "--end-of-options", revision], capture_output=True)
    if archive.returncode:
        raise SystemExit(f"git could not export {revision}: {archive.stderr.decode().strip()}")
    with tempfile.TemporaryDirectory(prefix="tillbook-revision-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Version(revision, Path(folder))

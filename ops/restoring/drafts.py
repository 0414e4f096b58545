"""Write a file under a hidden name until it is whole. The next writer clears the draft of one that was killed."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".tillbook-draft"


@contextmanager
def writing(path: Path) -> Iterator[int]:
    """Yields a descriptor to write to."""
    _clear_abandoned(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=SUFFIX)
    try:
        # Not through `descriptor`: a child that writes to that would keep the lock after this process is killed.
        with _locked(Path(name)):
            yield descriptor
            os.fsync(descriptor)
            Path(name).rename(path)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)


def _clear_abandoned(folder: Path) -> None:
    for draft in folder.glob(f".*{SUFFIX}"):
        with suppress(OSError), _locked(draft):
            draft.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield

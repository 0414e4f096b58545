"""Migrating is slow, so one process does it, and the others and later runs load its dump."""

import fcntl
import hashlib
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from ops.launcher.interpreter import CODE_ROOT
from ops.launcher.programs import postgres_folder

DUMPS = CODE_ROOT / ".migrated"
# The migrations, what they take SQL from, and the versions of the packages that have their own.
SOURCES = ["[!.]*/**/migrations/*.py", "core/sql.py", "constraints.txt"]


@contextmanager
def migrating_once(url: str, root: Path = CODE_ROOT) -> Iterator[None]:
    """Around the `migrate` of the code in `root`. Given a dump, that has only the permissions and the roles to do."""
    if _has_tables(url):  # A kept database: no dump fits into it, and its rows must not become one.
        yield
        return
    programs = postgres_folder(major=None, account=None)
    sources = sorted(path for pattern in SOURCES for path in root.glob(pattern))
    key = hashlib.sha256(bytes(programs) + b"".join(path.read_bytes() for path in sources)).hexdigest()
    dump = DUMPS / f"{key}.sql"
    DUMPS.mkdir(exist_ok=True)
    with (DUMPS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not dump.exists():
            yield
            subprocess.run([programs / "pg_dump", "--file", DUMPS / "draft", url], check=True)
            (DUMPS / "draft").rename(dump)
            return
    run_script(url, dump.read_bytes())
    yield


def _has_tables(url: str) -> bool:
    with psycopg.connect(url) as connection:
        return bool(connection.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").rowcount)


def run_script(url: str, script: bytes) -> None:
    psql = postgres_folder(major=None, account=None) / "psql"
    options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
    subprocess.run([psql, *options, url], input=script, stdout=subprocess.DEVNULL, check=True)

"""A migrated database. Migrating is slow, so one process does it, and the others and later runs load its dump."""

import fcntl
import hashlib
import subprocess

from django.core.management import call_command

from ops.launcher.interpreter import CODE_ROOT
from ops.launcher.programs import postgres_folder
from tests.support.databases import run_script

# The migrations, what they take SQL from, and the versions of the packages that have their own.
SOURCES = ["[!.]*/**/migrations/*.py", "core/sql.py", "constraints.txt"]


def migrate(url, *, cache):
    programs = postgres_folder(major=None, account=None)
    sources = sorted(path for pattern in SOURCES for path in CODE_ROOT.glob(pattern))
    key = hashlib.sha256(bytes(programs) + b"".join(path.read_bytes() for path in sources)).hexdigest()
    dump = cache / f"{key}.sql"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not dump.exists():
            call_command("migrate", verbosity=0)
            subprocess.run([programs / "pg_dump", "--file", cache / "draft", url], check=True)
            (cache / "draft").rename(dump)
            return
    run_script(url, dump.read_bytes())
    call_command("migrate", verbosity=0)  # For what follows every migration: the permissions and the roles.

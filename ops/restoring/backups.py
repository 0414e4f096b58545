"""A backup is one `pg_dump` archive of one snapshot. It holds no keys, so a stolen one gives up no secret."""

import os
import re
import time
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from core import secrets, sql
from core.errors import Refusal
from ops.launcher.interruption import Interrupted, interruptible
from ops.restoring import drafts
from ops.restoring.programs import Programs

# For the connections that this process has just closed to leave the server's list.
LEAVING_SECONDS = 2
FERNET_TOKEN = re.compile(r"(?<=\t)gAAAAA[\w=-]{90,}")
MIGRATION = re.compile(r"^\d+\t(\w+)\t(\w+)\t", re.MULTILINE)

OTHER_CLIENTS = """
    SELECT string_agg(DISTINCT usename, ', ') FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL
      AND coalesce(backend_type, 'client backend') = 'client backend'
"""
TABLES = "SELECT tablename, pg_has_role(tableowner, 'USAGE') FROM pg_tables WHERE schemaname = current_schema()"
# The schema itself stays, and with it the operator's grants and extensions.
DROP_EVERYTHING = b"""
    DO $$
    DECLARE statement text;
    BEGIN
        FOR statement IN
            SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
                SELECT 'TABLE', oid::regclass::text, oid, relnamespace FROM pg_class WHERE relkind IN ('r', 'p')
                UNION ALL SELECT 'FUNCTION', oid::regprocedure::text, oid, pronamespace FROM pg_proc WHERE prokind = 'f'
            ) things (kind, name, id, home)
            WHERE home = current_schema()::regnamespace
              AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = id AND deptype = 'e')
        LOOP EXECUTE statement; END LOOP;
    END $$;
"""
# In the transaction that loads the rows, so that no crash leaves them able to send. `pause` sets `restored_at`.
PAUSE = b"RESET search_path; UPDATE providers_provideraccount SET sending_paused = true, restored_at = NULL;\n"


def back_up(path: Path) -> None:
    """The file gets its name only once it is whole and on disk, and never in place of another."""
    if path.exists():
        raise Refusal(f"{path} exists. Name a new file.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    if "django_migrations" not in dict(sql.rows(TABLES)):
        raise Refusal("The database holds no Tillbook tables, so there is nothing to back up.")
    programs = Programs.for_database()
    # Without the logins, since a restore would revive those that have ended since.
    options = ["--format=custom", "--exclude-table-data=django_session"]
    try:
        with interruptible(), drafts.writing(path) as descriptor:
            programs.run("pg_dump", *programs.connected, *options, into=descriptor)
    except Interrupted:
        raise Refusal("The backup was stopped, and left no file.") from None


def load(path: Path, *, replace: bool) -> Path | None:
    """All or nothing, and then migrated. Returns where the contents that it replaced were saved, if there were any."""
    programs = Programs.for_database()
    _check_backup(programs, path)
    tables = dict(sql.rows(TABLES))
    if not all(tables.values()):
        raise Refusal("This role does not own the tables. Restore with the DATABASE_URL that `migrate` uses.")
    if tables and "django_migrations" not in tables:
        raise Refusal("The database holds tables that are not Tillbook's. Restore into an empty one.")
    if tables and not replace:
        raise Refusal("The database is not empty. Restore into an empty one, or add --replace.")
    _require_solitude(programs)
    saved = None
    if tables:
        saved = path.with_name(f"replaced-{timezone.now():%Y%m%dT%H%M%S.%f}.dump")
        back_up(saved)
        _disconnect()
    try:
        with programs.transaction() as script:
            os.write(script, DROP_EVERYTHING)
            options = ["--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--file=-"]
            programs.run("pg_restore", *options, str(path), into=script)
            os.write(script, PAUSE)
    except Refusal as refusal:
        raise Refusal(f"{refusal} The database is as it was.") from None
    call_command("migrate", interactive=False, verbosity=0)
    sql.rows("ANALYZE")  # A dump carries no statistics.
    return saved


def _check_backup(programs: Programs, path: Path) -> None:
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")

    def rows_of(table: str) -> str:
        return programs.run("pg_restore", "--data-only", f"--table={table}", "--file=-", str(path)).decode()

    try:
        applied = set(MIGRATION.findall(rows_of("django_migrations")))
        stored_secrets = FERNET_TOKEN.findall(rows_of("providers_provideraccount"))
    except Refusal as refusal:
        raise Refusal(f"{path} is not a backup that can be read. {refusal}") from None
    if ("providers", "0002_restores") not in applied:
        raise Refusal(f"{path} is not a backup that `tillbook backup` wrote.")
    if newer := applied - MigrationLoader(None).disk_migrations.keys():
        raise Refusal(f"{path} is from a newer Tillbook, with the migration {'.'.join(min(newer))}. Upgrade first.")
    try:
        for stored in stored_secrets:
            secrets.decrypt(stored)
    except secrets.UnknownKey:
        raise Refusal(f"{path} needs a key that is not in TILLBOOK_ENCRYPTION_KEYS. Add the key of its time.") from None


def _require_solitude(programs: Programs) -> None:
    """A worker that lived through the restore would write what it remembers into books that do not."""
    _disconnect()
    deadline = time.monotonic() + LEAVING_SECONDS
    query = [*programs.connected, "--no-psqlrc", "--tuples-only", f"--command={OTHER_CLIENTS}"]
    while roles := programs.run("psql", *query).decode().strip():
        if time.monotonic() > deadline:
            raise Refusal(f"The database is in use by the role {roles}. Stop Tillbook and every other client first.")
        time.sleep(0.2)


def _disconnect() -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]

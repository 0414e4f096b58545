"""A private PostgreSQL: on loopback, behind a password, and with no Unix socket, whose path could be too long."""

import locale
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg

from ops.launcher.accounts import Account, postgres_account
from ops.launcher.pid_files import StopOrder
from ops.launcher.ports import LOOPBACK
from ops.launcher.private_files import write_private
from ops.launcher.programs import postgres_folder
from ops.launcher.supervisor import Child, Supervisor

CONNECT_SECONDS = 2  # The least that libpq honours; loopback needs far less.
MAX_CONNECTIONS = 200  # Room for sixteen processes with full pools.
# The defaults have a large import read its indexes back from the system, and start a checkpoint every few seconds.
# Memory is taken only as it is used.
TUNING = {"shared_buffers": "512MB", "max_wal_size": "4GB", "jit": "off"}


@dataclass(frozen=True)
class PostgresServer:
    home: Path
    port: int
    password: str
    durable: bool = True

    @property
    def url(self) -> str:
        return f"postgresql://tillbook:{self.password}@{LOOPBACK}:{self.port}/tillbook"

    def start(self, supervisor: Supervisor) -> None:
        account = postgres_account(self.home)
        version_file = self.home / "data" / "PG_VERSION"
        major = int(version_file.read_text()) if version_file.exists() else None
        programs = postgres_folder(major=major, account=account)
        if major is None:
            self._create_cluster(supervisor, programs, account)
        settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": MAX_CONNECTIONS,
            **TUNING,
            **({} if self.durable else {"fsync": "off", "full_page_writes": "off"}),
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self._reachable_home(account) as (home, descriptors):
            command = [str(programs / "postgres"), "-D", f"{home}/data", *options]
            child = Child("postgres", command, _environment(), StopOrder.STORAGE, self._is_ready, account, descriptors)
            # It recovers from its own processes' crashes. If it still ends, nothing works and no alert can be stored.
            supervisor.start(replace(child, restarts=False))

    def _create_cluster(self, supervisor: Supervisor, programs: Path, account: Account | None) -> None:
        """Built under another name and then renamed, so that an interrupted first start leaves no half a cluster."""
        self.home.mkdir(mode=0o700, exist_ok=True)
        shutil.rmtree(self.home / "draft", ignore_errors=True)
        password_file = self.home / "password"
        write_private(password_file, self.password)
        if account:
            for path in (password_file, self.home):
                os.chown(path, account.uid, account.gid, follow_symlinks=False)
        with self._reachable_home(account) as (home, descriptors):
            command = [
                str(programs / "initdb"),
                f"--pgdata={home}/draft",
                "--username=tillbook",
                f"--pwfile={home}/password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",  # An order that no update of the C library changes under the indexes.
                f"--lc-ctype={_unicode_locale()}",
                *([] if self.durable else ["--no-sync"]),
            ]
            supervisor.run(Child("initdb", command, _environment(), account=account, descriptors=descriptors))
        password_file.unlink()
        (self.home / "draft").rename(self.home / "data")

    @contextmanager
    def _reachable_home(self, account: Account | None) -> Iterator[tuple[str, tuple[int, ...]]]:
        """A path to `home` that the account can follow, and the descriptors which that path needs.

        The real path may lead through a directory that only root can enter. Handing over an open descriptor gives
        the account this one folder, without loosening the permissions of any above it.
        """
        if account is None or not Path("/proc/self/fd").is_dir():
            yield str(self.home), ()
            return
        descriptor = os.open(self.home, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}", (descriptor,)
        finally:
            os.close(descriptor)

    def _is_ready(self) -> bool:
        """Creates the database as soon as that can be done, since the server is of no use without it."""
        try:
            connection = psycopg.connect(self.url, dbname="postgres", autocommit=True, connect_timeout=CONNECT_SECONDS)
        except psycopg.OperationalError:
            return False
        with connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = 'tillbook'").fetchone():
                connection.execute("CREATE DATABASE tillbook")
        return True


def _environment() -> dict[str, str]:
    """Neither the instance's secrets nor the user's own PGDATA or PGPORT."""
    inherited = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return {**inherited, "LC_ALL": "C", "TZ": "UTC"}


def _unicode_locale() -> str:
    """Without one, a search that ignores case does so for ASCII letters only."""
    current = locale.setlocale(locale.LC_CTYPE)
    try:
        for name in ("C.UTF-8", "en_US.UTF-8"):
            try:
                locale.setlocale(locale.LC_CTYPE, name)
            except locale.Error:
                continue
            return name
        return "C"
    finally:
        locale.setlocale(locale.LC_CTYPE, current)

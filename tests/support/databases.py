"""More databases on the tests' own server."""

import secrets
import subprocess
from contextlib import contextmanager

import psycopg

from ops.launcher.programs import postgres_folder

# A copy of the tests' database as the migrations left it. To copy it takes a fiftieth of their time.
MIGRATED = "migrated"


def name_in(url):
    return url.rpartition("/")[2]


def run_script(url, script):
    psql = [postgres_folder(major=None, account=None) / "psql", "-X", "-q", "-1", "-v", "ON_ERROR_STOP=1"]
    subprocess.run([*psql, url], input=script, check=True)


@contextmanager
def another_database(services, *, name="", copy_of="template0"):
    """Gives its URL."""
    name, server = name or f"database_{secrets.token_hex(4)}", services.database_url.rpartition("/")[0]
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of}")
    yield f"{server}/{name}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

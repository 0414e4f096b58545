"""More databases on the tests' own server."""

import secrets
from contextlib import contextmanager

import psycopg

# A copy of the tests' database as the migrations left it. To copy it takes a fiftieth of their time.
MIGRATED = "migrated"


def name_in(url):
    return url.rpartition("/")[2]


@contextmanager
def another_database(services, *, name="", copy_of="template0"):
    """Gives its URL."""
    name, server = name or f"database_{secrets.token_hex(4)}", services.database_url.rpartition("/")[0]
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of}")
    yield f"{server}/{name}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

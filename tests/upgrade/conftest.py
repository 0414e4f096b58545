import psycopg
import pytest

from tests.launcher.running import tillbook
from tests.upgrade import sample
from tests.upgrade.databases import load, rows


@pytest.fixture
def empty_database(services):
    with psycopg.connect(services.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE released TEMPLATE template0")
        yield f"{services.database_url.rpartition('/')[0]}/released"
        connection.execute("DROP DATABASE released WITH (FORCE)")


@pytest.fixture
def upgrade(services, empty_database):
    def upgrade(changes=""):
        load(empty_database, sample.RELEASED / "0.1.0", then=changes)
        settings = sample.SETTINGS | {"DATABASE_URL": empty_database, "REDIS_URL": services.redis_url}
        for command in ("migrate", "verify"):
            done = tillbook(command, **settings)
            assert done.returncode == 0, done.stdout + done.stderr
        return lambda query: rows(empty_database, query)

    return upgrade

import psycopg
import pytest


@pytest.fixture
def empty_database(services):
    with psycopg.connect(services.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE released TEMPLATE template0")
        yield f"{services.database_url.rpartition('/')[0]}/released"
        connection.execute("DROP DATABASE released WITH (FORCE)")

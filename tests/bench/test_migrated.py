import psycopg
import pytest

from bench import migrated
from tests.support.databases import another_database


@pytest.fixture
def start(services, tmp_path, monkeypatch):
    """Makes a database, in which the first script runs beforehand and the second as its migration. Gives its tables."""
    monkeypatch.setattr(migrated, "DUMPS", tmp_path / "dumps")

    def tables_after(before, migration):
        with another_database(services) as url, psycopg.connect(url, autocommit=True) as connection:
            connection.execute(before)
            with migrated.migrating_once(url, tmp_path):
                connection.execute(migration)
            return {
                name for (name,) in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            }

    return tables_after


def test_a_new_database_gets_the_dump_until_a_migration_changes(start, tmp_path):
    start("", "CREATE TABLE first ()")
    assert start("", "") == {"first"}

    (tmp_path / "constraints.txt").write_text("django==6")
    assert start("", "CREATE TABLE second ()") == {"second"}


def test_a_kept_database_neither_becomes_the_dump_nor_gets_it(start):
    start("CREATE TABLE seeded ()", "")
    assert start("", "CREATE TABLE first ()") == {"first"}
    assert start("CREATE TABLE seeded ()", "") == {"seeded"}

from contextlib import ExitStack
from functools import cache

import pytest

from tests.support.databases import another_database, name_in
from tests.upgrade import sample
from tests.upgrade.additions import ADDITIONS
from tests.upgrade.databases import Database, load


@pytest.fixture(scope="package")
def upgraded_once(services):
    """Migrating is slow, so the tests that ask for the same changes to a release's database get copies of one."""

    @cache
    def upgraded(release, changes):
        database = Database(databases.enter_context(another_database(services)), services.redis_url)
        load(database.url, sample.RELEASED / release, then=changes)
        database.run("migrate")
        database.run("verify")
        return name_in(database.url)

    with ExitStack() as databases:
        yield upgraded


@pytest.fixture
def upgrade(services, upgraded_once):
    def upgrade(changes="", *, release="0.1.0"):
        upgraded = upgraded_once(release, changes or ADDITIONS.get(release, ""))
        url = copies.enter_context(another_database(services, copy_of=upgraded))
        return Database(url, services.redis_url)

    with ExitStack() as copies:
        yield upgrade

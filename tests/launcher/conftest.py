import pytest

from tests.support.databases import MIGRATED, another_database


@pytest.fixture
def own_database(services):
    """As an operator would name one, on the server that the other tests use."""
    with another_database(services, copy_of=MIGRATED) as url:
        yield url

"""Real PostgreSQL, Redis and HTTP. Only the workers and the sandbox's webhooks wait to be told to run."""

import io
import json
import logging
import os
import secrets
from contextlib import nullcontext
from datetime import timedelta
from functools import cache

import environ
import pytest
import redis
import time_machine
from django.conf import settings as django_settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test.signals import template_rendered
from django.utils import timezone
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from bench.migrated import migrating_once
from config import logs
from reconciliation.formats.reading import read_file
from reconciliation.intake import originals
from sandbox.server import Sandbox
from tests.support.browser import browser, page  # noqa: F401
from tests.support.databases import MIGRATED, another_database
from tests.support.servers import serving_django
from tests.support.services import private_services

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# They take long, or spend time waiting, which other processes can use while the run is young.
SLOW_FOLDERS = {"accounting", "backoffice", "core", "following", "launcher", "ops", "outbox", "shop", "upgrade"}
SHARING_FOLDERS = ("shop", "upgrade")
FEW_CONNECTIONS = 4
KEPT_TABLES = ("django_migrations", "django_content_type", "auth_permission", "auth_group", "auth_group_permissions")


@pytest.fixture(scope="session")
def services(django_db_blocker):
    with private_services() as running, django_db_blocker.unblock():
        found = environ.Env.db_url_config(running.database_url)
        django_settings.DATABASES["default"].update({k: found[k] for k in ("NAME", "USER", "PASSWORD", "HOST", "PORT")})
        django_settings.REDIS_URL = running.redis_url
        with migrating_once(running.database_url):
            call_command("migrate", verbosity=0)
        connection.close()
        connection.close_pool()
        with another_database(running, name=MIGRATED, copy_of=found["NAME"]):
            yield running
        connection.close()
        connection.close_pool()


@cache
def emptying():
    tables = [table for table in connection.introspection.table_names() if table not in KEPT_TABLES]
    return "SET LOCAL session_replication_role = replica;" + "".join(f"DELETE FROM {table};" for table in tables)


@pytest.fixture(scope="module")
def few_connections(services):
    """A race leaves dozens in the pool. Taken in turn, each has to fill its own caches, and PostgreSQL slows down."""
    yield
    if connection.pool.get_stats()["pool_size"] > FEW_CONNECTIONS:
        connection.close()
        connection.close_pool()


@pytest.fixture
def db(services, few_connections):
    """Commits are real, so deferred triggers fire and other threads see the rows."""
    yield
    connection.close()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(emptying())
    redis.from_url(services.redis_url).flushall()


@pytest.fixture(autouse=True)
def templates_are_not_recorded(monkeypatch):
    """The test client would copy the context of each of a page's hundreds. Read `context_data` instead."""
    monkeypatch.setattr(template_rendered, "send", lambda **_: [])


@pytest.fixture(autouse=True)
def _django_db_helper():
    """Turns off pytest-django's own database handling, whose flush the append-only triggers refuse."""


@pytest.fixture(scope="session")
def django_db_setup():
    pass


@pytest.fixture(scope="session")
def site_url(services):
    with serving_django() as url:
        django_settings.PUBLIC_URL = url
        django_settings.CSRF_TRUSTED_ORIGINS = [url]
        yield url


@pytest.fixture
def running_sandbox(tmp_path):
    server = Sandbox(tmp_path / "sandbox", background=False)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def log_lines(monkeypatch):
    """Gives all lines so far, as the product writes them."""
    stream = io.StringIO()
    monkeypatch.setattr(logs, "stderr", stream)
    monkeypatch.setattr(next(one for one in logging.root.handlers if one.name == "stderr"), "stream", stream)
    return lambda: [json.loads(line) for line in stream.getvalue().splitlines()]


@pytest.fixture
def clock():
    """`clock.advance(hours=2)` moves time on for the product and the sandbox alike."""
    with time_machine.travel(timezone.now(), tick=True) as traveller:

        class Clock:
            def advance(self, **span):
                traveller.shift(timedelta(**span))

        yield Clock()


@pytest.fixture
def open_shop(db, site_url, running_sandbox):
    """Makes a merchant with a key, a provider account on the sandbox, and a storefront that receives its events."""
    from tests.support.shop import Shop

    shops = []

    def open_one(name=None, **options):
        shops.append(Shop(name or f"Shop {secrets.token_hex(3)}", site_url, running_sandbox, **options))
        return shops[-1]

    yield open_one
    for shop in shops:
        shop.close()


@pytest.fixture
def shop(open_shop):
    return open_shop("Corner Shop")


@pytest.fixture
def provider(shop):
    return shop.provider


@pytest.fixture
def workers(db, running_sandbox, clock):
    from tests.support.workers import Workers

    return Workers(running_sandbox, clock)


@pytest.fixture
def books(shop, workers):
    from tests.support.books import Books

    return Books(shop, workers)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, as do a folder's that share a slow start. Slow folders go first."""
    for item in items:
        group = item.path.parent.name if item.path.parent.name in SHARING_FOLDERS else item.nodeid.partition(".")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    yield  # pytest-django puts the tests that use a database first, which would start a folder's processes twice.
    items.sort(key=lambda item: (item.path.parent.name not in SLOW_FOLDERS, item.path))


def pytest_configure(config):
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = "*"
    if hasattr(config, "workerinput") and hasattr(os, "sched_setaffinity"):
        keep_to_one_core(int(config.workerinput["workerid"].removeprefix("gw")), config.workerinput["workercount"])


def keep_to_one_core(worker, workers):
    """Where each has one. A worker and its PostgreSQL take turns, and waking the other on another core is slow."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) == workers:
        os.sched_setaffinity(0, {cores[worker % workers]})


@pytest.fixture(autouse=True)
def files_are_read_in_this_process(request, monkeypatch):
    """A child takes a third of a second to start. Tests in a browser, and those of real processes, still start one."""
    if "page" not in request.fixturenames:
        monkeypatch.setattr(originals, "reading", lambda *given, **more: nullcontext(read_file(*given, **more)))

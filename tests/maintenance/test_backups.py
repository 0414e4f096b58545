"""A backup or a restore that is refused leaves the database and the files as they were."""

import subprocess
from signal import SIGKILL, SIGTERM

import psycopg
import pytest
from cryptography.fernet import Fernet
from django.conf import settings
from django.core.management import CommandError
from django.db.migrations.recorder import MigrationRecorder

from access.models import Merchant
from core import sql
from ops.restoring import drafts
from providers.models import ProviderAccount
from tests.launcher import running
from tests.maintenance.commands import tillbook
from tests.support.factories import MerchantFactory
from tests.support.races import uncommitted, wait_until_blocked
from tests.support.verification import find_faults
from tests.upgrade import sample


@pytest.fixture
def backup(shop, tmp_path):
    """Made before the merchant Later."""
    path = tmp_path / "backups" / "tillbook.dump"
    path.parent.mkdir()
    tillbook("backup", path)
    MerchantFactory(name="Later")
    return path


def assert_refused(words, *arguments):
    with pytest.raises(CommandError, match=words):
        tillbook(*arguments)
    assert Merchant.objects.filter(name="Later").exists()
    assert not ProviderAccount.objects.filter(sending_paused=True).exists()


def test_a_backup_is_private_and_overwrites_nothing(backup):
    content = backup.read_bytes()

    assert_refused("exists", "backup", backup)
    assert_refused("no folder", "backup", backup.parent / "missing" / "file")

    assert (list(backup.parent.iterdir()), backup.stat().st_mode & 0o777) == ([backup], 0o600)
    assert backup.read_bytes() == content


def test_what_a_restore_replaces_can_be_restored(backup):
    assert_refused("not empty", "restore", backup)

    tillbook("restore", backup, "--replace")
    assert not Merchant.objects.filter(name="Later").exists()

    [replaced] = backup.parent.glob("replaced-*.dump")
    tillbook("restore", replaced, "--replace")
    assert (Merchant.objects.filter(name="Later").exists(), find_faults()) == (True, [])


def test_a_damaged_file_restores_nothing(backup):
    content = backup.read_bytes()
    assert_refused("no file", "restore", backup.with_name("missing"), "--replace")

    backup.write_text("id,amount\n")
    assert_refused("not a backup", "restore", backup, "--replace")

    backup.write_bytes(content[:-20])
    assert_refused("The database is as it was", "restore", backup, "--replace")
    assert find_faults() == []


def test_a_backup_under_a_key_that_is_gone_is_refused(backup, monkeypatch):
    monkeypatch.setattr(settings, "ENCRYPTION_KEYS", [Fernet.generate_key().decode()])

    assert_refused("needs a key", "restore", backup, "--replace")


def test_a_backup_of_a_newer_version_is_refused(backup):
    future = MigrationRecorder.Migration.objects.create(app="ledger", name="9999_future")
    tillbook("backup", newer := backup.with_name("newer.dump"))
    future.delete()

    assert_refused("newer Tillbook, with the migration ledger.9999_future", "restore", newer, "--replace")


def test_a_database_in_use_is_not_replaced(backup, services, monkeypatch):
    monkeypatch.setattr("ops.restoring.backups.LEAVING_SECONDS", 0)

    with psycopg.connect(services.database_url):
        assert_refused("in use by the role tillbook", "restore", backup, "--replace")


@pytest.mark.parametrize("signal", [SIGTERM, SIGKILL])
def test_a_backup_that_is_stopped_leaves_no_draft_for_long(services, db, tmp_path, signal):
    folder = tmp_path / "backups"
    folder.mkdir()
    given = sample.SETTINGS | {"DATABASE_URL": services.database_url, "REDIS_URL": services.redis_url}
    command = [*running.TILLBOOK, "backup", folder / "stopped.dump"]
    with uncommitted(lambda: sql.rows("LOCK access_merchant")):
        process = subprocess.Popen(command, env=running.environment(**given), stderr=subprocess.PIPE, text=True)
        wait_until_blocked(1)
        dumpers = {pid for pid, parent in running.living_processes().items() if parent == process.pid}
        with drafts.writing(folder / "beside.dump"):
            assert len(list(folder.glob(".*"))) == 2

        process.send_signal(signal)

        _, said = process.communicate()
        if signal == SIGTERM:
            assert (len(dumpers), running.survivors(dumpers), list(folder.glob(".*"))) == (1, set(), [])
            assert (process.returncode, "was stopped" in said) == (1, True)
    tillbook("backup", folder / "next.dump")
    assert sorted(path.name for path in folder.iterdir()) == ["beside.dump", "next.dump"]

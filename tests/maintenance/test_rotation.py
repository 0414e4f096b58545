import threading
from unittest import mock

import pytest
from cryptography.fernet import Fernet
from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction

from access.audit import SYSTEM
from core import sql
from core.errors import Refusal
from core.secrets import Secret, UnknownKey, decrypt
from ops import key_rotation
from payments.models import Payment
from providers.models import ProviderAccount
from tests.backoffice.staff_client import StaffClient
from tests.maintenance.commands import tillbook
from tests.support.factories import DeviceFactory
from webhooks.endpoints import rotate_secret
from webhooks.models import Receipt

OLD = settings.ENCRYPTION_KEYS[0]
NEW = Fernet.generate_key().decode()


@pytest.fixture
def use_keys(monkeypatch):
    return lambda *keys: monkeypatch.setattr(settings, "ENCRYPTION_KEYS", list(keys))


def clear_values():
    return {
        (table.name, column): sorted(
            (key, decrypt(stored).reveal())
            for key, stored in sql.rows(f"SELECT {table.key}, {column} FROM {table.name} WHERE {column} IS NOT NULL")
        )
        for table in key_rotation.encrypted_tables()
        for column in table.columns
    }


def test_every_encrypted_column_is_read_without_the_old_key(shop, provider, workers, use_keys):
    """With the guards on, so that an encrypted column in a table that refuses UPDATE would fail here."""
    waiting = shop.create(token=provider.CHALLENGED)
    shop.paid_on_page("card", save_method=True)
    provider.rotate_webhook_secret()
    provider.configure(secret_options=Secret("{}"))
    rotate_secret(shop.endpoint.pk, actor=SYSTEM, reason="Routine.")
    Payment.objects.filter(pk=waiting["id"]).update(
        returned=Secret("from the bank"), browser=Secret("{}"), action_form=Secret("{}")
    )
    DeviceFactory()
    before = clear_values()
    assert [column for column, values in before.items() if not values] == []

    use_keys(NEW, OLD)
    assert "the others can be dropped" in tillbook("rotate_keys")

    use_keys(NEW)
    assert clear_values() == before
    assert "Values rewritten: 0." in tillbook("rotate_keys")


def test_an_interrupted_rotation_goes_on_where_it_stopped(shop, use_keys, monkeypatch):
    for _ in range(5):
        shop.create()
    before, read = clear_values(), key_rotation._read
    use_keys(NEW, OLD)
    monkeypatch.setattr(key_rotation, "ROWS_AT_ONCE", 2)
    positions = []

    def read_until_stopped(table, position):
        if table.name == Payment._meta.db_table:
            positions.append(position)
            if len(positions) == 2:
                raise KeyboardInterrupt
        return read(table, position)

    monkeypatch.setattr(key_rotation, "_read", read_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        tillbook("rotate_keys")
    tillbook("rotate_keys")

    second = Payment.objects.order_by("pk")[1].pk
    use_keys(NEW)
    assert (positions[:3], clear_values()) == ([None, second, second], before)


def test_a_secret_that_changes_meanwhile_is_not_overwritten(shop, provider, use_keys):
    use_keys(NEW, OLD)
    is_locked, has_skipped, replace = threading.Event(), threading.Event(), key_rotation._replace

    def change_key():
        with transaction.atomic():
            provider.configure(api_key=Secret("sk_test_newer"))
            is_locked.set()
            has_skipped.wait(10)
        connection.close()

    def replace_then_let_go(table, *arguments, **options):
        done = replace(table, *arguments, **options)
        if table.name == ProviderAccount._meta.db_table:
            has_skipped.set()
        return done

    rival = threading.Thread(target=change_key)
    rival.start()
    is_locked.wait(10)
    with mock.patch.object(key_rotation, "_replace", replace_then_let_go):
        tillbook("rotate_keys")
    rival.join()

    use_keys(NEW)
    account = ProviderAccount.objects.get()
    assert (account.api_key, account.webhook_secret) == (Secret("sk_test_newer"), Secret(provider.webhook_secret))


def test_no_key_may_go_while_a_process_still_writes_under_the_old_one(shop, provider, use_keys):
    def stale_process(_):
        use_keys(OLD)
        provider.use_right_key()
        use_keys(NEW, OLD)

    use_keys(NEW, OLD)
    with pytest.raises(Refusal, match="Keep every key: some process"):
        key_rotation.rotate_keys(actor=SYSTEM, progress=stale_process)


def test_a_key_that_was_dropped_too_soon_loses_nothing(shop, use_keys):
    shop.authorized_payment()
    before = clear_values()

    use_keys(NEW)
    with pytest.raises(CommandError, match="under none of TILLBOOK_ENCRYPTION_KEYS"):
        tillbook("rotate_keys")
    with pytest.raises(UnknownKey, match="Put its key back"):
        Receipt.objects.first()

    use_keys(NEW, OLD)
    assert clear_values() == before


def test_a_provider_key_is_replaced_with_no_restart_and_no_failed_payment(shop, provider, workers, books):
    provider.use_wrong_key()
    payment = shop.create(capture="automatic")
    workers.drain()
    assert books.open_alerts() == ["provider_credentials"]

    StaffClient("superuser").do(f"providers/provideraccount/{provider.account.pk}/edit/", api_key=provider.api_key)
    workers.wait(minutes=1)

    assert (shop.read(payment)["status"], shop.shipped[payment["id"]], books.open_alerts()) == ("captured", 1, [])


@pytest.mark.parametrize("name", ["stripe", "adyen"])
def test_both_webhook_secrets_are_accepted_until_the_old_one_is_retired(open_shop, workers, name):
    shop = open_shop(provider=name)
    provider, staff_client = shop.provider, StaffClient("superuser")
    old, new, page = provider.webhook_secret, provider.new_webhook_secret(), "providers/provideraccount"

    def is_accepted(secret):
        provider.sign_webhooks_with(secret)
        known = Receipt.objects.count()
        shop.create()
        workers.drain()
        return Receipt.objects.count() > known

    staff_client.do(f"{page}/{provider.account.pk}/edit/", webhook_secret=new)
    assert (is_accepted(old), is_accepted(new)) == (True, True)

    staff_client.do(f"{page}/{provider.account.pk}/retire/")
    assert (is_accepted(new), is_accepted(old)) == (True, False)


def test_a_storefront_can_change_to_a_new_endpoint_secret_when_it_likes(shop, workers):
    rotate_secret(shop.endpoint.pk, actor=SYSTEM, reason="Routine.")
    under_old = shop.captured_payment()

    shop.endpoint.refresh_from_db()
    workers.wait(hours=25)
    under_new = shop.captured_payment()

    assert shop.shipped == {under_old["id"]: 1, under_new["id"]: 1}

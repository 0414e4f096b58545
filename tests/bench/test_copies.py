from datetime import timedelta

from django.db import connection
from django.db.models import Count
from django.utils import timezone

from bench.speed import copies
from bench.speed.history import QUEUES
from core.ids import first_id
from ledger.models import Journal
from payments.models import Operation, Payment

PAYMENTS, TIMES = 6, 3
INDEXES = "SELECT indexname FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1"


def indexes():
    with connection.cursor() as cursor:
        return cursor.execute(INDEXES).fetchall()


def test_copies_are_whole_payments_of_an_earlier_time(shop, workers, services):
    url, began, known_indexes = services.database_url, timezone.now(), indexes()
    empty = copies.row_counts(url)
    sample = {shop.create(capture="automatic")["id"] for _ in range(PAYMENTS)}
    workers.drain()
    sampled = copies.row_counts(url)
    tables = [table for table in sampled.keys() - QUEUES if sampled[table] - empty[table] >= PAYMENTS]

    copies.multiply(url, tables, payments=PAYMENTS, times=TIMES, before=began, step=timedelta(minutes=1))

    assert {"payments_payment", "payments_attempt", "payments_event", "ledger_entry"} <= set(tables)
    assert copies.row_counts(url) == sampled | {table: TIMES * sampled[table] for table in tables}
    assert indexes() == known_indexes
    for table in tables:
        assert list(orphans(table)) == []
    made = Payment.objects.exclude(pk__in=sample)
    assert made.filter(pk__lt=first_id("pay", began), created_at__lt=began).count() == PAYMENTS * (TIMES - 1)
    for payment in made:
        assert Operation.objects.get(payment=payment, kind="authorize").reference == payment.provider_reference
        assert Journal.objects.annotate(lines=Count("entries")).get(payment_id=payment.pk).lines == 2
    later = shop.create(capture="automatic")
    workers.drain()
    assert shop.shipped[later["id"]] == 1
    assert len(shop.shipped) == PAYMENTS + 1


def orphans(table):
    """The copies are written with the foreign keys switched off."""
    with connection.cursor() as cursor:
        for column, (key, parent) in connection.introspection.get_relations(cursor, table).items():
            yield from cursor.execute(
                f"SELECT '{column}', {column} FROM {table} "
                f"WHERE {column} IS NOT NULL AND {column} NOT IN (SELECT {key} FROM {parent})"
            ).fetchall()

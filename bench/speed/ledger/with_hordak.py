"""django-hordak's side of the comparison, through its documented calls. It runs in an environment of its own."""

import os
from decimal import Decimal
from functools import partial
from importlib import import_module
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction

from bench.indexes import built_afterwards
from bench.speed.ledger.side import SALES, serve

TRANSACTIONS = """
    INSERT INTO hordak_transaction (id, uuid, timestamp, date, description)
    SELECT n, md5(n::text)::uuid, day, day, 'Capture' FROM {sales}
"""
LEGS = """
    INSERT INTO hordak_leg (uuid, transaction_id, account_id, debit, credit, currency, description)
    SELECT md5((2 * n + side)::text)::uuid, n, (ARRAY[{debit}, {credit}])[side],
           CASE side WHEN 1 THEN amount * 0.01 END, CASE side WHEN 2 THEN amount * 0.01 END, 'EUR', ''
    FROM (SELECT *, generate_series(1, 2) AS side FROM {sales}) sides
"""


def main() -> None:
    database = import_module("dj_database_url").parse(os.environ["DATABASE_URL"])
    apps = ["django.contrib.contenttypes", "django.contrib.auth", "mptt", "hordak"]
    settings.configure(DATABASES={"default": database}, INSTALLED_APPS=apps, USE_TZ=True)
    django.setup()
    call_command("migrate", verbosity=0)
    accounts, money = import_module("hordak.models").Account.objects, import_module("djmoney.money").Money
    receivable = accounts.create(name="Receivable", type="AS", currencies=["EUR"])
    payable = accounts.create(name="Payable", type="LI", currencies=["EUR"])

    def post(count: int) -> None:
        for _ in range(count):
            payable.transfer_to(receivable, money(Decimal("25.00"), "EUR"), description="Capture")

    serve(
        seed=partial(_seed, receivable.pk, payable.pk),
        post=post,
        get_balance=lambda _: _cents(receivable.get_balance()),
        with_balances=lambda _: _cents(accounts.with_balances().get(pk=receivable.pk).balance),
    )


def _seed(debit: int, credit: int, count: int) -> None:
    sales = SALES.format(count=count)
    with connection.cursor() as cursor:
        for table, insert in [("hordak_transaction", TRANSACTIONS), ("hordak_leg", LEGS)]:
            with transaction.atomic(), built_afterwards(cursor, table):
                cursor.execute(insert.format(sales=sales, debit=debit, credit=credit))
        cursor.execute("SELECT setval(pg_get_serial_sequence('hordak_transaction', 'id'), %s)", [count])
        cursor.execute("VACUUM ANALYZE")


def _cents(balance: Any) -> int:
    return int(balance["EUR"].amount * 100)


if __name__ == "__main__":
    main()

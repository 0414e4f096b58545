"""Tillbook's side of the comparison, under its own settings."""

from django.core.management import call_command
from django.utils import timezone

from access.models import Merchant
from bench import bulk
from bench.speed.ledger.side import SALES, serve
from core import sql
from core.ids import new_id
from ledger import posting, sealing
from ledger.balances import balances
from ledger.models import Account, AccountKind, Entry, Journal


def main() -> None:
    call_command("migrate", verbosity=0)
    merchant = Merchant.objects.create(name="Bench")
    receivable, payable = (
        Account.objects.create(
            pk=posting.account_id(merchant.pk, kind, "EUR", ""), merchant=merchant, kind=kind, currency="EUR"
        )
        for kind in (AccountKind.RECEIVABLE, AccountKind.PAYABLE)
    )

    def post(count: int) -> None:
        for _ in range(count):
            posting.post(
                f"operation:{new_id('op')}",
                posting.transfer(2_500, "EUR", debit=AccountKind.RECEIVABLE, credit=AccountKind.PAYABLE, scope=""),
                merchant_id=merchant.pk,
                description="Capture",
                effective=timezone.now(),
                payment_id=new_id("pay"),
            )

    serve(
        seed=lambda count: _seed(receivable, payable, count),
        post=post,
        seal=lambda _: sealing.seal_journals(),
        balances=lambda _: balances([receivable])[receivable],
    )


def _seed(debit: Account, credit: Account, count: int) -> None:
    sales = SALES.format(count=count)
    journals = bulk.rows(
        Journal,
        sales,
        id="n",
        merchant_id=f"'{debit.merchant_id}'",
        source_key="'operation:op_' || lpad(n::text, 26, '0')",
        payment_id="'pay_' || lpad(n::text, 26, '0')",
        description="'Capture'",
        posted_at="day",
        effective_date="day",
        entry_count="2",
    )
    entries = bulk.rows(
        Entry,
        f"(SELECT *, generate_series(1, 2) AS side FROM {sales}) sides",
        journal_id="n",
        line="side",
        account_id=f"CASE side WHEN 1 THEN '{debit.pk}'::uuid ELSE '{credit.pk}' END",
        amount="CASE side WHEN 1 THEN amount ELSE -amount END",
        currency="'EUR'",
        effective_date="day",
    )
    bulk.fill([journals, entries])
    sql.rows("SELECT setval(pg_get_serial_sequence('ledger_journal', 'id'), %(count)s)", {"count": count})
    sealing.rebuild_checkpoints()
    sql.rows("VACUUM ANALYZE")

"""Give the demo's two merchants a year of history. SQL writes what each payment leaves, and the product the rest.

The year's own journals are in the checkpoints but not in the hash chain, so `tillbook verify` objects to them.
"""

from datetime import UTC, date, datetime, time, timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Count, QuerySet
from django.utils import timezone

from access.audit import SYSTEM
from access.models import Merchant
from accounting import totals
from bench import bulk
from bench.speed.admin import tables
from core import sql
from core.money import MAX_STORED
from core.secrets import Secret
from ledger import posting, sealing
from ledger.models import Account, AccountKind
from ops import retention
from ops.models import Bookmark
from payments.models import Dispute, Payment
from providers.models import ProviderAccount
from reconciliation import runs
from reconciliation.accounts import setup_of
from reconciliation.intake import coverage
from reconciliation.matching import booking
from reconciliation.models import BankLine, BankStatement, Import, Layout, Match, Payout, ReportLine, Setup
from webhooks.models import Endpoint, Receipt

HISTORY = timedelta(days=365)
CURRENCIES = ("EUR", "GBP")
UNEXPLAINED_LINES = 30
INQUIRIES = 100

DAYS = """
    SELECT account, currency, day, payout, sum(fee)::bigint, sum(gross - fee)::bigint
    FROM seeding.lines GROUP BY 1, 2, 3, 4 ORDER BY day
"""


def sellers() -> QuerySet[ProviderAccount]:
    """The idle one and the busy one. The demo's merchant that follows has two accounts, and is left out."""
    alone = ProviderAccount.objects.annotate(accounts=Count("merchant__provider_accounts")).filter(accounts=1)
    return alone.order_by("provider")


def seed(payments: int) -> None:
    now = timezone.now()
    idle, busy = sellers()
    ProviderAccount.objects.update(created_at=now - HISTORY)
    Merchant.objects.update(time_zone="UTC")
    _stage(payments, now, [idle, busy])
    sql.rows("ALTER TABLE payments_event DISABLE TRIGGER USER")  # The deliveries are seeded too.
    bulk.fill(tables.TABLES)
    sql.rows("ALTER TABLE payments_event ENABLE TRIGGER USER")
    for table in ("ledger_journal", "reconciliation_reportline"):
        sql.rows(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
    sealing.rebuild_checkpoints()
    for account_id, *sums in sql.rows(DAYS):
        _settle_day(busy if account_id == busy.pk else idle, *sums)
    sql.rows("UPDATE reconciliation_daytotal SET first_line = 0, last_line = %(last)s", {"last": MAX_STORED})
    sql.rows("DROP SCHEMA seeding CASCADE")
    _plant_unexplained(busy, now)
    _plant_inquiries(busy, now)
    for account in (idle, busy):
        coverage.add(account.pk, now - HISTORY, now - timedelta(days=1))
        Setup.objects.filter(pk=setup_of(account).pk).update(pulled_until=now, reported_before=now - timedelta(days=2))
        runs.reconcile(Merchant.objects.get(pk=account.merchant_id))
    _skip_purged(now)
    sealing.seal_journals()
    totals.add_up(now=now)
    for (table,) in sql.rows("SELECT relname FROM pg_stat_user_tables WHERE last_vacuum IS NULL"):
        sql.rows(f"VACUUM ANALYZE {table}")
    sql.rows("CHECKPOINT")


def _stage(payments: int, now: datetime, accounts: list[ProviderAccount]) -> None:
    ids = {
        "merchant": [account.merchant_id for account in accounts],
        "account": [account.pk for account in accounts],
        "endpoint": [_endpoint(account).pk for account in accounts],
        "source": [_import(account, "Reports").pk for account in accounts],
    }
    books = [
        _ledger_account(account, kind, currency).pk
        for account in accounts
        for currency in CURRENCIES
        for kind in (AccountKind.RECEIVABLE, AccountKind.PAYABLE)
    ]
    sealed = Receipt._meta.get_field("payload").get_db_prep_save(Secret("{}"), connection)
    gap = (HISTORY - timedelta(minutes=2)) / payments
    sql.rows("CREATE SCHEMA seeding")
    sql.rows("CREATE TABLE seeding.books AS SELECT %(ids)s::uuid[] AS ids", {"ids": books})
    sql.rows("CREATE TABLE seeding.secret AS SELECT %(sealed)s AS sealed", {"sealed": sealed})
    sql.rows(tables.SALES, {"count": payments, "start": now - HISTORY, "gap": gap})
    sql.rows(tables.STEPS)
    seller = ", ".join(f"CASE seller WHEN 0 THEN '{a}' ELSE '{b}' END AS {name}" for name, (a, b) in ids.items())
    sql.rows(tables.VIEWS.format(seller=seller))


def _plant_inquiries(account: ProviderAccount, now: datetime) -> None:
    """Disputes that take no money, so that the seeded totals stay right."""
    open_inquiry = {"status": "open", "stage": "inquiry", "needs_response": True, "evidence_at": now}
    payments = Payment.objects.filter(account=account, status="captured").order_by("-created_at")[:INQUIRIES]
    Dispute.objects.bulk_create(
        Dispute(
            payment=one, reference=f"du_{n}", amount=one.amount, respond_by=now + timedelta(hours=n), **open_inquiry
        )
        for n, one in enumerate(payments)
    )


def _endpoint(account: ProviderAccount) -> Endpoint:
    return Endpoint.objects.create(
        merchant=account.merchant, url=f"{account.api_url}/events", active=False, secret=Secret("unused")
    )


def _import(account: ProviderAccount, name: str) -> Import:
    return Import.objects.create(
        merchant=account.merchant, account=account, name=name, status=Import.Status.IMPORTED, imported_by=SYSTEM.name
    )


def _ledger_account(account: ProviderAccount, kind: AccountKind, currency: str) -> Account:
    scope = "" if kind in posting.UNSCOPED else account.pk
    pk = posting.account_id(account.merchant_id, kind, currency, scope)
    return Account.objects.create(pk=pk, merchant=account.merchant, kind=kind, currency=currency, scope=scope)


def _settle_day(account: ProviderAccount, currency: str, day: date, payout: str, fees: int, net: int) -> None:
    """Book the day's fees. Its payout and the bank's line are left for the reconciliation to book and match."""
    posting.post(
        f"report:{account.pk}:{currency}:{day}",
        posting.transfer(fees, currency, debit=AccountKind.FEES, credit=AccountKind.RECEIVABLE, scope=account.pk),
        merchant_id=account.merchant_id,
        description=f"Fees on report lines of {account}",
        effective=day,
    )
    booking.add_to_day(account.pk, currency, day, net)
    if not payout:
        return
    paid_on = day + timedelta(days=2)
    created_at = datetime.combine(paid_on, time.min, UTC)
    Payout.objects.create(
        account=account,
        reference=payout,
        currency=currency,
        created_at=created_at,
        stated_amount=net,
        lines_pulled=True,
    )
    source = _import(account, f"Statement of {paid_on}")
    common = {"bank_account": account.merchant.bank_accounts.get(), "source": source, "currency": currency}
    BankStatement.objects.create(first_day=paid_on, last_day=paid_on, **common)
    BankLine.objects.create(booked_on=paid_on, amount=net, occurrence=1, text=f"Payout {payout}", **common)
    Layout.objects.get_or_create(bank_account=source.merchant.bank_accounts.get(), name="Export", titles=[], options={})


def _skip_purged(now: datetime) -> None:
    """Retention has kept up all year."""
    for payloads in retention.PAYLOADS:
        purged = payloads.rows.filter(**{f"{payloads.dated_by}__lt": now - timedelta(days=settings.RETENTION_DAYS)})
        position = purged.order_by("pk").values_list("pk", flat=True).last()
        Bookmark.objects.update_or_create(name=payloads.name, defaults={"position": position})


def _plant_unexplained(account: ProviderAccount, now: datetime) -> None:
    source = _import(account, "Charges made elsewhere")
    for number in range(UNEXPLAINED_LINES):
        line = ReportLine.objects.create(
            account=account,
            source=source,
            key=f"txn_elsewhere_{number}",
            category="refund",
            type="refund",
            occurred_at=now - timedelta(days=1),
            currency="EUR",
            gross=-1_000,
            fee=0,
            net=-1_000,
        )
        reference = f"pi_elsewhere_{number}"
        Match.objects.create(
            line=line, account=account, payment_reference=reference, payment_amount=-1_000, payment_currency="EUR"
        )

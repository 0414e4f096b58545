"""Captured payments with their operations and journals, written in SQL, and the Stripe report that pays them out."""

from datetime import datetime, timedelta
from pathlib import Path

from django.core.management import call_command
from django.db import connection, models, transaction
from django.utils import timezone

from access.models import Merchant
from bench import bulk
from core import sql
from core.secrets import Secret
from ledger import posting, sealing
from ledger.models import Account, AccountKind, Entry, Journal
from payments.models import Operation, Payment
from providers.models import ProviderAccount

HISTORY_DAYS = 10

# Our ids rise with time, as real ones do. The provider's are random.
SALES = """
    CREATE TEMP TABLE sales ON COMMIT DROP AS
    SELECT 'pay_' || serial AS payment, 'op_' || serial AS capture, 'order-' || serial AS order_id,
           left(md5(serial), 24) AS tag,
           500 + n * 7919 %% 20000 AS amount, 25 + n %% 300 AS fee, at, at::date AS day,
           nextval('ledger_journal_id_seq') AS journal
    FROM generate_series(1::bigint, %(count)s) n,
         LATERAL (SELECT %(start)s + (n - 1) * %(span)s / %(count)s AS at) timed,
         LATERAL (SELECT to_char(at, 'YYYYMMDD') || lpad(n::text, 18, '0') AS serial) numbered
"""
REPORT = """
    COPY (
        SELECT key AS balance_transaction_id, to_char(at, 'YYYY-MM-DD HH24:MI:SS') AS created_utc,
               to_char(day + 2, 'YYYY-MM-DD HH24:MI:SS') AS available_on_utc, 'eur' AS currency,
               round(amount / 100.0, 2) AS gross, round(fee / 100.0, 2) AS fee, round((amount - fee) / 100.0, 2) AS net,
               category AS reporting_category, order_id AS description, source AS source_id,
               intent AS payment_intent_id,
               round(paid / 100.0, 2) AS customer_facing_amount, 'eur' AS customer_facing_currency,
               'po_' || md5(day::text) AS automatic_payout_id, payment AS "payment_metadata[tillbook_payment]",
               capture AS "payment_metadata[tillbook_capture]", order_id AS "payment_metadata[order_id]"
        FROM (
            SELECT 'txn_' || tag AS key, at, day, amount, fee, 'charge' AS category, order_id, 'ch_' || tag AS source,
                   'pi_' || tag AS intent, amount AS paid, payment, capture
            FROM sales
            UNION ALL
            SELECT 'txn_' || md5(day::text), max(at), day, -sum(amount - fee), 0, 'payout', NULL,
                   'po_' || md5(day::text), NULL, NULL, NULL, NULL
            FROM sales GROUP BY day
        ) lines ORDER BY at
    ) TO STDOUT WITH (FORMAT csv, HEADER)
"""


def history(report: Path, lines: int) -> None:
    call_command("migrate", verbosity=0)
    merchant = Merchant.objects.create(name="Bench")
    account = ProviderAccount.objects.create(
        merchant=merchant, name="Stripe", provider="stripe", livemode=False, api_key=Secret("sk_test_unused")
    )
    for kind, scope in [(AccountKind.RECEIVABLE, account.pk), (AccountKind.PAYABLE, "")]:
        pk = posting.account_id(merchant.pk, kind, "EUR", scope)
        Account.objects.create(pk=pk, merchant=merchant, kind=kind, currency="EUR", scope=scope)
    _sell(report, lines, _midnight() - timedelta(days=HISTORY_DAYS + 2), HISTORY_DAYS)


def next_day(report: Path, lines: int) -> None:
    sealing.seal_journals()
    _sell(report, lines, _midnight() - timedelta(days=1), 1)


def _midnight() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)


def _sell(report: Path, lines: int, start: datetime, days: int) -> None:
    """Each day's payout is one of the lines."""
    with transaction.atomic():
        sql.rows("SET LOCAL session_replication_role = replica")  # Only the seeding goes without triggers.
        sql.rows(SALES, {"count": lines - days, "start": start, "span": timedelta(days=days)})
        _record_sales(ProviderAccount.objects.get())
        with connection.cursor() as cursor, cursor.copy(REPORT) as copy, report.open("wb") as file:
            file.writelines(copy)
        # Time has passed since the last review, but the clock has not, so these sales are dated before it.
        sql.rows("UPDATE reconciliation_setup SET reported_before = least(reported_before, %(at)s)", {"at": start})
    sealing.rebuild_checkpoints()
    sql.rows("VACUUM ANALYZE")
    sql.rows("CHECKPOINT")


def _record_sales(account: ProviderAccount) -> None:
    merchant, owner = f"'{account.merchant_id}'", f"'{account.pk}'"
    _insert(
        Payment,
        id="payment",
        merchant_id=merchant,
        account_id=owner,
        livemode="false",
        order_id="order_id",
        amount="amount",
        authorized_amount="amount",
        captured_amount="amount",
        currency="'EUR'",
        status="'captured'",
        provider_reference="'pi_' || tag",
        created_at="at",
    )
    for kind, pk in [("authorize", "capture || 'a'"), ("capture", "capture")]:
        _insert(
            Operation,
            id=pk,
            payment_id="payment",
            account_id=owner,
            kind=f"'{kind}'",
            status="'succeeded'",
            amount="amount",
            origin="'storefront'",
            reference="'pi_' || tag",
            created_at="at",
            finished_at="at",
            evidence_at="at",
        )
    _insert(
        Journal,
        id="journal",
        merchant_id=merchant,
        source_key="'operation:' || capture",
        payment_id="payment",
        description="'Capture on order ' || order_id",
        posted_at="at",
        effective_date="day",
        entry_count="2",
    )
    for line, kind, amount in [(1, AccountKind.RECEIVABLE, "amount"), (2, AccountKind.PAYABLE, "-amount")]:
        _insert(
            Entry,
            id="nextval('ledger_entry_id_seq')",
            journal_id="journal",
            line=str(line),
            account_id=f"'{Account.objects.get(kind=kind).pk}'",
            amount=amount,
            currency="'EUR'",
            effective_date="day",
        )


def _insert(model: type[models.Model], **expressions: str) -> None:
    bulk.insert(bulk.rows(model, "sales", **expressions))

"""A year of payments and all that they leave behind, as SQL.

Of a hundred payments four are declined, one is canceled and three are refunded, one of them by staff. The first
hundredth belongs to a merchant that has been idle since, which is the worst case for a list that shows the newest
first. Events carry only the part of their payment that the admin shows.
"""

from access.models import Approval, AuditEntry
from bench.bulk import rows
from core.models import Alert
from ledger.models import Entry, Hold, Journal
from payments.models import Attempt, Event, EvidenceRecord, IdempotencyRecord, Operation, Payment
from reconciliation.models import Discrepancy, Match, ReportLine
from webhooks.models import Delivery, Receipt

# The part of an id that `core.ids` takes from the clock.
STAMP = " || ".join(
    f"substr('0123456789abcdefghjkmnpqrstvwxyz', (ms >> {shift} & 31)::int + 1, 1)" for shift in range(45, -1, -5)
)
SALES = f"""
    CREATE UNLOGGED TABLE seeding.sales AS
    SELECT n, at, {STAMP} || left(md5(n::text), 15) AS serial, right(md5(n::text), 24) AS tag,
           (n > %(count)s / 100)::int AS seller, 'BK-' || 1000000 + n AS order_id, 500 + n * 7919 %% 20000 AS amount,
           CASE WHEN n %% 7 = 0 THEN 'GBP' ELSE 'EUR' END AS currency,
           CASE WHEN n > %(count)s - 20 THEN 'authorized' WHEN n %% 100 < 4 THEN 'failed'
                WHEN n %% 100 = 4 THEN 'canceled' WHEN n %% 100 = 5 THEN 'partially_refunded'
                WHEN n %% 100 < 8 THEN 'refunded' ELSE 'captured' END AS fate
    FROM (
        SELECT n, at, (extract(epoch FROM at) * 1000)::bigint AS ms
        FROM generate_series(1::bigint, %(count)s) n, LATERAL (SELECT %(start)s + n * %(gap)s AS at) timed OFFSET 0
    ) numbered
"""
STEPS = """
    CREATE UNLOGGED TABLE seeding.steps AS
    SELECT n, 3 * n + step AS number, 'pay_' || serial || '0' AS payment, serial || step AS serial, tag, seller,
           order_id, currency, kind, at + step * interval '1 second' AS at,
           CASE WHEN kind = 'refund' AND fate = 'partially_refunded' THEN amount / 2 ELSE amount END AS amount,
           CASE WHEN fate = 'failed' THEN 'failed' WHEN fate = 'authorized' AND step = 1 THEN 'unknown'
                ELSE 'succeeded' END AS status,
           CASE WHEN kind = 'refund' THEN 're_' ELSE 'pi_' END || tag AS reference
    FROM seeding.sales, LATERAL (
        SELECT ordinality - 1 AS step, kind FROM unnest(CASE
            WHEN fate = 'failed' THEN '{authorize}'::text[] WHEN fate = 'canceled' THEN '{authorize,cancel}'
            WHEN fate IN ('refunded', 'partially_refunded') THEN '{authorize,capture,refund}'
            ELSE '{authorize,capture}' END) WITH ORDINALITY kinds (kind)
    ) planned
"""
# `seller` stands for the ids of the merchant, and of its account, endpoint and import.
VIEWS = """
    CREATE VIEW seeding.payments AS SELECT *, {seller} FROM seeding.sales;
    CREATE VIEW seeding.operations AS SELECT *, {seller} FROM seeding.steps;
    CREATE VIEW seeding.finished AS SELECT * FROM seeding.operations WHERE status <> 'unknown';
    CREATE VIEW seeding.moves AS
        SELECT *, at::date AS day, CASE kind WHEN 'capture' THEN amount ELSE -amount END AS gross,
               CASE kind WHEN 'capture' THEN 25 + amount / 70 ELSE 0 END AS fee
        FROM seeding.operations WHERE status = 'succeeded' AND kind IN ('capture', 'refund');
    CREATE VIEW seeding.lines AS
        SELECT *, CASE WHEN day + 2 <= current_date THEN concat('po_', lower(currency), to_char(day, 'YYYYMMDD'))
                       ELSE '' END AS payout
        FROM seeding.moves WHERE at < now() - interval '1 day';
    CREATE VIEW seeding.troubles AS SELECT * FROM seeding.lines WHERE n % 500 = 50
"""
EVENT_TYPE = """
    CASE WHEN status = 'failed' THEN 'payment.failed' WHEN kind = 'authorize' THEN 'payment.authorized'
         WHEN kind = 'capture' THEN 'payment.captured' WHEN kind = 'cancel' THEN 'payment.canceled'
         ELSE 'refund.succeeded' END
"""
IS_RETAINED = "at > now() - interval '89 days'"
TROUBLE = "'The capture on order ' || order_id || ' is in no report'"

TABLES = [
    rows(
        Payment,
        "seeding.payments",
        id="'pay_' || serial || '0'",
        merchant_id="merchant",
        account_id="account",
        livemode="false",
        order_id="order_id",
        amount="amount",
        currency="currency",
        status="fate",
        created_at="at",
        updated_at="at",
        customer_id="'customer-' || n / 3",
        customer_email="left(md5((n / 3)::text), 10) || '@example.com'",
        description="'Paperback novels'",
        authorized_amount="CASE fate WHEN 'failed' THEN 0 ELSE amount END",
        captured_amount="CASE WHEN fate IN ('failed', 'canceled', 'authorized') THEN 0 ELSE amount END",
        refunded_amount="CASE fate WHEN 'refunded' THEN amount WHEN 'partially_refunded' THEN amount / 2 ELSE 0 END",
        provider_reference="'pi_' || tag",
        capture_before="at + interval '7 days'",
        card_brand="'visa'",
        card_last4="lpad((n / 3 * 7907 % 10000)::text, 4, '0')",
        failure_code="CASE fate WHEN 'failed' THEN 'card_declined' ELSE '' END",
        capture_announced="fate NOT IN ('failed', 'canceled', 'authorized')",
    ),
    rows(
        Operation,
        "seeding.operations",
        id="'op_' || serial",
        payment_id="payment",
        account_id="account",
        kind="kind",
        status="status",
        amount="amount",
        origin="'storefront'",
        reference="reference",
        created_at="at",
        finished_at="CASE WHEN status <> 'unknown' THEN at END",
        evidence_at="at",
        first_sent_at="at",
        attempt_count="1",
    ),
    rows(
        Event,
        "seeding.finished",
        id="'evt_' || serial",
        merchant_id="merchant",
        payment_id="payment",
        type=EVENT_TYPE,
        data="""format('{"payment": {"id": "%s", "order_id": "%s"}}', payment, order_id)::jsonb""",
        created_at="at",
        position="number",
    ),
    rows(
        Receipt,
        "seeding.finished",
        id="'rcp_' || serial",
        account_id="account",
        key="'evt_' || tag || number % 3",
        type="'payment_intent.succeeded'",
        payload=f"CASE WHEN {IS_RETAINED} THEN (SELECT sealed FROM seeding.secret) END",
        status="CASE WHEN n % 100 = 9 THEN 'ignored' ELSE 'processed' END",
        payment_id="payment",
        received_at="at",
        processed_at="at",
    ),
    rows(
        Attempt,
        "seeding.operations",
        operation_id="'op_' || serial",
        number="1",
        step="'send'",
        started_at="at",
        finished_at="at",
        result="CASE status WHEN 'unknown' THEN 'unknown' ELSE 'answered' END",
        digest="tag",
    ),
    rows(
        EvidenceRecord,
        "seeding.finished WHERE kind = 'capture'",
        payment_id="payment",
        digest="tag",
        source="'reply'",
        content="""'{"subject": "capture", "verdict": "succeeded", "account_id": ""}'""",
        disposition="'applied'",
        created_at="at",
    ),
    rows(
        Delivery,
        "seeding.finished",
        endpoint_id="endpoint",
        event_id="'evt_' || serial",
        status="CASE WHEN n % 5000 = 10 THEN 'failed' ELSE 'delivered' END",
        started_at="at",
        log="(SELECT jsonb_build_array(jsonb_build_object('at', now(), 'outcome', 'HTTP 200')))",
    ),
    rows(
        Journal,
        "seeding.moves",
        id="number",
        merchant_id="merchant",
        source_key="'operation:op_' || serial",
        payment_id="payment",
        description="initcap(kind) || ' on order ' || order_id",
        posted_at="at",
        effective_date="day",
        entry_count="2",
    ),
    rows(
        Entry,
        "(SELECT *, generate_series(1, 2) AS side FROM seeding.moves) sides",
        journal_id="number",
        line="side",
        account_id="(SELECT ids FROM seeding.books)[4 * seller + 2 * (currency = 'GBP')::int + side]",
        amount="CASE side WHEN 1 THEN gross ELSE -gross END",
        currency="currency",
        effective_date="day",
    ),
    rows(
        Match,
        "seeding.lines",
        line_id="number",
        account_id="account",
        named_operation="'op_' || serial",
        named_payment="payment",
        order_id="order_id",
        payment_reference="'pi_' || tag",
        reference="reference",
        payout_reference="payout",
        payment_amount="gross",
        payment_currency="currency",
        state="'matched'",
        payment_id="payment",
        operation_id="'op_' || serial",
    ),
    rows(
        ReportLine,
        "seeding.lines",
        id="number",
        account_id="account",
        source_id="source",
        key="'txn_' || tag || number % 3",
        category="kind",
        type="CASE kind WHEN 'capture' THEN 'charge' ELSE kind END",
        occurred_at="at",
        available_on="day + 2",
        currency="currency",
        gross="gross",
        fee="fee",
        net="gross - fee",
        description="order_id",
    ),
    rows(
        IdempotencyRecord,
        f"seeding.finished WHERE {IS_RETAINED}",
        merchant_id="merchant",
        key="tag || number % 3",
        digest="tag",
        status="202",
        body="(SELECT sealed FROM seeding.secret)",
        created_at="at",
    ),
    rows(
        AuditEntry,
        "seeding.operations WHERE kind = 'refund' AND n % 100 = 5",
        merchant_id="merchant",
        created_at="at",
        actor="'support'",
        action="'refund.requested'",
        subject="payment",
        summary="'Asked to refund order ' || order_id",
    ),
    rows(
        Discrepancy,
        "seeding.troubles",
        id="'dsc_' || serial",
        merchant_id="merchant",
        account_id="account",
        key="'missing_at_provider:op_' || serial",
        kind="'missing_at_provider'",
        risk="1",
        status="'explained'",
        amount="-amount",
        currency="currency",
        summary=TROUBLE,
        payment_id="payment",
        operation_id="'op_' || serial",
        created_at="at",
        closed_at="at",
    ),
    rows(
        Hold,
        "seeding.troubles",
        merchant_id="merchant",
        source_key="'discrepancy:dsc_' || serial",
        currency="currency",
        amount="amount",
        reason=TROUBLE,
        created_at="at",
        released_at="at",
    ),
    rows(
        Alert,
        "seeding.troubles",
        id="'alr_' || serial",
        kind="'discrepancy'",
        subject="'dsc_' || serial",
        merchant_id="merchant",
        severity="'critical'",
        title=TROUBLE,
        created_at="at",
        last_raised_at="at",
        resolved_at="at",
    ),
    rows(
        Approval,
        "seeding.troubles",
        id="'apr_' || serial",
        merchant_id="merchant",
        action="'refund'",
        subject="payment",
        arguments="'{}'",
        summary="'Refund order ' || order_id",
        status="'rejected'",
        requested_by_id="(SELECT id FROM access_staff WHERE username = 'support')",
        created_at="at",
        decided_by_id="(SELECT id FROM access_staff WHERE username = 'approver')",
        decided_at="at",
    ),
]

"""The gauges. Each query reads only what is still open, or a sample of fixed size, so history costs it nothing.

Where a partial index holds the open rows, the query's condition repeats the index's. Amounts are grouped by currency.
"""

from django.conf import settings
from django.utils.module_loading import import_string

from core.models import Severity
from ops.metrics.gauges import Reading
from ops.unattended_work import IDLE_LANES
from payments.models import Kind
from payments.models.payment import UNCAPTURED
from providers.metrics import ACCOUNT_LABELS
from reconciliation.models import Risk

# A shop that captures on shipping has days of payments authorized, which at full size are millions.
PAYMENTS_COUNTED_AT_MOST = 20_000
SAMPLED_PER_HOUR = 20

ACCOUNT = "account.provider, CASE WHEN account.livemode THEN 'live' ELSE 'test' END"
WITH_ACCOUNT = "JOIN providers_provideraccount account ON account.id = account_id"
RISK = f"CASE risk {' '.join(f'WHEN {risk.value} THEN {risk.name.lower()!r}' for risk in Risk)} END"
RISKS = [risk.name.lower() for risk in Risk]
MONEY_LABELS = {**ACCOUNT_LABELS, "currency": []}


def _age(moment: str) -> str:
    """Zero if there is no such moment, or if another host's clock is ahead."""
    return f"greatest(extract(epoch FROM %(now)s - {moment}), 0)"


# A job whose lease has run out waits again.
IS_WAITING = "parked_at IS NULL AND due_at <= %(now)s AND (lease IS NULL OR held_until <= %(now)s)"

JOBS = Reading(
    "jobs",
    {"lane": list(import_string(f"{settings.OUTBOX_TOPICS}.LANES"))},
    {
        "tillbook_outbox_jobs": "Jobs that are owed, now or later.",
        "tillbook_outbox_parked_jobs": "Jobs that kept failing, and wait for a person.",
        "tillbook_outbox_waiting_jobs": "Jobs that are due and not running.",
        "tillbook_outbox_oldest_wait_seconds": "How long the oldest waiting job has been due.",
        "tillbook_outbox_unattended_seconds": "The longest that a job has waited in a lane in which no job runs.",
    },
    f"""
    SELECT split_part(lane, ':', 1), sum(jobs), sum(parked), sum(waiting), {_age("min(due_at)")}, {_age("min(since)")}
    FROM (
        SELECT lane, count(*) AS jobs, count(parked_at) AS parked, count(*) FILTER (WHERE {IS_WAITING}) AS waiting,
               min(due_at) FILTER (WHERE {IS_WAITING}) AS due_at
        FROM core_job GROUP BY lane
    ) lanes LEFT JOIN ({IDLE_LANES}) idle USING (lane) GROUP BY 1
    """,
)

UNKNOWN_OPERATIONS = Reading(
    "unknown_operations",
    {**ACCOUNT_LABELS, "kind": [Kind.AUTHORIZE, Kind.CAPTURE, Kind.CANCEL, Kind.REFUND, Kind.RELEASE]},
    {
        "tillbook_unknown_operations": "Operations whose outcome is unknown.",
        "tillbook_unknown_operations_oldest_seconds": "Time since the oldest of them was first sent.",
    },
    f"""
    SELECT {ACCOUNT}, kind, count(*), {_age("min(coalesce(first_sent_at, op.created_at))")}
    FROM payments_operation op {WITH_ACCOUNT} WHERE status = 'unknown' GROUP BY 1, 2, 3
    """,
)

RESERVED_REFUNDS = Reading(
    "reserved_refunds",
    MONEY_LABELS,
    {
        "tillbook_reserved_refunds": "Refunds that are open, or that the provider may try again.",
        "tillbook_reserved_refunds_minor_units": "The amount that they reserve.",
        "tillbook_reserved_refunds_oldest_seconds": "Time since the oldest of them was requested.",
    },
    f"""
    SELECT {ACCOUNT}, (SELECT currency FROM payments_payment WHERE id = op.payment_id),
           count(*), sum(amount), {_age("min(op.created_at)")}
    FROM payments_operation op {WITH_ACCOUNT}
    WHERE kind = 'refund' AND (status IN ('pending', 'unknown') OR awaits_retry) GROUP BY 1, 2, 3
    """,
)

# A range keeps the status in the order, which only its index gives. With `=`, the planner walks all history by time.
OPEN_PAYMENTS = Reading(
    "open_payments",
    {**ACCOUNT_LABELS, "status": UNCAPTURED},
    {"tillbook_open_payments": f"Payments not yet captured or closed, up to {PAYMENTS_COUNTED_AT_MOST} a status."},
    f"""
    SELECT {ACCOUNT}, wanted, count(*)
    FROM unnest(ARRAY{[status.value for status in UNCAPTURED]}) wanted CROSS JOIN LATERAL (
        SELECT account_id FROM payments_payment WHERE status BETWEEN wanted AND wanted
        ORDER BY status DESC, created_at DESC LIMIT {PAYMENTS_COUNTED_AT_MOST}
    ) payment {WITH_ACCOUNT} GROUP BY 1, 2, 3
    """,
)

UNSEALED_JOURNALS = Reading(
    "unsealed_journals",
    {},
    {
        "tillbook_unsealed_journals": "Journals that are not yet in the hash chain.",
        "tillbook_unsealed_journals_oldest_seconds": "Time since the first of them was posted.",
    },
    f"""
    SELECT journals, {_age("(SELECT posted_at FROM ledger_journal WHERE id = first_id)")}
    FROM (SELECT count(*) AS journals, min(journal_id) AS first_id FROM ledger_unsealed) unsealed
    """,
)

DISCREPANCIES = Reading(
    "discrepancies",
    {**ACCOUNT_LABELS, "risk": RISKS},
    {
        "tillbook_open_discrepancies": "Discrepancies that are open.",
        "tillbook_open_discrepancies_oldest_seconds": "Time since the oldest of them was found.",
    },
    f"""
    SELECT {ACCOUNT}, {RISK}, count(*), {_age("min(found.created_at)")}
    FROM reconciliation_discrepancy found {WITH_ACCOUNT} WHERE status = 'open' GROUP BY 1, 2, 3
    """,
)

DISCREPANCY_AMOUNTS = Reading(
    "discrepancy_amounts",
    MONEY_LABELS,
    {"tillbook_open_discrepancies_minor_units": "What is at stake in them. A surplus does not offset a shortfall."},
    f"""
    SELECT {ACCOUNT}, currency, sum(abs(amount))
    FROM reconciliation_discrepancy {WITH_ACCOUNT} WHERE status = 'open' GROUP BY 1, 2, 3
    """,
)

ACCOUNTS = Reading(
    "accounts",
    ACCOUNT_LABELS,
    {
        "tillbook_paused_accounts": "Provider accounts to which nothing is sent, after a restore.",
        "tillbook_reconciliation_age_seconds": "The longest that an account has gone without being reconciled.",
    },
    f"""
    SELECT {ACCOUNT}, count(*) FILTER (WHERE sending_paused), {_age("min(coalesce(reconciled_at, account.created_at))")}
    FROM providers_provideraccount account LEFT JOIN reconciliation_setup ON account_id = account.id GROUP BY 1, 2
    """,
)

# The day that was last due when each account was reconciled. The limit comes before the test of the kind, so that
# an hour of nothing but authorizations is not read to its end.
SETTLEMENT = Reading(
    "settlement",
    {**ACCOUNT_LABELS, "kind": [Kind.CAPTURE, Kind.REFUND]},
    {
        "tillbook_settlement_sample_due": "A sample of the operations that last fell due in a provider's report.",
        "tillbook_settlement_sample_settled": "Those of them that have their report line.",
    },
    f"""
    SELECT {ACCOUNT}, kind, count(*), count((
        SELECT 1 FROM reconciliation_match WHERE operation_id = op.id AND state IN ('matched', 'repaired')
    ))
    FROM reconciliation_setup setup {WITH_ACCOUNT}, generate_series(0, 23) hour,
        LATERAL (SELECT reconciled_at - make_interval(hours => settlement_days * 24 + hour) AS until) slot,
        LATERAL (
            SELECT id, kind FROM payments_operation
            WHERE account_id = setup.account_id AND status = 'succeeded'
              AND finished_at <= until AND finished_at > until - interval '1 hour'
            ORDER BY finished_at DESC LIMIT {SAMPLED_PER_HOUR}
        ) op
    WHERE kind IN ('capture', 'refund') AND (SELECT 1 FROM reconciliation_cleared WHERE operation_id = op.id) IS NULL
    GROUP BY 1, 2, 3
    """,
)

PAYOUTS = Reading(
    "payouts",
    MONEY_LABELS,
    {
        "tillbook_payouts_in_transit": "Payouts that no bank line has settled in full.",
        "tillbook_payouts_in_transit_minor_units": "What the bank has yet to show of them.",
        "tillbook_payouts_in_transit_oldest_seconds": "Time since the oldest of them was made.",
    },
    f"""
    SELECT {ACCOUNT}, currency, count(*), sum(outstanding), {_age("min(payout.created_at)")}
    FROM reconciliation_payout payout {WITH_ACCOUNT} WHERE outstanding <> 0 AND NOT is_before_start GROUP BY 1, 2, 3
    """,
)

ALERTS = Reading(
    "alerts",
    {"kind": [], "severity": Severity.values},
    {"tillbook_open_alerts": "Tillbook's own alerts that are open."},
    "SELECT kind, severity, count(*) FROM core_alert WHERE resolved_at IS NULL GROUP BY 1, 2",
)

# The most urgent first, since the scrape's deadline cuts from the end.
READINGS = [
    UNKNOWN_OPERATIONS,
    JOBS,
    ALERTS,
    UNSEALED_JOURNALS,
    RESERVED_REFUNDS,
    DISCREPANCIES,
    DISCREPANCY_AMOUNTS,
    ACCOUNTS,
    PAYOUTS,
    SETTLEMENT,
    OPEN_PAYMENTS,
]

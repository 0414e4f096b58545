"""Layer 2: report lines against operations, in set-based SQL, and the booking of what that decides.

A line is matched by our operation's id, else by the provider's reference, and never by its amount: the amount only
has to agree. Each batch is decided and booked in one transaction.
"""

import json
from collections import defaultdict
from datetime import date, datetime, timedelta

from django.db import transaction

from core import sql
from ledger import posting
from payments.models import Operation
from providers.registry import adapter_for
from reconciliation.accounts import lock_books_of
from reconciliation.matching import booking, clearing, purposes, related_lines
from reconciliation.matching.booking import LineGroup
from reconciliation.models import Match, Setup, State
from reconciliation.payouts import top_ups_and_returns

LINES_AT_ONCE = 20_000
# Most providers refund a payment for this long.
REFUNDED_WITHIN = timedelta(days=180)
# While PostgreSQL believes that hardly any line is matched, it reads all the matched ones for each new one.
ANALYZE_AFTER_BATCHES = (1, 8, 64)

IN_CHAIN = """
    payment_id = first_payment AND coalesce(follows_id, id) = first_id AND kind = category AND status = 'succeeded'
"""
HAS_LINE = "(SELECT true FROM reconciliation_match WHERE operation_id = {} AND state IN ('matched', 'repaired'))"

# `fact` names a line's booking in a journal's key, and is a new one once that was taken back.
# `OFFSET 0` has each step look its rows up once, however often a later step names the result.
# The columns that later steps filter by come first, where PostgreSQL finds them soonest.
DECIDE = f"""
    CREATE TEMP TABLE decided ON COMMIT DROP AS
    WITH batch AS (
        SELECT known.*, line.source_id, line.category, line.occurred_at, line.currency, line.gross, line.fee, line.net,
               line.type, line.is_external, line.description,
               concat(named_operation, named_payment, payment_reference) = '' AS is_bare,
               CASE WHEN category = 'other'
                    THEN coalesce(%(purposes)s::jsonb ->> translate(lower(line.type), ' _', ''), category)
                    ELSE category END AS booked_as,
               CASE WHEN category IN ('capture', 'capture_reversal') THEN 'capture'
                    WHEN category IN ('refund', 'refund_reversal') THEN 'refund' END AS family
        FROM (
            SELECT * FROM reconciliation_match
            WHERE account_id = %(account)s AND state IN ('new', 'unexplained') AND line_id > %(after)s
              AND (%(payment)s = '' OR payment_id = %(payment)s)
            ORDER BY line_id LIMIT %(most)s
        ) known, LATERAL (SELECT * FROM reconciliation_reportline WHERE id = known.line_id OFFSET 0) line OFFSET 0
    ), named AS (
        SELECT batch.*, CASE WHEN family IS NOT NULL THEN coalesce(
            (SELECT coalesce(follows_id, id) FROM payments_operation
             WHERE id = batch.named_operation AND account_id = %(account)s AND kind = family),
            (SELECT coalesce(follows_id, id) FROM payments_operation
             WHERE reference = batch.reference AND reference <> '' AND account_id = %(account)s AND kind = family
             ORDER BY status = 'failed', created_at LIMIT 1)
        ) END AS named_id
        FROM batch OFFSET 0
    ), traced AS (
        SELECT named.*, CASE WHEN named_id IS NULL THEN coalesce(
            (SELECT id FROM payments_payment WHERE provider_reference = named.payment_reference
               AND named.payment_reference <> '' AND account_id = %(account)s LIMIT 1),
            (SELECT id FROM payments_payment WHERE id = named.named_payment AND account_id = %(account)s
               AND (provider_reference = '' OR named.payment_reference IN ('', provider_reference)))
        ) END AS found_payment
        FROM named OFFSET 0
    ), claimed AS (
        SELECT traced.*, coalesce(
            named_id,
            (SELECT coalesce(follows_id, id) FROM payments_operation
             WHERE payment_id = found_payment AND kind = 'capture' AND family = 'capture'
               AND (status <> 'pending' OR progress <> 'unsent') AND status <> 'failed'
             ORDER BY created_at DESC LIMIT 1)
        ) AS first_id
        FROM traced OFFSET 0
    ), compared AS (
        SELECT claimed.*, first.payment_id AS first_payment, first.currency AS paid_in, first.paid, first.fits,
               coalesce(nullif(payment_currency, ''), claimed.currency) = first.currency AS same_currency,
               coalesce(payment_amount, gross) = first.paid
                   AND (claimed.currency <> first.currency OR gross = first.paid) AS same_amount
        FROM claimed LEFT JOIN LATERAL (
            SELECT op.payment_id, payment.currency, op.kind = category AND op.status = 'succeeded' AS fits,
                   CASE WHEN category IN ('capture', 'refund_reversal') THEN op.amount ELSE -op.amount END AS paid
            FROM payments_operation op JOIN payments_payment payment ON payment.id = op.payment_id
            WHERE op.id = first_id LIMIT 1
        ) first ON true
    ), paired AS (
        -- A capture that is reversed and made again has two operations and two lines. They pair up in order.
        SELECT ranked.*, CASE WHEN rank = 1 AND fits AND {HAS_LINE.format("first_id")} IS NULL THEN first_id ELSE (
            SELECT id FROM payments_operation op WHERE {IN_CHAIN} AND {HAS_LINE.format("op.id")} IS NULL
            ORDER BY follows_id IS NOT NULL, created_at, id OFFSET rank - 1 LIMIT 1
        ) END AS paired_id
        FROM (
            SELECT *, row_number() OVER (
                PARTITION BY first_id, category ORDER BY same_currency AND same_amount DESC, occurred_at, line_id
            ) AS rank FROM compared
        ) ranked OFFSET 0
    )
    SELECT line_id, state AS was,
        CASE
            WHEN occurred_at < %(start)s THEN 'before_start'
            WHEN paired_id IS NOT NULL AND same_currency AND same_amount THEN 'matched'
            -- Whose it is, or what the buyer paid, is not in the file, and the provider's API may yet say.
            WHEN state = 'new' AND (%(waits)s OR NOT %(final)s) AND (family IS NOT NULL OR category = 'chargeback')
                AND (is_bare OR (payment_currency = '' AND NOT same_currency)) THEN 'new'
            WHEN (family IS NOT NULL OR category = 'chargeback')
                AND first_id IS NULL AND found_payment IS NULL AND named_payment = '' AND named_operation = ''
                AND NOT %(follows)s AND EXISTS (SELECT FROM reconciliation_rule
                            WHERE account_id = %(account)s
                              AND strpos(lower(concat_ws(chr(10), description, order_id)), lower(text)) > 0)
                THEN 'foreign'
            -- Its payment may be from before the start, and is looked up only while the line is open.
            WHEN %(follows)s AND NOT %(final)s AND category = 'chargeback' AND found_payment IS NULL THEN state
            WHEN booked_as = ANY(%(self_explained)s) THEN 'booked'
            WHEN category = 'payout' AND payout_reference <> '' THEN 'booked'
            WHEN NOT %(final)s THEN state
            -- The refund of a followed payment that was made before the start, and cannot be looked up.
            WHEN family = 'refund' AND first_id IS NULL AND found_payment IS NULL AND named_payment = ''
                AND named_operation = '' AND occurred_at < %(earlier_refunds_until)s THEN 'foreign'
            WHEN %(waits)s AND state = 'new' AND is_bare THEN 'new'
            ELSE 'unexplained'
        END AS state,
        CASE
            WHEN family IS NULL OR (first_id IS NULL AND found_payment IS NULL) THEN 'external_only'
            WHEN paired_id IS NULL AND (SELECT true FROM payments_operation WHERE {IN_CHAIN} LIMIT 1)
                THEN 'duplicate_reference'
            WHEN paired_id IS NULL THEN 'stale_status'
            WHEN NOT same_currency THEN 'wrong_currency'
            ELSE 'wrong_amount'
        END AS problem,
        category, booked_as AS purpose, occurred_at::date AS day, coalesce(paired_id, first_id) AS operation_id,
        coalesce(first_payment, found_payment) AS payment_id, source_id, currency, gross, fee, net, paid, paid_in,
        journal_id, paired_id, concat(line_id, '#' || nullif(rebookings + 1, 1)) AS fact, type, is_external,
        coalesce(payment_amount, gross) AS buyers_amount,
        coalesce(nullif(payment_currency, ''), currency) AS buyers_currency
    FROM paired
"""
DECIDED_SUMMARY = "SELECT min(line_id), max(line_id), count(*), bool_or(state IN ('new', 'unexplained')) FROM decided"
SUSPENSE_MOVES = """
    SELECT line_id, fact, day, currency, net, is_external, state = 'unexplained', coalesce(payment_id, '') FROM decided
    WHERE state <> was AND 'unexplained' IN (state, was) AND net <> 0 ORDER BY line_id
"""
SUMS = """
    SELECT source_id, day, min(fact), count(*), state, purpose, is_external, currency,
           sum(gross)::bigint, sum(fee)::bigint, coalesce(sum(paid), 0)::bigint, coalesce(paid_in, '')
    FROM decided WHERE state IN ('matched', 'booked', 'foreign') AND purpose <> 'notice'
    GROUP BY source_id, day, state, purpose, is_external, currency, paid_in ORDER BY day
"""
WRITE_BACK = """
    UPDATE reconciliation_match known SET
        state = decided.state, payment_id = decided.payment_id, operation_id = decided.operation_id,
        problem = CASE WHEN decided.state IN ('new', 'unexplained') THEN decided.problem ELSE '' END,
        purpose = CASE WHEN decided.state = 'booked' AND decided.purpose <> category THEN decided.purpose ELSE '' END,
        journal_id = CASE WHEN decided.state IN ('matched', 'booked', 'foreign')
                          THEN (%(shared)s::jsonb ->> concat(source_id, ' ', day))::bigint ELSE decided.journal_id END
    FROM decided
    WHERE known.line_id = decided.line_id AND known.line_id BETWEEN %(first)s AND %(last)s
      AND (known.state, known.problem, known.operation_id)
          IS DISTINCT FROM (decided.state, decided.problem, decided.operation_id)
"""
# A payout keeps its lines' sums by what they were booked as.
RECOUNT_PAYOUTS = """
    UPDATE reconciliation_payout payout SET needs_booking = true
    FROM decided JOIN reconciliation_match known USING (line_id)
    WHERE was = 'unexplained' AND decided.state = 'booked' AND payout.account_id = known.account_id
      AND payout.reference = known.payout_reference AND payout.currency = decided.currency
"""
# So that a day's lines can be found without an index on their time, which would slow every import.
NOTE_DAYS = """
    UPDATE reconciliation_daytotal total
    SET first_line = least(first_line, first_id), last_line = greatest(last_line, last_id)
    FROM (SELECT day, min(line_id) AS first_id, max(line_id) AS last_id FROM decided GROUP BY day) batch
    WHERE account_id = %(account)s AND total.day = batch.day
"""
MATCHED_AFTER_CLEARING = """
    SELECT operation_id FROM reconciliation_cleared JOIN decided USING (operation_id) WHERE state = 'matched'
"""
PAIRED_BEFORE_START = "SELECT paired_id FROM decided WHERE state = 'before_start' AND paired_id IS NOT NULL"


def has_open_lines(setup: Setup) -> bool:
    return Match.objects.filter(account=setup.pk, state__in=[State.NEW, State.UNEXPLAINED]).exists()


def match_lines(setup: Setup, *, final: bool, bare_lines_wait: bool = False) -> None:
    """Only a `final` pass puts lines in suspense, and even then a line that names no payment can be left to wait."""
    if not has_open_lines(setup):
        return
    after, batches = 0, 0
    while after := _match_batch(setup, after, LINES_AT_ONCE, final, bare_lines_wait) or 0:
        batches += 1
        if batches in ANALYZE_AFTER_BATCHES:
            sql.rows("ANALYZE reconciliation_match (state, operation_id)")


def match_payment(setup: Setup, payment_id: str) -> None:
    _match_batch(setup, 0, LINES_AT_ONCE, final=False, waits=False, payment_id=payment_id)


@transaction.atomic
def _match_batch(setup: Setup, after: int, most: int, final: bool, waits: bool, payment_id: str = "") -> int | None:
    merchant = setup.account.merchant
    lock_books_of(setup)
    sql.plan_for_bulk()
    names = {"account": setup.pk, "start": setup.starts_at, "final": final, "waits": waits, "payment": payment_id}
    names |= {
        "purposes": json.dumps(purposes.by_type(setup.account.provider)),
        "follows": setup.account.follows,
        "earlier_refunds_until": _earlier_refunds_until(setup),
        "self_explained": list(map(str, booking.SELF_EXPLAINED)),
    }
    with sql.in_time_zone(merchant.time_zone):
        sql.rows(DECIDE, names | {"after": after, "most": most})
    [(first, last, count, leaves_open)] = sql.rows(DECIDED_SUMMARY)
    if count:
        sql.rows("ANALYZE decided (line_id, state, category, purpose, operation_id)")
        if leaves_open:
            related_lines.match_related_lines(setup.account.provider)
            top_ups_and_returns.link_to_payouts()
        sql.rows(WRITE_BACK, {"shared": json.dumps(_book_sums(setup)), "first": first, "last": last})
        sql.rows(RECOUNT_PAYOUTS)
        for move in sql.rows(SUSPENSE_MOVES):
            _move_suspense(setup, *move)
        sql.rows(NOTE_DAYS, {"account": setup.pk})
        for (operation_id,) in sql.rows(MATCHED_AFTER_CLEARING):
            clearing.undo(operation_id)
        earlier = [operation_id for (operation_id,) in sql.rows(PAIRED_BEFORE_START)]
        for operation in Operation.objects.filter(pk__in=earlier).select_related("payment"):
            clearing.clear_as_opening(operation)
    sql.rows("DROP TABLE decided")
    return int(last) if count == most else None


def _earlier_refunds_until(setup: Setup) -> datetime:
    is_by_files = setup.account.follows and adapter_for(setup.account).reports() is None
    return setup.starts_at + (REFUNDED_WITHIN if is_by_files else timedelta())


def _book_sums(setup: Setup) -> dict[str, int]:
    """The lines of one import and day share a journal."""
    days: dict[tuple[str, date], list[tuple[str, int, LineGroup]]] = defaultdict(list)
    for source_id, day, first_line, count, *sums in sql.rows(SUMS):
        days[source_id, day].append((first_line, count, LineGroup(*sums)))
    journals = {}
    for (source_id, day), groups in days.items():
        for _, _, lines in groups:
            booking.add_to_day(setup.pk, lines.currency, day, lines.reported)
        if entries := booking.condensed(e for _, _, lines in groups for e in booking.entries_for(lines, setup.pk)):
            count = sum(count for _, count, _ in groups)
            journals[f"{source_id} {day}"] = posting.post(
                f"report:{min(first_line for first_line, _, _ in groups)}",
                entries,
                merchant_id=setup.account.merchant_id,
                description=f"Fees and other amounts on {count:,} report line{'s' * (count > 1)} of {setup.account}",
                effective=day,
            )
    return journals


def _move_suspense(
    setup: Setup,
    line_id: int,
    fact: str,
    day: date,
    currency: str,
    net: int,
    is_external: bool,
    inward: bool,
    payment_id: str,
) -> None:
    amount = net if inward else -net
    journal_id = posting.post(
        f"line:{fact}:{'suspense' if inward else 'explained'}",
        booking.into_suspense(amount, currency, setup.pk, is_external=is_external),
        merchant_id=setup.account.merchant_id,
        payment_id=payment_id,
        description=f"Report line {line_id} of {setup.account} is {'unexplained' if inward else 'now explained'}",
        effective=day,
    )
    booking.add_to_day(setup.pk, currency, day, 0 if is_external else amount)
    if inward:
        Match.objects.filter(pk=line_id, state=State.UNEXPLAINED).update(journal_id=journal_id)

"""Take the bookings of report lines back, so that they are matched afresh or not at all.

Lines share their journals, so the reversal is worked out from the lines, as the booking was.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from access.audit import SYSTEM, Actor
from core import sql
from ledger import posting, reversals
from payments.models import Operation, Payment
from reconciliation import opening
from reconciliation.accounts import lock_books
from reconciliation.corrections import undoing
from reconciliation.findings.operations import look_at_all_again
from reconciliation.intake import mentions
from reconciliation.matching import booking
from reconciliation.matching.booking import LineGroup
from reconciliation.models import DisputeLine, Match, Payout, Setup, State, standing_repairs
from reconciliation.payouts import top_ups_and_returns

CHOOSE = "CREATE TEMP TABLE taken ON COMMIT DROP AS SELECT line_id, true AS is_chosen FROM ({chosen}) chosen (line_id)"
# Some lines are right only beside another of their payment: see `related_lines`. So is the repair of a duplicate.
ADD_RELATED = """
    WITH payments AS MATERIALIZED (
        SELECT DISTINCT payment_id FROM reconciliation_match dependent
        WHERE account_id = %(account)s AND payment_id IS NOT NULL
          AND (purpose IN ('uncaptured', 'installment', 'uncleared_refund', 'failed_debit')
               OR (state = 'repaired' AND problem = 'duplicate_reference'))
          AND EXISTS (SELECT FROM reconciliation_match chosen JOIN taken USING (line_id)
                      WHERE chosen.payment_id = dependent.payment_id AND state IN ('matched', 'booked'))
    )
    INSERT INTO taken SELECT line_id, false FROM reconciliation_match known JOIN payments USING (payment_id)
    WHERE (state IN ('matched', 'booked') OR (state = 'repaired' AND problem = 'duplicate_reference'))
      AND NOT EXISTS (SELECT FROM taken WHERE line_id = known.line_id)
"""
ADD_RETURNS = """
    INSERT INTO taken SELECT return_line_id, false FROM reconciliation_payout
    WHERE account_id = %(account)s AND is_top_up AND reference IN (SELECT 'top-up ' || line_id FROM taken)
      AND return_line_id IS NOT NULL AND NOT EXISTS (SELECT FROM taken WHERE line_id = return_line_id)
"""
SUMS = """
    SELECT occurred_at::date, min(concat(line_id, '#', rebookings)), count(*), state,
           coalesce(nullif(purpose, ''), category) AS booked_as, is_external, line.currency, sum(gross)::bigint,
           sum(fee)::bigint, coalesce(sum(paid), 0)::bigint, coalesce(paid_in, '')
    FROM taken JOIN reconciliation_match known USING (line_id) JOIN reconciliation_reportline line ON line.id = line_id
    LEFT JOIN LATERAL (
        SELECT payment.currency AS paid_in,
               CASE WHEN state <> 'matched' THEN 0
                    WHEN category IN ('capture', 'refund_reversal') THEN op.amount ELSE -op.amount END AS paid
        FROM payments_operation op JOIN payments_payment payment ON payment.id = op.payment_id
        WHERE op.id = known.operation_id AND (state = 'matched' OR purpose IN ('uncaptured', 'installment')) LIMIT 1
    ) ours ON true
    WHERE state IN ('matched', 'booked', 'foreign', 'unexplained') AND purpose <> 'notice'
    GROUP BY 1, state, booked_as, is_external, line.currency, paid_in
"""
RECOUNT_PAYOUTS = """
    UPDATE reconciliation_payout SET needs_booking = true WHERE account_id = %(account)s
      AND reference IN (SELECT payout_reference FROM taken JOIN reconciliation_match USING (line_id))
"""
TOP_UPS = "SELECT line_id FROM taken JOIN reconciliation_match USING (line_id) WHERE purpose = 'top_up'"
RESET = """
    UPDATE reconciliation_match known SET
        state = CASE WHEN is_chosen THEN %(state)s ELSE 'new' END, problem = '', purpose = '', payment_id = NULL,
        operation_id = NULL, journal_id = NULL, rebookings = rebookings + 1
    FROM taken WHERE known.line_id = taken.line_id
"""
TAKEN = RawSQL("SELECT line_id FROM taken", [])
CHOSEN = RawSQL("SELECT line_id FROM taken WHERE is_chosen", [])


def take_back(setup: Setup, lines: QuerySet[Match], *, becomes: State = State.NEW, actor: Actor, reason: str) -> int:
    """With the books locked. Returns how many they were."""
    chosen, parameters = lines.exclude(state=State.WITHDRAWN).values("pk").query.sql_with_params()
    sql.plan_for_bulk()
    with connection.cursor() as cursor:
        cursor.execute(CHOOSE.format(chosen=chosen), parameters)
        count: int = cursor.rowcount
    if count:
        sql.rows("ANALYZE taken")
        for statement in (ADD_RELATED, ADD_RETURNS):
            sql.rows(statement, {"account": setup.pk})
        repairs = standing_repairs().filter(discrepancy__account=setup.pk, discrepancy__line__in=TAKEN)
        undoing.reverse_repairs(repairs, actor=actor, reason=reason)
        if becomes == State.WITHDRAWN:
            DisputeLine.objects.filter(line__in=CHOSEN).delete()
        sql.rows(RECOUNT_PAYOUTS, {"account": setup.pk})
        with opening.kept(setup):
            _reverse_sums(setup)
            _unlink_payouts(setup, becomes, actor, reason)
            sql.rows(RESET, {"state": becomes.value})
        look_at_all_again(setup.pk)
    sql.rows("DROP TABLE taken")
    return count


@transaction.atomic
def take_back_adopted(setup: Setup) -> int:
    """An adopted payment is ours, though its lines may have been booked as another system's."""
    lock_books(setup.account.merchant_id)
    payments = Payment.objects.filter(account=setup.pk, provider_reference=OuterRef("payment_reference"))
    operations = Operation.objects.filter(account=setup.pk, reference=OuterRef("reference"))
    is_ours = Q(Exists(payments.exclude(provider_reference=""))) | Q(Exists(operations.exclude(reference="")))
    lines = Match.objects.filter(is_ours, account=setup.pk, state__in=[State.FOREIGN, State.REPAIRED], payment=None)
    return take_back(setup, lines, actor=SYSTEM, reason="Its payment was adopted.")


def _reverse_sums(setup: Setup) -> None:
    days: dict[date, list[tuple[str, int, LineGroup]]] = defaultdict(list)
    with sql.in_time_zone(setup.account.merchant.time_zone):
        sql.rows("SET LOCAL enable_sort = off")  # PostgreSQL expects a group for each line, and would sort them all.
        for day, fact, count, *sums in sorted(sql.rows(SUMS)):
            days[day].append((fact, count, LineGroup(*sums)))
        sql.rows("SET LOCAL enable_sort TO DEFAULT")
    for day, groups in days.items():
        booked = [entry for _, _, lines in groups for entry in _unbook(setup, day, lines)]
        if entries := booking.condensed(replace(entry, amount=-entry.amount) for entry in booked):
            count = sum(count for _, count, _ in groups)
            posting.post(
                f"{reversals.PREFIX}lines:{min(fact for fact, _, _ in groups)}",
                entries,
                merchant_id=setup.account.merchant_id,
                description=f"Reversal of what was booked for {count:,} report line{'s' * (count > 1)} of {setup}",
                effective=day,
            )


def _unbook(setup: Setup, day: date, lines: LineGroup) -> list[posting.Line]:
    """Takes them off the day's total, and returns the entries that they made."""
    if lines.state != State.UNEXPLAINED:
        booking.add_to_day(setup.pk, lines.currency, day, -lines.reported)
        return booking.entries_for(lines, setup.pk)
    net = lines.gross - lines.fee
    booking.add_to_day(setup.pk, lines.currency, day, 0 if lines.is_external else -net)
    return booking.into_suspense(net, lines.currency, setup.pk, is_external=lines.is_external)


def _unlink_payouts(setup: Setup, becomes: State, actor: Actor, reason: str) -> None:
    """A top-up is nothing but its line. A return stays a payout's as long as its line stands."""
    own = Payout.objects.filter(account=setup.pk)
    for payout in own.filter(return_line__in=CHOSEN) if becomes == State.WITHDRAWN else ():
        payout = undoing.unbook_payout(payout, actor=actor, reason=reason)
        payout.return_line = None
        payout.has_failed = mentions.in_effect(payout).filter(has_failed=True).exists()
        payout.save()
    for top_up in own.filter(reference__in=[top_ups_and_returns.top_up_reference(pk) for (pk,) in sql.rows(TOP_UPS)]):
        withdrawn = undoing.reset_payout(top_up, actor=actor, reason=reason)
        withdrawn.is_withdrawn, withdrawn.return_line, withdrawn.has_failed = True, None, False
        withdrawn.save()

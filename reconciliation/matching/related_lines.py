"""Lines that are right only beside another line of their payment. Each step amends the table `decided` of a batch."""

from core import sql
from providers.registry import adapter_class

# A provider may report capturing 60 of 100 as a charge of 100 and a reversal of 40, and call that reversal a refund.
# What tells it from a real refund of 40 is that the charge's line is for all 100: exactly or, if converted, at the
# reversal's own rate. From an API, a converted charge may say 60 and be matched already.
UNCAPTURED_RESTS = """
    WITH rests AS MATERIALIZED (
        SELECT rest.line_id, rest.currency, rest.gross, rest.buyers_amount, rest.buyers_currency,
               capture.id AS capture_id, capture.amount AS captured, payment.amount AS authorized
        FROM decided rest
        JOIN payments_payment payment ON payment.id = rest.payment_id AND payment.currency = rest.buyers_currency
        JOIN payments_operation capture ON capture.payment_id = payment.id AND capture.kind = 'capture'
        WHERE rest.state IN ('new', 'unexplained') AND rest.problem = 'stale_status'
          AND (rest.category = 'capture_reversal' OR (rest.category = 'refund' AND rest.operation_id IS NULL))
          AND capture.status = 'succeeded' AND rest.buyers_amount = capture.amount - payment.amount
          AND NOT EXISTS (SELECT FROM reconciliation_match WHERE payment_id = payment.id AND purpose = 'uncaptured')
    ), charges AS (
        SELECT capture_id, charge.line_id, charge.currency, charge.gross
        FROM rests JOIN decided charge ON charge.paired_id = capture_id AND charge.state <> 'before_start'
        WHERE charge.buyers_currency = rests.buyers_currency AND charge.buyers_amount IN (authorized, captured)
        UNION ALL
        SELECT capture_id, line.id, line.currency, line.gross
        FROM rests JOIN reconciliation_match known ON known.operation_id = capture_id AND known.state = 'matched'
        JOIN reconciliation_reportline line ON line.id = known.line_id
    ), pairs AS (
        SELECT DISTINCT ON (capture_id) capture_id, rest.line_id AS rest_id, charge.line_id AS charge_id
        FROM rests rest JOIN charges charge USING (capture_id, currency)
        WHERE CASE WHEN currency = buyers_currency THEN charge.gross = authorized AND rest.gross = buyers_amount
                   ELSE abs(charge.gross::numeric * buyers_amount / authorized - rest.gross) <= 1 - rest.gross * 0.01
              END
        ORDER BY capture_id, rest.line_id
    ), matched AS (
        UPDATE decided SET state = 'matched' FROM pairs WHERE line_id = charge_id
    )
    UPDATE decided SET state = 'booked', purpose = 'uncaptured', operation_id = capture_id,
                       paid = 0, paid_in = buyers_currency
    FROM pairs WHERE line_id = rest_id
"""
# Once they add up to their operation. The one that is paired with it stands for the whole amount.
INSTALLMENTS = """
    WITH parts AS MATERIALIZED (
        SELECT * FROM decided
        WHERE state IN ('new', 'unexplained') AND strpos(lower(type), %(marker)s) > 0 AND buyers_currency = paid_in
          AND (currency <> paid_in OR gross = buyers_amount)
    ), whole AS (
        SELECT array_agg(line_id) AS line_ids FROM parts GROUP BY operation_id, category
        HAVING sum(buyers_amount) = min(paid) AND count(paired_id) = 1
    )
    UPDATE decided SET
        state = CASE WHEN paired_id IS NULL THEN 'booked' ELSE 'matched' END,
        purpose = CASE WHEN paired_id IS NULL THEN 'installment' ELSE purpose END,
        paid = CASE WHEN paired_id IS NULL THEN 0 ELSE paid END
    WHERE line_id IN (SELECT unnest(line_ids) FROM whole)
"""
# A refund may be debited again, as far as the provider has credited its payment for refunds that did not clear.
REPEATED_REFUNDS = """
    WITH repeats AS MATERIALIZED (
        SELECT line_id, payment_id, sum(buyers_amount) OVER (PARTITION BY payment_id ORDER BY line_id) AS taken
        FROM decided
        WHERE state IN ('new', 'unexplained') AND category = 'refund' AND problem = 'duplicate_reference'
          AND buyers_amount = paid
    )
    UPDATE decided SET state = 'booked', purpose = 'uncleared_refund', paid = NULL, paid_in = NULL
    FROM repeats WHERE decided.line_id = repeats.line_id AND -taken <= (
        SELECT sum(coalesce(payment_amount, gross))
        FROM reconciliation_match known JOIN reconciliation_reportline line ON line.id = known.line_id
        WHERE known.payment_id = repeats.payment_id AND known.purpose = 'uncleared_refund')
"""
# A provider may list a debit as money while it is under way. If it fails, another line takes that out again.
FAILED_DEBITS = """
    WITH lines AS MATERIALIZED (
        SELECT line_id, payment_id, currency, gross FROM decided
        WHERE state IN ('new', 'unexplained') AND problem = 'stale_status' AND operation_id IS NULL
          AND category IN ('capture', 'capture_reversal')
          AND (SELECT status IN ('failed', 'canceled') FROM payments_payment WHERE id = payment_id)
    )
    UPDATE decided SET state = 'booked', purpose = 'failed_debit'
    WHERE line_id IN (SELECT unnest(array_agg(line_id)) FROM lines GROUP BY payment_id, currency HAVING sum(gross) = 0)
"""


def match_related_lines(provider: str) -> None:
    sql.rows(UNCAPTURED_RESTS)
    if marker := adapter_class(provider).installment_marker:
        sql.rows(INSTALLMENTS, {"marker": marker.lower()})
    sql.rows(REPEATED_REFUNDS)
    sql.rows(FAILED_DEBITS)

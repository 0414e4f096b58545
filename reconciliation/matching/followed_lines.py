"""On a followed account, a line that no webhook has told of makes its payment, or is booked on it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from django.db.models import Exists, OuterRef, QuerySet

from core import outbox
from payments import following, topics
from payments.calls.lookups import was_read
from payments.evidence import apply_evidence, find_payment
from payments.models import Kind, Operation, Payment, Source
from payments.models.payment import CLOSED
from providers import pacing
from providers.accounts import order_field_of
from providers.adapter import Adapter, Result
from providers.evidence import Evidence, Subject, Verdict
from providers.following import Sale
from providers.registry import adapter_for
from providers.reports import Category, ReportRow, ReportsUnavailable
from reconciliation.matching.line_evidence import HAS_BUYERS_AMOUNT, MEANINGS, amount_of, apply_line
from reconciliation.models import Match, Setup, State

SALES_AT_ONCE = 200
LATER = [Category.REFUND, Category.REFUND_REVERSAL, Category.CAPTURE_REVERSAL, Category.CHARGEBACK]


def follow_rows(setup: Setup, rows: Sequence[ReportRow]) -> None:
    """As they are pulled, while all that the API tells of a sale is at hand."""
    begins_at = setup.begins_at
    captures = (
        [_capture(setup, row.sale, row.payment_reference, row.payment_amount, row.payment_currency, row.occurred_at)]
        for row in rows
        if row.sale and row.payment_amount and row.occurred_at >= begins_at
    )
    while some := list(islice(captures, SALES_AT_ONCE)):
        following.follow(setup.account, some, source=Source.REPORT)
    # Money that is held back from one payment is often the only sign of its dispute.
    if held := {row.payment_reference for row in rows if row.category is Category.RESERVE} - {""}:
        ids = Payment.objects.filter(account=setup.pk, provider_reference__in=held).values_list("pk", flat=True)
        outbox.enqueue(topics.CHECK_PAYMENT, *ids, lane=topics.calls_lane(setup.pk))


def make_payments(setup: Setup) -> None:
    """For the stored lines that have none. Raises `ReportsUnavailable` if an earlier payment cannot be read."""
    adapter = adapter_for(setup.account)
    has_api = adapter.reports() is not None
    sales = _without_payment(setup).filter(line__category=Category.CAPTURE).exclude(payment_reference="")
    # The API has yet to say what the buyer paid.
    for lines in _in_batches(sales.exclude(payment_amount=None) if has_api else sales):
        following.follow(setup.account, ([_capture_of(setup, adapter, line)] for line in lines), source=Source.REPORT)
    # Booked ones too, as a month's file may come before that of the month before.
    untraced = Match.objects.filter(
        line__account=setup.pk, line__category__in=LATER, payment=None, payment_reference=""
    )
    for lines in _in_batches(untraced.exclude(order_id="").exclude(state__in=[State.WITHDRAWN, State.BEFORE_START])):
        _trace_by_order(setup, adapter, lines)
    if has_api and adapter.capabilities.lookup:
        later = _without_payment(setup).filter(line__category__in=LATER)
        for reference in set(later.values_list("payment_reference", flat=True)) - {""}:
            _follow_earlier(adapter, reference)


def apply_lines(setup: Setup) -> None:
    """After a pass of matching, which has found each line's payment."""
    unbooked = _open(setup).filter(problem="stale_status", payment__followed=True, line__category__in=list(MEANINGS))
    stated = unbooked.filter(HAS_BUYERS_AMOUNT)
    for match in stated.select_related("line").order_by("line__occurred_at", "line").iterator(chunk_size=500):
        if match.line.category == Category.REFUND_REVERSAL and not (match.reference or _name_its_refund(match)):
            continue
        if match.line.category != Category.CAPTURE_REVERSAL or _takes_all_back(match):
            apply_line(match)


def sale_of(adapter: Adapter, match: Match) -> Sale:
    line = match.line
    fields = dict(zip(adapter.line_fields, (match.order_id, line.description), strict=True))
    return Sale(amount=amount_of(match), created_at=line.occurred_at, fields=fields)


def _open(setup: Setup) -> QuerySet[Match]:
    lines = Match.objects.filter(account=setup.pk, state__in=[State.NEW, State.UNEXPLAINED])
    return lines.filter(line__occurred_at__gte=setup.starts_at)


def _without_payment(setup: Setup) -> QuerySet[Match]:
    known = Payment.objects.filter(account=setup.pk, provider_reference=OuterRef("payment_reference"))
    return _open(setup).filter(~Exists(known.exclude(provider_reference="")), named_payment="", named_operation="")


def _in_batches(lines: QuerySet[Match]) -> Iterator[list[Match]]:
    ids = iter(lines.order_by("pk").values_list("pk", flat=True))
    while some := list(islice(ids, SALES_AT_ONCE)):
        yield list(Match.objects.filter(pk__in=some).select_related("line"))


def _capture_of(setup: Setup, adapter: Adapter, match: Match) -> Evidence:
    line, sale = match.line, sale_of(adapter, match)
    currency, reference = match.payment_currency or line.currency, match.payment_reference
    return _capture(setup, sale, reference, sale.amount, currency, line.occurred_at, own_reference=match.reference)


def _capture(
    setup: Setup, sale: Sale, reference: str, amount: int, currency: str, at: datetime, own_reference: str = ""
) -> Evidence:
    return Evidence(
        subject=Subject.CAPTURE,
        verdict=Verdict.SUCCEEDED,
        account_id=setup.pk,
        payment_reference=reference,
        reference=own_reference or reference,
        amount=amount,
        currency=currency,
        occurred_at=at,
        external=True,
        sale=sale,
    )


def _trace_by_order(setup: Setup, adapter: Adapter, lines: Sequence[Match]) -> None:
    """Some reports tie a refund to its payment by nothing else."""
    field = order_field_of(setup.account)
    orders = {line.pk: field.order_in(sale_of(adapter, line)) for line in lines}
    followed = Payment.objects.filter(account=setup.pk, followed=True, order_id__in=orders.values())
    references = dict(followed.exclude(status__in=CLOSED).values_list("order_id", "provider_reference"))
    for pk, order in orders.items():
        if order in references:
            Match.objects.filter(pk=pk).update(payment_reference=references[order])


def _follow_earlier(adapter: Adapter, reference: str) -> None:
    """A payment from before the start, which has been refunded or disputed since."""
    pacing.wait_for_turn(adapter.account)
    reply = adapter.fetch_payment(reference)
    if not was_read(reply) and reply.result is not Result.UNAUTHORIZED:  # That leaves its line to a person.
        raise ReportsUnavailable(f"The payment {reference} cannot be read. {reply.note}")
    following.follow(adapter.account, [reply.evidence], source=Source.LOOKUP)
    if reply.evidence and (whole := find_payment(reply.evidence[0])):
        apply_evidence(whole.payment.pk, reply.evidence, source=Source.LOOKUP)


def _name_its_refund(match: Match) -> bool:
    """A report that gives a returned refund no reference means one of that amount which still stands."""
    alike = Operation.objects.filter(payment=match.payment_id, kind=Kind.REFUND, amount=amount_of(match))
    standing = alike.filter(status=Operation.Status.SUCCEEDED, reversed=False).order_by("created_at").first()
    match.reference = standing.reference if standing else ""
    match.save(update_fields=["reference"])
    return bool(match.reference)


def _takes_all_back(match: Match) -> bool:
    """A capture is reversed whole. A part of one is left to a person."""
    return Payment.objects.filter(pk=match.payment_id or "", captured_amount=amount_of(match)).exists()

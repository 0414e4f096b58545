"""Read a list of orders to refund: one on each line, with or without an amount, under a header or not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db.models import Q

from access.models import Merchant
from backoffice.ui.actions import MOST_IN_BULK
from backoffice.ui.fields import parse_amount
from core.card_data import contains_card_number
from core.email_addresses import EMAIL
from core.errors import Refusal
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.rows import Table, csv_tables
from payments.commands.refund_batches import RequestedRefund
from payments.models import Payment
from payments.models.payment import CLOSED

ORDER = "order,order id,order number,payment id,payment"
AMOUNT = "refund amount,refund,amount"
CURRENCY = "currency,amount currency"
SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Line:
    number: int
    order: str
    amount: str
    problem: str = ""


def read(path: Path, merchant: Merchant) -> list[RequestedRefund]:
    """`A-1;12,50` can be split at either mark, so the separator is the one under which most orders are found."""
    try:
        table = max(csv_tables(path), key=lambda one: len(_payments(merchant, _lines(one, one.head))))
        lines = list(islice(_lines(table, table.rows(None)), MOST_IN_BULK + 1))
    except UnreadableFile as error:
        raise Refusal(f"{str(error).partition('. ')[0].rstrip('.')}. Save it as CSV in UTF-8.") from None
    if len(lines) > MOST_IN_BULK:
        raise Refusal(f"The list has over {MOST_IN_BULK:,} orders. Split it.")
    if (header := _header(table)) and not header.has(AMOUNT) and sum(map(bool, header.names)) > 1:
        raise Refusal(
            "No column has the title Amount. Give it to the one that has the amounts. To refund all that is left of "
            "each order, keep only the column Order."
        )
    if not lines:
        raise Refusal("The list has no orders.")
    if not (payments := _payments(merchant, lines)):
        raise Refusal(f"No line names an order of {merchant}. Put the orders first, or under the title Order.")
    return [_requested(line, payments.get(line.order) or payments.get(line.order.removeprefix("'"))) for line in lines]


def _header(table: Table) -> Header | None:
    return next((one for row in table.head if (one := Header(table, *row)).has(ORDER)), None)


def _lines(table: Table, rows: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
    header = _header(table)
    columns = [header.find(names) for names in (ORDER, AMOUNT, CURRENCY)] if header else [0, 1, None]
    for number, written in rows:
        cells = [cell.strip() for cell in written]
        if header and number < header.number and any(cells):
            yield Line(number, cells[0], "", "This line is above the header.")
        elif any(cells) and not (header and header.is_repeated_in(cells)):
            order, amount, currency = (cells[at] if at is not None and at < len(cells) else "" for at in columns)
            is_too_wide = any(cells[len(header.names) if header else 2 :])
            problem = "This line has more cells than an order and an amount, or than its header." * is_too_wide
            yield Line(number, order, amount and f"{amount} {currency}", problem)


def _payments(merchant: Merchant, lines: Iterable[Line]) -> dict[str, Payment]:
    """By order and by id. An export puts an apostrophe before an order that looks like a formula."""
    names = {name for line in lines for name in (line.order, line.order.removeprefix("'"))}
    found = Payment.objects.filter(Q(order_id__in=names) | Q(pk__in=names), merchant=merchant)
    open_last = sorted(found, key=lambda payment: payment.status not in CLOSED)
    return {name: payment for payment in open_last for name in (payment.pk, payment.order_id) if name in names}


def _requested(line: Line, payment: Payment | None) -> RequestedRefund:
    if payment is None:
        given = EMAIL.sub("An email address", line.order[:SHOWN_CHARACTERS])
        given = "A card number" if contains_card_number(line.order) else given
        return RequestedRefund(
            line.number, given, None, problem=line.problem or "This merchant has no payment for this order."
        )
    try:
        amount = parse_amount(line.amount, payment.currency) if line.amount and not line.problem else None
    except ValidationError as error:
        return RequestedRefund(
            line.number, line.order, payment, problem=f"{error.message} It is paid in {payment.currency}."
        )
    return RequestedRefund(line.number, line.order, payment, amount, line.problem)

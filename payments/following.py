"""Make a payment of ours for each one that another system makes on a followed account.

From then on it is a payment like any other, which `apply_evidence` moves. It begins authorized or captured, so it never
has an open operation that a worker could send.
"""

from collections.abc import Iterable, Sequence

from django.db import transaction

from core import alerts, rows, sql
from core.models import Alert
from core.money import EXPONENTS, MAX_AMOUNT
from core.writes import Writes
from payments.changes import Change, changing
from payments.evidence import apply_evidence
from payments.follow_up.surplus_payments import ORDER_CHARACTERS, second_order_id
from payments.models import Kind, Origin, Payment, Source
from payments.models.payment import CLOSED
from providers.accounts import order_field_of
from providers.evidence import Evidence, Subject, Verdict
from providers.following import Sale
from providers.models import ProviderAccount

PAID_TWICE = "order_paid_twice"
# More would say only that the order number is taken from the wrong field.
MOST_ALERTS = 25
REASON = "Made by the shop's own system."


def follow(account: ProviderAccount, messages: Iterable[Sequence[Evidence]], *, source: Source) -> None:
    """Each message is about one payment. Only its sale is booked here, and only if the payment is new.

    One that is known takes its order number afresh, as that may come late, or from a field that was chosen since.
    """
    sales = {facts[0].payment_reference: facts for message in messages if (facts := _sale_in(account, message))}
    if not sales:
        return
    field = order_field_of(account)
    orders = {ref: field.order_in(_sale_of(facts))[:ORDER_CHARACTERS] for ref, facts in sales.items()}
    with transaction.atomic():
        sql.lock_name(f"following:{account.merchant_id}")
        found = Payment.objects.filter(provider_reference__in=sales).only(
            "account", "provider_reference", "order_id", "followed"
        )
        known = {payment.provider_reference: payment for payment in found if payment.account_id == account.pk}
        names, writes = _Names(account, [*orders.values(), *sales]), Writes()
        for reference, facts in sorted(sales.items(), key=lambda item: _sale_of(item[1]).created_at):
            order, payment = orders[reference], known.get(reference)
            if payment is None:
                writes.take_over(_begin(account, facts, names, order, source).gather())
            elif payment.followed and order and payment.order_id not in (order, second_order_id(order, reference)):
                with changing(payment.pk) as change:
                    names.give(change.payment, order)
        writes.send()


@transaction.atomic
def give_freed_orders(account: ProviderAccount) -> None:
    """While payments are numbered afresh, one can find its number held by another that has yet to give it up."""
    sql.lock_name(f"following:{account.merchant_id}")
    counting = Payment.objects.filter(merchant=account.merchant_id).exclude(status__in=CLOSED)
    for payment in counting.filter(account=account, followed=True, surplus_of=None, order_id__endswith=")"):
        order = payment.order_id.removesuffix(second_order_id("", payment.provider_reference))
        if not counting.filter(order_id=order).exists():
            with changing(payment.pk) as change:
                change.payment.order_id = order
            alerts.resolve(PAID_TWICE, payment.pk)


def _sale_in(account: ProviderAccount, message: Sequence[Evidence]) -> list[Evidence]:
    return [
        evidence
        for evidence in message
        if evidence.sale
        and evidence.verdict is Verdict.SUCCEEDED
        and evidence.subject in (Subject.AUTHORIZATION, Subject.CAPTURE)
        and (evidence.account_id, evidence.payment_id, evidence.operation_id) == (account.pk, "", "")
        and evidence.livemode in (None, account.livemode)
        and evidence.payment_reference
        and evidence.currency in EXPONENTS
        and 0 < (evidence.amount or 0) <= evidence.sale.amount <= MAX_AMOUNT
    ]


def _sale_of(facts: Sequence[Evidence]) -> Sale:
    assert facts[0].sale
    return facts[0].sale


def _begin(account: ProviderAccount, facts: Sequence[Evidence], names: "_Names", order: str, source: Source) -> Change:
    sale = _sale_of(facts)
    payment = rows.new(
        Payment,
        merchant_id=account.merchant_id,
        account=account,
        livemode=account.livemode,
        followed=True,
        provider_reference=facts[0].payment_reference,
        amount=sale.amount,
        currency=facts[0].currency,
        created_at=sale.created_at,
        description=sale.description,
        customer_email=sale.customer_email[:254],
        method=sale.method[:25],
        card_brand=sale.card_brand[:30],
        card_last4=sale.card_last4[-4:],
    )
    names.give(payment, order)
    change = Change(payment, [], silent=True)
    change.add(Kind.AUTHORIZE, payment.amount, Origin.PROVIDER, reason=REASON)
    apply_evidence(change, facts, source=source)
    assert not payment.is_unauthorized
    return change


class _Names:
    """An order has one open payment, so a second is named with its reference. So is one that has no order."""

    def __init__(self, account: ProviderAccount, wanted: Sequence[str]) -> None:
        self._account = account
        rivals = Payment.objects.filter(order_id__in=wanted).values_list("order_id", "merchant", "status")
        self._taken = {
            order for order, owner, status in rivals if owner == account.merchant_id and status not in CLOSED
        }
        self._alerts_left: int | None = None

    def give(self, payment: Payment, order: str) -> None:
        order = order or payment.provider_reference[:ORDER_CHARACTERS]
        payment.order_id = order
        if order in self._taken and not payment.is_closed:
            payment.order_id = second_order_id(order, payment.provider_reference)
            self._point_out(payment, order)
        self._taken.add(order)

    def _point_out(self, payment: Payment, order: str) -> None:
        merchant_id = self._account.merchant_id
        if self._alerts_left is None:
            raised = Alert.objects.filter(kind=PAID_TWICE, merchant_id=merchant_id, resolved_at=None)
            self._alerts_left = MOST_ALERTS - raised.count()
        self._alerts_left -= 1
        if self._alerts_left >= 0:
            alerts.raise_alert(
                PAID_TWICE,
                payment.pk,
                merchant_id=merchant_id,
                title=f"Order {order} has a second payment",
                advice=f"Both are booked. Search for {order} to see them, and refund one if the buyer paid twice. If "
                f"many orders are like this, check where {self._account} takes the order number from.",
                link=payment.admin_link,
            )

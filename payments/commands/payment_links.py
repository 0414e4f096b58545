"""Ask a buyer for an amount by a link. An order has one payment that counts, and that is what keeps it to once."""

from datetime import timedelta

from django.db import models, transaction
from django.utils import timezone

from access import audit
from access.audit import Actor
from core.errors import InvalidField, Refusal
from core.money import format_money
from payments.commands.creation import NewPayment, create_payment, draft_payment
from payments.commands.modifications import cancel_if_allowed
from payments.models import Payment, PaymentLink
from payments.models.payment import CLOSED

LONGEST = timedelta(days=366)


class LinkStatus(models.TextChoices):
    OPEN = "open", "Not paid yet"
    UNDER_WAY = "under_way", "Being paid"
    PAID = "paid"
    TAKEN_BACK = "taken_back", "Taken back by the buyer's bank"
    EXPIRED = "expired"
    CANCELED = "canceled"


@transaction.atomic
def make(link: PaymentLink, *, actor: Actor) -> None:
    """Refused if the payment that it leads to would be."""
    if not timezone.now() < link.expires_at < timezone.now() + LONGEST:
        raise InvalidField("expires_at", "Give a day from today to a year from now.")
    counting = Payment.objects.filter(merchant=link.merchant, order_id=link.reference).exclude(status__in=CLOSED)
    if counting.exists():
        raise InvalidField("reference", "An order of this name has a payment already. Give another reference.")
    rivals = PaymentLink.objects.filter(merchant=link.merchant, reference=link.reference)
    if any(rival.is_open for rival in rivals):
        raise InvalidField("reference", "A link with this reference can still be paid. Cancel that one first.")
    draft_payment(link.merchant, _terms(link), list(link.merchant.provider_accounts.all()), actor=actor)
    link.created_by = actor.name
    link.save()
    money = (link.amount, link.currency)
    summary = f"Made a payment link of {format_money(*money)} for {link.reference}"
    audit.record(actor, "link.made", link.pk, merchant_id=link.merchant_id, summary=summary, money=money)


def payment_of(link: PaymentLink) -> Payment | None:
    """The one that counts."""
    return next((payment for payment in link.payments.all() if not payment.is_closed), None)


def status_of(link: PaymentLink) -> LinkStatus:
    payment = payment_of(link)
    if payment and payment.is_paid:
        return LinkStatus.TAKEN_BACK if payment.disputed_amount >= payment.captured_amount else LinkStatus.PAID
    if payment and (payment.result_expected_by or not payment.is_unauthorized):
        return LinkStatus.UNDER_WAY
    return LinkStatus.OPEN if link.is_open else LinkStatus.CANCELED if link.canceled_at else LinkStatus.EXPIRED


@transaction.atomic
def begin_payment(link: PaymentLink) -> Payment:
    """Or the one that another click has begun."""
    link = _locked(link)
    if not link.is_open:
        raise Refusal("This link can no longer be paid.")
    return payment_of(link) or create_payment(link.merchant, _terms(link), actor=Actor(link.created_by)).payment


@transaction.atomic
def cancel(link: PaymentLink, *, actor: Actor, reason: str) -> None:
    """It also cancels a payment that the buyer has begun."""
    link = _locked(link)
    if (status := status_of(link)) is not LinkStatus.OPEN:
        raise Refusal(f"This link is {status.label.lower()}, so it cannot be canceled.")
    link.canceled_at = timezone.now()
    link.save()
    if payment := payment_of(link):
        cancel_if_allowed(payment.pk, actor=actor, reason=reason)
    summary = f"Canceled the payment link for {link.reference}"
    audit.record(actor, "link.canceled", link.pk, merchant_id=link.merchant_id, summary=summary, reason=reason)


def _locked(link: PaymentLink) -> PaymentLink:
    return PaymentLink.objects.select_for_update(no_key=True).get(pk=link.pk)


def _terms(link: PaymentLink) -> NewPayment:
    name = link.description or link.reference
    return NewPayment(
        order_id=link.reference,
        amount=link.amount,
        currency=link.currency,
        captures_itself=True,
        description=link.description,
        offered_methods=link.methods,
        order_lines=[{"name": name, "quantity": 1, "unit_amount": link.amount}],
        link_id=link.pk,
    )

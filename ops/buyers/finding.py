"""Find a buyer's payments, and the encrypted copies that no column ties to them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from access.models import Merchant
from core import email_addresses
from core.errors import Refusal
from payments.events.snapshots import Json
from payments.models import IdempotencyRecord, Operation, Origin, Payment
from webhooks.models import Receipt

# An answer is stored by the request that makes its operation, which never lasts this long.
SAME_REQUEST = timedelta(minutes=2)


@dataclass(frozen=True)
class Buyer:
    """Whoever has this id or this address at this merchant, or made this payment."""

    merchant: Merchant
    customer_id: str = ""
    email: str = ""
    payment_id: str = ""

    def __post_init__(self) -> None:
        if not (self.customer_id or self.email or self.payment_id):
            raise Refusal("Give the buyer's customer id or email address.")

    def payments(self) -> list[Payment]:
        ids = _matching(self.merchant.pk, {self.customer_id}, {self.email}).values_list("pk", flat=True)
        return list(Payment.objects.filter(pk__in=[*ids, self.payment_id], erased_at=None).order_by("pk"))

    def namesakes(self, payments: Sequence[Payment]) -> int:
        """Other payments with an id or an address of these. A shop may use one for all guests, so a person decides."""
        ids, emails = {one.customer_id for one in payments}, {one.customer_email for one in payments}
        return _matching(self.merchant.pk, ids, emails).exclude(pk__in=[one.pk for one in payments]).count()


def addresses_of(payments: Sequence[Payment], *more: str) -> set[str]:
    return {address.lower() for address in [*more, *(payment.customer_email for payment in payments)] if address}


def still_in_use(merchant_id: str, addresses: Collection[str]) -> set[str]:
    return set(_matching(merchant_id, (), addresses).values_list("email", flat=True))  # type: ignore[misc]


def stored_answers(merchant_id: str, payments: Sequence[Payment]) -> Iterator[tuple[int, Json]]:
    """The id of each record, and the answer."""
    requests = Operation.objects.filter(payment__in=payments, origin=Origin.STOREFRONT).order_by("created_at")
    spans: list[list[datetime]] = []
    for at in requests.values_list("created_at", flat=True):
        if not spans or spans[-1][1] < at - SAME_REQUEST:
            spans.append([at - SAME_REQUEST, at])
        spans[-1][1] = at + SAME_REQUEST
    ids = {payment.pk for payment in payments}
    for span in spans:
        kept = IdempotencyRecord.objects.filter(merchant=merchant_id, created_at__range=span, body__isnull=False)
        for pk, body in kept.values_list("pk", "body").iterator():
            answer = json.loads(body.reveal()) if body else {}
            if answer.get("payment_id", answer.get("id")) in ids:
                yield pk, answer


def webhooks_of_no_payment(merchant_id: str) -> QuerySet[Receipt]:
    """Such as a `charge.succeeded`, which Tillbook does not read, and which has the buyer's name and address."""
    kept = Receipt.objects.filter(account__merchant=merchant_id, payment=None, payload__isnull=False)
    return kept.exclude(status=Receipt.Status.PROCESSED).exclude(status=Receipt.Status.WAITING)


def stray_webhooks(merchant_id: str, payments: Sequence[Payment], addresses: Collection[str]) -> list[str]:
    """The ids of those webhooks of no payment that name one of these payments or addresses."""
    names = {name for one in payments for name in (one.pk, one.provider_reference, one.provider_customer_id)} - {""}
    found = []
    for pk, payload in webhooks_of_no_payment(merchant_id).values_list("pk", "payload").iterator():
        text = payload.reveal() if payload else ""
        if not names.isdisjoint(re.findall(r"[\w.-]+", text)) or email_addresses.found_in(text) & set(addresses):
            found.append(pk)
    return found


def _matching(merchant_id: str, customer_ids: Collection[str], emails: Collection[str]) -> QuerySet[Payment]:
    by_id = Q(customer_id__in=customer_ids) & ~Q(customer_id="")
    by_email = Q(email__in=[email.lower() for email in emails]) & ~Q(customer_email="")
    payments: QuerySet[Payment] = Payment.objects.annotate(email=Lower("customer_email"))
    return payments.filter(by_id | by_email, merchant=merchant_id)

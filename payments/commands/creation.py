from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn
from urllib.parse import urlsplit

from access.audit import Actor
from access.models import Merchant
from core import rows
from core.errors import InvalidField, Refusal
from core.secrets import Secret
from payments.changes import Change
from payments.commands import routing, saved_tokens
from payments.commands.modifications import origin_of
from payments.models import Kind, Payment
from payments.models.payment import CLOSED
from providers.models import ProviderAccount


class OrderHasPayment(Refusal):
    code = "order_already_has_payment"


@dataclass(frozen=True, kw_only=True)
class NewPayment:
    order_id: str
    amount: int
    currency: str
    payment_method: Secret | None = None
    browser: Secret | None = None
    captures_itself: bool = False
    return_url: str = ""
    customer_id: str = ""
    provider_customer_id: str = ""
    customer_email: str = ""
    description: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)


def create_payment(
    merchant: Merchant, new: NewPayment, *, actor: Actor, account: ProviderAccount | None = None
) -> Change:
    """Writes the payment, its authorization and the job for it, in one statement. Calls no provider."""
    accounts = account or list(ProviderAccount.objects.filter(merchant=merchant))
    change = draft_payment(merchant, new, accounts, actor=actor)
    change.gather().send(recoverable=True)
    return change


def draft_payment(
    merchant: Merchant, new: NewPayment, accounts: ProviderAccount | Sequence[ProviderAccount], *, actor: Actor
) -> Change:
    """On one given account, or routed among all the merchant's. Nothing is stored until the change is written."""
    _check_return_url(merchant, new.return_url)
    payment = rows.new(
        Payment, merchant=merchant, livemode=merchant.livemode, hosted=new.payment_method is None, **vars(new)
    )
    payment.account, why = (
        (accounts, "") if isinstance(accounts, ProviderAccount) else routing.choose_account(payment, accounts)
    )
    change = Change(payment, [])
    change.add(Kind.AUTHORIZE, payment.amount, origin_of(actor), requested_by=actor.name, reason=why)
    saved_tokens.claim_token(change)
    change.writes.on_violation("one_payment_per_order", partial(_refuse_second_payment, payment))
    return change


def _refuse_second_payment(payment: Payment) -> NoReturn:
    # Open ones first. The rival may have closed since, and is then still the reason.
    payments = Payment.objects.filter(merchant=payment.merchant_id, order_id=payment.order_id).order_by("-id")
    rival = payments.exclude(status__in=CLOSED).first() or payments[0]
    message = "This order already has a payment. Use that one, or cancel it and wait until it is canceled."
    raise OrderHasPayment(message, payment_id=rival.pk) from None


def _check_return_url(merchant: Merchant, url: str) -> None:
    if url and (host := urlsplit(url).hostname) not in merchant.return_hosts:
        raise InvalidField("return_url", f"{host} is not one of this merchant's return hosts. Add it in the admin.")

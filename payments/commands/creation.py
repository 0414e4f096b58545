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
from payments.models import Kind, Payment, SavedMethod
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
    offered_methods: list[str] | None = None
    order_lines: list[dict[str, Any]] | None = None
    customer_country: str = ""
    saves_method: bool = False
    saved_method_id: str | None = None
    usage: str = ""
    link_id: str | None = None

    @property
    def is_hosted(self) -> bool:
        return not (self.payment_method or self.saved_method_id)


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
    _check_together(new)
    payment = rows.new(Payment, merchant=merchant, livemode=merchant.livemode, hosted=new.is_hosted, **vars(new))
    if new.saved_method_id:
        _take_from_saved(payment)
    payment.account, why = (
        (accounts, "") if isinstance(accounts, ProviderAccount) else routing.choose_account(payment, accounts)
    )
    change = Change(payment, [])
    change.add(Kind.AUTHORIZE, payment.amount, origin_of(actor), requested_by=actor.name, reason=why)
    saved_tokens.claim_token(change)
    change.writes.on_violation("one_payment_per_order", partial(_refuse_second_payment, payment))
    return change


def _check_together(new: NewPayment) -> None:
    """Fields are named as the API has them."""
    if new.saved_method_id and (new.payment_method or new.provider_customer_id):
        raise InvalidField("saved_method_id", "A saved method takes no payment_method and no provider_customer_id.")
    for name, is_given in [("payment_method_types", new.offered_methods), ("save_method", new.saves_method)]:
        if is_given and not new.is_hosted:
            raise InvalidField(name, "This is for the provider's page, and not for a token or a saved method.")
    if new.usage and new.is_hosted:
        raise InvalidField("usage", "A charge without the buyer needs a saved_method_id or a payment_method.")
    if (new.saves_method or new.saved_method_id) and not new.customer_id:
        raise InvalidField("customer_id", "A saved method belongs to a customer. Give their id.")
    if (
        new.order_lines
        and (total := sum(one["quantity"] * one["unit_amount"] for one in new.order_lines)) != new.amount
    ):
        raise InvalidField("order_lines", f"They add up to {total}, and the amount is {new.amount}.")


def _take_from_saved(payment: Payment) -> None:
    own = SavedMethod.objects.filter(merchant=payment.merchant_id, customer_id=payment.customer_id, removed_at=None)
    if (saved := own.filter(pk=payment.saved_method_id).first()) is None:
        raise InvalidField("saved_method_id", "This customer has no such saved method. It may have been removed.")
    payment.saved_method, payment.offered_methods, payment.method = saved, [saved.method], saved.method
    payment.payment_method, payment.provider_customer_id = saved.token, saved.provider_customer_id


def _refuse_second_payment(payment: Payment) -> NoReturn:
    # Open ones first. The rival may have closed since, and is then still the reason.
    payments = Payment.objects.filter(merchant=payment.merchant_id, order_id=payment.order_id).order_by("-id")
    rival = payments.exclude(status__in=CLOSED).first() or payments[0]
    message = "This order already has a payment. Use that one, or cancel it and wait until it is canceled."
    raise OrderHasPayment(message, payment_id=rival.pk) from None


def _check_return_url(merchant: Merchant, url: str) -> None:
    if url and (host := urlsplit(url).hostname) not in merchant.return_hosts:
        raise InvalidField("return_url", f"{host} is not one of this merchant's return hosts. Add it in the admin.")

"""A saved card is one customer's. A storefront that mixes up two must not charge one for the other's order."""

import hmac

from core.errors import InvalidField
from core.postgres import rows
from core.postgres.rows import Parameter, Query
from payments.models import Payment, TokenOwner
from providers.registry import adapter_for

OWNER = Query(lambda: TokenOwner.objects.filter(digest=Parameter("digest")))


def claim_token(payment: Payment) -> None:
    """The first customer that a token is used for owns it. Only a digest of it is kept."""
    token = payment.payment_method
    if token is None or adapter_for(payment.account).is_test_token(token):
        return
    digest = hmac.digest(payment.merchant_id.encode(), token.reveal().encode(), "sha256").hex()
    if payment.customer_id:
        rows.insert([TokenOwner(digest=digest, customer_id=payment.customer_id)], ignore_conflicts=True)
    if (owner := OWNER.first(digest=digest)) and owner.customer_id != payment.customer_id:
        raise InvalidField("payment_method", "This token has been used for another customer_id.")

"""A saved card is one customer's. A storefront that mixes up two must not charge one for the other's order."""

import hmac
from typing import NoReturn

from core.errors import InvalidField
from core.secrets import Secret
from core.writes import Write
from payments.changes import Change
from payments.models import TokenOwner
from providers.registry import adapter_for

# A guest's token gets no owner. A token that is another's fails the whole statement, on the column's NOT NULL.
CLAIM = Write("""
    INSERT INTO payments_tokenowner AS owner (digest, customer_id)
    SELECT digest, customer_id FROM json_to_recordset(%(rows)s::json) AS given (digest text, customer_id text)
    WHERE customer_id <> '' OR (SELECT true FROM payments_tokenowner WHERE digest = given.digest)
    ON CONFLICT (digest) DO UPDATE SET customer_id = NULL WHERE owner.customer_id <> excluded.customer_id
    RETURNING 1
""")


def claim_token(change: Change) -> None:
    """The first customer that a token is used for owns it. Only a digest of it is kept."""
    payment = change.payment
    token = payment.payment_method
    if token is None or adapter_for(payment.account).is_test_token(token):
        return
    change.writes.add(CLAIM, {"digest": digest_of(payment.merchant_id, token), "customer_id": payment.customer_id})
    change.writes.on_violation(TokenOwner._meta.db_table, _refuse)


def digest_of(merchant_id: str, token: Secret) -> str:
    return hmac.digest(merchant_id.encode(), token.reveal().encode(), "sha256").hex()


def _refuse() -> NoReturn:
    raise InvalidField("payment_method", "This token has been used for another customer_id.") from None

"""What a buyer's browser is given: a token, and payments without the merchant's own notes."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from access import customer_tokens
from access.models import Scope
from core.writes import Writes
from payments.api import inputs
from payments.api.writes import IdempotentView
from payments.commands.idempotency import Answer, Request
from payments.events.snapshots import Json, timestamp

MERCHANTS_OWN = ("metadata", "provider", "provider_reference", "fee", "net", "settlement_currency")


class CustomerTokensView(IdempotentView):
    scopes = {"POST": Scope.READ}
    body_class = inputs.NewCustomerToken
    success_status = 201

    def perform(self, body: dict[str, Any], request: Request) -> Answer:
        expires_at = timezone.now() + timedelta(seconds=body["expires_in"])
        token = customer_tokens.issue_token(self.key, body["customer_id"], expires_at=expires_at)
        issued = {"token": token.reveal(), "customer_id": body["customer_id"], "expires_at": timestamp(expires_at)}
        answer = request.answer(issued, writes := Writes())
        writes.send()
        return answer


def payment_for_customer(payment: Json) -> Json:
    shown = {name: value for name, value in payment.items() if name not in MERCHANTS_OWN}
    return shown | {"operations": [operation_for_customer(operation) for operation in payment["operations"]]}


def operation_for_customer(operation: Json) -> Json:
    """A reason is written by staff for staff, such as “suspected fraud”."""
    return operation | {"reason": None}

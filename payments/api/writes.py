"""The storefront's POSTs."""

import re
from typing import Any, ClassVar

from django.http import HttpResponse
from rest_framework.request import Request
from structlog.contextvars import bind_contextvars

from access.api.fields import StrictSerializer
from access.api.parsing import read_json
from access.api.views import MerchantView, validated
from access.models import Scope
from core import rows
from core.errors import InvalidField, Refusal
from payments.api import inputs
from payments.changes import Change, change_with_others
from payments.commands import idempotency, modifications
from payments.commands.idempotency import Answer
from payments.events.snapshots import operation_json
from payments.models import Operation, Payment

KEY = re.compile(r"[ -~]{1,255}")
# By the id alone. A plan that is made while the table is small might otherwise go through all of the merchant's.
IS_OWN = "SELECT true WHERE (SELECT p FROM payments_payment p WHERE id = asked.id).merchant_id = key.merchant_id"


class KeyMissing(Refusal):
    code = "idempotency_key_missing"
    status = 400


class IdempotentView(MerchantView):
    body_class: ClassVar[type[StrictSerializer]]
    success_status: ClassVar[int]

    def perform(self, body: dict[str, Any], request: idempotency.Request) -> Answer:
        """Write the work together with `request.answer`."""
        raise NotImplementedError

    def answered(self, answer: Answer) -> None:
        """Called with the answer that stands. What `perform` made is rolled back when the request is a repeat."""

    def post(self, request: Request, **_: str) -> HttpResponse:
        key = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip()
        if not key:
            raise KeyMissing("Send an Idempotency-Key header, and the same one when you repeat this request.")
        if not KEY.fullmatch(key):
            raise InvalidField("Idempotency-Key", "The key must be at most 255 printable ASCII characters.")
        if request.META.get("QUERY_STRING"):  # An amount put in the query must not be taken for no amount.
            self.read_query(StrictSerializer)
        body = validated(self.body_class, read_json(request._request))
        once = idempotency.Request(self.merchant.pk, key, {"path": request.path, "body": body}, self.success_status)
        answer = idempotency.answer_once(once, lambda: self.perform(dict(body), once))
        self.answered(answer)
        headers = {"Idempotent-Replayed": "true"} if answer.replayed else {}
        return HttpResponse(answer.body, status=answer.status, content_type="application/json", headers=headers)


class OperationView(IdempotentView):
    model = Payment
    success_status = 202
    read_with_key = {"POST": IS_OWN}

    def find(self, id: str) -> Payment | None:
        """Only its id, since it is read under its lock."""
        return rows.new(Payment, id=id) if self.caller.also_read else None

    def open_operation(self, change: Change, body: dict[str, Any]) -> Operation:
        raise NotImplementedError

    def perform(self, body: dict[str, Any], request: idempotency.Request) -> Answer:
        def answer(change: Change) -> Answer:
            return request.answer(operation_json(self.open_operation(change, dict(body))), change.writes)

        return change_with_others(self.object.pk, answer, owner=self.merchant.pk)

    def answered(self, answer: Answer) -> None:
        bind_contextvars(operation_id=rows.parse(answer.body)["id"])


class CaptureView(OperationView):
    scopes = {"POST": Scope.PAY}
    body_class = inputs.NewCapture

    def open_operation(self, change: Change, body: dict[str, Any]) -> Operation:
        return modifications.request_capture(change, amount=body.get("amount"), actor=self.actor)


class CancelView(OperationView):
    scopes = {"POST": Scope.PAY}
    body_class = inputs.NewCancel

    def open_operation(self, change: Change, body: dict[str, Any]) -> Operation:
        return modifications.request_cancel(change, actor=self.actor, **body)


class RefundsView(OperationView):
    scopes = {"POST": Scope.REFUND}
    body_class = inputs.NewRefund

    def open_operation(self, change: Change, body: dict[str, Any]) -> Operation:
        return modifications.request_refund(change, amount=body.pop("amount", None), actor=self.actor, **body)

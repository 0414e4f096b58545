"""The storefront's POSTs."""

import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from django.http import HttpResponse
from rest_framework.request import Request
from structlog.contextvars import bind_contextvars

from access.api.fields import StrictSerializer
from access.api.parsing import read_json
from access.api.views import MerchantView, validated
from access.models import Scope
from core.errors import InvalidField, Refusal
from payments.api import inputs
from payments.commands import idempotency, modifications
from payments.events.snapshots import operation_json
from payments.models import Payment

KEY = re.compile(r"[ -~]{1,255}")


class KeyMissing(Refusal):
    code = "idempotency_key_missing"
    status = 400


class IdempotentView(MerchantView):
    body_class: ClassVar[type[StrictSerializer]]
    success_status: ClassVar[int]

    def perform(self, body: dict[str, Any]) -> Mapping[str, Any]:
        raise NotImplementedError

    def answered(self, answer: idempotency.Answer) -> None:
        """Called with the answer that stands. What `perform` made is rolled back when the request is a repeat."""

    def post(self, request: Request, **_: str) -> HttpResponse:
        key = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip()
        if not key:
            raise KeyMissing("Send an Idempotency-Key header, and the same one when you repeat this request.")
        if not KEY.fullmatch(key):
            raise InvalidField("Idempotency-Key", "The key must be at most 255 printable ASCII characters.")
        self.read_query(StrictSerializer)  # An amount put in the query must not be taken for no amount.
        body = validated(self.body_class, read_json(request._request))
        answer = idempotency.answer_once(
            self.merchant.pk,
            key,
            {"path": request.path, "body": body},
            status=self.success_status,
            perform=lambda: self.perform(dict(body)),
        )
        self.answered(answer)
        headers = {"Idempotent-Replayed": "true"} if answer.replayed else {}
        return HttpResponse(answer.body, status=answer.status, content_type="application/json", headers=headers)


class OperationView(IdempotentView):
    model = Payment
    success_status = 202

    def answered(self, answer: idempotency.Answer) -> None:
        bind_contextvars(operation_id=json.loads(answer.body)["id"])


class CaptureView(OperationView):
    scopes = {"POST": Scope.PAY}
    body_class = inputs.NewCapture

    def perform(self, body: dict[str, Any]) -> Mapping[str, Any]:
        return operation_json(
            modifications.request_capture(self.object.pk, amount=body.get("amount"), actor=self.actor)
        )


class CancelView(OperationView):
    scopes = {"POST": Scope.PAY}
    body_class = inputs.NewCancel

    def perform(self, body: dict[str, Any]) -> Mapping[str, Any]:
        return operation_json(modifications.request_cancel(self.object.pk, actor=self.actor, **body))


class RefundsView(OperationView):
    scopes = {"POST": Scope.REFUND}
    body_class = inputs.NewRefund

    def perform(self, body: dict[str, Any]) -> Mapping[str, Any]:
        amount = body.pop("amount", None)
        return operation_json(modifications.request_refund(self.object.pk, amount=amount, actor=self.actor, **body))

from typing import Any

from django.db import transaction
from django.http import HttpResponse
from rest_framework.request import Request

from access.api.paging import json_response, newest_first
from access.api.views import MerchantView
from access.models import Scope
from core.writes import Writes
from payments import saved_methods
from payments.api import inputs
from payments.api.writes import IdempotentView
from payments.commands import idempotency
from payments.events.snapshots import saved_method_json
from payments.models import SavedMethod


class SavedMethodsView(MerchantView):
    scopes = {"GET": Scope.READ}
    query_class = inputs.SavedMethodQuery

    def get(self, request: Request) -> HttpResponse:
        kept = self.own(SavedMethod.objects.filter(removed_at=None))
        return newest_first(request, kept, self.read_query(self.query_class), saved_method_json)


class SavedMethodView(MerchantView):
    scopes = {"GET": Scope.READ}
    model = SavedMethod

    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(saved_method_json(self.object))


class RemovalView(IdempotentView):
    scopes = {"POST": Scope.PAY}
    model = SavedMethod
    body_class = inputs.NoBody
    success_status = 200

    @transaction.atomic
    def perform(self, body: dict[str, Any], request: idempotency.Request) -> idempotency.Answer:
        saved_methods.remove([self.object], actor=self.actor)
        answer = request.answer(saved_method_json(SavedMethod.objects.get(pk=self.object.pk)), writes := Writes())
        writes.send()
        return answer

from functools import cache
from typing import Any, ClassVar, TypeVar, cast

from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.functional import cached_property
from rest_framework.request import Request
from rest_framework.views import APIView
from structlog.contextvars import bind_contextvars

from access.api import cors, parsing, throttling
from access.api.fields import StrictSerializer
from access.audit import Actor
from access.customer_tokens import Caller
from access.keys import AlsoRead, note_use
from access.models import ApiKey, Merchant, Scope
from access.ownership import owned_by

Row = TypeVar("Row", bound=Model)


class MerchantView(APIView):
    """The base of every storefront endpoint.

    A route with an `id` names its `model`, and the row is found among the caller's own before any handler runs.
    Someone else's row is therefore a 404, and a new endpoint has no check to forget.

    A view is closed to customer tokens unless `customer_paths` says how a model's rows lead to a customer's id. Then
    they may GET, and `own` holds their rows of those models and nothing else.
    """

    http_method_names = ["get", "post"]
    scopes: ClassVar[dict[str, Scope]]
    model: ClassVar[type[Model]]
    query_class: ClassVar[type[StrictSerializer]] = StrictSerializer
    customer_paths: ClassVar[dict[type[Model], str]] = {}
    # By method, the SQL of an `AlsoRead`. It saves the routes that every payment takes a round trip.
    read_with_key: ClassVar[dict[str, str]] = {}
    object: Any
    _has_merchant_key = False

    @classmethod
    def serves_customers(cls, method: str | None) -> bool:
        return method == "GET" and bool(cls.customer_paths)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """No browser may read what a merchant's key is answered, so a key put in a page fails at the first try."""
        if self.serves_customers(cors.method_asked_about(request)):
            return cors.allow_preflight()
        response = super().dispatch(request, *args, **kwargs)
        response["Cache-Control"] = "no-store"
        if self._has_merchant_key and response.status_code < 300:
            note_use(self.key)
        if self.serves_customers(request.method) and not self._has_merchant_key:
            cors.allow_reading(response)
        return response

    def also_read(self) -> AlsoRead:
        return AlsoRead(self.read_with_key.get(self.request.method or "", "NULL"), self.kwargs.get("id", ""))

    def perform_authentication(self, request: Request) -> None:
        self._has_merchant_key = not self.is_customer
        throttling.count_request(self.caller)

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if kwargs:
            self.object = self.find(kwargs["id"])
            if self.object is None:
                raise Http404
            bind_contextvars(**{f"{self.model._meta.model_name}_id": self.object.pk})

    def find(self, id: str) -> Model | None:
        return self.own(self.model._default_manager.filter(pk=id)).first()

    def own(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        rows = owned_by(self.key.merchant_id, rows)
        if not self.is_customer:
            return rows
        path = self.customer_paths.get(rows.model)
        return rows.filter(**{path: self.caller.customer_id}) if path else rows.none()

    @cached_property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)

    @property
    def is_customer(self) -> bool:
        return self.caller.customer_id is not None

    @property
    def key(self) -> ApiKey:
        return self.caller.key

    @property
    def merchant(self) -> Merchant:
        return self.key.merchant

    @property
    def actor(self) -> Actor:
        return Actor.of_key(self.key)

    def read_query(self, serializer_class: type[StrictSerializer]) -> dict[str, Any]:
        return validated(serializer_class, parsing.read_query(self.request._request))


def validated(serializer_class: type[StrictSerializer], data: dict[str, Any]) -> dict[str, Any]:
    return dict(_shared(serializer_class).run_validation(data))


@cache
def _shared(serializer_class: type[StrictSerializer]) -> StrictSerializer:
    """Making a serializer copies its fields, which costs more than validating. Validating leaves nothing in it."""
    return serializer_class()

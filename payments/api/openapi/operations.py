"""Describes a storefront view from what it enforces: its scopes, serializers and `customer_paths`."""

from http import HTTPStatus
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter

from payments.api.openapi import errors
from payments.api.openapi.objects import ref
from payments.api.openapi.routes import ROUTES, Route
from payments.events.snapshots import Json

PREFIX = "/api/v1"
ALWAYS = ["invalid_request", "unauthorized", "missing_scope", "rate_limited", "internal_error", "unavailable"]
ON_POST = ["idempotency_key_missing", "length_required", "body_too_large", "idempotency_key_reused"]
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "pattern": "^[!-~][ -~]{0,254}$", "examples": ["checkout-A-1001-1"]},
    OpenApiParameter.HEADER,
    required=True,
    description="Names this request. A repeat with the same key gets the first answer, and does nothing twice.",
)


class StorefrontSchema(AutoSchema):
    view: Any

    @property
    def route(self) -> Route:
        return ROUTES[f"{self.method} {self.path.removeprefix(PREFIX)}"]

    def get_operation_id(self) -> str:
        return self.route.name

    def get_tags(self) -> list[str]:
        return [self.route.tag]

    def get_summary(self) -> str:
        return self.route.summary

    def get_description(self) -> str:  # type: ignore[override]  # drf-spectacular's differs from DRF's.
        customers = ", or a customer token" if self.view.serves_customers(self.method) else ""
        return f"{self.route.description}\n\nNeeds a key with the scope `{self.view.scopes[self.method]}`{customers}."

    def get_auth(self) -> list[Json]:
        schemes = ["apiKey", "customerToken"] if self.view.serves_customers(self.method) else ["apiKey"]
        return [{scheme: []} for scheme in schemes]

    def get_override_parameters(self) -> list[Any]:
        parameters = []
        if self.method == "POST":
            parameters.append(IDEMPOTENCY_KEY)
        elif self.view.query_class().fields:
            parameters.append(self.view.query_class)
        if "{id}" in self.path:
            about = f"The {self.view.model._meta.model_name}'s id."
            parameters.append(OpenApiParameter("id", str, OpenApiParameter.PATH, description=about))
        return parameters

    def get_request_serializer(self) -> Any:
        return self.view.body_class

    def _get_serializer(self) -> None:
        """The views build their answers without one."""

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Json:
        mapped: Json = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        return mapped | {"additionalProperties": False}

    def _get_request_body(self, direction: Any = "request") -> Any:
        if body := super()._get_request_body(direction):  # type: ignore[no-untyped-call]
            examples = {name: {"value": value} for name, value in self.route.examples.items()}
            body["content"]["application/json"]["examples"] = examples
        return body

    def _get_response_bodies(self, direction: Any = "response") -> Json:
        is_post = self.method == "POST"
        status = self.view.success_status if is_post else 200
        success = {
            "description": HTTPStatus(status).phrase,
            "headers": errors.headers("Idempotent-Replayed") if is_post else errors.headers(),
            "content": {"application/json": {"schema": ref(self.route.answer)}},
        }
        codes = [*ALWAYS, *self.route.conflicts, *(ON_POST if is_post else [])]
        if "{id}" in self.path:
            codes.append("not_found")
        return {str(status): success} | errors.responses(codes)

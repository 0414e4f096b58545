from collections.abc import Mapping
from typing import Any

from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from structlog.contextvars import bind_contextvars

from access import customer_tokens, keys
from access.customer_tokens import Caller
from core.secrets import Secret


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        if (token := bearer_token(request.META)) is None:
            raise AuthenticationFailed("Send your API key in the header `Authorization: Bearer KEY`.")
        caller = _identify(token, request.parser_context["view"].also_read())
        bind_contextvars(merchant_id=caller.key.merchant_id, key_id=caller.key.pk)
        return None, caller

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def bearer_token(meta: Mapping[str, Any]) -> Secret | None:
    scheme, _, token = meta.get("HTTP_AUTHORIZATION", "").partition(" ")
    return Secret(token.strip()) if scheme.lower() == "bearer" else None


def _identify(token: Secret, also: keys.AlsoRead) -> Caller:
    if token.reveal().startswith(customer_tokens.PREFIX):
        if customer := customer_tokens.find_customer(token, also, now=timezone.now()):
            return customer
        raise AuthenticationFailed("This customer token is invalid or has expired, or its API key is revoked.")
    if found := keys.find_live_key("digest", keys.digest(token), also):
        return Caller(found[0], also_read=found[1])
    raise AuthenticationFailed("This API key is unknown or revoked.")


class HasScope(BasePermission):
    """A view lists the scope of each method in `scopes`. A handler that it does not list is open to nobody."""

    def has_permission(self, request: Request, view: Any) -> bool:
        caller = request.auth
        if not isinstance(caller, Caller):
            return False
        if caller.customer_id is not None and not view.serves_customers(request.method):
            raise PermissionDenied("A customer token can only read that customer's payments and their operations.")
        if request.method not in view.allowed_methods:
            return True  # The view answers 405.
        scope = view.scopes.get(request.method)
        if scope not in caller.key.scopes:
            raise PermissionDenied(f"This API key lacks the scope `{scope}`.")
        return True

"""Every page of the admin, from the URL conf, with each filter, sort and kind of search of each list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.contrib import admin
from django.db.models import Model
from django.test import RequestFactory
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from access.models import Staff
from accounting.reports.measures import GROUPINGS
from backoffice import urls
from payments.models import Operation, Payment
from providers.models import ProviderAccount
from reconciliation.models import Discrepancy, Payout, ReportLine

# Who looks: someone who sees all merchants, and two who see one each.
VIEWERS = ("all", "busy", "idle")
# Logging in and out, the second factor, and the routes that answer 404.
NOT_PAGES = (
    *("login/", "logout/", "password_change/done/", "recovery-codes/", "(?P<url>"),
    *(str(route.pattern) for route in urls.urlpatterns if getattr(route.callback, "__name__", "") == "absent"),
)


@dataclass(frozen=True)
class Visit:
    """The label is the same at every size, and the path is not."""

    label: str
    path: str
    viewer: str = "all"


def visits(accounts: dict[str, ProviderAccount]) -> Iterator[Visit]:
    screens = {f"{model._meta.app_label}/{model._meta.model_name}/": one for model, one in admin.site._registry.items()}
    for route in dict.fromkeys(_routes(get_resolver().url_patterns)):
        screen = screens.get("/".join(route.split("/")[:2]) + "/")
        if screen and ("<path:object_id>" in route or "/selected/" in route):
            if pk := _record(screen.model, accounts["busy"]):
                path = route.replace("<path:object_id>", pk) if "<path:object_id>" in route else f"{route}?id={pk}"
                yield Visit(route, path)
            continue
        if route.startswith("reports/"):
            yield from _reports(route, accounts["busy"])
            continue
        for viewer in VIEWERS if route in (*screens, "", "month/") else VIEWERS[:1]:
            yield Visit(route or "home", route, viewer)
            for name, query in _queries(route, screen if route in screens else None, accounts):
                if (viewer, name) == ("idle", "page 15"):  # Not all of its lists are so long.
                    continue
                if viewer == "all" or not {"merchant", "account", "endpoint", "bank_account"} & {name.split()[0]}:
                    yield Visit(f"{route or 'home'} {name}", f"{route}?{urlencode(query)}", viewer)


def _reports(route: str, busy: ProviderAccount) -> Iterator[Visit]:
    today = timezone.now().date()
    year = {"merchant": busy.merchant_id, "first": today - timedelta(days=365), "last": today}
    if route == "reports/":
        queries = {f"a year by {by}": year | {"by": by} for by in GROUPINGS}
    else:
        month = year | {"first": today - timedelta(days=30), "currency": "EUR"}
        queries = {f"a month of {name}": month | {"figure": name} for name in ("sales", "refunds", "fees", "approved")}
    return (Visit(f"{route} {name}", f"{route}?{urlencode(query)}") for name, query in queries.items())


def _routes(patterns: list[Any], prefix: str = "") -> Iterator[str]:
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from _routes(pattern.url_patterns, route)
        elif route.startswith("admin/"):
            route = route.removeprefix("admin/")
            if apps := re.fullmatch(r"\^\(\?P<app_label>(.*)\)/\$", route):
                yield from (f"{app}/" for app in sorted(apps[1].split("|")))
            elif not route.startswith(NOT_PAGES):
                yield route


def _record(model: type[Model], busy: ProviderAccount) -> str:
    """One of the busy merchant's, from the middle of the year. Nothing for a kind that is not seeded, such as links."""
    rows: Any = model._default_manager.order_by("pk")
    if model is Discrepancy:
        rows = rows.filter(status="open")
    elif path := getattr(model, "owner_path", None):
        rows = rows.filter(**{path: busy.merchant_id})
    if model in (Payment, Operation):
        rows = rows.filter(status="refunded" if model is Payment else "unknown")
    if model is Payout:
        rows = rows.filter(currency="EUR")
    count = rows.count()
    return str(rows[count // 2].pk) if count else ""


def _queries(route: str, screen: Any, accounts: dict[str, ProviderAccount]) -> Iterator[tuple[str, dict[str, str]]]:
    if route in ("", "month/", "ledger/account/"):
        yield from ((f"merchant {name}", {"merchant": account.merchant_id}) for name, account in accounts.items())
    elif screen:
        yield from _filters(screen)
        if screen.indexed_owner:
            yield "page 15", {"p": "15"}
        for number, cell in enumerate(screen.list_display, bool(screen.actions)):
            if getattr(cell, "admin_order_field", None):
                yield f"by {cell.short_description}", {"o": str(number)}
        if screen.search_fields or screen.model is Payment:
            yield "search for nothing that is there", {"q": "zzzzzz"}
            yield from ((f"search {name}", query) for name, query in _searches(screen.model, accounts["busy"]).items())


def _filters(screen: Any) -> Iterator[tuple[str, dict[str, str]]]:
    request = RequestFactory().get("/")
    request.user = Staff.objects.get(username="all")
    listing = screen.get_changelist_instance(request)
    for spec in listing.filter_specs:
        for number, choice in enumerate(spec.choices(listing)):
            query = dict(parse_qsl(choice["query_string"].removeprefix("?")))
            if query:
                name = next(iter(query)).partition("__")[0]
                yield f"{name} {number if name == 'endpoint' else choice['display']}", query


def _searches(model: type[Model], busy: ProviderAccount) -> dict[str, dict[str, str]]:
    if model is ReportLine:
        line = ReportLine.objects.get(pk=_record(ReportLine, busy))
        return {"by id": {"q": line.key}, "by payout": {"payout": _record(Payout, busy)}}
    payment = Payment.objects.get(pk=_record(Payment, busy))
    refund = payment.operations.get(kind="refund")
    if model is not Payment:
        return {"by order": {"q": payment.order_id}, "by payment": {"q": payment.pk}, "by a word": {"q": "order"}}
    day, amount = payment.created_at.date(), f"{payment.amount / 100:.2f}"
    terms = {
        "by id": payment.pk,
        "by operation": refund.pk,
        "by refund's reference": refund.reference,
        "by reference": payment.provider_reference,
        "by order": payment.order_id,
        "by the start of some orders": payment.order_id[:-2],
        "by the start of all orders": payment.order_id[:4],
        "by the start of old orders": "BK-100",
        "by customer": payment.customer_id,
        "by email": payment.customer_email,
        "by the start of an email": payment.customer_email[:4],
        "by amount": amount,
        "by amount and currency": f"{amount} {payment.currency}",
        "by card": payment.card_last4,
    }
    week = {"from": str(day - timedelta(days=3)), "to": str(day + timedelta(days=3))}
    return {name: {"q": term} for name, term in terms.items()} | {
        "by week": week,
        "by card and week": week | {"q": payment.card_last4},
        "by year": {"from": str(timezone.now().date() - timedelta(days=365))},
    }

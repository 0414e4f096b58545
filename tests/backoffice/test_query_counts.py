from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reconciliation.accounts import setup_of
from tests.backoffice.sample_data import SampleData, routes
from tests.backoffice.staff_client import StaffClient

# The list, then a record's page. Each count includes the session and the user.
PINNED = {
    "access/apikey": (5, 4),
    "access/approval": (6, 19),
    "access/auditentry": (8, 4),
    "access/merchant": (4, 6),
    "access/staff": (6, 11),
    "accounting/exchangerate": (7, 3),
    "core/alert": (5, 9),
    "core/job": (4, 3),
    "ledger/account": (7, 11),
    "ledger/hold": (5, 3),
    "ledger/journal": (7, 7),
    "payments/dispute": (7, 10),
    "payments/operation": (6, 11),
    "payments/payment": (6, 22),
    "payments/paymentlink": (8, 5),
    "payments/refund": (7, 11),
    "payments/refundbatch": (7, 11),
    "payments/savedmethod": (7, 5),
    "providers/provideraccount": (4, 7),
    "reconciliation/bankaccount": (4, 6),
    "reconciliation/bankline": (8, 11),
    "reconciliation/bankrule": (4, 6),
    "reconciliation/discrepancy": (7, 12),
    "reconciliation/import": (7, 5),
    "reconciliation/layout": (6, 4),
    "reconciliation/payout": (6, 8),
    "reconciliation/reportline": (10, 6),
    "reconciliation/setup": (5, 13),
    "webhooks/delivery": (7, 6),
    "webhooks/endpoint": (4, 5),
    "webhooks/receipt": (7, 4),
}
OTHER_PAGES = {
    "home": 32,
    "month": 54,
    "reports": 46,
    "month export": 13,
    "search": 8,
    "payments/payment export": 10,
    "payments/refund export": 10,
    "payments/dispute export": 10,
    "ledger/journal export": 11,
    "reconciliation/reportline export": 13,
    "reconciliation/bankline export": 11,
}


def measure(sample, staff_client):
    def count(route):
        path = sample.path(route) + "?first=2000-01-01" * route.startswith("ledger/account/<")
        with CaptureQueriesContext(connection) as queries:
            staff_client.download(path)
        return len(queries)

    prefixes = [route.removesuffix("/<path:object_id>/change/") for route in routes() if route.endswith("/change/")]
    screens = {prefix: (count(f"{prefix}/"), count(f"{prefix}/<path:object_id>/change/")) for prefix in prefixes}
    month = f"month/?month={sample.row('ledger/journal').effective_date:%Y-%m}"
    exported = [
        "payments/payment",
        "payments/refund",
        "payments/dispute",
        "ledger/journal",
        "reconciliation/reportline",
        "reconciliation/bankline",
    ]
    others = {
        "home": "",
        "month": month,
        "reports": "reports/",
        "month export": f"{month}&export=csv",
        "search": "payments/payment/?q=4242",
    }
    others |= {f"{prefix} export": f"{prefix}/?export=csv" for prefix in exported}
    return screens | {name: count(path) for name, path in others.items()}


def test_query_counts_are_pinned_and_do_not_grow_with_rows(clock, open_shop, workers):
    clock.advance(days=33 - timezone.now().day)  # Early in a month: one that ends meanwhile has other figures to find.
    sample = SampleData(open_shop, workers)
    setup_of(open_shop("Third Street").provider.account)  # So that the lists say whose each row is.
    staff_client = StaffClient("superuser")
    ContentType.objects.get_for_models(*admin.site._registry, for_concrete_models=False)  # Read once in a process.
    staff_client.get("")  # It notes, once, which merchants are set up.
    few = measure(sample, staff_client)

    sample.grow(4)

    assert measure(sample, staff_client) == few
    assert few == PINNED | OTHER_PAGES

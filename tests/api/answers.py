"""What the API's tests send, and how they read an answer."""

import requests
from django.db import connection

from core import sql

ORDER = {"order_id": "A-1", "amount": 10_000, "currency": "EUR", "payment_method": "pm_card_visa"}


def refusal(response):
    """The status, the code and the named fields of a problem, or the status alone of anything else."""
    if response.headers["Content-Type"] != "application/problem+json":
        return (response.status_code,)
    problem = response.json()
    assert problem["status"] == response.status_code
    assert all(problem[name] for name in ("type", "title", "detail"))
    assert problem["request_id"] == response.headers["Request-Id"]
    return (response.status_code, problem["code"], *problem.get("fields", ()))


def without_id(response):
    return response.text.replace(response.headers["Request-Id"], "")


def issue_customer_token(shop, customer_id, **body):
    return shop.post("/customer_tokens", {"customer_id": customer_id, **body}).json()["token"]


def ask_with(token, shop, path, method="GET", **headers):
    headers |= {"Authorization": f"Bearer {token}", "Idempotency-Key": "k"}
    return requests.request(method, shop.api + path, headers=headers, timeout=30)


def everything_stored():
    tables = connection.introspection.table_names()
    return sql.rows(" UNION ALL ".join(f"SELECT '{t}', row::text FROM {t} row" for t in tables) + " ORDER BY 1, 2")

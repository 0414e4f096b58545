"""Schemathesis sends what the schema allows and what it forbids. Hypothesis's profile seeds it."""

import uuid

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
LISTS = {"Dispute": "/disputes", "Payout": "/payouts", "Journal": "/journals", "Discrepancy": "/discrepancies"}
EXAMPLES_PER_MODE = 15


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(shop, workers, books, site_url):
    paid = shop.captured_payment()
    books.plant("wrong_amount", shop.captured_payment(), amount=-300)
    books.close_cycle()
    shop.provider.in_dashboard("dispute", paid, amount=100)
    workers.drain()
    saved = shop.paid_on_page("card", save_method=True)["saved_method_id"]
    real_ids = {
        "getSavedMethod": saved,
        "removeSavedMethod": saved,
        **{f"get{name}": shop.get(path).json()["results"][0]["id"] for name, path in LISTS.items()},
        "getRefund": shop.refund(paid, amount=100)["id"],
        "getOperation": paid["operations"][0]["id"],
        "capturePayment": shop.authorized_payment()["id"],
        "cancelPayment": shop.authorized_payment()["id"],
        "receiveProviderWebhook": shop.provider.account.pk,
    }
    schema = schemathesis.openapi.from_url(f"{site_url}/api/schema?format=json")
    operations = {found.ok().definition.raw["operationId"]: found.ok() for found in schema.get_all_operations()}
    served = set()

    def exercise(name, mode):
        @settings(max_examples=EXAMPLES_PER_MODE, phases=[Phase.generate])
        @given(operations[name].as_strategy(generation_mode=mode), st.booleans())
        def send(case, as_generated):
            """Made-up ids, currencies and hosts are all refused early, so some requests are given real ones."""
            if not as_generated:
                case.path_parameters = dict.fromkeys(case.path_parameters, real_ids.get(name, paid["id"]))
                case.headers["Idempotency-Key"] = str(uuid.uuid4())
                if name == "createPayment" and isinstance(case.body, dict):
                    case.body = case.body | {"currency": "EUR", "return_url": None, "customer_email": None}
            headers = {"Authorization": f"Bearer {shop.key}"}
            response = case.call_and_validate(base_url=site_url, headers=headers, checks=CHECKS, allow_redirects=False)
            if response.status_code < 300:
                served.add(name)

        send()

    for name in operations:
        for mode in GenerationMode:
            exercise(name, mode)

    assert set(operations) - served == {"receiveProviderWebhook"}

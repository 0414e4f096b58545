from pathlib import Path

import pytest
import requests
import yaml
from django.core.management import call_command
from drf_spectacular.generators import SchemaGenerator
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from access.api import problems
from access.api.fields import StrictSerializer
from core.errors import Refusal
from payments.changes import changing
from payments.events.feed import TYPES
from payments.models import Event
from reconciliation.discrepancies import repairs
from reconciliation.models import Discrepancy
from tests.api.answers import ORDER, ask_with, issue_customer_token
from tests.api.test_ownership import CATCH_ALL, routes
from tests.scenarios.test_any_order import STORIES, play

FILE = Path(__file__).parents[2] / "docs" / "openapi.yaml"


@pytest.fixture(scope="module")
def document():
    return SchemaGenerator().get_schema(public=True)


def closed(node):
    """The published objects allow new fields. Here, a field that is not described is a fault."""
    if not isinstance(node, dict):
        return node
    inner = {name: closed(value) for name, value in node.items()}
    return inner | {"additionalProperties": False} if "properties" in node and "required" in node else inner


def faults(document, schema, value):
    schema = {"$ref": f"#/components/schemas/{schema}"} if isinstance(schema, str) else schema
    validator = Draft202012Validator(schema | {"components": closed(document["components"])})
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(value)]


def test_file_is_valid_and_current(tmp_path):
    call_command("spectacular", file=str(tmp_path / "now.yaml"), validate=True, fail_on_warn=True)

    assert FILE.read_text() == (tmp_path / "now.yaml").read_text(), (
        "Run `tillbook spectacular --file docs/openapi.yaml`."
    )


def test_schema_is_served_as_yaml_and_json(site_url, document):
    assert yaml.safe_load(requests.get(f"{site_url}/api/schema", timeout=30).text) == document
    assert requests.get(f"{site_url}/api/schema?format=json", timeout=30).json() == document


def test_every_route_and_error_code_is_described(document):
    def refusals(kind):
        return {kind.code}.union(*map(refusals, kind.__subclasses__()))

    paths = {"/api/v1/" + route.replace("<id:", "{").replace(">", "}") for _, route in set(routes()) - {CATCH_ALL}}
    codes = set(document["components"]["schemas"]["Problem"]["properties"]["code"]["enum"])

    assert set(document["paths"]) == paths
    assert refusals(Refusal) | set(problems.CODES.values()) <= codes
    assert [code for code in codes if f"`{code}`" not in FILE.with_name("api.md").read_text()] == []


def test_each_request_schema_has_a_description_of_its_own(document):
    """A serializer without a docstring is published with that of its base class."""
    schemas = document["components"]["schemas"]
    descriptions = [schema["description"] for name, schema in schemas.items() if name.endswith("Request")]

    assert len(set(descriptions)) == len(descriptions) > 1
    assert StrictSerializer.__doc__ not in descriptions


def test_examples_fit_their_schemas(document):
    bodies = [path["post"]["requestBody"] for path in document["paths"].values() if "post" in path]
    contents = [body["content"]["application/json"] for body in bodies]
    cases = [(content["schema"], example) for content in contents for example in content.get("examples", {}).values()]
    cases += [("Problem", example) for example in document["components"]["examples"].values()]

    assert [fault for schema, example in cases for fault in faults(document, schema, example["value"])] == []


def test_real_answers_and_every_type_of_event_fit(shop, provider, workers, document):
    shop.create(token=provider.DECLINED)
    shop.create(token=provider.CHALLENGED, return_url="https://shop.test", customer_email="a@shop.test")
    shop.cancel(shop.authorized_payment(), reason="Sold out")
    paid = shop.captured_payment(customer_id="ada", description="Tea", metadata={"a": [1]})
    shop.refund(paid, amount=100)
    provider.in_dashboard("dispute", paid, amount=4_000)
    provider.in_dashboard("close_dispute", paid, status="won")
    workers.drain()
    for name in ("refund reversed and made again", "capture taken back"):
        play(shop, STORIES[name], range(len(STORIES[name].facts)))
    for payment_id in (paid["id"], None):
        about = {"merchant": shop.merchant, "payment_id": payment_id, "amount": 1, "currency": "EUR"}
        repairs._announce(Discrepancy(kind="external_only", **about), "import_operation")
    with changing(paid["id"]) as change:
        for rare in set(TYPES) - set(Event.objects.values_list("type", flat=True)):
            change.emit(rare, change.operations[-1])

    feed = shop.get("/events", limit=100).json()
    answers = [
        ("EventPage", feed),
        ("PaymentPage", shop.get("/payments").json()),
        ("PaymentPage", shop.get("/payments", limit=1).json()),
        ("Payment", ask_with(issue_customer_token(shop, "ada"), shop, f"/payments/{paid['id']}").json()),
        ("Operation", shop.refund(paid, amount=1)),
        ("Balances", shop.get("/balances").json()),
        ("CustomerToken", shop.post("/customer_tokens", {"customer_id": "ada"}).json()),
        ("Problem", shop.post("/payments").json()),
        ("Problem", shop.post("/payments", ORDER | {"order_id": paid["order_id"]}).json()),
        ("Problem", shop.post(f"/payments/{paid['id']}/refunds", {"amount": 10**6}).json()),
    ]
    for event in [*feed["results"], *shop.events.values()]:
        body = document["webhooks"][event["type"]]["post"]["requestBody"]
        answers.append((body["content"]["application/json"]["schema"], event))

    assert {event["type"] for event in feed["results"]} == set(document["webhooks"])
    assert [fault for schema, answer in answers for fault in faults(document, schema, answer)] == []


def test_docs_page_works_offline(page):
    errors = []
    page.on("pageerror", errors.append)

    page.goto("/api/docs")
    page.get_by_text("Create a payment", exact=True).click()

    expect(page.get_by_text("Idempotency-Key").nth(1)).to_be_visible()
    expect(page.get_by_text("order_already_has_payment").first).to_be_visible()
    expect(page.get_by_role("heading", name="Webhooks", exact=True)).to_be_visible()
    assert errors == []

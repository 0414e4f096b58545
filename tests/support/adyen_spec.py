"""Judges traffic by Adyen's OpenAPI files, so that our adapter and the sandbox cannot merely agree with each other."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

SPECS = Path(__file__).resolve().parents[3] / "shared" / "providers" / "specs"

needs_specs = pytest.mark.skipif(not SPECS.is_dir(), reason="Adyen's specs are not in ../shared/providers/specs")

CHECKOUT = "adyen-CheckoutService-v72.json"
WEBHOOKS = "adyen-Webhooks-v1.json"
BASE_PATH = "/checkout/v72"


def assert_conforms(exchange):
    """Check the request and the reply of one item of the sandbox's `GET /_control/requests`."""
    operation = _operation(exchange)
    if "requestBody" in operation:
        schema = _schema(operation["requestBody"])
    else:
        query = {one["name"]: one["schema"] for one in operation["parameters"] if one["in"] == "query"}
        schema = {"properties": query, "required": list(query), "additionalProperties": False}
    _check(CHECKOUT, schema, exchange["params"], f"The request {exchange['method']} {exchange['path']}")
    assert_reply_conforms(exchange)


def assert_reply_conforms(exchange):
    """Check the reply alone, for a request that is wrong on purpose. A reply that was lost passes."""
    if exchange["status"] is None:
        return
    subject = f"The {exchange['status']} reply to {exchange['method']} {exchange['path']}"
    schema = {"$ref": "#/components/schemas/ServiceError"}
    if exchange["status"] < 400:
        response = _operation(exchange)["responses"].get(str(exchange["status"]))
        assert response, f"{subject} has a status that is not in Adyen's spec"
        schema = _schema(response) if "content" in response else {"type": "null"}
    _check(CHECKOUT, schema, exchange["reply"], subject)


def assert_notification_conforms(notification):
    """Check the body of a webhook, each item by the schema of its own event code."""
    assert notification.get("notificationItems"), "The notification has no items"
    for wrapper in notification["notificationItems"]:
        code = wrapper["NotificationRequestItem"].get("eventCode")
        webhook = _spec(WEBHOOKS)["webhooks"].get(f"/{code}")
        assert webhook, f"Adyen's spec has no webhook {code}"
        alone = notification | {"notificationItems": [wrapper]}
        _check(WEBHOOKS, _schema(webhook["post"]["requestBody"]), alone, f"The {code} notification")


def _check(file, schema, instance, subject):
    validator = Draft202012Validator({**schema, "components": _spec(file)["components"]})
    if error := best_match(validator.iter_errors(instance)):
        raise AssertionError(f"{subject} breaks Adyen's spec at {error.json_path}: {error.message}")


def _operation(exchange):
    method, path = exchange["method"], exchange["path"]
    for template, operations in _spec(CHECKOUT)["paths"].items():
        if method.lower() in operations and re.fullmatch(BASE_PATH + re.sub(r"\{\w+\}", "[^/]+", template), path):
            return operations[method.lower()]
    raise AssertionError(f"Adyen's spec has no {method} {path}")


def _schema(message):
    return message["content"]["application/json"]["schema"]


@cache
def _spec(file):
    return json.loads((SPECS / file).read_bytes(), object_hook=_to_json_schema)


def _to_json_schema(node):
    """Read a name such as `airline.<name>` as a pattern. Payment methods overlap, so one need not match only once."""
    if node.get("type") == "object" and "properties" in node:
        node["patternProperties"] = {
            "^" + re.sub("<.*?>", ".+", re.escape(name)) + "$": schema
            for name, schema in node["properties"].items()
            if "<" in name
        }
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    return node

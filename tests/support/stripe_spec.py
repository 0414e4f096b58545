"""Judges traffic by Stripe's published specs, so that our adapter and the sandbox cannot merely agree with each other.

Types come from the OpenAPI file of 2023. Top-level names come from the list of 2026: a name removed since is refused,
and a name added since may have any type.
"""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import best_match

SPECS = Path(__file__).resolve().parents[3] / "shared" / "providers" / "specs"

needs_specs = pytest.mark.skipif(not SPECS.is_dir(), reason="Stripe's specs are not in ../shared/providers/specs")

EVENT_SUBJECTS = ("charge", "checkout.session", "dispute", "payment_intent", "payout", "refund")
FORM = "application/x-www-form-urlencoded"


def assert_conforms(exchange):
    """Check the request and the reply of one item of the sandbox's `GET /_control/requests`."""
    method, path = exchange["method"], exchange["path"]
    form_schema = _form_schema(method, _template(method, path))
    _check(_FormValidator, form_schema, exchange["params"], f"The request {method} {path}")
    assert_reply_conforms(exchange)


def assert_reply_conforms(exchange):
    """Check the reply alone, for a request that is wrong on purpose. A reply that was lost passes."""
    method, path, status = exchange["method"], exchange["path"], exchange["status"]
    if status is None:
        return
    if status == 200:
        operation = _spec()["paths"][_template(method, path)][method.lower()]
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    else:
        schema = _ref("error")
    _check(Draft202012Validator, schema, exchange["reply"], f"The {status} reply to {method} {path}")


def assert_event_conforms(event):
    """Check the body of a webhook, with the object inside it."""
    _check(Draft202012Validator, _ref("event"), event, f"The event {event.get('type')}")


def _check(validator, schema, instance, subject):
    error = best_match(validator({**schema, "components": _spec()["components"]}).iter_errors(instance))
    if error:
        raise AssertionError(f"{subject} breaks Stripe's spec at {error.json_path}: {error.message}")


def _template(method, path):
    """Try literal paths first, or `/payment_intents/search` would pass for an intent's id."""
    paths = _spec()["paths"]
    for template in sorted(paths, key=lambda template: template.count("{")):
        if method.lower() in paths[template] and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
            return template
    raise AssertionError(f"Stripe's spec has no {method} {path}")


@cache
def _form_schema(method, template):
    operation = _spec()["paths"][template][method.lower()]
    if method == "POST":
        schema = operation["requestBody"]["content"][FORM]["schema"]
    else:
        query = [parameter for parameter in operation["parameters"] if parameter["in"] == "query"]
        schema = {
            "properties": {parameter["name"]: parameter["schema"] for parameter in query},
            "required": [parameter["name"] for parameter in query if parameter.get("required")],
            "additionalProperties": False,
        }
    names = _names()["requests"].get(f"{method} {template}")
    return _with_names(schema, names) if names else schema


def _text_like(pattern):
    return lambda _, value: isinstance(value, str) and re.fullmatch(pattern, value) is not None


# Every value in a form is text, so a type is what the text can be read as.
_FormValidator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "boolean": _text_like("[Tt]rue|[Ff]alse"),
            "integer": _text_like("-?[0-9]+"),
            "number": _text_like(r"-?[0-9]+(\.[0-9]+)?"),
        }
    ),
)


@cache
def _names():
    return json.loads((SPECS / "stripe-field-names-2026-12-16.json").read_bytes())


@cache
def _spec():
    spec = json.loads((SPECS / "stripe-spec3-2023-08-16-trimmed.json").read_bytes(), object_hook=_to_strict_schema)
    schemas = spec["components"]["schemas"]
    for kind, names in _names()["objects"].items():
        schemas[kind] = _with_names(schemas[kind], names)
    # Newer than the OpenAPI file, and too deep for the list of names.
    schemas["payment_intent"]["properties"]["cancellation_reason"]["enum"].append("expired")
    schemas["dispute"]["properties"]["status"]["enum"] += ["appeal_needs_response", "appeal_under_review", "prevented"]
    schemas["payment_method_details_card"]["properties"]["capture_before"] = {"type": "integer"}
    schemas["notification_event_data"]["properties"]["object"] = _event_subject()
    spec["paths"] |= _trimmed_paths(spec["paths"])
    return spec


def _to_strict_schema(node):
    """Translate OpenAPI 3.0's `nullable`, and refuse unknown names at every depth, which the file leaves open."""
    if node.get("type") == "object" and "properties" in node:
        node.setdefault("additionalProperties", False)
    if node.get("nullable") is True:
        if "anyOf" in node:
            node["anyOf"].append({"type": "null"})
        if "type" in node:
            node["type"] = [node["type"], "null"]
        if "enum" in node:
            node["enum"].append(None)
    return node


def _with_names(schema, names):
    return schema | {
        "properties": {name: schema["properties"].get(name, {}) for name in names},
        "required": [name for name in schema.get("required", []) if name in names],
    }


def _event_subject():
    """The file lets an event carry any object at all."""
    return {
        "type": "object",
        "required": ["object"],
        "properties": {"object": {"enum": list(EVENT_SUBJECTS)}},
        "allOf": [{"if": {"properties": {"object": {"const": kind}}}, "then": _ref(kind)} for kind in EVENT_SUBJECTS],
    }


def _trimmed_paths(paths):
    """Reads that were cut from our copy of the file. It lacks the endpoint's schema, so Stripe's fixture serves."""
    fixture = json.loads((SPECS / "stripe-fixtures3-2026-08.json").read_bytes())["resources"]["webhook_endpoint"]
    endpoint = {"type": "object", "propertyNames": {"enum": list(fixture)}}
    endpoints = {"required": ["data", "has_more", "object", "url"], "properties": {"data": {"items": endpoint}}}
    paging = [
        parameter
        for parameter in paths["/v1/refunds"]["get"]["parameters"]
        if parameter["name"] in ("ending_before", "expand", "limit", "starting_after")
    ]
    disputes = {"required": endpoints["required"], "properties": {"data": {"items": _ref("dispute")}}}
    return {
        # Disputes are listed by the same parameters as refunds.
        "/v1/disputes": _read(paths["/v1/refunds"]["get"]["parameters"], disputes),
        "/v1/disputes/{dispute}": _read(paths["/v1/refunds/{refund}"]["get"]["parameters"], _ref("dispute")),
        "/v1/webhook_endpoints": _read(paging, endpoints),
    }


def _read(parameters, reply):
    return {
        "get": {"parameters": parameters, "responses": {"200": {"content": {"application/json": {"schema": reply}}}}}
    }


def _ref(name):
    return {"$ref": f"#/components/schemas/{name}"}

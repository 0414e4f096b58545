"""Judges traffic by PayPal's OpenAPI files, so that our adapter and the sandbox cannot merely agree with each other."""

import gzip
import json
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

SPECS = Path(__file__).resolve().parents[3] / "shared" / "providers" / "specs" / "paypal"

needs_specs = pytest.mark.skipif(not SPECS.is_dir(), reason="PayPal's specs are not in ../shared/providers/specs")


def assert_conforms(exchange):
    """Check one successful item of the sandbox's `GET /_control/requests`. Returns the path in the spec."""
    spec, path, operation = _operation(exchange["method"].lower(), exchange["path"])
    subject = f"{exchange['method']} {exchange['path']}"
    if "requestBody" in operation:
        _check(spec, operation["requestBody"], exchange["params"], f"The request {subject}")
    else:
        shared = {
            f"#/components/parameters/{key}": one for key, one in spec["components"].get("parameters", {}).items()
        }
        known = {shared.get(one.get("$ref"), one)["name"] for one in operation.get("parameters", [])}
        assert exchange["params"].keys() <= known, f"{subject} has a parameter that is not in PayPal's spec"
    _check(spec, operation["responses"][str(exchange["status"])], exchange["reply"], f"The reply to {subject}")
    return path


def _check(spec, message, instance, subject):
    schema = message["content"]["application/json"]["schema"] | {"components": spec["components"]}
    if error := best_match(Draft4Validator(schema).iter_errors(instance)):
        raise AssertionError(f"{subject} breaks PayPal's spec at {error.json_path}: {error.message}")


def _operation(method, path):
    for spec in _specs():
        for template, operations in spec["paths"].items():
            if method in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
                return spec, template, operations[method]
    raise AssertionError(f"PayPal's spec has no {method} {path}")


@cache
def _specs():
    return [json.loads(gzip.decompress(file.read_bytes())) for file in SPECS.glob("*.json.gz")]

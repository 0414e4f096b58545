"""Run by `tillbook shell` on an upgraded database. Prints what the new code makes of the old rows."""

import json

from django.apps import apps
from django.test import Client

from config.topics import HANDLERS
from core.models import Job
from payments.models import Event
from tests.upgrade.sample import LAST_REQUEST

# In the order in which 0.2.0 stored them.
STATE = """status version processing authorized_amount captured_amount refunded_amount pending_refund_amount
    refundable_amount disputed_amount fulfillment_hold allowed_actions capture_before card failure payment_method_type
    saved_method_id result_expected_by returnable_until confirmed_before_funds"""


def is_as_stored(shown, stored):
    """0.1.0 stored all that an event shows. Later releases store the payment's state and the operation's id."""
    if "state" not in stored:
        return shown.get("operation") == stored.get("operation")
    state = [shown["payment"][name] for name in STATE.split()]
    return (state, shown.get("operation", {}).get("id")) == (stored["state"][: len(state)], stored.get("operation_id"))


def report(api_key):
    rows = sum(len(model._base_manager.all()) for model in apps.get_models())  # Decrypts every secret.
    headers = LAST_REQUEST["headers"] | {"Authorization": f"Bearer {api_key}", "Host": "localhost"}
    again = Client().post(LAST_REQUEST["path"], LAST_REQUEST["json"], "application/json", headers=headers)
    events = Client().get("/api/v1/events?limit=100", headers=headers).json()["results"]
    stored = dict(Event.objects.values_list("pk", "data"))
    found = {
        "events_as_stored": [is_as_stored(event["data"], stored[event["id"]]) for event in events],
        "rows": rows,
        "jobs_without_handler": sorted(set(Job.objects.values_list("topic", flat=True)) - HANDLERS.keys()),
        "repeat": [again.status_code, again.headers.get("Idempotent-Replayed"), again.json().get("id")],
    }
    print(json.dumps(found))

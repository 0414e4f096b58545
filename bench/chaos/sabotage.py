"""Run a `tillbook` command with one classic fault patched in, to show that the auditor can fail."""

import os
import sys
import uuid
from dataclasses import replace
from itertools import count
from typing import Any

import django

from ops.launcher.cli import run

# The fault that the auditor must name for each.
SABOTAGES = {
    "fresh_key": "double charge",
    "timeout_fails": "false failure",
    "dropped_job": "lost request",
    "reversal_is_won": "buyer repaid more than was captured",
}


def patch(name: str) -> tuple[object, str, object]:
    """The arguments for `setattr`."""
    from payments.calls import driver
    from payments.changes import Change
    from providers.adapter import Result
    from providers.adyen import disputes
    from providers.evidence import Verdict

    make, wake, wakes = driver._make, Change.wake, count()

    def with_fresh_key(adapter: Any, step: Any, call: Any) -> Any:
        return make(adapter, step, replace(call, instruction=replace(call.instruction, key=str(uuid.uuid4()))))

    def with_timeout_as_failure(adapter: Any, step: Any, call: Any) -> Any:
        reply = make(adapter, step, call)
        return replace(reply, result=Result.REFUSED, code="timeout") if reply.result is Result.UNKNOWN else reply

    def sometimes_wake(change: Change, operation: Any) -> None:
        if next(wakes) % 3:
            wake(change, operation)

    return {
        "fresh_key": (driver, "_make", with_fresh_key),
        "timeout_fails": (driver, "_make", with_timeout_as_failure),
        "dropped_job": (Change, "wake", sometimes_wake),
        "reversal_is_won": (disputes, "EVENTS", disputes.EVENTS | {"CHARGEBACK_REVERSED": (None, Verdict.WON)}),
    }[name]


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    setattr(*patch(sys.argv[1]))
    sys.exit(run(sys.argv[2:]))

import json
import logging
import subprocess
import sys
from datetime import datetime
from unittest import mock

import pytest


@pytest.fixture
def logged(log_lines):
    return lambda event: [line for line in log_lines() if line["event"] == event]


def test_a_request_leads_to_its_calls_by_the_payments_id_and_no_id_leaks_into_the_next_job(shop, workers, logged):
    payments = [shop.create(), shop.create()]
    workers.run_jobs()
    logging.getLogger("a.library").warning("afterwards")

    ids = {(payment["id"], payment["operations"][0]["id"]) for payment in payments}
    assert {(line["payment_id"], line["operation_id"]) for line in logged("provider called")} == ids
    assert len({(line["request_id"], line["payment_id"]) for line in logged("request")}) == 2
    assert {line["payment_id"] for line in logged("request")} == {payment_id for payment_id, _ in ids}
    [later] = logged("afterwards")
    assert set(later) == {"event", "level", "logger", "timestamp"}
    assert datetime.fromisoformat(later["timestamp"]).tzinfo


def test_a_request_for_an_operation_names_it(shop, logged):
    cancel = shop.cancel(shop.create())

    line = logged("request")[-1]
    assert (line["payment_id"], line["operation_id"]) == (cancel["payment_id"], cancel["id"])


def test_a_crashed_job_is_one_line_with_its_ids_and_its_traceback(shop, workers, logged):
    payment = shop.create()
    workers.expect_failures = True

    with mock.patch("providers.stripe.adapter.StripeAdapter.prepare", side_effect=RuntimeError("a fault")):
        workers.run_jobs()

    line = logged("job failed")[0]
    assert (line["payment_id"], line["operation_id"]) == (payment["id"], payment["operations"][0]["id"])
    assert line["exception"].endswith("RuntimeError: a fault")


def test_a_librarys_warning_is_json_too():
    script = (
        "import logging.config, warnings; from config.logs import logging_config;"
        "logging.config.dictConfig(logging_config('INFO')); warnings.warn('two\\nlines')"
    )

    line = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr)

    assert (line["level"], line["logger"], "two\nlines" in line["event"]) == ("warning", "py.warnings", True)

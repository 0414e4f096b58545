"""Each test gets its own sandbox, in which nothing happens until the test says so."""

import time

import pytest
import stripe
import time_machine

from sandbox.server import Sandbox
from tests.sandbox.clients import API_KEY, Control, Merchant, sdk_for
from tests.sandbox.inbox import SECRET, Inbox
from tests.support.stripe_spec import SPECS, assert_conforms, assert_reply_conforms


@pytest.fixture(autouse=True)
def _no_telemetry(monkeypatch):
    """With it, the SDK writes an id into the home directory."""
    monkeypatch.setattr(stripe, "enable_telemetry", False)


@pytest.fixture
def sandbox_server(tmp_path):
    """Time stands still, so that a slow machine makes nothing due. All traffic is judged by the specs at the end."""
    with time_machine.travel(int(time.time()), tick=False):
        sandbox = Sandbox(tmp_path, background=False)
        sandbox.start()
        try:
            yield sandbox
            if SPECS.is_dir():
                _assert_traffic_conforms(sandbox.url)
        finally:
            sandbox.stop()


def _assert_traffic_conforms(url):
    """Whatever the sandbox accepted, Stripe must accept too. Listing the events puts them among the replies."""
    control = Control(url)
    control.call("DELETE", "faults")
    sdk_for(url).events.list({"limit": 100})
    for exchange in control.call("GET", "requests"):
        (assert_conforms if exchange["status"] == 200 else assert_reply_conforms)(exchange)


@pytest.fixture
def sdk(sandbox_server):
    return sdk_for(sandbox_server.url)


@pytest.fixture
def merchant(sdk):
    return Merchant(sdk)


@pytest.fixture
def control(sandbox_server):
    return Control(sandbox_server.url)


@pytest.fixture
def unregistered_inbox():
    with Inbox() as inbox:
        yield inbox


@pytest.fixture
def inbox(control, unregistered_inbox):
    control.post("webhooks", api_key=API_KEY, url=unregistered_inbox.url, secrets=[SECRET])
    return unregistered_inbox

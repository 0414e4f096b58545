"""Each test gets its own sandbox, and all that passes between it and Adyen's SDK is judged by the specs at the end."""

import time

import pytest
import time_machine

from sandbox.server import Sandbox
from tests.sandbox.adyen.clients import API_KEY, HMAC_KEY, Control, Inbox, Merchant
from tests.support.adyen_spec import SPECS, assert_conforms, assert_notification_conforms, assert_reply_conforms


@pytest.fixture
def sandbox_server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with time_machine.travel(int(time.time()), tick=False):
        sandbox = Sandbox(tmp_path, background=False)
        sandbox.start()
        try:
            yield sandbox
            for exchange in Control(sandbox.url).call("GET", "requests") if SPECS.is_dir() else []:
                (assert_conforms if exchange["status"] in (200, 201) else assert_reply_conforms)(exchange)
        finally:
            sandbox.stop()


@pytest.fixture
def merchant(sandbox_server):
    return Merchant(sandbox_server.url)


@pytest.fixture
def control(sandbox_server):
    return Control(sandbox_server.url)


@pytest.fixture
def inbox(control):
    with Inbox() as inbox:
        control.post("webhooks", api_key=API_KEY, url=inbox.url, secrets=[HMAC_KEY], username="user", password="pass")
        yield inbox
    for notification in inbox.notifications() if SPECS.is_dir() else []:
        assert_notification_conforms(notification)

from concurrent.futures import ThreadPoolExecutor

import pytest
from Adyen.exceptions import AdyenError
from requests import ConnectionError as HungUp

from tests.sandbox.adyen.clients import money
from tests.sandbox.clients import DAY, wait_until


def test_key_gives_the_old_reply_for_seven_days_whatever_the_body(sandbox_server, merchant, control):
    first = merchant.pay(key="k")
    sandbox_server.stop()
    sandbox_server.start()
    control.tick(after=7 * DAY - 1)
    assert merchant.pay(key="k", amount=money(5)) == first

    control.tick(after=1)
    merchant.pay(key="k")
    assert control.moved("authorize") == [1000, 1000]


@pytest.mark.parametrize(
    ("fault", "status", "moved"),
    [
        ("lose_request", None, []),
        ("lose_response", None, [1000]),
        ("unavailable", 503, []),
        ("rate_limit", 429, []),
        ("unauthorized", 401, []),
        ("bad_request", 400, []),
        ("error_before_effect", 500, []),
        ("error_after_effect", 500, [1000]),
    ],
)
def test_retry_after_a_fault_authorises_once(merchant, control, fault, status, moved):
    control.fault("authorize", fault)
    with pytest.raises((AdyenError, HungUp)):
        merchant.pay(key="k")
    assert (control.call("GET", "requests")[0]["status"], control.moved("authorize")) == (status, moved)

    assert merchant.pay(key="k")["resultCode"] == "Authorised"
    assert control.moved("authorize") == [1000]


def test_key_in_use_gets_704(merchant, control):
    control.fault("authorize", "delay", seconds=1)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(merchant.pay, key="k")
        wait_until(lambda: not control.pending_faults())
        with pytest.raises(AdyenError) as clash:
            merchant.pay(key="k")

    assert (clash.value.status_code, clash.value.error_code) == (409, "704")
    assert merchant.pay(key="k") == first.result()

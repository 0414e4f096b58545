import pytest
import time_machine
from django.utils import timezone

from tests.api.answers import ORDER, ask_with, issue_customer_token, refusal


@pytest.fixture
def one_long_second(monkeypatch):
    """Redis expires its counts by its own clock, so the window is stretched rather than the test hurried."""
    monkeypatch.setattr("core.rate_limits.RateLimitItemPerSecond.get_expiry", lambda item: 600)
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


def test_key_over_its_limit_waits_and_keeps_its_idempotency_key(shop, open_shop, settings, one_long_second):
    other, settings.API_REQUESTS_PER_SECOND = open_shop(), 2

    assert [shop.get("/payments").status_code for _ in range(2)] == [200, 200]
    refused = shop.post("/payments", ORDER, key="k")
    assert (refusal(refused), refused.headers["Retry-After"]) == ((429, "rate_limited"), "1")
    assert other.get("/payments").status_code == 200

    one_long_second.shift(601)
    accepted = shop.post("/payments", ORDER, key="k")
    assert (accepted.status_code, "Idempotent-Replayed" in accepted.headers) == (201, False)


def test_browser_uses_up_only_its_own_share(shop, settings, one_long_second):
    settings.API_REQUESTS_PER_SECOND = 0
    ada, bob = issue_customer_token(shop, "ada"), issue_customer_token(shop, "bob")
    settings.API_REQUESTS_PER_SECOND = 1

    statuses = [ask_with(token, shop, "/payments").status_code for token in (ada, ada, bob, shop.key)]

    assert statuses == [200, 429, 200, 200]


def test_limit_stays_open_without_redis(shop, settings, tmp_path):
    settings.API_REQUESTS_PER_SECOND, settings.REDIS_URL = 1, f"redis+unix://{tmp_path}/stopped.sock"

    assert [shop.get("/payments").status_code for _ in range(3)] == [200] * 3

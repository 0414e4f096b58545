import socket

import pytest
import time_machine
from django.conf import settings
from django.utils import timezone

from core import rate_limits
from core.rate_limits import admit


def test_limit_counts_each_name_apart(db):
    with time_machine.travel(timezone.now(), tick=False):
        assert [admit(name, per_second=2) for name in "aaab"] == [True, True, False, True]


def test_everything_is_admitted_with_redis_down(monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setattr(settings, "REDIS_URL", f"redis://127.0.0.1:{refusing.getsockname()[1]}")

        assert [admit("a", per_second=1) for _ in range(2)] == [True, True]


@pytest.mark.parametrize(("rest_seconds", "times_asked"), [(600, 1), (0, 3)])
def test_a_silent_redis_is_waited_for_once_and_asked_again_after_a_rest(
    monkeypatch, log_lines, rest_seconds, times_asked
):
    monkeypatch.setattr(rate_limits, "REST_AFTER_ERROR_SECONDS", rest_seconds)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(settings, "REDIS_URL", f"redis://127.0.0.1:{silent.getsockname()[1]}")

        assert [admit("a", per_second=1) for _ in range(3)] == [True] * 3

    assert sum("Redis does not answer" in line["event"] for line in log_lines()) == times_asked

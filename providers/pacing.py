"""Calls that nobody waits for, such as those that load history, give way to payments and to the provider."""

import time

from core import rate_limits
from providers.models import ProviderAccount

# After each answer that asks us to slow down. Then the caller gives up, and its job goes on later.
PAUSES_SECONDS = (0.25, 1, 4)


def wait_for_turn(account: ProviderAccount) -> None:
    """They count toward the account's limit, and take no more than half of it."""
    limit = account.requests_per_second
    for name, per_second in [("reports", limit and max(limit // 2, 1)), ("provider", limit)]:
        while not rate_limits.admit(f"{name}:{account.pk}", per_second=per_second):
            time.sleep(0.1)

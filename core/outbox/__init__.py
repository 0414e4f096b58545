"""The outbox: `enqueue` writes a job, the `relay` takes `leases` on those that are due, and `runner` runs each."""

from core.outbox.jobs import Postponed, enqueue, withdraw

__all__ = ["Postponed", "enqueue", "withdraw"]

"""The connection to PostgreSQL: pooled, direct or through PgBouncer, and quick to notice a failover."""

from typing import Any

import environ
from django.db.backends.signals import connection_created

from core.connections import WatchedConnection, replace_if_dropped

# Each can be overridden in the query string of DATABASE_URL.
CONNECTION = {
    "connect_timeout": 5,
    # Of several hosts, or behind a stale DNS name, never settle on a standby.
    "target_session_attrs": "read-write",
    # A host that loses power closes nothing, and the kernel's defaults would wait for it for up to two hours.
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# The pool doubles its pause between tries for `reconnect_timeout`, and then leaves it to the next caller to start
# afresh. With its default of five minutes, an outage would last up to twice as long for us as for the database.
POOL = {"min_size": 1, "timeout": 10, "reconnect_timeout": 2, "connection_class": WatchedConnection}

connection_created.connect(replace_if_dropped)


def database(env: environ.Env) -> dict[str, Any]:
    found: dict[str, Any] = env.db("DATABASE_URL")
    if not found:  # The static checks run with no database.
        return found
    through_pgbouncer = env.bool("TILLBOOK_PGBOUNCER", default=False)
    pool = POOL | {"max_size": env.int("TILLBOOK_DATABASE_CONNECTIONS", default=12)}
    return found | {
        "OPTIONS": CONNECTION | found.get("OPTIONS", {}) | {"pool": pool, "server_side_binding": True},
        "DISABLE_SERVER_SIDE_CURSORS": through_pgbouncer,
    }

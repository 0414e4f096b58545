"""What Tillbook adds to `check --deploy`."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core import checks

from core import sql
from ops.database_role import excess_power
from ops.settings_checks import unsafe_settings


def settings_are_safe(**_: Any) -> list[checks.CheckMessage]:
    if settings.DEMO:
        return [checks.Warning("TILLBOOK_DEMO is on, so unsafe settings do not stop the start.", id="tillbook.W001")]
    return [checks.Error(fault, id="tillbook.E001") for fault in unsafe_settings()]


def database_is_guarded(*, databases: Sequence[str] | None = None, **_: Any) -> list[checks.CheckMessage]:
    """Only with `--database default`, as with Django's own checks that connect."""
    if not databases:
        return []
    found: list[checks.CheckMessage] = []
    [(role,)] = sql.rows("SELECT session_user")
    if power := excess_power(role):
        message = f"The database role {role} {power}, so it could remove the ledger's guards."
        found.append(
            checks.Warning(message, hint="Run under the role that TILLBOOK_APP_ROLE names.", id="tillbook.W002")
        )
    lax = "SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off' ORDER BY name"
    for (name,) in sql.rows(lax):
        message = f"PostgreSQL's {name} is off, so a crash could lose a payment that was already sent to the provider."
        found.append(checks.Warning(message, id="tillbook.W003"))
    return found

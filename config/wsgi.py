import os
from collections.abc import Iterable
from importlib import import_module
from typing import Any, cast

from django.conf import settings
from django.core import cache, signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connections, reset_queries

from config import garbage_collection
from core.connections import watchdog

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

django_application = get_wsgi_application()
from access.load_shedding import refuse_if_full  # noqa: E402  # It needs the models loaded.

import_module(settings.ROOT_URLCONF)  # Or the first request would wait for it.
# There is no cache and no query log, and each request gives its connection back to the pool at its end.
signals.request_started.disconnect(reset_queries)
signals.request_started.disconnect(close_old_connections)
signals.request_finished.disconnect(cache.close_caches)
# Someone waits for each answer, so a web process gives up on the database sooner than a worker does.
watchdog.timeout_seconds = cast(Any, connections["default"]).pool.timeout = settings.DATABASE_TIMEOUT_SECONDS
garbage_collection.freeze_existing_objects()


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """Granian sends a list at once. Anything else it streams, while the thread and its connection wait."""
    if refusal := refuse_if_full(environ, start_response):
        return refusal
    response: Any = django_application(environ, start_response)
    if getattr(response, "streaming", True):
        return response  # type: ignore[no-any-return]
    response.close()
    return [response.content]

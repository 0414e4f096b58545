import logging
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.utils.module_loading import import_string
from granian import Granian
from granian.constants import Interfaces

from access import load_shedding
from ops.launcher.arguments import add_web_options
from ops.launcher.ports import require_free
from ops.settings_checks import require_safe_settings

FINISH_REQUESTS_SECONDS = 8  # Without a limit, one stalled client would keep a stopping server alive.


class Command(BaseCommand):
    help = "Run the web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_web_options(parser)

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        require_safe_settings()
        require_free(host, port)
        server = Granian(
            "config.wsgi.application",
            address=host,
            port=port,
            interface=Interfaces.WSGI,
            websockets=False,
            workers=workers,
            blocking_threads=load_shedding.THREADS,
            workers_kill_timeout=FINISH_REQUESTS_SECONDS,
            log_dictconfig=settings.LOGGING,
            log_access=False,  # Query strings carry order ids and the tokens of returning buyers.
        )
        # It warns of so many threads, not knowing that most of them only wait in line.
        logging.getLogger("_granian").addFilter(lambda line: "seems quite high" not in line.getMessage())
        # Granian's own loader would look in the working directory first.
        server.serve(target_loader=import_string)

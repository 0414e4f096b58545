from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from celery import current_app, signals
from django.core.management.base import BaseCommand

from ops.settings_checks import require_safe_settings


class Command(BaseCommand):
    help = "Run the scheduler, which starts the periodic jobs."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--ready-file", type=Path, help="a file to create once the schedule is running")

    def handle(self, *args: Any, ready_file: Path | None, **options: Any) -> None:
        require_safe_settings()
        if ready_file:
            signals.beat_init.connect(lambda **_: ready_file.touch(), weak=False)
        # The plain scheduler keeps no file, so there is none for a crash to corrupt.
        current_app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])

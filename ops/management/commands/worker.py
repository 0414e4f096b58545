from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from celery import current_app, signals
from django.core.management.base import BaseCommand

from ops.launcher.arguments import positive
from ops.settings_checks import require_safe_settings

QUEUES = ("relay", "calls", "background")  # Nothing is sent to the first: every worker runs the relay for its queues.
# For the relay and the periodic tasks. The jobs have threads of their own.
TASK_THREADS = 12


def queue_list(text: str) -> list[str]:
    """Celery would listen on a misspelt queue for ever, and report nothing."""
    names = text.split(",")
    for name in names:
        if name not in QUEUES:
            raise ArgumentTypeError(f"{name!r} is not one of {', '.join(QUEUES)}")
    return names


class Command(BaseCommand):
    help = "Run a worker, which makes provider calls and does the background jobs."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queues", type=queue_list, default=",".join(QUEUES), help="(default: %(default)s)")
        parser.add_argument("--threads", type=positive, default=160, help="jobs at a time (default: %(default)s)")
        parser.add_argument("--ready-file", type=Path, help="a file to create once jobs are being taken")

    def handle(self, *args: Any, queues: list[str], threads: int, ready_file: Path | None, **options: Any) -> None:
        require_safe_settings()
        if ready_file:
            signals.worker_ready.connect(lambda **_: ready_file.touch(), weak=False)
        current_app.conf.job_threads = threads
        current_app.worker_main(
            [
                "--quiet",
                "worker",
                "--pool=threads",
                f"--concurrency={TASK_THREADS}",
                f"--queues={','.join(queues)}",
                f"--hostname={'-'.join(queues)}@%h",
                # Workers share their state through PostgreSQL, and have nothing to tell each other.
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )

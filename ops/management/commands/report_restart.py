from argparse import ArgumentParser
from typing import Any

from core import alerts
from core.errors import Refusal
from ops.commands import TillbookCommand

RESTARTED = "process_restarted"
LONGEST_NAME = 100


class Command(TillbookCommand):
    help = "Raise an alert that a process died and is being started again. `tillbook up` does so by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="such as worker-calls")
        parser.add_argument("ending", help='such as "exited with status 1"')

    def handle(self, *args: Any, name: str, ending: str, **options: Any) -> None:
        if not 0 < len(name) <= LONGEST_NAME:
            raise Refusal(f"Give a name of 1 to {LONGEST_NAME} characters.")
        alerts.raise_alert(
            RESTARTED,
            name,
            title=f"The process {name} {ending}",
            advice="It is started again, and its unfinished work is taken up. Ask the operator to find the cause in "
            f"its log, which under `tillbook up` is logs/{name}.log. Signal 9 usually means too little memory. "
            "Resolve this alert once it stays up.",
        )

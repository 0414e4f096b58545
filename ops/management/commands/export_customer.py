from typing import Any

from access.audit import COMMAND_LINE, check_reason
from ops.buyers.commands import BuyerCommand
from ops.buyers.export import export_buyer


class Command(BuyerCommand):
    help = "Print all that is held on one buyer, as JSON."

    def handle(self, *args: Any, reason: str, **options: Any) -> None:
        self.stdout.write(export_buyer(self.buyer(options), actor=COMMAND_LINE, reason=check_reason(reason)))

from typing import Any

from ledger.chain_heads import current_head
from ops.commands import TillbookCommand


class Command(TillbookCommand):
    help = "Print the head of the ledger's chain. Keep it away from the database, for `tillbook verify --heads`."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(str(current_head()))

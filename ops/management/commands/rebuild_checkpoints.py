from typing import Any

from accounting import totals
from ledger.sealing import rebuild_checkpoints
from ops.commands import TillbookCommand
from providers.models import ProviderAccount


class Command(TillbookCommand):
    help = "Drop the ledger's balance checkpoints and make them again from the entries."

    def handle(self, *args: Any, **options: Any) -> None:
        rebuild_checkpoints()
        for account in ProviderAccount.objects.all():
            totals.forget(account)
        self.stdout.write("The checkpoints are rebuilt.")

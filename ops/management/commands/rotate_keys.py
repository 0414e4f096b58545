from typing import Any

from django.conf import settings

from access.audit import COMMAND_LINE
from ops.commands import TillbookCommand
from ops.key_rotation import rotate_keys


class Command(TillbookCommand):
    help = (
        "Encrypt every stored secret under the first encryption key. It runs beside live traffic, goes on where it "
        "was stopped, and says when the other keys can be dropped."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        rewritten = rotate_keys(actor=COMMAND_LINE, progress=self.stdout.write)
        self.stdout.write(f"Values rewritten: {rewritten:,}. Every stored secret is under the first key.")
        if len(settings.ENCRYPTION_KEYS) > 1:
            self.stdout.write(
                "If every process runs with that key first, the others can be dropped from TILLBOOK_ENCRYPTION_KEYS. "
                "Keep a copy of them for as long as you keep backups from before now."
            )

import json
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import closing
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.db import transaction

from access.audit import COMMAND_LINE
from core.errors import Refusal
from ops.commands import TillbookCommand
from providers.models import ProviderAccount
from reconciliation.accounts import find_any_account
from reconciliation.inspection import add_reading_options, progress_bar, reading_options
from reconciliation.intake import files
from reconciliation.intake.outlook import Outlook, look_at, new_net
from reconciliation.intake.preview_lines import Spool
from reconciliation.models import BankAccount, Import


class Command(TillbookCommand):
    help = "Import a provider's report or a bank statement, then reconcile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--account", required=True, help="a provider or bank account, by name or id")
        parser.add_argument("--adopt", action="store_true", help="adopt the payments in a Payments export")
        parser.add_argument("--dry-run", action="store_true", help="say what it would do, and store nothing")
        parser.add_argument("--json", action="store_true", help="print import_id, new, known and net, and nothing else")
        add_reading_options(parser)

    def handle(self, *args: Any, file: Path, account: str, adopt: bool, dry_run: bool, **options: Any) -> None:
        details = {"options": reading_options(options), "adopts": adopt, "in_background": False}
        receive = partial(self._receive, file, find_any_account(account), details)
        source, outlook = self._try_out(receive) if dry_run else self._import(receive)
        for warning in outlook.warnings:
            self.stderr.write(f"Warning: {warning}")
        if options["json"]:
            counts = {"new": outlook.new_lines, "known": outlook.known_lines, "net": outlook.new_net}
            self.stdout.write(json.dumps({"import_id": source and source.pk, **counts}))
        else:
            ending = f"{source.message} Its id is {source.pk}." if source else "Nothing was stored."
            self.stdout.write(f"Read {outlook.lines:,} lines, of which {outlook.new_lines:,} are new. {ending.strip()}")
        if source:
            report = StringIO() if options["json"] else self.stdout
            call_command("reconcile", merchant=source.merchant_id, stdout=report, stderr=self.stderr)

    def _receive(self, file: Path, into: ProviderAccount | BankAccount, details: dict[str, Any]) -> Import:
        try:
            with file.open("rb") as opened:
                return files.receive(opened, file.name, into, actor=COMMAND_LINE, **details)
        except OSError as error:
            raise Refusal(f"{file} cannot be read: {error.strerror}.") from None

    def _import(self, receive: Callable[[], Import]) -> tuple[Import | None, Outlook]:
        source = receive()
        with progress_bar() as advance:
            doubts = files.run_import(source, advance)
        if source.status != Import.Status.IMPORTED:
            raise Refusal(source.message)
        net, warnings = new_net(source), [doubt.text for doubt in doubts]
        return source, Outlook(lines=source.lines, new_lines=source.new_lines, new_net=net, warnings=warnings)

    @transaction.atomic
    def _try_out(self, receive: Callable[[], Import]) -> tuple[Import | None, Outlook]:
        with closing(Spool()) as spool, progress_bar() as advance:
            outlook = look_at(receive(), spool, advance)
        if outlook.refusal:
            raise Refusal(outlook.refusal)
        transaction.set_rollback(True)
        return None, outlook

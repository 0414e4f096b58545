from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command

from core.errors import Refusal
from ops.commands import TillbookCommand
from reconciliation.corrections.withdrawals import WithdrawImport
from reconciliation.models import Import


class Command(TillbookCommand):
    help = "Withdraw an import, reverse what followed from it, then reconcile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("import_id", metavar="ID", help="as `tillbook import` printed it")
        parser.add_argument("--reason", required=True, help="for the audit trail")
        parser.add_argument("--dry-run", action="store_true", help="say what it would do, and do nothing")

    def handle(self, *args: Any, import_id: str, reason: str, dry_run: bool, **options: Any) -> None:
        if not Import.objects.filter(pk=import_id).exists():
            raise Refusal(f"There is no import {import_id}. Its id is in the address of its page.")
        withdrawal = WithdrawImport(import_id)
        if dry_run:
            self.stdout.write("\n".join([*withdrawal.preview().notes, "Nothing was withdrawn."]))
            return
        self.stdout.write("\n".join(withdrawal.carry_out_by_command(reason).notes))
        call_command("reconcile", merchant=withdrawal.merchant.pk, stdout=self.stdout, stderr=self.stderr)

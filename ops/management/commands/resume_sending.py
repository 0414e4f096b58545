from argparse import ArgumentParser
from typing import Any

from access.audit import COMMAND_LINE
from core.errors import Refusal
from ops.commands import TillbookCommand
from ops.restoring.resumption import Resumption, resume_sending
from providers.accounts import find_account
from providers.models import ProviderAccount


class Command(TillbookCommand):
    help = "Catch up with the providers after a restore, and lift the pause on sending."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--account", help="its name or id (default: all that are paused)")
        parser.add_argument("--force", action="store_true", help="lift the pause even where catching up falls short")

    def handle(self, *args: Any, account: str | None, force: bool, **options: Any) -> None:
        accounts = [find_account(account)] if account else list(ProviderAccount.objects.filter(sending_paused=True))
        if not accounts:
            self.stdout.write("No account is paused.")
        still_paused = []
        for each in accounts:
            resumption = resume_sending(each, actor=COMMAND_LINE, force=force)
            self._report(each, resumption)
            if not resumption.is_sending:
                still_paused.append(each.name)
        if still_paused:
            raise Refusal(
                f"Still paused: {', '.join(still_paused)}. Deal with what is listed and run this again, with --force "
                "for what you have checked yourself."
            )

    def _report(self, account: ProviderAccount, resumption: Resumption) -> None:
        findings = resumption.findings
        self.stdout.write(f"{account}: {'sending' if resumption.is_sending else 'still paused'}")
        counts = {
            "forgotten payments recovered": findings.recovered,
            "of them not captured, which will not capture themselves": findings.uncaptured,
            "retries of them ended unsent": findings.repeats,
            "open payments being read back": findings.read_back,
            "payments that may have changed, listed on the admin's home page": findings.listed,
            "open operations": resumption.open_operations,
        }
        for line in [*(f"{count:>7,}  {what}" for what, count in counts.items() if count), *findings.problems]:
            self.stdout.write(f"  {line}")

"""What `tillbook import` does, timed and then checked."""

import json
import resource
import sys
import time
from pathlib import Path

from access.audit import SYSTEM
from ledger.balances import balances
from ledger.models import Account, AccountKind
from providers.models import ProviderAccount
from providers.stripe.adapter import StripeAdapter
from reconciliation import runs
from reconciliation.corrections.withdrawals import WithdrawImport
from reconciliation.intake import files
from reconciliation.models import Discrepancy, Import, Match, Payout, State


class FilesOnly(StripeAdapter):
    def reports(self) -> None:  # type: ignore[override]
        """There is no API to pull from."""


def measure(report: Path, lines: int) -> None:
    account = ProviderAccount.objects.get()
    started = time.perf_counter()
    with report.open("rb") as file:
        source = files.receive(file, report.name, account, actor=SYSTEM, in_background=False)
    files.run_import(source)
    imported = time.perf_counter()
    runs.reconcile(account.merchant)
    finished = time.perf_counter()
    peak_bytes = _peak_bytes()
    faults = {
        f"{source.new_lines} of {lines} lines were imported. {source.message}": source.new_lines != lines,
        "Some lines are not matched.": Match.objects.exclude(state=State.MATCHED).count() != Payout.objects.count(),
        "There are discrepancies.": Discrepancy.objects.exists(),
        "The receivable is not zero.": any(balances(Account.objects.filter(kind=AccountKind.RECEIVABLE)).values()),
    }
    if any(faults.values()):
        raise SystemExit(" ".join(fault for fault, found in faults.items() if found))
    print(json.dumps([imported - started, finished - imported, peak_bytes]))


def withdraw(report: Path, lines: int) -> None:
    source = Import.objects.filter(lines=lines).earliest("pk")
    started = time.perf_counter()
    WithdrawImport(source.pk).carry_out(actor=SYSTEM, reason="To time it.")
    seconds = time.perf_counter() - started
    if Match.objects.filter(line__source=source).exclude(state=State.WITHDRAWN).exists():
        raise SystemExit("Some lines were not withdrawn.")
    print(json.dumps([seconds, 0, _peak_bytes()]))


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

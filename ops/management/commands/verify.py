from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from core.errors import Refusal
from ledger.chain_heads import ChainHead
from ops.commands import TillbookCommand
from ops.verification import run_checks


class Command(TillbookCommand):
    help = "Check every invariant, the totals, the checkpoints and the ledger's chain."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--heads",
            type=Path,
            metavar="FILE",
            help="lines that `chain_head` printed, which the chain must still have",
        )

    def handle(self, *args: Any, heads: Path | None, **options: Any) -> None:
        results = run_checks(_read_heads(heads) if heads else ())
        for name, faults in results.items():
            self.stdout.write(f"{'FAULT' if faults else 'ok':<6}{name}")
            for fault in faults:
                self.stdout.write(f"      {fault}")
        if failed := [faults for faults in results.values() if faults]:
            raise CommandError(f"{len(failed)} of {len(results)} checks failed. The first fault: {failed[0][0]}")


def _read_heads(path: Path) -> list[ChainHead]:
    """An empty file is refused, since an export that has been failing would otherwise pass for a sound chain."""
    try:
        lines = path.read_text(errors="replace").split()
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
    if not lines:
        raise Refusal(f"{path} holds no head. `tillbook chain_head` prints one.")
    return [ChainHead.parse(line) for line in lines]

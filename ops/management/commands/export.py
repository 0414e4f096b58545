import sys
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from access.audit import COMMAND_LINE
from accounting.general_ledger import export
from accounting.general_ledger.formats import FORMATS
from core.errors import Refusal
from ledger import months
from ops.commands import TillbookCommand, find_merchant


class Command(TillbookCommand):
    help = "Write a period as summary journals for a general ledger."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("merchant", help="its name or id")
        for flag, name in [("--from", "first"), ("--to", "last")]:
            about = f"the {name} day, such as 2026-01-31, in the merchant's time zone"
            parser.add_argument(flag, dest=name, metavar="DAY", type=day, required=True, help=about)
        parser.add_argument("--format", choices=FORMATS, required=True)
        parser.add_argument("--revision", type=int, metavar="N", help="of a closed month (default: the latest)")
        parser.add_argument(
            "--output",
            type=Path,
            metavar="FILE",
            help="in place of standard output. A .zip holds as many files as the format's limit on rows takes",
        )

    def handle(self, *args: Any, merchant: str, first: date, last: date, output: Path | None, **options: Any) -> None:
        format, is_zip = FORMATS[options["format"]], output is not None and output.suffix.lower() == ".zip"
        asked = {"actor": COMMAND_LINE, "revision": options["revision"], "split": is_zip}
        owner = find_merchant(merchant)
        files = export.export(owner, first, last, options["format"], **asked)
        content = (export.packed(files, "") if is_zip else files[0]).content
        if not is_zip and format.most_rows and content.count(b"\n") > format.most_rows + 1:
            self.stderr.write(
                f"{format.title} takes {format.most_rows:,} rows at a time. --output FILE.zip splits them."
            )
        if not months.closing_of(owner.pk, last):
            self.stderr.write(export.MAY_CHANGE)
        try:
            output.write_bytes(content) if output else sys.stdout.buffer.write(content)
        except OSError as error:
            raise Refusal(f"{output or 'The output'} cannot be written: {error.strerror}.") from None


def day(text: str) -> date:
    """Its name is in argparse's message."""
    if not 1990 <= (found := date.fromisoformat(text)).year <= 2200:
        raise ValueError
    return found

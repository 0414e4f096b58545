"""Read imported files again, around the withdrawal of another. Call these with the books locked."""

from collections.abc import Collection, Iterable
from typing import cast

from django.db import transaction
from django.db.models import QuerySet

from core.errors import Refusal
from providers.reports import PayoutRow, ReportRow
from reconciliation.formats.document import BankFile
from reconciliation.intake import files, lines, mentions, originals, statements
from reconciliation.models import API, STANDING, BankAccount, Import, Payout, Setup
from reconciliation.models.setups import PULL_AGAIN


def standing_files(beside: Import) -> QuerySet[Import]:
    same_account = Import.objects.filter(account=beside.account_id, bank_account=beside.bank_account_id)
    return same_account.filter(status__in=STANDING).exclude(sha256="").order_by("pk")


def note_sightings(source: Import) -> str:
    """For a file of 0.1.0, which did not note known lines. Returns what to say if the file is now refused."""
    try:
        with transaction.atomic():
            _note_sightings(source)
    except files.REFUSALS as error:
        return f"{source} could not be compared with it: {files.cause_of(error)}"
    finally:
        Import.objects.filter(pk=source.pk).update(has_sightings=True)
    return ""


def bring_back(withdrawn: Import, witnesses: Collection[str]) -> list[str]:
    """Have these imports store their own versions of its lines. Returns what a person should know."""
    notes = []
    if API in witnesses and withdrawn.account_id:
        Setup.objects.filter(pk=withdrawn.account_id).update(**PULL_AGAIN)
        Payout.objects.filter(account=withdrawn.account_id, lines_pulled=True).update(lines_pulled=False)
        notes.append("The next run asks the provider again, for any of these lines that it has in another form.")
    for source in Import.objects.filter(pk__in=witnesses, status=Import.Status.IMPORTED).order_by("pk"):
        try:
            with originals.opened(source) as file:
                added = files.store(source, file).new_lines
        except files.REFUSALS as error:
            cause = f"{source} has some of its lines too, and cannot be read again. Withdraw that first."
            raise Refusal(f"{cause} {files.cause_of(error)}") from error
        source.new_lines += added
        source.save(update_fields=["new_lines"])
        notes += [f"Lines that {source} has in another form, which takes their place: {added:,}."] if added else []
    return notes


def _note_sightings(source: Import) -> None:
    with originals.opened(source) as file:
        if isinstance(file, BankFile):
            statements.note_known_lines(source, BankAccount.objects.get(pk=source.bank_account_id or ""), file)
        elif file.content == "payouts":
            mentions.store_payouts(source, cast(Iterable[PayoutRow], file.rows), changes_payouts=False)
        elif file.content == "balance":
            period = lines.note_known_rows(source, cast(Iterable[ReportRow], file.rows))
            source.first_at, source.last_at = period.first, period.last
            source.save()

"""A period as the files that a general ledger imports."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from django.db import transaction
from django.utils.text import slugify

from access import audit
from access.audit import Actor
from access.models import Merchant
from accounting import totals
from accounting.general_ledger import codes, revisions, summaries
from accounting.general_ledger.formats import FORMATS
from accounting.general_ledger.formats.batch import Batch, File, Format, Line, Transaction
from accounting.general_ledger.revisions import Edition
from accounting.general_ledger.summaries import Summary
from accounting.models import BankFeed
from core import sql
from core.errors import Refusal
from ledger import months

MOST_YEARS = 10
MAY_CHANGE = "Until a month is closed, its journals can change under the same numbers. Replace them at each import."


@transaction.atomic
def export(
    merchant: Merchant, first: date, last: date, name: str, *, actor: Actor, revision: int | None = None, split: bool
) -> list[File]:
    """With `split`, in as many files as the general ledger's limit on rows takes."""
    format = FORMATS[name]
    batch = batch_of(merchant, first, last, format, revision)
    summary = f"Exported {first} to {last} for {format.title}"
    audit.record(actor, "export", merchant.pk, merchant_id=merchant.pk, summary=summary)
    parts = list(batch.split(format.most_rows)) if split and format.most_rows else [batch]
    numbers = [f"-part-{number}" for number in range(1, len(parts) + 1)] if len(parts) > 1 else [""]
    return [
        File(format.file_name.format(batch.name + number), format.write(part))
        for number, part in zip(numbers, parts, strict=True)
    ]


@transaction.atomic
def batch_of(merchant: Merchant, first: date, last: date, format: Format, revision: int | None = None) -> Batch:
    if not timedelta() <= last - first <= timedelta(days=366 * MOST_YEARS):
        raise Refusal(f"The period must end on or after its first day, and within {MOST_YEARS} years.")
    if not months.closing_of(merchant.pk, last):
        totals.catch_up(merchant.pk)
    sql.plan_for_bulk()
    editions, transactions = [], []
    for start, end in _months(first, last):
        editions.append(edition := revisions.edition(merchant, start, end, revision))
        if format.is_translated and (problems := _obstacles(edition)):
            remedy = (
                "Mend that, then make a new revision of the month." if edition.number else "Mend that under Month end."
            )
            raise Refusal(f"{start:%B %Y} cannot be exported. {problems} {remedy}")
        transactions += [_coded(summary, edition) for summary in _chosen(edition, format, start, end)]
    if format.is_translated and len(currencies := {one.currency for one in transactions}) > 1:
        raise Refusal(f"These months are reported in {' and '.join(sorted(currencies))}. Export them apart.")
    latest = editions[-1]
    period = (
        f"{first:%Y-%m}" if (first, last) == (last.replace(day=1), months.last_day_of(first)) else f"{first}-to-{last}"
    )
    name = f"{slugify(merchant.name) or 'books'}-{period}" + f"-revision-{latest.number}" * (latest.number > 1)
    currency = transactions[0].currency if transactions else latest.content.currency
    name += "" if latest.number else "-provisional"
    return Batch(name, first, last, latest.made_at, currency, latest.settings, transactions)


def whole_books(merchant: Merchant, first: date, last: date) -> Batch:
    """Of one month, as booked and with the bank, whatever the settings say of a feed."""
    edition = revisions.edition(merchant, first, last)
    transactions = [_coded(summary, edition) for summary in edition.content.booked]
    return Batch("", first, last, edition.made_at, "", edition.settings, transactions)


def lacking_codes(edition: Edition) -> list[str]:
    content = edition.content
    used = _fed(edition, True, content.booked if content.obstacle else content.translated)
    return codes.missing(used, edition.codes, content.names)


def _obstacles(edition: Edition) -> str:
    lacking = "; ".join(lacking_codes(edition))
    return " ".join(filter(None, [edition.content.obstacle, lacking and f"There is no account code for: {lacking}."]))


def packed(files: Sequence[File], name: str) -> File:
    """The same files always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.name), file.content, zipfile.ZIP_DEFLATED)
    return File(name, content.getvalue())


def _months(first: date, last: date) -> Iterator[tuple[date, date]]:
    while first <= last:
        yield first, min(months.last_day_of(first), last)
        first = months.last_day_of(first) + timedelta(days=1)


def _chosen(edition: Edition, format: Format, first: date, last: date) -> list[Summary]:
    every = edition.content.translated if format.is_translated else edition.content.booked
    return _fed(edition, format.is_translated, (summary for summary in every if first <= summary.day <= last))


def _fed(edition: Edition, is_translated: bool, chosen: Iterable[Summary]) -> list[Summary]:
    feed = edition.settings.bank_feed
    has_feed = feed == BankFeed.ALL or (feed == BankFeed.ACCOUNTING and is_translated)
    return [summary for summary in (summaries.for_bank_feed(chosen) if has_feed else chosen) if summary.postings]


def _coded(summary: Summary, edition: Edition) -> Transaction:
    lines = [
        Line(
            account,
            edition.content.names.get(scope, ""),
            codes.code_of(edition.codes, account, scope),
            one.amount,
            one.original,
        )
        for one in summary.postings
        for account, scope, _ in [one.place]
    ]
    return Transaction(summary.number, summary.day, " ".join(summary.text.split()), summary.currency, lines)

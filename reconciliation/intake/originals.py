"""Keep a file as it came, and open it again."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core import sql
from core.errors import Refusal
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from providers.models import ProviderAccount
from providers.registry import adapter_class
from providers.reports import ProviderFile
from reconciliation.accounts import setup_of
from reconciliation.formats.document import BankFile
from reconciliation.formats.isolation import reading
from reconciliation.intake import layouts
from reconciliation.models import BankAccount, Import, ImportChunk

CHUNK_BYTES = 1024 * 1024
MAX_FILE_BYTES = 1024**3
COPY_CHUNKS = "COPY reconciliation_importchunk (source_id, data) FROM STDIN (FORMAT binary)"
READ_CHUNK = "COPY (SELECT data FROM reconciliation_importchunk WHERE id = %s) TO STDOUT (FORMAT binary)"
DUPLICATE_CHUNKS = """
    INSERT INTO reconciliation_importchunk (source_id, data)
    SELECT %(copy)s, data FROM reconciliation_importchunk WHERE source_id = %(source)s ORDER BY id
"""


@transaction.atomic
def keep(file: IO[bytes], name: str, into: ProviderAccount | BankAccount, **details: Any) -> Import:
    if file.seek(0, 2) > MAX_FILE_BYTES:
        raise Refusal("The file is over the limit of 1 GB. Export a shorter period.")
    file.seek(0)
    source = Import(name=name.encode(errors="replace").decode()[-255:], **details)
    direct(source, into)
    source.save()
    digest = hashlib.sha256()
    with connection.cursor() as cursor, cursor.copy(COPY_CHUNKS) as copy:
        copy.set_types(["text", "bytea"])
        while data := file.read(CHUNK_BYTES):
            digest.update(data)
            source.size += len(data)
            copy.write_row([source.pk, data])
    source.sha256 = digest.hexdigest()
    source.save()
    return source


def direct(source: Import, into: ProviderAccount | BankAccount) -> None:
    source.merchant_id = into.merchant_id
    source.account = into if isinstance(into, ProviderAccount) else None
    source.bank_account = into if isinstance(into, BankAccount) else None


def duplicate(source: Import, **details: Any) -> Import:
    kept = ("merchant_id", "account_id", "bank_account_id", "name", "sha256", "size", "adopts")
    copy = Import.objects.create(**{name: getattr(source, name) for name in kept}, **details)
    sql.rows(DUPLICATE_CHUNKS, {"copy": copy.pk, "source": source.pk})
    return copy


def outside_the_books(merchant_id: str) -> QuerySet[Import]:
    """The kept files that prove nothing: a provider's list of payments once it is read, and what was discarded."""
    kept = Import.objects.filter(merchant=merchant_id, erased_at=None).exclude(sha256="")
    return kept.filter(Q(lists_payments=True) | Q(status=Import.Status.DISCARDED))


@transaction.atomic
def erase(sources: QuerySet[Import]) -> None:
    """The name and the digest stay. PostgreSQL refuses this for a file that any line came from."""
    ids = list(sources.select_for_update(no_key=True).values_list("pk", flat=True))
    Import.objects.filter(pk__in=ids).update(erased_at=timezone.now())
    ImportChunk.objects.filter(source__in=ids).delete()


def content(source: Import) -> Iterator[bytes]:
    for chunk_id in source.chunks.order_by("pk").values_list("pk", flat=True):
        with connection.cursor() as cursor, cursor.copy(READ_CHUNK, [chunk_id]) as copy:
            copy.set_types(["bytea"])
            [(data,)] = copy.rows()
        yield data


@contextmanager
def opened(source: Import, progress: Progress = None) -> Iterator[BankFile | ProviderFile]:
    """With its own answers, then those of a layout that fits, and then the account's."""
    saved, defaults = [], ReadOptions()
    if bank := source.bank_account:
        saved = layouts.saved_for(bank) if source.uses_layouts else []
        defaults = ReadOptions(currency=bank.currency, date_order=bank.date_order, destination="bank")  # type: ignore[arg-type]
    elif source.account:
        setup = setup_of(source.account)
        saved = layouts.saved_for_reports(setup) if source.uses_layouts else []
        defaults = ReadOptions(
            time_zone=source.options.get("time_zone", setup.report_time_zone),
            destination="mapped" if adapter_class(source.account.provider).maps_reports else "",
        )
    with tempfile.NamedTemporaryFile(prefix="tillbook-import-") as copy:
        copy.writelines(content(source))
        copy.flush()
        options = ReadOptions(**source.options)
        with reading(Path(copy.name), options, progress=progress, layouts=saved, defaults=defaults) as file:
            yield file

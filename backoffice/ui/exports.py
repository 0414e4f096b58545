"""Any list or report as CSV or XLSX. Amounts are numbers with a currency column, and text is never a formula."""

import html
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import xlsxwriter
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import label_for_field, lookup_field
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.html import strip_tags
from django.utils.safestring import SafeString
from django.utils.text import capfirst, slugify
from unfold.admin import ModelAdmin

from access import audit
from access.audit import Actor
from backoffice.ui.cells import Typed, column
from backoffice.ui.ownership import WHOSE, staff_of
from backoffice.ui.rendering import render_page
from core.spreadsheets import to_csv

PERMISSION = "backoffice.export"
# A workbook has to be finished before its first byte can be sent. CSV streams, and has no limit.
MOST_WORKBOOK_ROWS = 100_000
BATCH = 2_000
# In place of the time of the download, so that the same rows always give the same bytes.
WORKBOOK_DATE = datetime(2000, 1, 1, tzinfo=UTC)

Row = Sequence[object]


class ExportMixin(ModelAdmin):
    """A file has the columns of `list_display`, the id, and those of `export_extras`, even if they are listed too."""

    exportable = False
    export_extras: Sequence[Any] = ()

    def get_export_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """The list's rows, with what `export_extras` need beyond them."""
        return rows

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if "export" not in request.GET:
            return super().changelist_view(request, extra_context)
        if not (self.exportable and self.has_view_permission(request)):
            raise PermissionDenied
        query = request.GET.copy()
        format = query.pop("export")[-1]
        request.GET = query  # type: ignore[assignment]
        try:
            rows = self.get_export_queryset(self.get_changelist_instance(request).queryset)
        except IncorrectLookupParameters:
            raise Http404 from None
        listed = [name for name in self.get_list_display(request) if name not in self.export_extras]
        columns = [*listed, column("Id", lambda row: str(row.pk)), *self.export_extras]
        columns.sort(key=lambda name: name is WHOSE)  # So that the others have the same places for everyone.
        headers = [self._header(name) for name in columns]
        cells = ([self._exported(name, row) for name in columns] for row in in_batches(rows))
        return respond(request, format, str(capfirst(self.opts.verbose_name_plural)), headers, cells)

    def _header(self, name: Any) -> str:
        return getattr(name, "export_title", "") or str(capfirst(str(label_for_field(name, self.model, self))))

    def _exported(self, name: Any, row: Any) -> object:
        return name.export(row) if hasattr(name, "export") else lookup_field(name, row, self)[2]


def in_batches(rows: QuerySet[Any]) -> Iterator[Any]:
    """By key and not by a cursor, so that a slow download keeps no snapshot open."""
    batch = list(rows.order_by("pk")[:BATCH])
    while batch:
        yield from batch
        batch = list(rows.filter(pk__gt=batch[-1].pk).order_by("pk")[:BATCH]) if len(batch) == BATCH else []


def respond(
    request: HttpRequest,
    format: str,
    name: str,
    headers: Sequence[str],
    rows: Iterable[Row],
    *,
    of: str | None = None,
    needs: str = PERMISSION,
) -> HttpResponseBase:
    """`of` is the id of the merchant, if it is about one. That merchant's own auditors then see the export."""
    if not request.user.has_perm(needs):
        raise PermissionDenied
    if format not in ("csv", "xlsx"):
        raise Http404
    summary = f"Exported {name} as {format.upper()}"
    audit.record(Actor.of_staff(staff_of(request)), "export", request.path[:100], merchant_id=of, summary=summary)
    table, filename = _table(headers, rows), f"{slugify(name) or 'export'}.{format}"
    if format == "csv":
        disposition = {"Content-Disposition": f'attachment; filename="{filename}"'}
        return StreamingHttpResponse(_csv(table), content_type="text/csv; charset=utf-8", headers=disposition)
    if workbook := _workbook(table):
        return FileResponse(workbook, as_attachment=True, filename=filename)
    advice = f"A workbook takes at most {MOST_WORKBOOK_ROWS:,} rows. Export CSV, or narrow it down."
    return render_page(request, "backoffice/message.html", "Too many rows", text=advice, tone="bad")


def _table(headers: Sequence[str], rows: Iterable[Row]) -> Iterator[Row]:
    """The first row shows which columns are amounts. Each of those is followed by its currency."""
    remaining = iter(rows)
    first = list(islice(remaining, 1))
    is_money = [isinstance(cell, Typed) and bool(cell.currency) for cell in first[0]] if first else []
    yield [n for name, has in zip(headers, is_money or [False] * len(headers), strict=True) for n in _pair(name, has)]
    for row in chain(first, remaining):
        yield [
            value
            for cell, has in zip(row, is_money, strict=True)
            for value in ((cell, getattr(cell, "currency", "")) if has else (cell,))
        ]


def _pair(name: str, is_money: bool) -> tuple[str, ...]:
    return (name, f"{name} currency") if is_money else (name,)


def _text(cell: object) -> str:
    text = html.unescape(strip_tags(cell)) if isinstance(cell, SafeString) else "" if cell is None else str(cell)
    return "" if text == "\N{NO-BREAK SPACE}" else text


def _csv(table: Iterator[Row]) -> Iterator[bytes]:
    yield "\N{BYTE ORDER MARK}".encode()  # Without it, Excel reads UTF-8 as its local code page.
    while batch := list(islice(table, BATCH)):
        yield to_csv([_csv_value(cell) for cell in row] for row in batch)


def _csv_value(cell: object) -> object:
    if isinstance(cell, Typed):
        return f"{cell.value:%Y-%m-%d %H:%M:%S}" if isinstance(cell.value, datetime) else cell.value
    return _text(cell)


def _workbook_text(cell: object) -> str:
    """XlsxWriter copies text of the form `<r>…</r>` into the sheet as XML, where it could hold a formula."""
    text = _text(cell)
    return f" {text}" if text.startswith("<r>") else text


def _decimals(cell: Typed) -> int:
    return -int(cell.value.as_tuple().exponent) if isinstance(cell.value, Decimal) else 0


def _workbook(table: Iterator[Row]) -> Any:
    file = tempfile.TemporaryFile()  # noqa: SIM115  # The response closes it.
    with xlsxwriter.Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        book.set_properties({"created": WORKBOOK_DATE})
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        amounts = {n: book.add_format({"num_format": f"#,##0.{'0' * n}".rstrip(".")}) for n in range(5)}
        days, times = (book.add_format({"num_format": f"yyyy-mm-dd{end}"}) for end in ("", " hh:mm:ss"))
        sheet.set_column(0, 30, 19)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(islice(table, MOST_WORKBOOK_ROWS + 1)):
            for place, cell in enumerate(row):
                if not isinstance(cell, Typed):
                    sheet.write_string(number, place, _workbook_text(cell), None if number else bold)
                elif isinstance(cell.value, date):
                    sheet.write_datetime(number, place, cell.value, times if isinstance(cell.value, datetime) else days)
                elif cell.value is not None:
                    sheet.write_number(number, place, cell.value, amounts[_decimals(cell)])
    if next(table, None) is not None:
        file.close()
        return None
    file.seek(0)
    return file

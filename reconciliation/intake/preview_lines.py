"""The lines that a held file's preview shows. They wait on disk until its trial import has been rolled back."""

import tempfile
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice

import msgspec

from reconciliation.models import Import, PreviewPage

LINES_ON_A_PAGE, PAGES_AT_ONCE, MOST_CHARACTERS = 50, 200, 300


class ShownLine(msgspec.Struct, array_like=True):
    day: date
    amount: int
    currency: str
    text: str
    # A report line's, by which `mark_new` knows it.
    key: str = ""
    is_new: bool | None = None


class Spool:
    def __init__(self) -> None:
        self._file, self._are_new = tempfile.TemporaryFile(), bytearray()  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def add(self, line: ShownLine) -> None:
        line.text = line.text[:MOST_CHARACTERS].replace("\0", "")
        self._file.write(msgspec.json.encode(line) + b"\n")

    def mark_new(self, keys: Iterable[str]) -> None:
        """`keys` are in the file's order. Of a line that the file has twice, the first is new."""
        unseen = iter(keys)
        awaited = next(unseen, None)
        for line in self._lines():
            self._are_new.append(line.key == awaited)
            if line.key == awaited:
                awaited = next(unseen, None)

    def save(self, source: Import) -> None:
        forget(source)
        pages = (PreviewPage(source=source, number=n, lines=lines) for n, lines in enumerate(self._pages(), 1))
        while batch := list(islice(pages, PAGES_AT_ONCE)):
            PreviewPage.objects.bulk_create(batch)

    def _pages(self) -> Iterator[bytes]:
        lines, flags = self._lines(), iter(self._are_new)
        while page := list(islice(lines, LINES_ON_A_PAGE)):
            for line, is_new in zip(page, flags, strict=False):
                line.key, line.is_new = "", bool(is_new)
            yield msgspec.json.encode(page)

    def _lines(self) -> Iterator[ShownLine]:
        self._file.seek(0)
        return map(msgspec.json.Decoder(ShownLine).decode, self._file)


def on_page(source: Import, number: int) -> list[ShownLine]:
    page = PreviewPage.objects.filter(source=source, number=number).first()
    return msgspec.json.decode(page.lines, type=list[ShownLine]) if page else []


def forget(source: Import) -> None:
    PreviewPage.objects.filter(source=source).delete()

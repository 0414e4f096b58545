"""Small files that would take all memory are refused by a child process, in one line."""

import io
import resource
import zipfile

import pytest
import xlsxwriter

from core.tables.errors import UnreadableFile
from core.tables.options import ReadOptions
from reconciliation.formats import isolation
from reconciliation.formats.document import BankFile
from reconciliation.formats.reading import read_file
from tests.formats.test_every_format import CAMT, FILES

NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def workbook_with(rows, shared=""):
    plain, changed = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(plain) as book:
        book.add_worksheet().write("A1", "text")
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet {NAMESPACE}><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {NAMESPACE}><si><t>{shared}</t></si></sst>",
    }
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, parts.get(name) or source.read(name))
    return changed.getvalue()


CELL = "<c><v>1</v></c>"
BOMBS = {
    "one long string in many cells": lambda: workbook_with("<row><c t='s'><v>0</v></c></row>" * 20_000, "x" * 500_000),
    "cells without addresses": lambda: workbook_with(f"<row>{CELL * 8_000}</row>" + f"<row>{CELL}</row>" * 8_000),
    "opposite corners": lambda: workbook_with('<row><c r="A1"><v>1</v></c><c r="ZZ99999"><v>1</v></c></row>'),
    "empty elements": lambda: CAMT.replace("<Id>1</Id>", "<a/>" * 3_000_000).encode(),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_file_that_needs_too_much_memory_is_refused(tmp_path, monkeypatch, bomb):
    monkeypatch.setattr(isolation, "MOST_MEGABYTES", isolation.LEAST_MEGABYTES)
    (path := tmp_path / "file").write_bytes(BOMBS[bomb]())
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    with pytest.raises(UnreadableFile, match=r"^Reading the file takes more than its limit of 350 MB[^\n]*$"):
        isolation.reading(path, ReadOptions()).__enter__()

    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 50_000


def test_a_file_that_takes_too_long_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "LEAST_SECONDS", 1)
    monkeypatch.setattr(isolation, "SECONDS_PER_MEGABYTE", 0)
    (path := tmp_path / "file").write_text("Date,Amount,Currency\n" + "2026-03-02,-1,EUR\n" * 300_000)

    with pytest.raises(UnreadableFile, match="its limit of"):
        isolation.reading(path, ReadOptions()).__enter__()


@pytest.mark.parametrize("name", ["stripe", "adyen", "camt", "bank-csv"])
def test_the_child_reads_what_the_readers_read(tmp_path, name):
    (path := tmp_path / "file").write_text(FILES[name] + "End of report\n" * (name != "camt"))
    direct = read_file(path)

    with isolation.reading(path, ReadOptions()) as file:
        if isinstance(file, BankFile):
            assert [list(s.rows) for s in file.statements] == [list(s.rows) for s in direct.statements]
        else:
            assert list(file.rows) == list(direct.rows)
        assert file.omissions == direct.omissions

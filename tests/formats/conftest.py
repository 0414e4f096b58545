import io

import pytest
import xlsxwriter

from core.tables.options import ReadOptions
from reconciliation.formats.document import BankFile
from reconciliation.formats.reading import read_file


@pytest.fixture
def rows_of(tmp_path):
    """Every row of a file with this content, under a name that says nothing."""

    def read(content, **answers):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        document = read_file(path, ReadOptions(**answers))
        if isinstance(document, BankFile):
            return [row for statement in document.statements for row in statement.rows]
        return list(document.rows)

    return read


@pytest.fixture
def workbook():
    def write(*sheets, corner=(0, 0)):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
            for rows in sheets:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(corner[0] + number, corner[1], row)
        return content.getvalue()

    return write

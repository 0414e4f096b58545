import csv
import io
import zipfile
from datetime import datetime

import pytest
from python_calamine import CalamineWorkbook

from access.models import AuditEntry
from backoffice.ui import exports

PAYMENTS = "payments/payment/"
FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "{=1+1}", "<r><t>a</t></r></is><f>1+1</f><is><r><t>b</t></r>"]


def sheet(content):
    names, *rows = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    return [dict(zip(names, row, strict=True)) for row in rows]


def test_users_text_never_becomes_a_formula(shop, finance):
    for text in FORMULAS:
        shop.create(order_id=text)

    workbook = finance.download(PAYMENTS, export="xlsx")

    assert {row["Order"] for row in finance.csv(PAYMENTS)} == {*(f"'{text}" for text in FORMULAS[:4]), *FORMULAS[4:]}
    assert {row["Order"].strip() for row in sheet(workbook)} == set(FORMULAS)
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")


def test_amounts_are_numbers_beside_their_currency(shop, finance):
    for currency in ("JPY", "EUR", "KWD"):
        shop.create(123_450, currency)

    rows = sheet(finance.download(PAYMENTS, export="xlsx"))

    assert {row["Amount currency"]: row["Amount"] for row in rows} == {"JPY": 123_450, "EUR": 1_234.5, "KWD": 123.45}
    assert all(isinstance(row["Created"], datetime) for row in rows)
    assert {row["Amount"] for row in finance.csv(PAYMENTS)} == {"123450", "1234.50", "123.450"}


def test_csv_streams_every_row_where_a_workbook_is_full(shop, finance, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 2)
    monkeypatch.setattr(exports, "MOST_WORKBOOK_ROWS", 3)
    ids = [shop.create()["id"] for _ in range(4)]

    assert finance.get(PAYMENTS, export="csv").streaming
    assert sorted(row["Id"] for row in finance.csv(PAYMENTS)) == sorted(ids)
    assert "Export CSV, or narrow it down" in finance.read(PAYMENTS, export="xlsx")


def test_an_export_takes_the_permission_and_is_audited(shop, support, finance):
    assert support.client.get(f"/admin/{PAYMENTS}?export=csv").status_code == 403
    finance.csv("ledger/account/")

    assert list(AuditEntry.objects.filter(action="export").values_list("actor", "merchant")) == [
        ("finance", shop.merchant.pk)
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_text_stays_text_under_any_separator(shop, finance, separator):
    orders = ["a;=x()", 'b;"=x()', "c; @x()", "d,=x()", "e\n=x()", "f\t+x()", "g;;-x()", '"=x()', "plain; text-1"]
    for order in orders:
        shop.create(order_id=order)

    text = finance.download(PAYMENTS, export="csv").decode("utf-8-sig")

    cells = [cell.lstrip() for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []
    assert {"a;'=x()", "d,=x()", "plain; text-1"} <= {row["Order"] for row in finance.csv(PAYMENTS)}


def test_control_characters_are_spelled_out_on_pages_and_kept_in_data(shop, finance):
    order = "A\x1b[2J\u202e1"
    payment = shop.create(order_id=order, description=order, metadata={order: order})

    for page in (finance.get(PAYMENTS), finance.get(f"{PAYMENTS}{payment['id']}/change/")):
        assert ("A[U+001B][2J[U+202E]1" in page.text, set(page.text) & {"\x1b", "\u202e"}) == (True, set())
        assert int(page["Content-Length"]) == len(page.content)
    assert shop.read(payment)["order_id"] == finance.csv(PAYMENTS)[0]["Order"] == order

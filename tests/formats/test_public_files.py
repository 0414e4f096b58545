import json
from pathlib import Path

import pytest

from core.tables.options import ReadOptions
from reconciliation.formats.reading import read_file
from reconciliation.inspection import summarise

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "statements"
# What these files leave open.
ANSWERS = {
    "bank-csv/chase.csv": ReadOptions(currency="USD"),
    "bank-csv/schwab.csv": ReadOptions(currency="USD"),
    "bank-csv/oca-preamble.xlsx": ReadOptions(date_order="dmy"),
    "bank-csv/raiffeisen-at.csv": ReadOptions(columns={"date": 0, "text": 1, "amount": 3, "currency": 4}),
}


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the public files have their own licences and are kept in ../shared")
def test_every_public_file_has_its_known_totals():
    found, expected = {}, {}
    for known in json.loads((FOLDER / "expected.json").read_text()):
        name = known["file"]
        summary = summarise(read_file(FOLDER / name, ANSWERS.get(name, ReadOptions())))
        found[name] = (summary.format, summary.lines, dict(summary.net), summary.balanced)
        expected[name] = (known["format"], known["lines"], known["net"], known["balanced"])

    assert len(found) == 42
    assert found == expected

import json
from contextlib import nullcontext
from pathlib import Path

import pytest

from core.tables.options import ReadOptions
from reconciliation import inspection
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
CASE_ANSWERS = {
    "card-charges-positive.csv": ["--signs", "inverted"],
    "card-only-purchases.csv": ["--signs", "inverted"],
    "wise-history-fee.csv": ["--columns", "date=4,amount=10,currency=11,direction=2,fee=5"],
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


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the cases are kept in ../shared")
def test_every_case_is_read_right_or_asks(capsys, monkeypatch):
    monkeypatch.setattr(inspection, "reading", lambda path, options, progress: nullcontext(read_file(path, options)))
    cases, asked = json.loads((FOLDER / "cases" / "expected.json").read_text()), []
    for case in cases:
        arguments = [str(FOLDER / "cases" / case["file"]), "--json", *case["args"]]
        if inspection.inspect(arguments, ""):
            assert case["may_refuse"], capsys.readouterr().err
            asked.append(case["file"])
            assert inspection.inspect([*arguments, *CASE_ANSWERS[case["file"]]], "") == 0
        shown = json.loads(capsys.readouterr().out)
        assert (shown["lines"], shown["net"]) == (case["lines"], case["net"]), case
        assert (case["text"] or "") in json.dumps(shown, ensure_ascii=False), case

    assert (len(cases), asked) == (39, list(CASE_ANSWERS))


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the public files have their own licences and are kept in ../shared")
@pytest.mark.parametrize(
    ("name", "order", "lines", "net"),
    [
        ("statement-fr-three-currencies.csv", "", 184, {"USD": 0, "CDF": 0, "EUR": 0}),
        ("activity-en-default.csv", "dmy", 3, {"EUR": 866}),
        ("activity-fr-default.csv", "dmy", 1, {"EUR": 2136}),
    ],
)
def test_paypals_downloads_have_their_known_totals(name, order, lines, net):
    summary = summarise(read_file(FOLDER / "paypal" / name, ReadOptions(date_order=order)))

    assert (summary.format, summary.lines, dict(summary.net)) == ("paypal", lines, net)

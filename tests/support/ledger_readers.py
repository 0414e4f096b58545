"""Each export read back into balances by account and currency, by a reader that is not ours where there is one."""

import csv
import io
import os
import re
import shutil
import subprocess
from collections import Counter
from decimal import Decimal

import pytest


def hledger(content):
    if not shutil.which("hledger"):
        pytest.skip("No hledger on PATH.")
    command = ["hledger", "-f", "-", "balance", "--no-total", "--output-format=csv"]
    done = subprocess.run(command, input=content, capture_output=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    assert done.returncode == 0, done.stderr
    _, *rows = csv.reader(io.StringIO(done.stdout.decode()))
    return {(account, code): Decimal(n) for account, amounts in rows for n, code in map(str.split, amounts.split(", "))}


def beancount(content):
    from beancount import loader

    entries, errors, _ = loader.load_string(content.decode())
    assert errors == []
    return _summed(
        ((p.account, p.units.currency), p.units.number) for one in entries for p in getattr(one, "postings", [])
    )


def datev(content, folder):
    """The reader looks at neither lengths nor quoting, so those are checked here."""
    from mloda.community.feature_groups.experimental.german_ledger.datev import read_batch

    (path := folder / "EXTF_test.csv").write_bytes(content)
    _, legs = read_batch(str(path))
    header, names, *rows = csv.reader(io.StringIO(content.decode("cp1252"), newline=""), delimiter=";")
    assert (len(header), {len(row) for row in (names, *rows)}) == (31, {125})
    assert content.count(b"\n") == content.count(b"\r\n") == len(rows) + 2
    assert all(
        re.fullmatch(r"[A-Z0-9a-z$&%*+/-]{1,36}", row[10]) and len(row[13]) <= 60 and row[113] == "0" for row in rows
    )
    assert all(re.match(rb'\d+,\d\d;"[SH]";"";;;"";\d+;\d+;"";\d{4};"', row) for row in content.splitlines()[2:])
    return _summed(zip(map(str, legs["Konto"]), legs["Betrag"], strict=True))


def xero(content):
    rows = _rows(content)
    assert _summed(((row["*Narration"], row["*Date"]), Decimal(row["*Amount"])) for row in rows) == {}
    return _summed((row["*AccountCode"], Decimal(row["*Amount"])) for row in rows)


def quickbooks(content):
    rows = [(row, Decimal(row["*Debits"] or 0) - Decimal(row["*Credits"] or 0)) for row in _rows(content)]
    assert all(len(row["*JournalNo"]) <= 21 and bool(row["*Debits"]) != bool(row["*Credits"]) for row, _ in rows)
    assert _summed((row["*JournalNo"], amount) for row, amount in rows) == {}
    return _summed((row["*AccountName"], amount) for row, amount in rows)


def _rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def _summed(amounts):
    sums = Counter()
    for key, amount in amounts:
        sums[key] += amount
    return {key: total for key, total in sums.items() if total}

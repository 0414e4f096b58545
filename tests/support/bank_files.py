"""Reads a statement that a test has written, and damages it."""

import random
import re
import tempfile
from pathlib import Path

import pytest

from core.tables.errors import UnreadableFile
from core.tables.options import ReadOptions
from reconciliation.formats.structured import read_structured

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read(content, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "statement")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_structured(path, ReadOptions(**options))


def only_statement(content, **options):
    [statement] = read(content, **options).statements
    return statement


def amounts(statement):
    return [row.amount for row in statement.rows]


def assert_refused(content, cause):
    with pytest.raises(UnreadableFile, match=cause) as refusal:
        read(content)
    assert re.fullmatch(r"Line \d+: .+\. [A-Z].+\.", str(refusal.value))


def outcome(content):
    try:
        return read(content)
    except UnreadableFile as refusal:
        message = str(refusal)
    assert len(message.splitlines()) == 1
    return None


def assert_damage_is_read_or_refused(content, rounds=300):
    """No other exception escapes, and a file that is cut short never gives only some of its rows."""
    data, chance = content.encode(), random.Random(1)
    whole = only_statement(data).rows
    for end in range(0, len(data), 3):
        if cut := outcome(data[:end]):
            assert cut.statements[0].rows == whole
    for _ in range(rounds):
        damaged = bytearray(data)
        for _ in range(chance.randint(1, 3)):
            at, source = chance.randrange(len(damaged)), chance.randrange(len(data))
            patch = chance.choice([b"", chance.randbytes(1), b"9" * 50, "²".encode(), data[source : source + 20]])
            damaged[at : at + chance.randint(0, 4)] = patch
        outcome(bytes(damaged))

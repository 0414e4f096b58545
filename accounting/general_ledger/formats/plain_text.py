"""hledger and beancount, which keep each currency and name each account."""

import re
import unicodedata

from accounting.general_ledger.codes import STANDARD_ACCOUNTS
from accounting.general_ledger.formats.batch import Batch, Line, Transaction
from core.money import to_major


def write_hledger(batch: Batch) -> bytes:
    """A semicolon would begin a comment, in which brackets can change a date."""
    blocks = [
        "\n".join([f"{one.day} * ({one.number}) {_printable(one.text).replace(';', ',')}", *_postings(one)])
        for one in batch.transactions
    ]
    return _file(blocks)


def write_beancount(batch: Batch) -> bytes:
    accounts = sorted({_account(line) for one in batch.transactions for line in one.lines})
    blocks = [
        "\n".join([f"{one.day} * {_quoted(one.text)}", f"    number: {_quoted(one.number)}", *_postings(one)])
        for one in batch.transactions
    ]
    return _file(["\n".join(f"{batch.first} open {account}" for account in accounts), *blocks])


def _file(blocks: list[str]) -> bytes:
    return "".join(f"{block}\n\n" for block in blocks).encode()


def _postings(one: Transaction) -> list[str]:
    return [
        f"    {_account(line):<60}  {to_major(line.amount, one.currency):>14f} {one.currency}" for line in one.lines
    ]


def _account(line: Line) -> str:
    """A part of a name is letters and digits, and begins with a capital or a digit."""
    holder = "".join(
        word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", unicodedata.normalize("NFC", line.holder))
    )
    holder = holder if not holder or holder[0].isupper() or holder[0].isdigit() else f"Of{holder}"
    return ":".join(filter(None, [STANDARD_ACCOUNTS[line.account].name, holder]))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _quoted(text: str) -> str:
    return '"' + _printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

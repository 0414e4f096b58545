"""The process that `isolation` starts. At a limit it ends without a word, and its parent says so."""

import os
import resource
import sys
import traceback
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from core.tables.errors import UnreadableFile
from reconciliation.formats.document import BankFile
from reconciliation.formats.isolation import Frame, Request
from reconciliation.formats.reading import read_file

ROWS_AT_ONCE = 2_000

_encode = msgspec.msgpack.Encoder(enc_hook=str).encode  # A workbook's numeric cell is a subclass of `str`.


def main() -> None:
    request = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Request)
    limits = {resource.RLIMIT_AS: request.megabytes * 10**6, resource.RLIMIT_CPU: request.seconds}
    for kind, most in (limits | {resource.RLIMIT_CORE: 0}).items():
        with suppress(ValueError):  # It is lower already, or this is macOS, which cannot cap memory.
            resource.setrlimit(kind, (most, most))
    try:
        _read(request)
    except UnreadableFile as refusal:
        _send("refusal", getattr(refusal, "table", None), text=str(refusal))
    except MemoryError:
        os._exit(1)
    except Exception:
        _send("crash", text=traceback.format_exc())


def _read(request: Request) -> None:
    file = read_file(
        Path(os.fsdecode(request.path)),
        request.options,
        progress=lambda fraction: _send("progress", fraction=fraction),
        layouts=request.layouts,
        defaults=request.defaults,
    )
    if isinstance(file, BankFile):
        _send("bank", file)
        return
    _send("report", (file.content, getattr(file, "table", None)), text=file.format)
    rows = iter(file.rows)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        _send("rows", batch)
    _send("end", file.omissions)


def _send(kind: Any, body: object = None, **details: Any) -> None:
    data = _encode(Frame(kind, body=msgspec.Raw(_encode(body)), **details))
    sys.stdout.buffer.writelines([len(data).to_bytes(4), data])
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()

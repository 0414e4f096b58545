"""Read a file in a child process, under a cap on memory and time, so that no file can take its reader down.

The child is `python -m reconciliation.formats.child`. It is told what to read on its standard input, and answers with
frames on its standard output. A report's rows come in batches while it reads on.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import msgspec

from core.tables.errors import UnreadableFile
from core.tables.omissions import Omissions
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from providers.reports import PaymentRow, PayoutRow, ProviderFile, ReportRow
from reconciliation.formats.document import BankFile, SavedLayout, TableView, UnclearTable
from reconciliation.formats.mapped_reports import MappedReport

LEAST_MEGABYTES, MOST_MEGABYTES, MEMORY_PER_BYTE = 350, 1_000, 100
LEAST_SECONDS, SECONDS_PER_MEGABYTE = 10, 15
ROW_TYPES = {"balance": ReportRow, "payouts": PayoutRow, "payments": PaymentRow}


class Request(msgspec.Struct):
    path: bytes
    options: ReadOptions
    layouts: Sequence[SavedLayout]
    defaults: ReadOptions
    megabytes: int
    seconds: int


class Frame(msgspec.Struct):
    """`body` is a bank's file, a batch of a report's rows, their omissions, or the table that a refusal is about."""

    kind: Literal["progress", "bank", "report", "rows", "end", "refusal", "crash"]
    text: str = ""
    fraction: float = 0
    body: msgspec.Raw = msgspec.Raw(b"\xc0")


@contextmanager
def reading(
    path: Path,
    options: ReadOptions,
    *,
    progress: Progress = None,
    layouts: Sequence[SavedLayout] = (),
    defaults: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
) -> Iterator[BankFile | ProviderFile]:
    """As `read_file`. A provider's rows must be taken within the block."""
    size = path.stat().st_size // 10**6 if path.is_file() else 0
    megabytes = min(LEAST_MEGABYTES + MEMORY_PER_BYTE * size, MOST_MEGABYTES)
    request = Request(bytes(path), options, layouts, defaults, megabytes, LEAST_SECONDS + SECONDS_PER_MEGABYTE * size)
    # It gets none of our secrets, and in a session of its own no Ctrl-C: it ends when we do.
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TMPDIR": os.environ.get("TMPDIR", "")}
    command = [sys.executable, "-P", "-m", "reconciliation.formats.child"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as child:  # type: ignore[call-overload]
        try:
            child.stdin.write(msgspec.msgpack.encode(request))
            child.stdin.close()
            frames = _frames(child.stdout, request, progress)
            first = next(frames)
            if first.kind == "bank":
                yield msgspec.msgpack.decode(first.body, type=BankFile)
            else:
                content, table = msgspec.msgpack.decode(first.body, type=tuple[Any, TableView | None])
                rows = _rows(frames, ROW_TYPES[content], omissions := Omissions())
                parts = {"format": first.text, "content": content, "rows": rows, "omissions": omissions}
                yield MappedReport(**parts, table=table) if table else ProviderFile(**parts)
        finally:
            child.kill()


def _rows(frames: Iterator[Frame], row_type: type, omissions: Omissions) -> Iterator[Any]:
    decoder = msgspec.msgpack.Decoder(list[row_type])  # type: ignore[valid-type]
    while (frame := next(frames)).kind == "rows":
        yield from decoder.decode(frame.body)
    last_word = msgspec.msgpack.decode(frame.body, type=Omissions)
    omissions.rows, omissions.columns = last_word.rows, last_word.columns


def _frames(pipe: IO[bytes], request: Request, progress: Progress) -> Iterator[Frame]:
    while (length := int.from_bytes(pipe.read(4))) and len(data := pipe.read(length)) == length:
        frame = msgspec.msgpack.decode(data, type=Frame)
        match frame.kind:
            case "refusal":
                table = msgspec.msgpack.decode(frame.body, type=TableView | None)
                raise UnclearTable(frame.text, table) if table else UnreadableFile(frame.text)
            case "crash":
                raise RuntimeError(f"The file's reader failed.\n{frame.text}")
            case "progress":
                if progress:
                    progress(frame.fraction)
            case _:
                yield frame
    raise UnreadableFile(
        f"Reading the file takes more than its limit of {request.megabytes:,} MB of memory and {request.seconds:,} "
        "seconds. Export it as CSV, or in shorter periods."
    )

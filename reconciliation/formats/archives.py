"""A zip file of statements, as banks hand out camt: one file for each day."""

import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from core.tables.cells import quote_cell
from core.tables.errors import UnreadableFile
from core.tables.omissions import LeftOut
from providers.reports import ProviderFile
from reconciliation.formats.document import BankFile

MAX_UNPACKED_BYTES = 100_000_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def is_archive(path: Path) -> bool:
    """Of a zip file. A workbook is one too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "xl/workbook.xml", "mimetype"} & set(archive.namelist())
    except _DAMAGE:
        return False


def read_archive(path: Path, read: Callable[[Path], BankFile | ProviderFile]) -> BankFile:
    files, notes = [], []
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UnreadableFile("The archive unpacks to over 100 MB. Export a shorter period.")
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                name = PurePosixPath(member.filename)
                if name.suffix.lower() == ".pdf":
                    notes.append(LeftOut(name.name, "A PDF"))
                elif not member.is_dir() and not name.name.startswith("."):
                    (unpacked := Path(folder, "member")).write_bytes(archive.read(member))
                    files.append(_member(name.name, unpacked, read))
    except _DAMAGE:
        raise UnreadableFile("The archive is damaged or has a password. Unpack it, or download it again.") from None
    if not files:
        raise UnreadableFile("The archive holds no statement. Download it again.")
    return replace(
        files[0],
        statements=[statement for file in files for statement in file.statements],
        notes=[*notes, *(note for file in files for note in file.notes)],
        doubts=list(dict.fromkeys(doubt for file in files for doubt in file.doubts)),
    )


def _member(name: str, path: Path, read: Callable[[Path], BankFile | ProviderFile]) -> BankFile:
    try:
        if is_archive(path) or not isinstance(file := read(path), BankFile):
            raise UnreadableFile("it is not a bank statement. Unpack the archive, and import its files one by one.")
    except UnreadableFile as error:
        error.args = (f"In {quote_cell(name)}: {error}",)
        raise
    return file

"""The watched folder. Each account has a subfolder, named by its id or its name."""

import time
from pathlib import Path

from django.conf import settings
from django.db import transaction

from access.audit import Actor
from core import alerts, sql
from core.errors import Refusal
from reconciliation.accounts import find_any_account
from reconciliation.intake import files

FOLDER = Actor("the watched folder")
STUCK = "inbox_stuck"
# A file that is younger may still be being written.
SETTLED_SECONDS = 30
UNFINISHED = (".tmp", ".part", ".filepart", ".crdownload")


def collect() -> None:
    """A file is moved to `imported/` only after it is safe in the database. Taking it twice adds nothing."""
    if not settings.INBOX:
        return
    inbox = Path(settings.INBOX)
    for folder in sorted(inbox.glob("[!.]*/")):
        _watch(folder, [problem for path in sorted(folder.glob("[!.]*")) if (problem := _try(path))])
    loose = [path.name for path in sorted(inbox.glob("[!.]*")) if path.is_file()]
    _watch(inbox, [f"Move {name} into a subfolder named after its account." for name in loose])


def _try(path: Path) -> str:
    try:
        if _is_ready(path):
            _take(path)
    except FileNotFoundError:  # Another worker has taken it.
        pass
    except (Refusal, OSError) as error:
        return f"{path.name}: {error}"
    return ""


def _watch(folder: Path, problems: list[str]) -> None:
    subject = str(folder)[-100:]
    if problems:
        title = f"Files in the watched folder {folder.name} are not being imported"
        alerts.raise_alert(STUCK, subject, title=title, advice=problems[0])
    else:
        alerts.resolve(STUCK, subject)


def _take(path: Path) -> None:
    done = path.parent / "imported"
    done.mkdir(exist_ok=True)
    with transaction.atomic():
        if not sql.try_lock_name(f"inbox:{path.parent.name}", idle_seconds=600):
            return  # Another worker is at this folder.
        with path.open("rb") as file:
            source = files.receive(file, path.name, find_any_account(path.parent.name), actor=FOLDER)
    path.rename(done / f"{source.pk}-{path.name[-200:]}")


def _is_ready(path: Path) -> bool:
    is_plain_file = path.is_file() and not path.is_symlink() and path.suffix not in UNFINISHED
    return is_plain_file and time.time() - path.stat().st_mtime > SETTLED_SECONDS

"""Hands a command to Django, and turns the ways in which that cannot start into one line each."""

import os
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from ops.launcher.attachment import attached
from ops.launcher.env_file import read_settings
from ops.launcher.errors import LaunchError
from ops.launcher.instance import ENV_FILE, new_secrets
from ops.launcher.reachability import first_line, require_database

NEED_NO_DATABASE = {"check", "diffsettings", "findstatic", "makemigrations", "spectacular"}
OUTLAST_AN_OUTAGE = {"serve", "worker", "beat"}


def run_management_command(command: str, arguments: list[str]) -> None:
    with ExitStack() as stack:
        if command == "help" or {"-h", "--help"} & set(arguments):
            os.environ.update(new_secrets(), DATABASE_URL="postgresql:///unused", REDIS_URL="unused")
            _load_settings()
        else:
            if (directory := _data_dir()) and command not in NEED_NO_DATABASE:
                stack.enter_context(attached(directory, command))
            _load_settings()
            if command not in NEED_NO_DATABASE | OUTLAST_AN_OUTAGE:
                require_database(os.environ["DATABASE_URL"])
        try:
            execute_from_command_line(["tillbook", command, *arguments])
        except OperationalError as error:
            if "--traceback" in arguments:
                raise
            raise LaunchError(f"The database failed: {first_line(error)}") from error


def _data_dir() -> Path | None:
    if not (name := os.environ.get("TILLBOOK_DATA_DIR")):
        return None
    directory = Path(name).expanduser().resolve()
    if not (directory / ENV_FILE).exists():
        raise LaunchError(f"TILLBOOK_DATA_DIR names {directory}, which holds no instance. `tillbook up` makes one.")
    os.environ["TILLBOOK_DATA_DIR"] = str(directory)
    return directory


def _settings_module() -> str:
    """Like any setting, it is taken from the environment, or else from the data directory."""
    module = os.environ.get("DJANGO_SETTINGS_MODULE")
    if not module and (directory := os.environ.get("TILLBOOK_DATA_DIR")):
        module = read_settings(Path(directory) / ENV_FILE).get("DJANGO_SETTINGS_MODULE")
    return module or "config.settings"


def _load_settings() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = module = _settings_module()
    search_path = list(sys.path)
    import_module("config")
    sys.path[:] = search_path  # Celery has put the working directory first, where any `core` would shadow ours.
    try:
        settings.INSTALLED_APPS  # noqa: B018
    except ImproperlyConfigured as error:
        raise LaunchError(f"{error}, or set TILLBOOK_DATA_DIR to the data directory of an instance.") from error
    except ModuleNotFoundError as error:
        raise LaunchError(f"The settings {module} cannot be loaded: {error}. Install it, or set PYTHONPATH.") from error
    except ValueError as error:
        raise LaunchError(f"A setting in the environment has the wrong form: {error}") from error

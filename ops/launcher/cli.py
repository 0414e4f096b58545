"""Routes the `tillbook` command line. Each branch imports what it needs, so that help is instant."""

import argparse
import os
import signal
import sys
from importlib.metadata import version
from pathlib import Path

from ops.launcher.arguments import add_web_options
from ops.launcher.command_list import overview
from ops.launcher.errors import LaunchError
from ops.launcher.secret_files import read_secret_files
from providers.plugins import PluginError

LAUNCHERS = {
    "demo": "Run everything, with a sandbox provider, three merchants and a login for each role.",
    "up": "Run the web server, workers and scheduler, and by default a private PostgreSQL and Redis.",
}
INSPECT = "Show what a provider's report or a bank's statement holds, without importing it."
RUN = "Run one of the processes that `up` runs, for a supervisor of your own."
DEFAULT_DATA_DIRS = {"demo": ".tillbook-demo", "up": ".tillbook"}


def run(arguments: list[str]) -> int:
    try:
        read_secret_files(os.environ)
        return _route(arguments)
    except (LaunchError, PluginError, PermissionError, FileExistsError, NotADirectoryError) as error:
        print(f"tillbook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _route(arguments: list[str]) -> int:
    match arguments:
        case [] | ["-h" | "--help", *_]:
            print(overview({**LAUNCHERS, "run": RUN, "inspect": INSPECT}))
        case ["--version" | "version"]:
            print(f"tillbook {version('tillbook')}")
        case ["help", command] if command in LAUNCHERS:
            _parser(command).print_help()
        case ["help", "inspect" | "run" as command]:
            return _route([command, "--help"])
        case ["run", *rest]:
            return _route(_process_command(rest))
        case ["inspect", *rest]:
            from reconciliation.inspection import inspect

            return inspect(rest, INSPECT)
        case [command, *rest] if command in LAUNCHERS:
            options = _parser(command).parse_args(rest)
            from ops.launcher.launch import Options, launch

            launch(Options(command, **vars(options)))
        case [command, *rest]:
            from ops.launcher.management import run_management_command

            run_management_command(command, rest)
    return 0


def _process_command(arguments: list[str]) -> list[str]:
    from ops.launcher.children import PROCESSES

    parser = argparse.ArgumentParser(prog="tillbook run", description=RUN)
    parser.add_argument("process", choices=PROCESSES)
    parser.add_argument("options", nargs="*", default=[], help="added to the process's own, which they override")
    return [*PROCESSES[parser.parse_args(arguments[:1]).process], *arguments[1:]]


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"tillbook {command}", description=LAUNCHERS[command])
    parser.add_argument(
        "--data-dir",
        type=lambda name: Path(name).expanduser().resolve(),
        default=os.environ.get("TILLBOOK_DATA_DIR") or DEFAULT_DATA_DIRS[command],
        help=f"where data, secrets and logs are kept (default: $TILLBOOK_DATA_DIR, or {DEFAULT_DATA_DIRS[command]})",
    )
    add_web_options(parser)
    if command == "demo":
        parser.add_argument("--empty", action="store_true", help="make no sample history")
    return parser

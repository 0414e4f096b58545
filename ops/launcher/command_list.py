"""What bare `tillbook` prints. The commands' source is read and not imported, since importing takes settings."""

import ast
from collections.abc import Mapping
from pathlib import Path

from ops.launcher.interpreter import CODE_ROOT

APPS = ("access", "backoffice", "core", "ledger", "ops", "payments", "providers", "reconciliation", "webhooks")
FROM_DJANGO = {
    "createsuperuser": "Make a login with every permission.",
    "migrate": "Bring the database's tables up to date.",
}
CLOSING = """\
`tillbook COMMAND --help` gives a command's options, and `tillbook help` lists Django's commands too.
With TILLBOOK_DATA_DIR=D, a command works on the instance in D."""


def overview(launchers: Mapping[str, str]) -> str:
    paths = (path for app in APPS for path in (CODE_ROOT / app / "management" / "commands").glob("[!_]*.py"))
    commands = {**launchers, **dict(sorted(({path.stem: _summary(path) for path in paths} | FROM_DJANGO).items()))}
    width = max(map(len, commands))
    rows = [f"  {name:<{width}}  {summary}" for name, summary in commands.items()]
    return "\n".join(["usage: tillbook COMMAND [OPTIONS]", "", *rows, "", CLOSING])


def _summary(path: Path) -> str:
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text.split(". ")[0].rstrip(".") + "."
    return ""

"""What the commands share: a refusal is one line and exit status 1, and secrets stay off the command line."""

import os
import sys
from getpass import getpass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db.models import Q

from access.models import Merchant
from core.control_characters import spelled_out
from core.errors import Refusal
from core.secrets import Secret


class TillbookCommand(BaseCommand):
    requires_system_checks = ()

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stdout.style_func = spelled_out  # Django applies it only on a terminal.
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(spelled_out(str(refusal))) from None
        except ValidationError as error:
            by_field = error.message_dict if hasattr(error, "error_dict") else {"__all__": error.messages}
            lines = [f"{name}: {' '.join(texts)}".removeprefix("__all__: ") for name, texts in by_field.items()]
            raise CommandError(spelled_out(" ".join(lines))) from None


def find_merchant(name_or_id: str) -> Merchant:
    if merchant := Merchant.objects.filter(Q(pk=name_or_id) | Q(name=name_or_id)).first():
        return merchant
    known = ", ".join(Merchant.objects.values_list("name", flat=True)) or "none"
    raise Refusal(f"There is no merchant “{name_or_id}”. Merchants: {known}.")


def read_secret(variable: str, prompt: str) -> Secret | None:
    """An argument would show in the process list and the shell's history."""
    text = os.environ.get(variable) or (getpass(f"{prompt}: ") if sys.stdin.isatty() else "")
    return Secret(text.strip()) if text.strip() else None

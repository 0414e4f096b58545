from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from access.audit import COMMAND_LINE
from access.models import Staff
from backoffice.login import accounts
from core.errors import Refusal
from ops.commands import TillbookCommand, read_secret


class Command(TillbookCommand):
    help = "Unlock a staff member and reset their two-factor login, so that they set it up again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--unlock-only", action="store_true", help="keep their two-factor login")
        parser.add_argument(
            "--new-password", action="store_true", help="also set a password, from TILLBOOK_PASSWORD or a prompt"
        )
        parser.add_argument("--reason", default="", help="kept in the audit trail")

    def handle(self, *args: Any, username: str, unlock_only: bool, new_password: bool, **options: Any) -> None:
        staff = Staff.objects.filter(username=username).first()
        if staff is None:
            raise Refusal(f"There is no staff member “{username}”.")
        password = read_secret("TILLBOOK_PASSWORD", "New password") if new_password else None
        if new_password and password is None:
            raise Refusal("Give the password in TILLBOOK_PASSWORD, or run this in a terminal to be asked for it.")
        with transaction.atomic():
            if password:
                accounts.set_password(staff, password=password, actor=COMMAND_LINE, reason=options["reason"])
            reset = accounts.unlock if unlock_only else accounts.reset_second_factor
            reset(staff, actor=COMMAND_LINE, reason=options["reason"])
        self.stdout.write(f"Unlocked {staff}{'' if unlock_only else ' and reset their two-factor login'}.")
        if not staff.is_active:
            self.stderr.write(f"{staff} is inactive, and cannot log in until an administrator changes that.")

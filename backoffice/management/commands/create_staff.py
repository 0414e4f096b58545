from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import Group

from access.audit import COMMAND_LINE
from backoffice.login.accounts import create_staff
from core.errors import Refusal
from ops.commands import TillbookCommand, find_merchant, read_secret


class Command(TillbookCommand):
    help = "Add a staff member. The password comes from TILLBOOK_PASSWORD or a prompt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--role", action="extend", nargs="+", default=[], help="one or more, such as finance")
        parser.add_argument("--merchant", action="append", default=[], help="limit them to it; repeat for several")
        parser.add_argument("--email", default="", help="where they are told that a refund of theirs failed")
        parser.add_argument("--superuser", action="store_true", help="give every permission")
        parser.add_argument("--reason", default="", help="kept in the audit trail")

    def handle(self, *args: Any, username: str, role: list[str], merchant: list[str], **options: Any) -> None:
        known = {group.name: group for group in Group.objects.order_by("name")}
        if unknown := [name for name in role if name not in known]:
            raise Refusal(f"There is no role “{unknown[0]}”. Roles: {', '.join(known)}.")
        if not role and not options["superuser"]:
            raise Refusal(f"Give at least one --role. Roles: {', '.join(known)}.")
        merchants = [find_merchant(name) for name in merchant]
        password = read_secret("TILLBOOK_PASSWORD", "Password")
        if password is None:
            raise Refusal("Give the password in TILLBOOK_PASSWORD, or run this in a terminal to be asked for it.")
        staff = create_staff(
            username,
            password=password,
            roles=[known[name] for name in role],
            all_merchants=not merchants,
            merchants=merchants,
            superuser=options["superuser"],
            email=options["email"],
            actor=COMMAND_LINE,
            reason=options["reason"],
        )
        self.stdout.write(f"Added {staff}.")

from argparse import ArgumentParser
from typing import Any

from ops.buyers.finding import Buyer
from ops.commands import TillbookCommand, find_merchant


class BuyerCommand(TillbookCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("merchant", help="its name or id")
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--customer-id", default="", help="exactly as the storefront gave it")
        who.add_argument("--email", default="", help="in any case")
        parser.add_argument("--reason", required=True, help="kept in the audit trail")

    def buyer(self, options: dict[str, Any]) -> Buyer:
        return Buyer(find_merchant(options["merchant"]), options["customer_id"], options["email"].strip())

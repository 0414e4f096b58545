import json
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from core.errors import Refusal
from ops.commands import TillbookCommand
from ops.demo.fixtures import connect_shop
from ops.demo.history import prepare_demo


class Command(TillbookCommand):
    help = "Make the demo's merchants, logins and sample history. `tillbook demo` runs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--sandbox-url", required=True)
        parser.add_argument("--shop-url", required=True)
        parser.add_argument("--empty", action="store_true", help="make no sample history")

    def handle(self, *args: Any, sandbox_url: str, shop_url: str, empty: bool, **options: Any) -> None:
        if not settings.DEMO:
            raise Refusal("This instance is not a demo.")
        credentials = prepare_demo(sandbox_url, empty=empty)
        self.stdout.write(json.dumps(credentials | {"shop": connect_shop(shop_url)}))

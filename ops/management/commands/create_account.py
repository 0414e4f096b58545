from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from access.audit import COMMAND_LINE
from core.errors import Refusal
from ops import following
from ops.account_changes import try_credentials
from ops.commands import TillbookCommand, find_merchant, read_secret
from providers.accounts import check_account, save_account, webhook_url
from providers.capabilities import PaymentMethod
from providers.models import ProviderAccount
from providers.registry import adapter_class
from reconciliation.opening import can_work_out


class Command(TillbookCommand):
    help = (
        "Create a provider account, and print its id. The credentials are read from PROVIDER_API_KEY and "
        "PROVIDER_WEBHOOK_SECRET, or are asked for."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("merchant", help="its name or id")
        parser.add_argument("provider", choices=settings.PROVIDER_ADAPTERS)
        parser.add_argument("--name", help="(default: the provider's and the merchant's)")
        parser.add_argument("--follow", action="store_true", help="book the payments that another system makes")
        parser.add_argument(
            "--since", type=date.fromisoformat, metavar="DAY", help="with --follow: load the history from this day"
        )
        parser.add_argument("--order-field", default="", help="with --follow: such as metadata.order_id")
        parser.add_argument("--order-pattern", default="", help="with --follow: such as '* - Order {order}'")
        parser.add_argument("--sandbox-url", default="", help="call this sandbox, not the provider")
        parser.add_argument("--requests-per-second", type=int)
        parser.add_argument("--priority", type=int, default=1, help="accounts are tried from the lowest up")
        parser.add_argument("--currency", action="append", default=[], help="repeat for several (default: all)")
        parser.add_argument(
            "--method", action="append", choices=PaymentMethod.values, help="repeat for several (default: card)"
        )
        parser.add_argument(
            "--option", action="append", default=[], metavar="NAME=VALUE", help="such as merchant_account"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        merchant = find_merchant(options["merchant"])
        adapter = adapter_class(options["provider"])
        account = ProviderAccount(
            merchant=merchant,
            provider=options["provider"],
            name=options["name"] or f"{adapter.label} ({merchant})"[:100],
            api_key=read_secret("PROVIDER_API_KEY", adapter.key_label) if adapter.key_label else None,
            webhook_secret=read_secret("PROVIDER_WEBHOOK_SECRET", f"{label}, if you have it yet")
            if (label := adapter.webhook_secret_label)
            else None,
            follows=options["follow"] or not adapter.takes_payments,
            order_pattern=options["order_pattern"],
            api_url=options["sandbox_url"],
            requests_per_second=options["requests_per_second"],
            priority=options["priority"],
            currencies=options["currency"],
            methods=options["method"] or ["card"],
        )
        known = adapter.settings
        for option in options["option"]:
            name, _, value = option.partition("=")
            if name not in known or known[name].secret:
                plain = ", ".join(name for name, setting in known.items() if not setting.secret) or "none"
                raise Refusal(f"“{name}” is not an option of this provider. Its options: {plain}.")
            account.options[name] = value
        for name, setting in known.items():
            if setting.secret and (secret := read_secret(f"PROVIDER_{name.upper()}", setting.label)):
                account.set_secret_option(name, secret)
        if account.follows:
            self._follow(account, options["order_field"] or adapter.line_fields[0], options["since"])
        elif options["since"] or options["order_field"] or options["order_pattern"]:
            raise Refusal("--since, --order-field and --order-pattern go with --follow.")
        else:
            save_account(account, actor=COMMAND_LINE)
        if adapter.webhook_secret_label:
            self.stderr.write(f"Have the provider send its webhooks to {webhook_url(account)}", style_func=str)
        self.stdout.write(account.pk)

    def _follow(self, account: ProviderAccount, order_field: str, since: date | None) -> None:
        """It takes payments too, unless its key may only read."""
        account.order_field, account.active = order_field, False
        check_account(account)
        trial = try_credentials(account, None)
        account.identity, account.read_only, account.active = trial.identity, trial.read_only, not trial.read_only
        with transaction.atomic():
            save_account(account, actor=COMMAND_LINE)
            if since or can_work_out(account):
                today = timezone.now().astimezone(account.merchant.zone).date()
                following.load_history(account, since or today, actor=COMMAND_LINE)

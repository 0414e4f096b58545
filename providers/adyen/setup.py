"""Check an account's credentials."""

import re
from collections.abc import Iterator

from django.core.exceptions import ValidationError

from core.ids import new_id
from providers.adapter import Reply, Result, SetupCheck
from providers.adyen import client
from providers.models import ProviderAccount

# The key is known, and lacks the role for this call.
NOT_ALLOWED = ("adyen_010",)


def check_credentials(account: ProviderAccount) -> None:
    options = account.options
    if not account.api_key or not re.fullmatch(r"[!-~]+", account.api_key.reveal()):
        raise ValidationError("An Adyen account needs an API key, without spaces.")
    if not options.get("merchant_account"):
        raise ValidationError("An Adyen account needs its merchant_account.")
    if account.livemode and not re.fullmatch(r"[A-Za-z0-9-]+", options.get("live_prefix", "")):
        raise ValidationError("A live Adyen account needs its live_prefix, such as 1797a841fbb37ca7-AdyenDemo.")
    if not re.fullmatch(r"([a-z0-9-]+\.)+adyen(payments)?\.com|", options.get("report_host", "")):
        raise ValidationError("The report_host must be a host name under adyen.com.")
    if account.webhook_secret and not re.fullmatch(r"([0-9A-Fa-f]{2})+", account.webhook_secret.reveal()):
        raise ValidationError("Adyen's webhook secret is the HMAC key, in hexadecimal.")


def check_setup(account: ProviderAccount) -> Iterator[SetupCheck]:
    """The Checkout API cannot show the webhook's configuration. A test payment proves that."""
    reply = _try_key(account)
    if reply.result is Result.ANSWERED:
        yield SetupCheck(True, "Adyen accepts the key for this merchant account.")
    elif reply.code in NOT_ALLOWED and not account.active:
        yield SetupCheck(True, "Adyen knows the key, which may not use payments. The first report will try it.")
    else:
        yield SetupCheck(False, reply.note)
    if not (account.webhook_secret and account.secret_option("webhook_password")):
        yield SetupCheck(False, "Without both the HMAC key and the webhook password, every webhook is refused.")


def may_write(account: ProviderAccount) -> bool:
    return _try_key(account).code not in NOT_ALLOWED


def _try_key(account: ProviderAccount) -> Reply:
    body = {"merchantAccount": account.options["merchant_account"]}
    return client.call(account, "/paymentMethods", new_id("chk"), body, lambda _: ())

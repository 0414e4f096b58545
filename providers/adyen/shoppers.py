"""What Adyen is told about the buyer."""

import hmac
import re
from urllib.parse import urlsplit

from providers.adapter import Instruction
from providers.adyen.client import Json
from providers.models import ProviderAccount

SHORTEST_REFERENCE = 3
# Adyen forbids personal data in a shopper's reference. An id with an @, a space or an accent may be an email or a name.
IMPERSONAL = re.compile(r"[!-?A-~]+")


def reference(account: ProviderAccount, instruction: Instruction, *, has_stored_card: bool) -> str:
    """A stored card is found only under the reference that Adyen already has for it, so any that it takes is kept."""
    given = instruction.customer_id
    is_usable = len(given) >= SHORTEST_REFERENCE and (
        given.isprintable() if has_stored_card else IMPERSONAL.fullmatch(given)
    )
    if instruction.provider_customer_id or is_usable or not given:
        return instruction.provider_customer_id or given
    return "customer_" + hmac.digest(account.merchant_id.encode(), given.encode(), "sha256").hex()[:32]


def browser(instruction: Instruction) -> Json:
    """Without these, Adyen refuses a card whose bank wants a challenge."""
    browser, site = instruction.browser, urlsplit(instruction.return_url.reveal() if instruction.return_url else "")
    return {
        "channel": "Web",
        "origin": f"{site.scheme}://{site.netloc}",
        "shopperIP": browser.ip_address,
        "browserInfo": {
            "userAgent": browser.user_agent,
            "acceptHeader": browser.accept_header,
            "language": browser.language,
            "colorDepth": browser.color_depth,
            "screenWidth": browser.screen_width,
            "screenHeight": browser.screen_height,
            "timeZoneOffset": browser.time_zone_offset,
            "javaEnabled": False,
        },
    }

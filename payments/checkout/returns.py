import json
from collections.abc import Mapping

from core.secrets import Secret
from payments.calls.instructions import checkout_end
from payments.changes import changing
from payments.models import Kind
from providers.registry import adapter_class

MOST_CHARACTERS = 20_000


def note_return(payment_id: str, query: Mapping[str, object]) -> None:
    """A buyer's return is a reason to ask the provider now. What it brings is at most handed on, never believed."""
    with changing(payment_id) as change:
        for authorization in change.open_of_kind(Kind.AUTHORIZE):
            name = adapter_class(change.account.provider).return_parameter
            if name and (brought := str(query.get(name, ""))[:MOST_CHARACTERS]):
                change.payment.returned = Secret(brought)
            change.wake(authorization)


def note_confirmation(payment_id: str, headers: Mapping[str, str]) -> None:
    """The buyer is here now, so the charge that their bank refused without them is sent again."""
    language = headers.get("Accept-Language", "").partition(",")[0].partition(";")[0][:35]
    browser = {"user_agent": headers.get("User-Agent"), "accept_header": headers.get("Accept"), "language": language}
    with changing(payment_id) as change:
        payment = change.payment
        if not payment.awaits_confirmation or (payment.saved_method and payment.saved_method.removed_at):
            return
        for authorization in change.open_of_kind(Kind.AUTHORIZE):
            if not authorization.giving_up:
                payment.awaits_confirmation, payment.checkout_expires_at = False, checkout_end(change)
                payment.browser = Secret(json.dumps({name: text[:2048] for name, text in browser.items() if text}))
                change.wake(authorization)

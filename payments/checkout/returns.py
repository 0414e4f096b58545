from collections.abc import Mapping

from core.secrets import Secret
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

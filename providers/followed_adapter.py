"""The base for a provider whose payments are only followed. It takes none through Tillbook's API."""

from core.secrets import Secret
from providers.adapter import Adapter, Instruction, Reply, Result
from providers.capabilities import WITHOUT_HOLD

METHODS = {"card": WITHOUT_HOLD}


class FollowedAdapter(Adapter):
    """It overrides `send` if it can refund, and the two lookups if it has them."""

    takes_payments = False

    def owns_token(self, token: Secret) -> bool:
        return False

    def prepare(self, instruction: Instruction) -> Reply:
        return self._refusal()

    def send(self, instruction: Instruction) -> Reply:
        return self._refusal()

    def void(self, instruction: Instruction) -> Reply:
        return self._refusal()

    def look_up(self, instruction: Instruction) -> Reply:
        return Reply(Result.ANSWERED)

    def fetch_payment(self, payment_reference: str) -> Reply:
        return Reply(Result.ANSWERED)

    def _refusal(self) -> Reply:
        return Reply(Result.REFUSED, note=f"Tillbook only follows {self.account}.", code="followed")

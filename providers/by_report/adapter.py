from collections.abc import Iterator, Mapping
from datetime import timedelta

from core.secrets import Secret
from providers.adapter import BadWebhook, SetupCheck, WebhookEvent
from providers.capabilities import Capabilities
from providers.evidence import Evidence
from providers.followed_adapter import METHODS, FollowedAdapter
from providers.units import Units


class ReportAdapter(FollowedAdapter):
    label = "Another provider"
    capabilities = Capabilities(methods=METHODS, keys_last=timedelta(), lookup=False, retries_reversals=False)
    units = Units(label, exponents={})
    key_label, webhook_secret_label, needs_key = "", "", False
    maps_reports = True

    @property
    def name_at_bank(self) -> str:
        return self.account.name

    def check_credentials(self) -> None:
        pass

    def check_setup(self, webhook_url: str) -> Iterator[SetupCheck]:
        yield SetupCheck(True, "It needs no key, and is followed by the reports that you upload.")

    def may_write(self) -> bool:
        return False

    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[WebhookEvent]:
        raise BadWebhook("This account takes no webhooks.")

    def read_webhook_event(self, payload: Secret) -> tuple[Evidence, ...]:
        return ()

"""What Tillbook asks of a provider. An adapter translates, and decides nothing: it never touches the database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any, ClassVar

from django.db import models

from core.secrets import Secret
from providers.capabilities import Capabilities, PaymentMethod, Usage
from providers.evidence import Evidence, SavedToken, Stage, Subject, Verdict
from providers.following import OrderField
from providers.models import ProviderAccount
from providers.reports import Category, Purpose, ReportSource
from providers.units import Units


@dataclass(frozen=True, kw_only=True)
class Browser:
    """What 3D Secure asks about the buyer's browser. The defaults stand in for what a storefront leaves out."""

    user_agent: str = "Mozilla/5.0"
    accept_header: str = "*/*"
    language: str = "en"
    color_depth: int = 24
    screen_width: int = 1920
    screen_height: int = 1080
    time_zone_offset: int = 0
    ip_address: str = ""


@dataclass(frozen=True)
class OrderLine:
    """`unit_amount` is with tax."""

    name: str
    quantity: int
    unit_amount: int


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """One operation as a provider needs to know it. The same operation always gives the same request."""

    subject: Subject
    operation_id: str
    key: str
    payment_id: str
    order_id: str
    amount: int
    currency: str
    payment_reference: str = ""
    checkout_reference: str = ""
    reference: str = ""
    payment_method: Secret | None = None
    customer_id: str = ""
    provider_customer_id: str = ""
    customer_email: str = ""
    description: str = ""
    return_url: Secret | None = None
    returned: Secret | None = None
    expires_at: datetime | None = None
    browser: Browser = field(default=Browser(), repr=False)
    # Of an authorization: take the money in the same call. The capture's evidence then has this `operation_id`.
    capture_at_once: bool = False
    # Of an authorization: those that the hosted page offers, or the one of the token.
    methods: Sequence[str] = (PaymentMethod.CARD,)
    # They add up to `amount`. A capture or a refund has them if its method needs them.
    order_lines: Sequence[OrderLine] = ()
    customer_country: str = ""
    # Have the provider keep what the buyer pays with, and give it as `Evidence.saved`.
    save_method: bool = False
    usage: str = Usage.BUYER_PRESENT


class Result(models.TextChoices):
    """What became of one call, apart from any evidence that it brought."""

    ANSWERED = "answered", "Answered"
    REFUSED = "refused", "Refused"
    NOT_EXECUTED = "not_executed", "Not carried out"
    UNAUTHORIZED = "unauthorized", "Credentials refused"
    UNKNOWN = "unknown", "Outcome unknown"
    STUCK = "stuck", "Outcome unknown, and repeating it only repeats the error"


@dataclass(frozen=True)
class Reply:
    result: Result
    evidence: tuple[Evidence, ...] = ()
    note: str = ""
    code: str = ""
    digest: str = ""


@dataclass(frozen=True)
class WebhookEvent:
    """One event out of a verified webhook. `key` is the same on every delivery of that event."""

    key: str
    type: str
    payload: Secret


@dataclass(frozen=True)
class SetupCheck:
    """One line of what `check_provider` prints."""

    ok: bool
    text: str


@dataclass(frozen=True)
class Setting:
    """A field of an account, such as a merchant code. It is in `account.options`, or else `account.secret_option`."""

    label: str
    secret: bool = False


class BadWebhook(Exception):
    """Not provably from the provider. The message says why, and quotes nothing of the request."""


class WebhookUnverifiable(Exception):
    """What is needed to verify it cannot be had just now. The provider is asked to send it again."""


# Earlier names, which adapters outside this package may use.
Notice = WebhookEvent
Finding = SetupCheck
RENAMED_METHODS = [{"fetch_payment", "survey"}, {"read_webhook_event", "read_notice"}]


class Adapter(ABC):
    label: ClassVar[str]
    capabilities: ClassVar[Capabilities]
    units: ClassVar[Units]
    # A token that any test account authorizes without a challenge, if the provider has one.
    test_token: ClassVar[str] = ""
    # How the tokens begin that all test accounts share, and that so belong to no customer. These are the sandbox's.
    test_token_prefixes: ClassVar[tuple[str, ...]] = ("pm_card_",)
    # What an account needs besides its key and its webhook secret.
    settings: ClassVar[Mapping[str, Setting]] = {}
    # The parameter of a buyer's return that the provider wants back, if any.
    return_parameter: ClassVar[str] = ""

    # By label, what to enter at the provider beside the webhook's address.
    webhook_instructions: ClassVar[Mapping[str, str]] = {}
    # The body of the answer to a webhook that was stored.
    webhook_response: ClassVar[str] = "[accepted]"
    # What report lines of the category `other` are booked as. Each value is line types, separated by spaces.
    line_purposes: ClassVar[Mapping[Purpose | Category, str]] = {}
    # A word in the type of each line that is one of several installments of a capture or refund, if there are such.
    installment_marker: ClassVar[str] = ""
    # A sentence, without its full stop, on where else to look for an operation that is in no report.
    unreported_advice: ClassVar[str] = ""

    # If not, its accounts are always followed.
    takes_payments: ClassVar[bool] = True
    # What the account's form calls the two secrets. Without a label, the form leaves the field out.
    key_label: ClassVar[str] = "API key"
    webhook_secret_label: ClassVar[str] = "Webhook secret"
    # Whether an account is of no use without a key. If not, it can be followed by its files alone.
    needs_key: ClassVar[bool] = True
    # Whether its reports have no fixed layout, so that a person maps their columns.
    maps_reports: ClassVar[bool] = False
    # The names in `Sale.fields` of a report line's `order_id`, where the order is looked for at first, and description.
    line_fields: ClassVar[tuple[str, str]] = ("order", "description")
    # By shop system, where its plug-in puts the order number.
    order_presets: ClassVar[Mapping[str, OrderField]] = {}
    # Whether its signature leaves a webhook's body open to change, so that only `read_back` is believed.
    reads_webhooks_back: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """An adapter may define, and call, a renamed method by either name."""
        super().__init_subclass__(**kwargs)
        for names in RENAMED_METHODS:
            owner = next(base for base in cls.__mro__ if names & vars(base).keys())
            if owner is not Adapter:
                for missing in names - vars(owner).keys():
                    [defined] = names - {missing}
                    setattr(cls, missing, vars(owner)[defined])

    def __init__(self, account: ProviderAccount) -> None:
        self.account = account

    @abstractmethod
    def check_credentials(self) -> None:
        """Raise `ValidationError` for credentials that cannot be right. Calls nobody."""

    @abstractmethod
    def check_setup(self, webhook_url: str) -> Iterator[SetupCheck]:
        """Try the credentials and the configuration, moving no money. Yield first whether the key works."""

    def fetch_identity(self) -> str:
        """The provider's own name for the account that the credentials lead to. Empty if it cannot be told."""
        return ""

    def may_write(self) -> bool:
        """Whether the key may refund, found out without moving money. True if that cannot be told."""
        return True

    @abstractmethod
    def owns_token(self, token: Secret) -> bool:
        """Whether it has the shape of this provider's tokens."""

    def is_test_token(self, token: Secret) -> bool:
        """One of the names that everybody's test accounts share."""
        name = token.reveal()
        return not self.account.livemode and (name == self.test_token or name.startswith(self.test_token_prefixes))

    def token_for_setup_check(self) -> str:
        """What `check_provider` pays with. The sandbox takes the same names for every provider."""
        return self.test_token or ("pm_card_visa" if self.account.api_url else "")

    @abstractmethod
    def prepare(self, instruction: Instruction) -> Reply:
        """Make what an authorization needs first, such as a hosted page. Moves no money, so any key is safe."""

    def needs_preparing(self, instruction: Instruction) -> bool:
        return instruction.payment_method is None and not instruction.checkout_reference

    @abstractmethod
    def send(self, instruction: Instruction) -> Reply:
        """Authorize a token, capture or refund."""

    @abstractmethod
    def void(self, instruction: Instruction) -> Reply:
        """End the payment for good, whether it is authorized yet or not."""

    def can_look_up(self, instruction: Instruction) -> bool:
        return self.capabilities.lookup

    @abstractmethod
    def look_up(self, instruction: Instruction) -> Reply:
        """Read what became of one operation. Finding nothing is no evidence."""

    @abstractmethod
    def fetch_payment(self, payment_reference: str) -> Reply:
        """Read everything that has happened to a payment."""

    @abstractmethod
    def verify_webhook(self, headers: Mapping[str, str], body: bytes) -> list[WebhookEvent]:
        """Raise `BadWebhook` unless the current or the previous secret signed it."""

    @abstractmethod
    def read_webhook_event(self, payload: Secret) -> tuple[Evidence, ...]:
        """Empty for an event that says nothing about a payment."""

    def read_back(self, payload: Secret) -> Reply:
        """Read from the provider the object that this event is about. See `reads_webhooks_back`."""
        raise NotImplementedError

    def remove_saved(self, saved: SavedToken, key: str) -> Reply:
        """Have the provider forget it. A refusal is taken to mean that it has."""
        raise NotImplementedError

    def check_reference(self, subject: Subject, reference: str) -> str:
        """Why this cannot be the provider's id of such an operation, or nothing if it can."""
        return ""

    def dispute_url(self, reference: str, payment_reference: str) -> str:
        """The provider's page on which evidence is submitted, if it has one. `reference` may be unknown."""
        return ""

    def read_dispute_line(self, type: str, gross: int) -> tuple[Stage, Verdict]:
        """What a report's chargeback line of this type and signed amount says of its dispute."""
        return Stage.CHARGEBACK, Verdict.NOTED if gross < 0 else Verdict.PENDING

    def payout_named_in(self, reference: str) -> str:
        """The `reference` or `bank_reference` of the payout or top-up that a report line's reference names, if any."""
        return ""

    def reports(self) -> ReportSource | None:
        """None if its reports come only as files."""
        return None

    def fetch_balance(self) -> dict[str, int] | None:
        """By currency, pending and available together. None if it cannot be read. May raise `ReportsUnavailable`."""
        return None

    def announced_report(self, payload: Secret) -> str:
        """The name of the report that this event says is ready, if it is one that we read."""
        return ""

    def download_report(self, payload: Secret, into: IO[bytes]) -> None:
        """Raise `ReportsUnavailable` if trying again could help, and `Refusal` if not."""
        raise NotImplementedError

    @property
    def name_at_bank(self) -> str:
        return self.label

    @property
    def webhook_secrets(self) -> list[Secret]:
        return [secret for secret in (self.account.webhook_secret, self.account.previous_webhook_secret) if secret]

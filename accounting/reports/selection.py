from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from django.utils.functional import cached_property

from access.models import Merchant
from ledger.months import last_day_of
from providers.models import ProviderAccount

DAY = timedelta(days=1)
# Reports count cards by their brand, and any other method by its name after this mark. `METHOD` is that in SQL.
NOT_A_CARD = ":"
METHOD = f"CASE WHEN payment.method IN ('', 'card') THEN card_brand ELSE '{NOT_A_CARD}' || payment.method END"
# Stands for the method of what belongs to no payment, such as a monthly fee.
NO_PAYMENT = "-"


@dataclass(frozen=True)
class Selection:
    """Days are the merchant's, and both ends count. An empty account or currency means all."""

    merchant: Merchant
    first: date
    last: date
    account_id: str = ""
    currency: str = ""
    method: str | None = None

    @cached_property
    def accounts(self) -> list[ProviderAccount]:
        return [account for account in self.merchant.provider_accounts.all() if self.account_id in ("", account.pk)]

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time.min, self.merchant.zone)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.last + DAY, time.min, self.merchant.zone)

    def has(self, account_id: str, currency: str) -> bool:
        return self.account_id in ("", account_id) and self.currency in ("", currency)

    def before(self) -> "Selection":
        """As many whole months, or else as many days."""
        first = self.first - (self.last + DAY - self.first)
        if self.first.day == 1 and self.last == last_day_of(self.last):
            begins, ends = (12 * day.year + day.month - 1 for day in (self.first, self.last))
            year, month = divmod(begins - (ends - begins + 1), 12)
            first = date(year, month + 1, 1)
        return replace(self, first=first, last=self.first - DAY)

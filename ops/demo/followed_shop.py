"""A shop that has traded through its own plug-ins all along, and whose history Tillbook loads today."""

from collections.abc import Iterator
from datetime import timedelta
from random import Random

from django.utils import timezone

from ops import following
from ops.demo import fixtures, merchants
from ops.demo.catalogue import CURRENCIES, MerchantProfile
from ops.demo.merchants import FIRST_ORDER, acting
from ops.demo.routine import PAYOUT_DAYS, PAYOUT_HOUR
from ops.demo.sandbox import SandboxAccount
from ops.demo.scheduler import Calendar, Script, later, run_jobs
from providers.models import ProviderAccount
from reconciliation.models import BankAccount, BankRule, LineClass
from reconciliation.payouts import other_lines

# So that there is an opening balance to work out.
DAYS_BEFORE_THE_START = 3
RENT = 85_000


class FollowedShop:
    def __init__(self, profile: MerchantProfile, calendar: Calendar) -> None:
        self._profile, self._calendar, self._random = profile, calendar, Random(profile.name)
        self._accounts = [ProviderAccount.objects.get(pk=fixtures.account_id(profile, one)) for one in profile.follows]
        self._sandboxes = [SandboxAccount(account) for account in self._accounts]

    def trading(self) -> Iterator[Script]:
        """Nothing of it reaches Tillbook, as no webhook is set up yet."""
        for number, day in enumerate(range(self._calendar.days, 0, -1)):
            yield self._order(number, day)
        yield self._payouts()

    def load_history(self) -> None:
        merchant, first = self._accounts[0].merchant, self._calendar.start.date()
        for account, sandbox in zip(self._accounts, self._sandboxes, strict=True):
            following.load_history(account, first + timedelta(days=DAYS_BEFORE_THE_START), actor=acting("finance"))
            bank = BankAccount.objects.get(merchant=merchant, name=fixtures.bank_name(self._profile, account.provider))
            merchants.import_statement(sandbox, bank, first, timezone.now().date() - timedelta(days=1))
        other_lines.add_rule(BankRule(merchant=merchant, text="rent", kind=LineClass.NOT_OURS), actor=acting("finance"))
        merchants.reconcile(merchant)
        run_jobs()

    def _order(self, number: int, day: int) -> Script:
        profile, sandbox = self._profile, self._sandboxes[number % len(self._sandboxes)]
        yield self._calendar.ago(day, self._random.uniform(*profile.opening_hours_utc))
        [currency] = self._random.choices(list(profile.currencies), list(profile.currencies.values()))
        price = self._random.choice(list(profile.goods.values())) * CURRENCIES[currency].per_euro
        amount = merchants.round_price(price * self._random.uniform(0.8, 1.3), currency)
        payment = sandbox.sell(amount, currency, f"{profile.order_prefix}-{FIRST_ORDER + number}")
        if number % 9 == 4:
            yield later(days=2)
            sandbox.in_dashboard("refund", payment, amount=amount // 2)

    def _payouts(self) -> Script:
        for day in (day for day in PAYOUT_DAYS if day < self._calendar.days):
            yield self._calendar.ago(day, PAYOUT_HOUR)
            for sandbox in self._sandboxes:
                sandbox.pay_out()
            if day in PAYOUT_DAYS[::4]:
                self._sandboxes[0].plant("unrelated", amount=RENT, text="Workshop rent")

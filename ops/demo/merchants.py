"""One merchant's storefront and staff, acting through the same functions as the API and the admin."""

from datetime import date, timedelta
from io import BytesIO
from itertools import count
from random import Random

from django.utils import timezone

from access.audit import Actor
from access.models import ApiKey, Merchant, Staff
from core.errors import Refusal
from core.secrets import Secret
from ledger import sealing
from ops.demo import fixtures
from ops.demo.catalogue import CURRENCIES, MerchantProfile
from ops.demo.sandbox import GOOD_CARDS, SandboxAccount
from ops.demo.scheduler import run_jobs
from payments.calls import lookups
from payments.checkout.returns import note_return
from payments.commands.creation import NewPayment, create_payment
from payments.models import Payment
from providers.models import ProviderAccount
from reconciliation import runs
from reconciliation.intake import files
from reconciliation.models import BankAccount, Discrepancy, DiscrepancyKind, Import

BUYERS = 60
FIRST_ORDER = 10_001


def staff(role: str) -> Staff:
    return Staff.objects.get(username=role)


def acting(role: str) -> Actor:
    return Actor.of_staff(staff(role))


class DemoMerchant:
    def __init__(self, profile: MerchantProfile) -> None:
        account = ProviderAccount.objects.get(merchant=fixtures.merchant_id(profile))
        self.profile, self.merchant = profile, account.merchant
        self.home_currency = next(iter(profile.currencies))
        self.random = Random(profile.name)
        self.sandbox = SandboxAccount(account)
        self.storefront = Actor.of_key(ApiKey.objects.get(merchant=self.merchant))
        self._order_numbers = count(FIRST_ORDER)
        self._unstated_from: date = self.merchant.created_at.date()

    def sell(self, *, currency: str = "", card: str = "", captures_itself: bool = True, method: str = "") -> Payment:
        """With a `method` other than a card, the buyer pays on the provider's page."""
        currency = currency or self.home_currency
        goods, euros = self.random.choice(list(self.profile.goods.items()))
        price = euros * self.random.uniform(0.8, 1.3) * CURRENCIES[currency].per_euro
        buyer = self.random.randint(1, BUYERS)
        new = NewPayment(
            order_id=f"{self.profile.order_prefix}-{next(self._order_numbers)}",
            amount=round_price(price, currency),
            currency=currency,
            payment_method=None if method else Secret(card or self.random.choice(GOOD_CARDS)),
            offered_methods=[method] if method else None,
            captures_itself=captures_itself,
            customer_id=f"buyer-{buyer}",
            customer_email=f"buyer{buyer}@example.com",
            description=goods,
        )
        payment = create_payment(self.merchant, new, actor=self.storefront).payment
        run_jobs()
        if method:
            payment.refresh_from_db()
            assert payment.action_url
            self.sandbox.pay_on_page(payment.action_url.reveal(), f"pm_{method}")
            note_return(payment.pk, {})
            run_jobs()
        return payment

    def part_of(self, payment: Payment) -> int:
        return round_price(payment.amount * self.random.uniform(0.3, 0.7), payment.currency)

    def hear_of(self, action: str, payment: Payment, reason: str, **details: object) -> None:
        """A provider that can be asked sends no webhooks in the past, which saves time at the start."""
        self.sandbox.in_dashboard(action, payment.pk, **details)
        payment.refresh_from_db()
        if not lookups.why_not_check(payment):
            lookups.request_check(payment.pk, actor=acting("support"), reason=reason)

    def import_statement(self) -> None:
        first, last = self._unstated_from, timezone.now().date() - timedelta(days=1)
        import_statement(self.sandbox, BankAccount.objects.get(merchant=self.merchant), first, last)
        self._unstated_from = last + timedelta(days=1)

    def reconcile(self) -> None:
        reconcile(self.merchant)

    def discrepancy(self, kind: DiscrepancyKind) -> Discrepancy:
        found = Discrepancy.objects.filter(merchant=self.merchant, kind=kind, status=Discrepancy.Status.OPEN)
        return found.latest("created_at")


def import_statement(sandbox: SandboxAccount, bank: BankAccount, first: date, last: date) -> None:
    content, name = BytesIO(sandbox.statement(first, last)), f"camt053-{first}-to-{last}.xml"
    source = files.receive(content, name, bank, actor=acting("finance"), in_background=False)
    files.run_import(source)
    if source.status != Import.Status.IMPORTED:
        raise Refusal(f"The sample statement {name} was refused: {source.message}")


def reconcile(merchant: Merchant) -> None:
    if problems := runs.reconcile(merchant):
        raise Refusal(f"The sample history cannot be reconciled. {problems[0]}")
    sealing.seal_journals()


def round_price(amount: float, currency: str) -> int:
    step = CURRENCIES[currency].step
    return round(amount / step) * step

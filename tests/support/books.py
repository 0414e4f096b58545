"""A finance team's side of a shop: the bank account, the daily files and what reconciliation makes of them."""

from collections import Counter
from io import BytesIO

from django.utils import timezone

from access.audit import SYSTEM
from core.models import Alert, Job
from ledger.balances import balances
from ledger.models import Account
from providers.stripe.adapter import StripeAdapter
from reconciliation import runs, topics
from reconciliation.accounts import save_bank_account
from reconciliation.corrections.withdrawals import WithdrawImport
from reconciliation.discrepancies import repairs
from reconciliation.intake import files
from reconciliation.models import BankAccount, Discrepancy, Match
from tests.support.servers import client
from tests.support.verification import find_faults

PASSING_ACCOUNTS = ("processor_receivable", "payouts_in_transit", "suspense")


def bank_csv(*lines):
    return "Date,Amount,Currency,Description\n" + "".join(f"{day},{amount},EUR,{text}\n" for day, amount, text in lines)


def put_off_reconciliation(merchant):
    now = timezone.now()
    Job.objects.filter(topic=topics.RUN, subject=merchant.pk, due_at__lte=now).update(due_at=now + runs.EVERY)


def reconcile_now(merchant):
    """It stands for a run that has been asked for, which the workers then do not repeat."""
    put_off_reconciliation(merchant)
    return runs.reconcile(merchant)


class Books:
    def __init__(self, shop, workers):
        self.shop, self.provider, self.workers = shop, shop.provider, workers
        self.bank = save_bank_account(BankAccount(merchant=shop.merchant, name="Bank"), actor=SYSTEM)

    def plant(self, kind, payment=None, **details):
        about = {"payment_id": payment["id"]} if payment else {}
        return self.provider.control("plant", api_key=self.provider.api_key, kind=kind, **about, **details)

    def settle(self, **details):
        return self.provider.control("settle", api_key=self.provider.api_key, **details)

    def download(self, what, **query):
        url = f"{self.provider.sandbox.url}/_control/{what}"
        response = client.get(url, params={"api_key": self.provider.api_key, **query}, timeout=30)
        assert response.ok, response.text
        return response.content

    def upload(self, content, into=None, **details):
        content = content.encode() if isinstance(content, str) else content
        into = into or self.provider.account
        source = files.receive(BytesIO(content), "upload", into, actor=SYSTEM, in_background=False, **details)
        files.run_import(source)
        return source

    def upload_statement(self, **query):
        source = self.upload(self.download("statement", **query), self.bank)
        assert source.status == "imported", source.message
        return source

    def upload_report(self, **query):
        source = self.upload(self.download("report", **query))
        assert source.status == "imported", source.message
        return source

    def by_files_alone(self, monkeypatch):
        monkeypatch.setattr(StripeAdapter, "reports", lambda adapter: None)

    def reconcile(self):
        return reconcile_now(self.shop.merchant)

    def pass_days(self, days):
        """Each day the provider pays out what has become available."""
        for _ in range(days):
            self.workers.wait(days=1)
            self.settle()

    def pay_out(self):
        """Wait until everything is available, and have it paid out."""
        self.workers.drain()
        self.workers.wait(days=2)
        return self.settle()

    def close_cycle(self):
        """Everything is paid out, is past due at the bank, and is reconciled."""
        self.pay_out()
        self.workers.wait(days=7)
        self.upload_statement()
        assert self.reconcile() == []
        assert find_faults() == []

    def open_discrepancies(self):
        found = Discrepancy.objects.filter(merchant=self.shop.merchant, status="open")
        return sorted(found.values_list("kind", "amount", "currency"))

    def open_alerts(self):
        return sorted(Alert.objects.filter(resolved_at=None).values_list("kind", flat=True))

    def states(self):
        return Counter(Match.objects.values_list("state", flat=True))

    def held(self):
        return {row["currency"]: row["held"] for row in self.shop.get("/balances").json()["results"] if row["held"]}

    def repair(self, repair_type, **which):
        found = Discrepancy.objects.get(status="open", **which)
        return repairs.repair(found.pk, repair_type, amount=found.amount, actor=SYSTEM, reason="Checked.")

    def correct(self, correction):
        """Returns the preview, which must be what it then books."""
        before, effects = self.ledger(), correction.preview()
        assert self.ledger() == before
        correction.carry_out(actor=SYSTEM, reason="A slip.")
        booked = Counter(self.ledger())
        booked.subtract(before)
        assert {(e.kind, e.currency): e.amount for e in effects.entries} == {k: n for k, n in booked.items() if n}
        assert find_faults() == []
        self.reconcile()
        assert find_faults() == []
        return effects

    def withdraw(self, source):
        return self.correct(WithdrawImport(source.pk))

    def assert_explained(self, *, alerts=()):
        """Nothing is open, and no money is left on its way from the card to the bank."""
        left = {key: balance for key, balance in self.ledger().items() if key[0] in PASSING_ACCOUNTS}
        found = (self.open_discrepancies(), self.open_alerts(), left, self.held(), find_faults())
        assert found == ([], sorted(alerts), {}, {}, []), found

    def ledger(self):
        """Every balance that is not zero, by kind and currency. Debits are positive."""
        found = balances(Account.objects.filter(merchant=self.shop.merchant))
        totals = Counter()
        for account, balance in found.items():
            totals[account.kind, account.currency] += balance
        return {key: balance for key, balance in totals.items() if balance}

"""Prove a provider account's set-up. On a test account, a real payment goes through the real workers."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from access import audit
from access.audit import SYSTEM, Actor
from core import alerts, health, outbox
from core.errors import Refusal
from core.models import Job
from core.money import EXPONENTS
from core.secrets import Secret
from ops.models import ProviderCheck
from payments import topics
from payments.commands import modifications
from payments.commands.creation import NewPayment, create_payment
from payments.models import Operation, Payment
from providers.accounts import webhook_url
from providers.adapter import SetupCheck
from providers.health import CREDENTIALS, calls_of
from providers.models import ProviderAccount
from providers.registry import adapter_for

RUN = "provider.check"
STAGE_LASTS = timedelta(seconds=20)
POLL = timedelta(seconds=0.5)
# In major units, and above the providers' minimums in the usual currencies.
TEST_AMOUNT = 200
REASON = "A check of the provider account."
ORDER_PREFIX = "tillbook-check-"
STAGES = ["set-up", "authorization", "capture", "refund", "webhook"]


@transaction.atomic
def start_check(account: ProviderAccount, *, actor: Actor, in_background: bool) -> ProviderCheck:
    check = ProviderCheck.objects.create(account=account)
    audit.record(actor, "account.checked", account.pk, merchant_id=account.merchant_id, summary=f"Checked {account}")
    if in_background:
        outbox.enqueue(RUN, str(check.pk), lane=topics.calls_lane(account.pk))
    return check


def record_trial(account: ProviderAccount, findings: Sequence[SetupCheck]) -> None:
    """New credentials were tried. That takes the place of the last check, which was of others."""
    found = [(finding.ok, finding.text) for finding in findings]
    ProviderCheck.objects.create(account=account, findings=found, finished_at=timezone.now())
    _note_key(account, findings[0])


def run_check(job: Job) -> datetime | None:
    check = ProviderCheck.objects.get(pk=job.subject)
    advance(check)
    return None if check.finished_at else timezone.now() + POLL


def advance(check: ProviderCheck) -> None:
    """Take the next step if it can be taken. Never waits."""
    if check.finished_at:
        return
    if not check.stage:
        adapter = adapter_for(check.account)
        found = list(adapter.check_setup(webhook_url(check.account)))
        check.findings = [(finding.ok, finding.text) for finding in found]
        _note_key(check.account, found[0])
        if found[0].ok and not check.account.identity:
            ProviderAccount.objects.filter(pk=check.account_id, identity="").update(identity=adapter.fetch_identity())
        if found[0].ok and _only_follows(check.account):  # Its permissions may have been changed at the provider.
            ProviderAccount.objects.filter(pk=check.account_id, active=False).update(read_only=not adapter.may_write())
    with transaction.atomic():
        try:
            _step(check)
        except Refusal as refusal:
            _finish(check, False, str(refusal))
        check.save()


def _only_follows(account: ProviderAccount) -> bool:
    return account.follows and not account.active


def _note_key(account: ProviderAccount, finding: SetupCheck) -> None:
    health.note(calls_of(account), "" if finding.ok else finding.text)
    if finding.ok:
        alerts.resolve(CREDENTIALS, account.pk)


def _step(check: ProviderCheck) -> None:
    if not check.stage:
        if check.account.livemode or _only_follows(check.account) or not check.findings[0][0]:
            check.finished_at = timezone.now()
        elif not adapter_for(check.account).token_for_setup_check():
            _finish(
                check, True, "This provider has no shared test token. Pay once on its hosted page to test the rest."
            )
        else:
            check.payment = _test_payment(check)
            _next_stage(check)
        return
    payment = Payment.objects.get(pk=check.payment_id or "")
    stage, is_late = STAGES[check.stage], timezone.now() > check.stage_started_at + STAGE_LASTS
    operation = payment.operations.latest("created_at")
    if stage == "webhook":
        if payment.receipts.exists():
            _finish(check, True, "A signed webhook arrived and was understood.")
        elif is_late:
            _finish(check, False, f"No webhook was accepted at {webhook_url(check.account)}. Check its secret.")
    elif operation.status == Operation.Status.SUCCEEDED:
        check.findings.append((True, f"The test {stage} succeeded."))
        if stage != "refund":
            request = modifications.request_capture if stage == "authorization" else modifications.request_refund
            request(payment.pk, amount=None, actor=SYSTEM, reason=REASON)
        _next_stage(check)
    elif operation.status == Operation.Status.FAILED:
        _finish(check, False, f"The test {stage} failed: {operation.failure_message}")
    elif is_late:
        why = "See the payment's timeline." if operation.attempt_count else "No worker has taken it. Is one running?"
        _finish(check, False, f"The test {stage} of order {payment.order_id} has no outcome yet. {why}")


def _test_payment(check: ProviderCheck) -> Payment:
    account = check.account
    currency, token = next(iter(account.currencies), "EUR"), adapter_for(account).token_for_setup_check()
    new = NewPayment(
        order_id=f"{ORDER_PREFIX}{check.pk}",
        amount=TEST_AMOUNT * 10 ** EXPONENTS[currency],
        currency=currency,
        payment_method=Secret(token),
        description=REASON,
    )
    return create_payment(account.merchant, new, actor=SYSTEM, account=account).payment


def _next_stage(check: ProviderCheck) -> None:
    check.stage, check.stage_started_at = check.stage + 1, timezone.now()


def _finish(check: ProviderCheck, ok: bool, text: str) -> None:
    check.findings.append((ok, text))
    check.finished_at = timezone.now()

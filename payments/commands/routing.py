"""Choose a payment's provider account, and move to the next only when the first certainly did nothing."""

from collections.abc import Sequence

from core.errors import InvalidField, Refusal
from payments.changes import Change
from payments.models import Kind, Operation, Origin, Payment, Progress
from providers.adapter import Reply, Result
from providers.models import ProviderAccount
from providers.registry import adapter_for

REROUTED = "rerouted"
CERTAINLY_NOTHING = (Result.NOT_EXECUTED, Result.UNAUTHORIZED, Result.REFUSED)
# Of several objections, the most particular one helps most.
MOST_PARTICULAR_FIRST = ["amount", "capture", "payment_method", "currency"]


def choose_account(payment: Payment, known: Sequence[ProviderAccount]) -> tuple[ProviderAccount, str]:
    """One of all the merchant's accounts, with why it was chosen if there was a choice."""
    accounts = [account for account in known if account.active]
    if not accounts:
        raise Refusal("This merchant has no provider account that takes payments. Add or resume one in the admin.")
    objections: list[InvalidField] = []
    for account in accounts:
        if objection := _objection(account, payment, known):
            objections.append(objection)
        elif len(accounts) == 1:
            return account, ""
        else:
            passed_over = [f"Not {other}: {why}" for other, why in zip(accounts, objections, strict=False)]
            return account, " ".join([f"Sent to {account}, the first account that fits.", *passed_over])
    raise min(objections, key=lambda objection: MOST_PARTICULAR_FIRST.index(objection.field))


def fail_over(change: Change, authorization: Operation, reply: Reply) -> bool:
    """Only a hosted payment can move: a token belongs to the account that issued it."""
    payment = change.payment
    is_untouched = authorization.progress == Progress.UNSENT and not (
        payment.provider_reference or payment.checkout_reference
    )
    if (
        not payment.hosted
        or not is_untouched
        or reply.result not in CERTAINLY_NOTHING
        or change.open_of_kind(Kind.CANCEL)
    ):
        return False
    if change.attempts(authorization).exclude(result__in=CERTAINLY_NOTHING).exists():
        return False
    tried = [operation.account_id for operation in change.of_kind(Kind.AUTHORIZE)]
    others = list(ProviderAccount.objects.filter(merchant=payment.merchant_id, active=True).exclude(pk__in=tried))
    account = next((account for account in others if not _objection(account, payment, others)), None)
    if account is None:
        return False
    why = f"{change.account} did nothing. {reply.note}"
    authorization.last_result = ""  # Leaving an account is no sign that it has recovered.
    change.fail(authorization, REROUTED, why)
    payment.account = account
    change.add(Kind.AUTHORIZE, payment.amount, Origin.SYSTEM, reason=f"Sent to {account}, the next that fits. {why}")
    return True


def _objection(account: ProviderAccount, payment: Payment, accounts: Sequence[ProviderAccount]) -> InvalidField | None:
    adapter, token = adapter_for(account), payment.payment_method
    if account.currencies and payment.currency not in account.currencies:
        return InvalidField("currency", f"{account} does not take {payment.currency}.")
    if not payment.captures_itself and not adapter.capabilities.method().delayed_capture:
        return InvalidField("capture", f"{adapter.label} cannot capture later. Use automatic capture.")
    # A token of no known shape is the provider's to judge.
    is_particular = token and not adapter.is_test_token(token) and not adapter.owns_token(token)
    if token and is_particular and any(adapter_for(other).owns_token(token) for other in accounts):
        return InvalidField("payment_method", f"This token is not {adapter.label}'s.")
    try:
        adapter.units.to_provider(payment.amount, payment.currency)
    except InvalidField as objection:
        return objection
    return None

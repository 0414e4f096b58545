"""Choose a payment's provider account, and move to the next only when the first certainly did nothing."""

from collections.abc import Sequence

from core.errors import InvalidField, Refusal
from core.money import format_money
from payments.changes import Change
from payments.models import Kind, Operation, Origin, Payment, Progress
from providers.adapter import Adapter, Reply, Result
from providers.capabilities import PaymentMethod, label_of
from providers.models import ProviderAccount
from providers.registry import adapter_for

REROUTED = "rerouted"
CERTAINLY_NOTHING = (Result.NOT_EXECUTED, Result.UNAUTHORIZED, Result.REFUSED)
# Of several objections, the most particular one helps most.
MOST_PARTICULAR_FIRST = [
    *("order_lines", "customer_id", "customer_email", "customer_country", "save_method"),
    *("amount", "capture", "payment_method", "currency", "payment_method_types"),
]


def choose_account(payment: Payment, known: Sequence[ProviderAccount]) -> tuple[ProviderAccount, str]:
    """One of all the merchant's accounts, with why it was chosen if there was a choice."""
    accounts = [account for account in known if account.active]
    if saved := payment.saved_method:
        accounts = [account for account in accounts if account.pk == saved.account_id]
        if not accounts:
            raise InvalidField("saved_method_id", "The provider account that keeps it takes no new payments.")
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
    for name in payment.offered_methods or [PaymentMethod.CARD]:
        if name not in account.methods and not payment.saved_method_id:
            return InvalidField("payment_method_types", f"{account} does not offer {label_of(name)}.")
        if objection := _objection_of_method(adapter, name, payment):
            return objection
    # A token of no known shape is the provider's to judge.
    is_particular = token and not adapter.is_test_token(token) and not adapter.owns_token(token)
    if token and is_particular and any(adapter_for(other).owns_token(token) for other in accounts):
        return InvalidField("payment_method", f"This token is not {adapter.label}'s.")
    try:
        for amount in [payment.amount, *(line["unit_amount"] for line in payment.order_lines or ())]:
            adapter.units.to_provider(amount, payment.currency)
    except InvalidField as objection:
        return objection
    return None


def _objection_of_method(adapter: Adapter, name: str, payment: Payment) -> InvalidField | None:
    method = adapter.capabilities.method(name=name)
    what = adapter.label if name == PaymentMethod.CARD else f"{label_of(name)} at {adapter.label}"
    if method.currencies and payment.currency not in method.currencies:
        return InvalidField("currency", f"{what} takes only {', '.join(sorted(method.currencies))}.")
    if method.largest_amount and payment.amount > method.largest_amount:
        return InvalidField("amount", f"{what} takes {format_money(method.largest_amount, payment.currency)} at most.")
    if not payment.captures_itself and not method.delayed_capture:
        return InvalidField("capture", f"{what} cannot capture later. Use automatic capture.")
    if payment.saves_method and not method.can_be_saved:
        return InvalidField("save_method", f"{label_of(name)} at {adapter.label} cannot be saved.")
    return next(
        (InvalidField(field, f"{what} needs it.") for field in method.needs if not getattr(payment, field)), None
    )

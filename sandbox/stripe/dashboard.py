"""What a person can do in Stripe's dashboard, or a bank from outside, without the API client knowing."""

from collections.abc import Callable

from sandbox.control_input import BadControl, choice, count, flag, text
from sandbox.objects import PAYMENT_TAG, Selection
from sandbox.stripe import BASIL, checkout, disputes, intents, refunds
from sandbox.stripe.account import Account, acting, new_id, public
from sandbox.stripe.errors import StripeError
from sandbox.wire import Json
from sandbox.world import World


def act(world: World, order: Json) -> Json | None:
    action = ACTIONS[order["action"]]
    intent_id = _intent_id(world, order)
    account_id = intent_id and world.objects.owner("payment_intent", intent_id)
    if not intent_id or not account_id:
        return None
    try:
        with acting(world, account_id, request_id=new_id("req")) as account:
            return public(action(account, account.get("payment_intent", intent_id), order))
    except StripeError as error:
        raise BadControl(str(error)) from None


def _intent_id(world: World, order: Json) -> str | None:
    if "payment_intent" in order:
        return text(order, "payment_intent")
    if "payment_id" in order:
        return world.objects.newest_tagged(PAYMENT_TAG, text(order, "payment_id")) or text(order, "payment_id")
    if "refund" in order and (account_id := world.objects.owner("refund", text(order, "refund"))):
        refund = world.objects.get(account_id, "refund", order["refund"])
        return refund["payment_intent"] if refund else None
    return None


def _amount(order: Json, param: str) -> Json:
    return {} if order.get("amount") is None else {param: count(order, "amount")}


def _capture(account: Account, intent: Json, order: Json) -> Json:
    intents.capture(account, intent, _amount(order, "amount_to_capture"))
    checkout.note_capture(account, intent)
    _release_by_version(account, intent, order)
    return intent


def _cancel(account: Account, intent: Json, order: Json) -> Json:
    intents.cancel_on_request(account, intent, None)
    _release_by_version(account, intent, order)
    return intent


def _release_by_version(account: Account, intent: Json, order: Json) -> None:
    if "api_version" in order and text(order, "api_version") < BASIL and intent["latest_charge"]:
        refunds.show_release(account, intent)


def _expire(account: Account, intent: Json, order: Json) -> Json:
    if intent["_session"] and intent["status"] in intents.UNAUTHORIZED:
        checkout.expire(account, account.get("checkout.session", intent["_session"]))
        return account.get("payment_intent", intent["id"])
    intents.lapse(account, intent)
    return intent


def _refund(account: Account, intent: Json, order: Json) -> Json:
    return refunds.create(account, intent, _amount(order, "amount"))


def _fail_refund(account: Account, intent: Json, order: Json) -> Json:
    if "refund" in order:
        found = [account.get("refund", text(order, "refund"))]
    else:
        live = Selection(account.id, "refund", parent=intent["id"], globs={"status": ["succeeded", "pending"]})
        found = account.world.objects.page(live, 1)
    if not found or found[0]["payment_intent"] != intent["id"]:
        raise BadControl(f"PaymentIntent {intent['id']} has no such refund to fail.")
    refunds.fail(account, found[0])
    return found[0]


def _dispute(account: Account, intent: Json, order: Json) -> Json:
    return disputes.open_for(account, intent, **_amount(order, "amount"), inquiry=flag(order, "inquiry"))


def _answer_dispute(account: Account, intent: Json, order: Json) -> Json:
    dispute = _newest(disputes.undecided(account, intent), intent)
    disputes.answer(account, dispute)
    return dispute


def _escalate_dispute(account: Account, intent: Json, order: Json) -> Json:
    dispute = _newest(disputes.of_intent(account, intent), intent)
    disputes.escalate(account, dispute)
    return dispute


def _close_dispute(account: Account, intent: Json, order: Json) -> Json:
    status = choice(order, "status", ["won", "lost"])
    dispute = _newest(disputes.undecided(account, intent), intent)
    disputes.close(account, dispute, status)
    return dispute


def _newest(found: list[Json], intent: Json) -> Json:
    if not found:
        raise BadControl(f"PaymentIntent {intent['id']} has no open dispute.")
    return found[-1]


ACTIONS: dict[str, Callable[[Account, Json, Json], Json]] = {
    "capture": _capture,
    "cancel": _cancel,
    "expire": _expire,
    "refund": _refund,
    "fail_refund": _fail_refund,
    "dispute": _dispute,
    "answer_dispute": _answer_dispute,
    "escalate_dispute": _escalate_dispute,
    "close_dispute": _close_dispute,
}
